"""Where the pieces of a job run: on this process's threads, or on a Dask cluster."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import Any, Protocol, TypeVar

from wakeline.errors import WakelineError
from wakeline.progress import Progress, silent

T = TypeVar("T")

LOCAL = "local"
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
PULSE_S = 0.1
"""How often a job that waits reports its progress, and so how soon it notices a cancel."""


class Workers(Protocol):
    def map(
        self,
        function: Callable[..., T],
        items: Sequence[Any],
        shared: Mapping[str, Any],
        progress: Callable[[float], None],
    ) -> Iterator[T]:
        """`function(item, **shared)` for each item, in order, with only a few done ahead."""


Scheduler = str | Workers | None
"""None for this process, "local", a Dask scheduler's address, or what `connect` gave."""


@dataclass(frozen=True)
class Threads:
    count: int = CORES

    def map(
        self,
        function: Callable[..., T],
        items: Sequence[Any],
        shared: Mapping[str, Any],
        progress: Callable[[float], None],
    ) -> Iterator[T]:
        pool, wait = ThreadPoolExecutor(self.count), True
        coming: deque[Future[T]] = deque()
        try:
            for done in range(len(items)):
                for item in items[done + len(coming) : done + 2 * self.count]:
                    coming.append(pool.submit(function, item, **shared))
                yield coming.popleft().result()
                progress((done + 1) / len(items))
        except GeneratorExit:  # perhaps from the garbage collector, where waiting can deadlock
            wait = False
            raise
        finally:
            pool.shutdown(wait, cancel_futures=True)


def is_scheduler(text: str) -> bool:
    """Dask takes any other text, such as 0, for a host, and would try to reach it."""
    address = r"[a-z]+://(\[[0-9a-f:.]+\]|[\w.-]+):\d{1,5}/?"
    return bool(re.fullmatch(f"{LOCAL}|{address}", text.strip().lower()))


@contextmanager
def connect(scheduler: Scheduler, progress: Progress = silent) -> Iterator[Workers | None]:
    """Keep one cluster for several calls, each of which takes it as its `scheduler`."""
    if not isinstance(scheduler, str):
        yield scheduler
        return
    if not is_scheduler(scheduler):
        raise WakelineError(
            f"'{scheduler}' is no scheduler. Give 'local', or the whole address that "
            "`dask scheduler` prints, such as tcp://HOST:8786."
        )
    if not find_spec("distributed"):
        raise WakelineError(
            "A scheduler needs Dask, which is not installed. In Wakeline's folder, run "
            "`python start.py install-dask`; or install the extra `wakeline[dask]` with pip."
        )
    (pulse := partial(progress, 0, "Reaching the workers"))()
    from wakeline.scale.cluster import reached
    from wakeline.scale.local import local_cluster

    with ExitStack() as stack:
        address = scheduler.strip()
        if address.lower() == LOCAL:
            address = stack.enter_context(local_cluster())
        yield stack.enter_context(reached(address, pulse))
