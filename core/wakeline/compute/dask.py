"""The client's side of a Dask cluster."""

import logging
import math
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, Future, wait
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from distributed import Client, KilledWorker

from wakeline.compute.tasks import Pickled, perform, versions
from wakeline.compute.workers import PULSE_S
from wakeline.errors import WakelineError

T = TypeVar("T")

ANSWER_S = 10
PATIENCE_S = 60
"""How long a scheduler that has answered may be silent, or have no workers."""

_AHEAD = 5  # tasks for each thread, so that one long task leaves no other thread idle
_MAX_ITEMS = 4  # in a task: Dask spends about half as long on a task as a part takes
_MIN_TASKS = 32  # for each thread, before items share one, so that the threads end together
_COUNT_EVERY_S = 1
_SAME_SOFTWARE = "Install the same Wakeline, with its Dask extra, on the scheduler and each worker."


@contextmanager
def connected(address: str, pulse: Callable[[], None]) -> Iterator["Cluster"]:
    log = logging.getLogger("distributed.client")
    level = log.level
    log.setLevel(logging.CRITICAL)  # every fault is raised, in the user's terms
    # What the tasks share travels in the graph, from which Dask can send it again.
    warnings.filterwarnings("ignore", "Sending large graph")
    try:
        with _client(address, pulse) as client:
            yield Cluster(client, address)
    finally:
        log.setLevel(level)


def _client(address: str, pulse: Callable[[], None]) -> Client:
    start = partial(Client, address, timeout=ANSWER_S, set_as_default=False)
    try:
        return _awaited(start, pulse, ANSWER_S)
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
        submit, job = self._client.submit, Pickled((function, shared))
        self._manned, stamp = time.monotonic(), versions()
        coming: deque[tuple[Any, int]] = deque()  # each task, and its number of items
        sent = done = 0

        def report() -> None:
            finished = sum(count for task, count in coming if task.status == "finished")
            progress((done + finished) / len(items))

        def keep_busy() -> None:
            nonlocal sent
            threads = max(self._count_threads(report), 1)
            size = min(max(len(items) // (_MIN_TASKS * threads), 1), _MAX_ITEMS)
            while len(coming) < _AHEAD * threads and (some := items[sent : sent + size]):
                task = submit(perform, common, Pickled(some), stamp, pure=False, priority=-sent)
                coming.append((task, len(some)))
                sent += len(some)
            report()

        with self._faults():
            # A task's result, so that a worker unpacks it once and a new worker can get it.
            common = submit(Pickled.of_bytes, job.packed, pure=False)
        try:
            while done < len(items):
                with self._faults():
                    keep_busy()
                    answers, fault = _awaited(coming[0][0].result, keep_busy).content
                if fault:
                    raise fault
                coming.popleft()[0].release()
                done += len(answers)
                yield from answers
        finally:
            for task, _ in coming:
                task.release()
            common.release()

    def _count_threads(self, pulse: Callable[[], None]) -> int:
        if not self._threads or time.monotonic() - self._counted > _COUNT_EVERY_S:
            self._threads = sum(_awaited(self._client.nthreads, pulse, PATIENCE_S).values())
            self._counted = time.monotonic()
        now = time.monotonic()
        if self._threads:
            self._manned = now
        elif now - self._manned > PATIENCE_S:
            raise WakelineError(
                f"The scheduler at {self.address} has had no workers for {PATIENCE_S:g} s. "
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
                f"({type(error).__name__}: {str(error)[:100].strip()}). {_SAME_SOFTWARE}"
            ) from error


def _awaited(call: Callable[[], T], pulse: Callable[[], None], most_s: float = math.inf) -> T:
    """Dask waits for ever on a port that is open but silent, and hears no cancel meanwhile."""
    answer: Future[T] = Future()

    def work() -> None:
        try:
            answer.set_result(call())
        except BaseException as error:
            answer.set_exception(error)

    began = time.monotonic()
    threading.Thread(target=work, daemon=True).start()
    while not wait([answer], PULSE_S).done:
        if time.monotonic() - began > most_s:
            raise TimeoutError
        pulse()
    return answer.result()
