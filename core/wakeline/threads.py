"""Array work on several cores, outside any run's context."""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import ParamSpec, TypeVar

import polars as pl

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")

_THREADS = 2  # each holds a copy of a column


class _InlineExecutor(Executor):
    def submit(self, work: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> Future[R]:
        future: Future[R] = Future()
        try:
            future.set_result(work(*args, **kwargs))
        except Exception as error:
            future.set_exception(error)
        return future


def thread_pool(count: int = 1) -> Executor:
    """Threads beside this one, unless the process is held to one core, as a worker may be."""
    return ThreadPoolExecutor(count) if pl.thread_pool_size() > 1 else _InlineExecutor()


def on_threads(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    with thread_pool(_THREADS) as pool:
        return list(pool.map(work, items))
