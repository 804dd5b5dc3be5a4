"""Long work in a QThread, one job at a time, with progress and cancel."""

import threading
import time
from collections import deque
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
    ) -> None:
        super().__init__()
        self.setStackSize(_STACK_BYTES)
        self._work, self._done, self._failed = work, done, failed
        self._value: Any = None
        self._error: BaseException | None = None
        self._reported = (0.0, "")
        self.cancelled = threading.Event()

    def progress(self, fraction: float, text: str) -> None:
        if self.cancelled.is_set():
            raise Cancelled
        if text != self._reported[1] or time.monotonic() - self._reported[0] > _REPORT_S:
            self._reported = (time.monotonic(), text)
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
        value, error, self._value, self._error = self._value, self._error, None, None
        if self.cancelled.is_set():
            return
        if error is None:
            self._done(value)
        else:
            self._failed(error)


class JobQueue(QObject):
    progressed = Signal(float, str)
    plotted = Signal(str, float, float)
    busy_changed = Signal(bool)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._waiting: deque[Job] = deque()
        self._running: Job | None = None

    @property
    def busy(self) -> bool:
        return self._running is not None

    def submit(self, job: Job) -> None:
        self._waiting.append(job)
        self._start_next()

    def cancel(self) -> None:
        self._waiting.clear()
        if self._running:
            self._running.cancelled.set()

    def _start_next(self) -> None:
        if self._running or not self._waiting:
            return
        job = self._running = self._waiting.popleft()
        job.progressed.connect(self.progressed)
        job.plotted.connect(self.plotted)
        job.finished.connect(self._finished)
        job.start()
        self.busy_changed.emit(True)

    @Slot()
    def _finished(self) -> None:
        job, self._running = self._running, None
        if job:
            job.wait()
            job.deleteLater()
            job.deliver()
        self._start_next()
        if not self._running:
            self.busy_changed.emit(False)
