"""A worker's side of a task. Nothing here imports Polars, whose threads are yet to be set."""

import os
import pickle
import socket
from functools import cache, cached_property
from importlib.metadata import version
from typing import Any

import cloudpickle
from distributed import get_worker

from wakeline.allocator import tune_allocators
from wakeline.errors import WakelineError


class Pickled:
    """Something that stays packed on its way, so that the scheduler need not understand it."""

    def __init__(self, content: object) -> None:
        self.packed: bytes = cloudpickle.dumps(content)

    @staticmethod
    def of_bytes(packed: bytes) -> "Pickled":
        parcel = Pickled(None)
        parcel.packed = packed
        return parcel

    @cached_property
    def content(self) -> Any:
        return pickle.loads(self.packed)

    def __reduce__(self) -> tuple[Any, ...]:
        return Pickled.of_bytes, (self.packed,)


@cache
def versions() -> str:
    """Those that must agree for a worker's answers to be the client's."""
    return ", ".join(f"{name} {version(name)}" for name in ("wakeline", "polars", "numpy"))


def perform(job: Pickled, items: Pickled, client_versions: str) -> Pickled:
    """The answers and the fault, one of which is None."""
    # Otherwise every worker on a machine would start a thread for each of its cores.
    os.environ.setdefault("POLARS_MAX_THREADS", str(get_worker().state.nthreads))
    tune_allocators()
    try:
        function, shared, pieces = _unpacked(job, items, client_versions)
        return Pickled(([function(piece, **shared) for piece in pieces], None))
    except (Exception, SystemExit) as error:
        return _packed_fault(error)


def _unpacked(job: Pickled, items: Pickled, client_versions: str) -> tuple[Any, ...]:
    worker = f"The worker on {socket.gethostname()}"
    if versions() != client_versions:
        raise WakelineError(
            f"{worker} has {versions()}, and this machine has {client_versions}. "
            "Install the same versions on both."
        )
    try:
        return (*job.content, pickle.loads(items.packed))
    except ImportError as error:
        raise WakelineError(
            f"{worker} lacks the module '{error.name}'. Install the plugin on every worker."
        ) from error


def _packed_fault(error: BaseException) -> Pickled:
    try:
        fault = Pickled((None, error))
        pickle.loads(fault.packed)
    except Exception:  # not every exception survives pickling
        return Pickled((None, RuntimeError(f"{type(error).__name__}: {error}")))
    return fault
