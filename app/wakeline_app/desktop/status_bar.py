"""The running job's progress, and its Cancel button."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QProgressBar, QPushButton, QStatusBar

from wakeline_app.desktop.work.jobs import JobQueue

_STEPS = 1000


class JobStatusBar(QStatusBar):
    def __init__(self, queues: Sequence[JobQueue]) -> None:
        """It shows the first of the queues that is busy."""
        super().__init__()
        self._queues = queues
        self.text = QLabel(textFormat=Qt.TextFormat.PlainText)
        self.bar = QProgressBar(maximum=_STEPS, textVisible=False)
        self.bar.setFixedSize(220, 12)
        self.cancel_button = QPushButton("Cancel")
        for widget in (self.text, self.bar, self.cancel_button):
            self.addPermanentWidget(widget)
            widget.hide()
        self.setMinimumHeight(self.cancel_button.sizeHint().height() + 6)
        for queue in queues:
            queue.progressed.connect(self._show)
            queue.changed.connect(self._show)
        self.cancel_button.clicked.connect(self._cancel)

    def _show(self) -> None:
        jobs = [job for queue in self._queues for job in queue.jobs]
        for widget in (self.text, self.bar, self.cancel_button):
            widget.setVisible(bool(jobs))
        if jobs:
            waiting = f" ({len(jobs) - 1} waiting)" if len(jobs) > 1 else ""
            self.text.setText(f"{jobs[0].step or jobs[0].title or 'Starting'}…{waiting}")
            self.bar.setValue(round(jobs[0].fraction * _STEPS))
            self.cancel_button.setEnabled(not jobs[0].cancelled.is_set())

    def _cancel(self) -> None:
        if queue := next((queue for queue in self._queues if queue.busy), None):
            queue.cancel(queue.jobs[0])
            self.showMessage("Cancelled", 4000)
