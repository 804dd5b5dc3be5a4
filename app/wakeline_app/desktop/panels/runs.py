"""The runs that wait or are under way, and the history of those that are done."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import (
    QGridLayout,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from wakeline.formatting import cell, heading
from wakeline.project import Run
from wakeline_app.desktop.model.state import WindowState
from wakeline_app.desktop.theme import plain_label
from wakeline_app.desktop.work.editing import remove_run
from wakeline_app.desktop.work.jobs import JobQueue

_NUMBER = Qt.ItemDataRole.UserRole


class RunsPanel(QWidget):
    again = Signal(object)
    command_wanted = Signal(object)

    def __init__(self, state: WindowState, jobs: JobQueue) -> None:
        super().__init__()
        self._state, self._jobs = state, jobs
        self.queue, self.history = QListWidget(), QListWidget()
        self.history.setWordWrap(True)
        self.history.setSpacing(2)
        self.queue.setMaximumHeight(5 * self.fontMetrics().height())
        for view in (self.queue, self.history):
            view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.history.setAlternatingRowColors(True)
        self.cancel_button = QPushButton("Cancel this one")
        self._empty = plain_label(
            "Each run is kept here, with its settings. Start one in Analysis.", "quiet"
        )
        self.again_button = QPushButton("Run again with changes…")
        self.command_button = QPushButton("Copy command")
        self.command_button.setToolTip("Copy the command line that gives this result")
        self.remove_button = QPushButton("Remove")
        layout, buttons = QVBoxLayout(self), QGridLayout()
        for widget in (self.queue, self.cancel_button, self._empty, self.history):
            layout.addWidget(widget)
        layout.addLayout(buttons)
        buttons.addWidget(self.again_button, 0, 0, 1, 2)
        buttons.addWidget(self.command_button, 1, 0)
        buttons.addWidget(self.remove_button, 1, 1)

        self.history.currentItemChanged.connect(self._chosen)
        self.cancel_button.clicked.connect(self._cancel)
        self.again_button.clicked.connect(lambda: self.again.emit(self._run()))
        self.command_button.clicked.connect(lambda: self.command_wanted.emit(self._run()))
        self.remove_button.clicked.connect(lambda: remove_run(state, self._run().number))
        jobs.changed.connect(self._show_queue)
        jobs.progressed.connect(self._show_queue)
        state.project.changed.connect(self._show_history)
        state.run.changed.connect(self._show_current)
        self._show_queue()

    def _run(self) -> Run:
        assert self._state.project.value
        return self._state.project.value.run(self._state.run.value or 0)

    def _show_queue(self) -> None:
        jobs = self._jobs.jobs
        while self.queue.count() > len(jobs):
            self.queue.takeItem(0)
        for row, job in enumerate(jobs):
            stage = "stopping" if job.cancelled.is_set() else f"{job.fraction:.0%}"
            item = self.queue.item(row) or QListWidgetItem(self.queue)
            item.setText(f"{job.title or 'Working'}: {'waiting' if row else stage}")
        self.queue.setCurrentRow(max(self.queue.currentRow(), 0))
        for widget in (self.queue, self.cancel_button):
            widget.setVisible(bool(jobs))
        self._enable()

    def _cancel(self) -> None:
        if 0 <= (row := self.queue.currentRow()) < len(self._jobs.jobs):
            self._jobs.cancel(self._jobs.jobs[row])

    def _show_history(self) -> None:
        runs = project.runs if (project := self._state.project.value) else ()
        self._empty.setVisible(not runs)
        with QSignalBlocker(self.history):
            self.history.clear()
            for run in reversed(runs):
                QListWidgetItem(_described(run), self.history).setData(_NUMBER, run.number)
            QListWidgetItem("The tracks, with no result", self.history)
        self._show_current()

    def _show_current(self) -> None:
        number = self._state.run.value
        with QSignalBlocker(self.history):
            for row in range(self.history.count()):
                if self.history.item(row).data(_NUMBER) == number:
                    self.history.setCurrentRow(row)
        self._enable()

    def _enable(self) -> None:
        is_run = self._state.run.value is not None
        self.again_button.setEnabled(is_run)
        self.command_button.setEnabled(is_run)
        self.remove_button.setEnabled(is_run and not self._jobs.busy)  # a job may need its clusters

    def _chosen(self, item: QListWidgetItem | None) -> None:
        if item:
            self._state.show_run(item.data(_NUMBER))


def _described(run: Run) -> str:
    settings = [
        f"{heading(name)} {', '.join(value) if isinstance(value, dict) else cell(value)}"
        for name, value in run.settings.items()
    ]
    lines = (
        f"{run.number}. {run.result.record.title}",
        f"{run.finished.astimezone():%d %b %H:%M} · " + ("; ".join(settings) or "Default settings"),
        (f"Filter: {run.keep}" if run.keep else ""),
    )
    return "\n".join(filter(None, lines))
