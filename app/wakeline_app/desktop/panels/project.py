"""What the project holds besides its runs: the imports, the followed folder and the places."""

from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QMessageBox,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from wakeline.formatting import first_few
from wakeline.store.track_store import TrackStore
from wakeline.tracks.report import ImportReport
from wakeline_app.desktop import dialogs
from wakeline_app.desktop.model.state import WindowState
from wakeline_app.desktop.panels.places import PlaceList
from wakeline_app.desktop.theme import plain_label
from wakeline_app.desktop.widgets import beside
from wakeline_app.desktop.work.following import Following
from wakeline_app.desktop.work.import_controller import ImportController


class ProjectPanel(QWidget):
    add_wanted = Signal()
    report_wanted = Signal(object)

    def __init__(self, state: WindowState, imports: ImportController, following: Following) -> None:
        super().__init__()
        self._state, self._imports, self._following = state, imports, following
        self._reports: list[tuple[int, ImportReport]] = []
        self.imports = QListWidget()
        self.imports.setWordWrap(True)
        self.imports.setSpacing(2)
        self.imports.setAlternatingRowColors(True)
        self.imports.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.add_button, self.report_button = QPushButton("Add data…"), QPushButton("Report")
        self.remove_button, self.follow_button = QPushButton("Take out"), QPushButton()
        self.folder = plain_label(name="quiet")
        self.places = PlaceList(state)

        layout = QVBoxLayout(self)
        layout.addWidget(plain_label("Imports"))
        layout.addWidget(self.imports, 3)
        layout.addLayout(beside(self.add_button, self.report_button, self.remove_button))
        for widget in (self.follow_button, self.folder, plain_label("Places")):
            layout.addWidget(widget)
        layout.addWidget(self.places, 2)

        self.add_button.clicked.connect(self.add_wanted)
        self.report_button.clicked.connect(lambda: self.report_wanted.emit(self._current()[1]))
        self.remove_button.clicked.connect(self._remove)
        self.follow_button.clicked.connect(self._follow)
        for changed in (state.project.changed, following.changed):
            changed.connect(self._fill)

    def _current(self) -> tuple[int, ImportReport]:
        return self._reports[self.imports.currentRow()]

    def _fill(self) -> None:
        if (project := self._state.project.value) is None:
            return
        if isinstance(data := project.data, TrackStore):
            self._reports = [(one.number, one.report) for one in reversed(data.imports)]
        else:
            self._reports = [(1, data.report)]
        with QSignalBlocker(self.imports):
            self.imports.clear()
            for number, report in self._reports:
                QListWidgetItem(f"{number}. {_described(report)}", self.imports)
            self.imports.setCurrentRow(0)
        self.remove_button.setEnabled(len(self._reports) > 1)
        if project.folder is None:
            texts = "Follow a folder…", ""
        elif self._following.is_on:
            texts = "Stop following", f"New files in {project.folder} are added as they come."
        else:
            texts = "Follow it here too", f"It followed {project.folder} elsewhere."
        self.follow_button.setText(texts[0])
        self.folder.setText(texts[1])
        self.folder.setVisible(bool(texts[1]))

    def _remove(self) -> None:
        number, report = self._current()
        text = f"Take import {number} out? Its files stay on disk.\n\n{report.headline()}."
        answers = {"Take it out": lambda: self._imports.remove(number)}
        dialogs.ask(
            self, text, answers, QMessageBox.Icon.Question, QMessageBox.StandardButton.Cancel
        )

    def _follow(self) -> None:
        project = self._state.project.value
        if self._following.is_on:
            self._following.follow(None)
        elif project and project.folder:
            self._following.follow(project.folder)
        else:
            self.choose_folder()

    def choose_folder(self) -> None:
        chosen: list[Path] = dialogs.choose_folder(self, "Follow a folder")
        for folder in chosen:
            self._following.follow(folder.absolute())


def _described(report: ImportReport) -> str:
    names = first_few(list(dict.fromkeys(source.name for source in report.sources)), 2)
    days = dict.fromkeys(f"{time:%Y-%m-%d}" for time in report.period or ())
    return f"{names}\n{' to '.join(days)}\n{report.rows_kept:,} fixes"
