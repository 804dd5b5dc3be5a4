"""The client's side of a Dask cluster."""

import logging
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from distributed import Client, Future, KilledWorker

from wakeline.errors import WakelineError
from wakeline.scale.tasks import Parcel, perform, versions
from wakeline.scale.workers import PULSE_S

T = TypeVar("T")

ANSWER_S = 10
NO_WORKERS_S = 60

_AHEAD = 8  # tasks for each thread, so that one long task leaves no other thread idle
_COUNT_EVERY_S = 1
_SAME_SOFTWARE = "Install the same Wakeline, with its Dask extra, on the scheduler and each worker."


@contextmanager
def reached(address: str) -> Iterator["Cluster"]:
    log = logging.getLogger("distributed.client")
    level = log.level
    log.setLevel(logging.CRITICAL)  # every fault is raised, in the user's terms
    # What the tasks share travels in the graph, from which Dask can send it again.
    warnings.filterwarnings("ignore", "Sending large graph")
    try:
        with _client(address) as client:
            yield Cluster(client, address)
    finally:
        log.setLevel(level)


def _client(address: str) -> Client:
    try:
        return Client(address, timeout=ANSWER_S, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError) as error:
        raise WakelineError(
            f"No Dask scheduler answers at '{address}'. Give the address that `dask scheduler` "
            "prints, such as tcp://HOST:8786, or 'local'."
        ) from error


class Cluster:
    def __init__(self, client: Any, address: str) -> None:
        self._client, self.address = client, address
        self._threads = 0
        self._counted = self._manned = time.monotonic()

    def map(
        self,
        function: Callable[..., T],
        items: Sequence[Any],
        shared: Mapping[str, Any],
        progress: Callable[[float], None],
    ) -> Iterator[T]:
        submit, job = self._client.submit, Parcel((function, shared))
        coming: deque[Future[Parcel]] = deque()
        self._manned, stamp = time.monotonic(), versions()
        try:
            with self._faults():
                # A task's result, so that a worker unpacks it once and a new worker can get it.
                common = submit(Parcel.of_bytes, job.packed, pure=False)
            for done in range(len(items)):
                with self._faults():
                    while not coming or not _is_ready(coming[0]):
                        ahead = _AHEAD * max(self._count_threads(), 1)
                        for n in range(done + len(coming), min(done + ahead, len(items))):
                            task = (common, Parcel(items[n]), stamp)
                            coming.append(submit(perform, *task, pure=False, priority=-n))
                        progress((done + sum(f.status == "finished" for f in coming)) / len(items))
                    answer, fault = coming.popleft().result().content
                if fault:
                    raise fault
                yield answer
                progress((done + 1) / len(items))
        finally:
            coming.clear()  # Dask drops the tasks whose futures are gone

    def _count_threads(self) -> int:
        now = time.monotonic()
        if not self._threads or now - self._counted > _COUNT_EVERY_S:
            self._threads, self._counted = sum(self._client.nthreads().values()), now
        if self._threads:
            self._manned = now
        elif now - self._manned > NO_WORKERS_S:
            raise WakelineError(
                f"The scheduler at {self.address} has had no workers for {NO_WORKERS_S:g} s. "
                f"Start some with `dask worker {self.address}`."
            )
        return self._threads

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except WakelineError:
            raise
        except KilledWorker as error:
            raise WakelineError(
                "One piece of the work ended several workers in turn. They probably lack memory: "
                "allow 2 GB for each thread."
            ) from error
        except Exception as error:
            if isinstance(error, OSError | CancelledError) or self._client.status != "running":
                raise WakelineError(
                    f"The scheduler at {self.address} stopped answering. Start it, and try again."
                ) from error
            raise WakelineError(
                f"The cluster at {self.address} cannot run Wakeline's work "
                f"({str(error).strip().splitlines()[:1]}). {_SAME_SOFTWARE}"
            ) from error


def _is_ready(future: Future[Parcel]) -> bool:
    with suppress(TimeoutError):
        future.exception(timeout=PULSE_S)  # type: ignore[no-untyped-call]
        return True
    return False
