"""Where the pieces of a job run: on this process's threads, or on a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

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
