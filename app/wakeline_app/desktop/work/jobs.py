"""Long work in a QThread, one job at a time, with progress and cancel."""

import threading
import time
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, QThread, Signal, Slot

from wakeline import Cancelled

_STACK_BYTES = 16 * 2**20  # macOS gives a QThread too little for OpenBLAS
_REPORT_S = 0.05


class Job(QThread):
    """`work(job)` runs on this thread. `done(value)` and `failed(error)` run on the GUI's."""

    progressed = Signal(float, str)
    plotted = Signal(str, float, float)

    def __init__(
        self,
        work: Callable[["Job"], Any],
        done: Callable[[Any], None],
        failed: Callable[[BaseException], None],
        title: str = "",
    ) -> None:
        super().__init__()
        self.setStackSize(_STACK_BYTES)
        self.title = title
        self.fraction, self.step = 0.0, ""
        self._work, self._done, self._failed = work, done, failed
        self._value: Any = None
        self._error: BaseException | None = None
        self._reported = 0.0
        self.cancelled = threading.Event()

    def progress(self, fraction: float, text: str) -> None:
        if self.cancelled.is_set():
            raise Cancelled
        if text != self.step or time.monotonic() - self._reported > _REPORT_S:
            self._reported, self.fraction, self.step = time.monotonic(), fraction, text
            self.progressed.emit(fraction, text)

    def plot(self, series: str, x: float, y: float) -> None:
        self.plotted.emit(series, x, y)

    def run(self) -> None:
        try:
            self._value = self._work(self)
        except BaseException as error:  # even sys.exit, which would hang the thread
            self._error = error

    def deliver(self) -> None:
        """A cancelled job delivers nothing, so a stale result never lands."""
        value, error, done, failed = self._value, self._error, self._done, self._failed
        del self._value, self._error, self._work, self._done, self._failed  # they may hold a fleet
        if self.cancelled.is_set():
            return
        if error is None:
            done(value)
        else:
            failed(error)


class ExclusiveJob(Job):
    """Its end replaces the project or its runs, so no change should be made to those meanwhile."""


class JobQueue(QObject):
    progressed = Signal(float, str)
    plotted = Signal(str, float, float)
    changed = Signal()
    """A job was added, began or ended."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.jobs: list[Job] = []
        """The first is running."""

    @property
    def busy(self) -> bool:
        return bool(self.jobs)

    @property
    def is_exclusive(self) -> bool:
        return any(isinstance(job, ExclusiveJob) for job in self.jobs)

    def submit(self, job: Job) -> None:
        self.jobs.append(job)
        if len(self.jobs) == 1:
            self._start()
        self.changed.emit()

    def submit_latest(self, job: Job) -> None:
        """Let the running job finish, and put this one in the place of all that wait."""
        del self.jobs[1:]
        self.submit(job)

    def cancel(self, job: Job | None = None) -> None:
        """One job, or all."""
        for doomed in [job] if job else self.jobs:
            doomed.cancelled.set()
        self.jobs[1:] = [job for job in self.jobs[1:] if not job.cancelled.is_set()]
        self.changed.emit()

    def _start(self) -> None:
        job = self.jobs[0]
        job.progressed.connect(self.progressed)
        job.plotted.connect(self.plotted)
        job.finished.connect(self._finished)
        job.start()

    @Slot()
    def _finished(self) -> None:
        job = self.jobs[0]
        job.wait()
        job.deleteLater()
        try:
            job.deliver()  # before the next starts, so that it sees what this one made
        finally:
            del self.jobs[0]
            if self.jobs:
                self._start()
            self.changed.emit()
