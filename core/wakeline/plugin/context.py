"""What the host lends a running algorithm."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from typing import Any, TypeVar

from wakeline.allocator import trim_memory
from wakeline.compute import memory
from wakeline.compute.workers import CORES, Workers
from wakeline.errors import WakelineError
from wakeline.progress import Progress, silent, within
from wakeline.results.result import Result
from wakeline.tracks.fleet import Fleet

Plot = Callable[[str, float, float], None]
Chunk = TypeVar("Chunk")
T = TypeVar("T")

MAX_FIX_VALUES = 20_000_000


class Context:
    def __init__(
        self,
        seed: int = 0,
        device: str = "auto",
        progress: Progress = silent,
        plot: Plot | None = None,
        workers: Workers | None = None,
        cores: int = CORES,
        earlier: Sequence[Result] = (),
    ) -> None:
        self.seed = seed
        self.earlier = earlier
        """This algorithm's results in the same project, the latest first, with no fleets."""
        self.warnings: list[str] = []
        self.seconds: dict[str, float] = {}
        self._device = device
        self._progress = progress
        self._plot = plot
        self._workers = workers
        self._cores = cores
        self._text = ""
        self._reached = 0.0

    @cached_property
    def device(self) -> str:
        """The torch device to use. Asking imports torch."""
        import torch

        present = {
            "cuda": torch.cuda.is_available(),
            "mps": torch.backends.mps.is_available(),
            "cpu": True,
        }
        is_auto = self._device == "auto"
        device = next(name for name, there in present.items() if there) if is_auto else self._device
        if not present.get(device.partition(":")[0]):
            raise WakelineError(f"This machine has no device '{device}'. Use cpu or auto.")
        try:  # torch lists a card even if its build has no kernels for it
            torch.ones(2, 2, device=device).square().sum().item()
        except RuntimeError as error:
            cause = f"This torch cannot use the device '{device}' ({str(error).splitlines()[0]})."
            if not is_auto:
                raise WakelineError(f"{cause} Use cpu or auto.") from error
            self.warn(f"{cause} The CPU was used.")
            return "cpu"
        return device

    def progress(self, fraction: float, text: str = "") -> None:
        """Say how far the run, or the present stage, has come. Raises `Cancelled` on cancel."""
        self._text = text or self._text
        self._reached = max(self._reached, fraction)
        self._progress(self._reached, self._text)

    def warn(self, text: str) -> None:
        """Tell the user something that they should know when they read the result."""
        self.warnings.append(text)

    def plot(self, series: str, x: float, y: float) -> None:
        """Add a point to a live curve."""
        if self._plot:
            self._plot(series, x, y)

    @contextmanager
    def stage(self, text: str, start: float, end: float) -> Iterator[None]:
        """A timed step, whose progress from 0 to 1 fills the range from `start` to `end`."""
        outer, began = self._progress, time.perf_counter()
        self._progress, self._reached = within(outer, start, end), 0.0
        try:
            self.progress(0, text)
            yield
        finally:
            trim_memory()
            self._progress, self._reached = outer, end
            self.seconds[text] = self.seconds.get(text, 0) + time.perf_counter() - began

    def threads(self, function: Callable[[Chunk], T], chunks: Sequence[Chunk]) -> list[T]:
        """`function` of each chunk, in order, on this machine's cores. Kernels must be `nogil`."""
        step, answers = self._next_step(), []
        pool = ThreadPoolExecutor(self._cores)
        spread = pool.map if min(len(chunks), self._cores) > 1 else map
        try:
            for answer in spread(function, chunks):
                answers.append(answer)
                step(len(answers) / len(chunks))
        finally:
            pool.shutdown(cancel_futures=True)
        return answers

    def map_parts(self, function: Callable[..., T], fleet: Fleet, **shared: Any) -> list[T]:
        """`function(tracks, **shared)` for each part, in order, here or on the run's cluster.

        The function, what it shares and what it returns must be picklable.
        """
        return list(self.each_part(function, fleet, **shared))

    def each_part(self, function: Callable[..., T], fleet: Fleet, **shared: Any) -> Iterator[T]:
        """As `map_parts`, an answer at a time, so that they can be summed as they come."""
        return fleet.map(function, shared, self._next_step(), self._workers)

    def require_memory(self, needed_bytes: float, job: str, advice: str = memory.TAKE_LESS) -> None:
        """Refuse at the start, in the user's terms, what would run out of memory later."""
        memory.require(needed_bytes, job, advice)

    def keeps_fix_values(self, fixes: int) -> bool:
        """Whether a result can hold values for so many fixes. If not, the user is told."""
        if fixes > MAX_FIX_VALUES:
            self.warn(
                f"The values for each fix are left out, as there are over {MAX_FIX_VALUES:,} "
                "fixes. To see them, run on fewer vessels or days."
            )
        return fixes <= MAX_FIX_VALUES

    def _next_step(self) -> Callable[[float], None]:
        """More work may follow within the stage, so one call takes half of what is left."""
        start = self._reached
        return lambda done: self.progress(start + (1 - start) * done / 2)
