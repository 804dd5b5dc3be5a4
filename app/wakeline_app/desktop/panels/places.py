"""The project's lines and zones: in the Project panel, and as a parameter to choose."""

from collections.abc import Mapping
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, Literal

import shapely
from PySide6.QtCore import QSignalBlocker, QSize, Qt, QTimer
from PySide6.QtWidgets import (
    QFileDialog,
    QHBoxLayout,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)
from shiboken6 import isValid

from wakeline.geo.shapes import as_wkt, places_in
from wakeline.project.model import PLACE, RUN, is_line
from wakeline.project.runs import place_names, places_of_kind, shape_layers
from wakeline_app.desktop.dialogs import SHAPE_FILES
from wakeline_app.desktop.icons import icon, icon_button
from wakeline_app.desktop.model.state import WindowState
from wakeline_app.desktop.widgets import CHECKED, UNCHECKED
from wakeline_app.desktop.work import editing
from wakeline_app.desktop.work.jobs import Job

Kind = Literal["lines", "polygons"]
_SETTING = Qt.ItemDataRole.UserRole
_WORDS = {"lines": "Line", "polygons": "Zone"}


class PlaceList(QWidget):
    """All the places or, with a `kind`, a parameter that is some of them or another run's layer."""

    def __init__(self, state: WindowState, kind: Kind | None = None) -> None:
        super().__init__()
        self._state, self._kind = state, kind
        self._drawing: Kind = "lines"
        self._chosen: list[str] = []
        self._other: Any = None
        """A setting that is no place: a run's layer, a file, or the shapes of an old run."""
        self.list = QListWidget()
        self.list.setToolTip("Double-click a place to rename it")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        kinds: list[Kind] = [kind] if kind else ["lines", "polygons"]
        self.draw_buttons = {
            k: QPushButton("Draw" if kind else f"Draw a {_WORDS[k].lower()}") for k in kinds
        }
        self.file_button = icon_button("folder-open-outline", "Add places from a file…")
        self.remove_button = icon_button("minus", "Remove this place from the project")
        self._layout, row = QVBoxLayout(self), QHBoxLayout()
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.addWidget(self.list)
        self._layout.addLayout(row)
        for button in (*self.draw_buttons.values(), self.file_button, self.remove_button):
            row.addWidget(button)
        line_px = self.fontMetrics().height()
        self.list.setIconSize(QSize(line_px, line_px))
        if kind:
            self.list.setFixedHeight(6 * line_px)
            self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        for shape, button in self.draw_buttons.items():
            button.clicked.connect(partial(self._draw, shape))
        self.file_button.clicked.connect(self._choose_file)
        self.remove_button.clicked.connect(self._remove)
        self.list.itemChanged.connect(self._changed)
        self.list.currentRowChanged.connect(self._enable)
        state.drawn.connect(self._drawn)
        state.project.changed.connect(self._fill)
        self._fill()

    def put_under(self, title: QWidget) -> None:
        """Beside its title, a form would leave it too narrow for the names."""
        self._layout.insertWidget(0, title)

    def get(self) -> Any:
        known = self._places()
        chosen = [name for name in self._chosen if name in known]
        return PLACE + ";".join(chosen) if chosen else self._other

    def set(self, value: Any) -> None:
        names_places = str(value).startswith(PLACE)
        self._chosen = place_names(value) or list(self._places()) if names_places else []
        self._other = None if names_places else value
        self._fill()

    def _places(self) -> Mapping[str, str]:
        if (project := self._state.project.value) is None:
            return {}
        return places_of_kind(project, self._kind) if self._kind else project.places

    def _others(self) -> list[tuple[str, Any]]:
        if not (self._kind and (project := self._state.project.value)):
            return []
        others: list[tuple[str, Any]] = [
            (f"{layer.title} of run {run.number}", f"{RUN}{run.number}/{layer.name}")
            for run in reversed(project.runs)
            if not any(str(value).startswith(PLACE) for value in run.settings.values())
            for layer in shape_layers(run.result, self._kind)
            if layer.label
            if layer.key or self._kind == "polygons"
        ]
        if self._other and all(setting != self._other for _, setting in others):
            is_file = isinstance(self._other, str | Path)
            others.insert(
                0, (Path(self._other).name if is_file else ", ".join(self._other), self._other)
            )
        return others

    def _fill(self) -> None:
        row, self._settings = self.list.currentRow(), list[Any]()
        with QSignalBlocker(self.list):
            self.list.clear()
            for name, wkt in self._places().items():
                item = QListWidgetItem(
                    icon("vector-line" if is_line(wkt) else "vector-polygon"), name, self.list
                )
                item.setData(_SETTING, name)
                item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                if self._kind:
                    item.setCheckState(CHECKED if name in self._chosen else UNCHECKED)
            for title, setting in self._others():
                item = QListWidgetItem(title, self.list)
                item.setCheckState(CHECKED if setting == self._other else UNCHECKED)
                self._settings.append(setting)
            self.list.setCurrentRow(min(row, self.list.count() - 1))
        self.list.setVisible(self.list.count() > 0 or not self._kind)
        self._enable()

    def _current(self) -> str | None:
        item = self.list.currentItem()
        return item.data(_SETTING) if item else None

    def _enable(self) -> None:
        self.remove_button.setEnabled(self._current() is not None)

    def _changed(self, item: QListWidgetItem) -> None:
        name, text, is_ticked = item.data(_SETTING), item.text(), item.checkState() == CHECKED
        if name is None:
            setting = self._settings[self.list.row(item) - len(self._places())]
            self._chosen, self._other = [], setting if is_ticked else None
        elif text == name:
            self._chosen = [other for other in self._chosen if other != name] + [name] * is_ticked
            self._other = None
        # Later, since Qt still uses the item that a new list would delete.
        QTimer.singleShot(
            0, self, partial(self._rename, name, text) if name not in (None, text) else self._fill
        )

    def _rename(self, old: str, new: str) -> None:
        row = list(self._places()).index(old)
        if editing.rename_place(self._state, old, new):
            self._chosen = [
                list(self._places())[row] if name == old else name for name in self._chosen
            ]
        self._fill()

    def _draw(self, kind: Kind) -> None:
        self._drawing = kind
        self._state.draw(kind, self)

    def _drawn(self, asker: object, corners: list[tuple[float, float]]) -> None:
        if asker is self and (project := self._state.project.value):
            names = (f"{_WORDS[self._drawing]} {n}" for n in count(1))
            shape = (shapely.LineString if self._drawing == "lines" else shapely.Polygon)(corners)
            self._add({next(name for name in names if name not in project.places): shape.wkt})

    def _choose_file(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Lines and zones", filter=SHAPE_FILES)[0]:
            kind = self._kind
            job = Job(
                lambda _: as_wkt(name, kind) if kind else places_in(Path(name)),
                self._add,
                self._state.failed.emit,
                "Read the places",
            )
            self._state.jobs.submit(job)

    def _add(self, shapes: Mapping[str, str]) -> None:
        self._chosen, self._other = (
            [*dict.fromkeys([*self._chosen, *editing.add_places(self._state, shapes)])],
            None,
        )
        if isValid(self):  # the user may have chosen another algorithm while the file was read
            self._fill()

    def _remove(self) -> None:
        if (name := self._current()) is not None:
            editing.remove_place(self._state, name)
