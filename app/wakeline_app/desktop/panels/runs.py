"""The runs that wait or are under way, and the history of those that are done."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import (
    QGridLayout,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from wakeline.formatting import cell, heading
from wakeline.project import Run, outdated_runs
from wakeline.project.model import PLACE, RUN
from wakeline.project.runs import place_names
from wakeline_app.desktop.model.state import WindowState
from wakeline_app.desktop.theme import plain_label
from wakeline_app.desktop.widgets import CHECKED, UNCHECKED
from wakeline_app.desktop.work.editing import remove_run
from wakeline_app.desktop.work.jobs import JobQueue

_NUMBER = Qt.ItemDataRole.UserRole


class RunsPanel(QWidget):
    again = Signal(object)
    command_wanted = Signal(object)
    update_wanted = Signal()

    def __init__(self, state: WindowState, jobs: JobQueue) -> None:
        super().__init__()
        self._state, self._jobs = state, jobs
        self.queue, self.history = QListWidget(), _History()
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
        self.update_button = QPushButton("Update all")
        self.update_button.setObjectName("primary")
        self._hint = plain_label(
            "Click a run to show it. Tick others to show them with it.", "quiet"
        )
        layout, buttons = QVBoxLayout(self), QGridLayout()
        for widget in (
            self.queue,
            self.cancel_button,
            self._empty,
            self.update_button,
            self.history,
            self._hint,
        ):
            layout.addWidget(widget)
        layout.addLayout(buttons)
        buttons.addWidget(self.again_button, 0, 0, 1, 2)
        buttons.addWidget(self.command_button, 1, 0)
        buttons.addWidget(self.remove_button, 1, 1)

        self.history.currentItemChanged.connect(self._chosen)
        self.history.itemChanged.connect(self._ticked)
        self.update_button.clicked.connect(self.update_wanted)
        state.also.changed.connect(self._show_current)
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
        outdated = outdated_runs(project) if project else {}
        self._empty.setVisible(not runs)
        self._hint.setVisible(len(runs) > 1)
        self.update_button.setVisible(bool(outdated))
        self.update_button.setText(f"Update all ({len(outdated)} out of date)")
        with QSignalBlocker(self.history):
            self.history.clear()
            for run in reversed(runs):
                item = QListWidgetItem(_described(run, outdated.get(run.number)), self.history)
                item.setData(_NUMBER, run.number)
            QListWidgetItem("The tracks, with no result", self.history)
        self._show_current()

    def _show_current(self) -> None:
        number = self._state.run.value
        with QSignalBlocker(self.history):
            for row in range(self.history.count()):
                own = (item := self.history.item(row)).data(_NUMBER)
                if own is not None:
                    item.setCheckState(CHECKED if own in self._state.shown_runs() else UNCHECKED)
                if own == number:
                    self.history.setCurrentRow(row)
        self._enable()

    def _enable(self) -> None:
        is_run = self._state.run.value is not None
        self.again_button.setEnabled(is_run)
        self.update_button.setEnabled(not self._jobs.busy)
        self.command_button.setEnabled(is_run)
        self.remove_button.setEnabled(is_run and not self._jobs.busy)  # a job may need its clusters

    def _chosen(self, item: QListWidgetItem | None) -> None:
        if item:
            self._state.show_run(item.data(_NUMBER))

    def _ticked(self, item: QListWidgetItem) -> None:
        state, number = self._state, item.data(_NUMBER)
        shown = [other for other in state.shown_runs() if other != number]
        shown += [number] if item.checkState() == CHECKED else []
        state.also.set(tuple(shown) if len(shown) > 1 else ())
        if state.run.value not in shown:
            state.show_run(shown[0] if shown else None)


class _History(QListWidget):
    def mousePressEvent(self, event: QMouseEvent) -> None:
        """A click on a run's box ticks it, and does not also bring it to the front."""
        item = self.itemAt(at := event.position().toPoint())
        if (
            item
            and item.data(_NUMBER)
            and at.x() - self.visualItemRect(item).left() < 1.5 * self.fontMetrics().height()
        ):
            item.setCheckState(UNCHECKED if item.checkState() == CHECKED else CHECKED)
        else:
            super().mousePressEvent(event)


def _setting_text(name: str, value: object) -> str:
    if str(value).startswith(PLACE):
        value = ", ".join(place_names(str(value))) or "all"
    elif str(value).startswith(RUN):
        value = "run " + str(value).removeprefix(RUN).replace("/", ", ")
    return f"{heading(name)}: {', '.join(value) if isinstance(value, dict) else cell(value)}"


def _described(run: Run, outdated: str | None) -> str:
    settings = [_setting_text(name, value) for name, value in run.settings.items()]
    lines = (
        f"{run.number}. {run.result.record.title}",
        f"{run.finished.astimezone():%d %b %H:%M} · " + ("; ".join(settings) or "Default settings"),
        (f"Filter: {run.keep}" if run.keep else ""),
        f"Out of date: {outdated}" if outdated else "",
    )
    return "\n".join(filter(None, lines))
