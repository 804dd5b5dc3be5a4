"""The running job's progress, and its Cancel button."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QProgressBar, QPushButton, QStatusBar

from wakeline_app.desktop.jobs import JobQueue

_STEPS = 1000


class JobStatusBar(QStatusBar):
    def __init__(self, jobs: JobQueue) -> None:
        super().__init__()
        self._jobs = jobs
        self.text = QLabel(textFormat=Qt.TextFormat.PlainText)
        self.bar = QProgressBar(maximum=_STEPS, textVisible=False)
        self.bar.setFixedSize(220, 12)
        self.cancel_button = QPushButton("Cancel")
        for widget in (self.text, self.bar, self.cancel_button):
            self.addPermanentWidget(widget)
        self.setMinimumHeight(self.cancel_button.sizeHint().height() + 6)
        self._show_busy(False)
        jobs.progressed.connect(self._show_progress)
        jobs.busy_changed.connect(self._show_busy)
        self.cancel_button.clicked.connect(self._cancel)

    def _show_busy(self, busy: bool) -> None:
        self._show_progress(0, "Starting")
        self.cancel_button.setEnabled(True)
        for widget in (self.text, self.bar, self.cancel_button):
            widget.setVisible(busy)

    def _show_progress(self, fraction: float, text: str) -> None:
        self.bar.setValue(round(fraction * _STEPS))
        self.text.setText(f"{text}…")

    def _cancel(self) -> None:
        self._jobs.cancel()
        self.cancel_button.setEnabled(False)
        self.showMessage("Cancelled", 4000)
