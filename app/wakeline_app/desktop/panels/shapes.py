"""A parameter that is lines or polygons: drawn on the map, or from a file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import shapely
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QFileDialog,
    QGridLayout,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QWidget,
)

from wakeline_app.desktop.dialogs import SHAPE_FILES
from wakeline_app.desktop.icons import icon_button
from wakeline_app.desktop.model.state import WindowState

_SHAPE = Qt.ItemDataRole.UserRole


class ShapesEditor(QWidget):
    changed = Signal()

    def __init__(self, state: WindowState, kind: Literal["lines", "polygons"]) -> None:
        super().__init__()
        self._kind = kind
        self._file: str | None = None
        self.list = QListWidget()
        self.list.setToolTip("Double-click a drawn shape to rename it")
        self.list.setFixedHeight(4 * self.fontMetrics().height())
        self.draw_button, self.file_button = QPushButton("Draw"), QPushButton("From a file…")
        self.remove_button = icon_button("minus", "Remove the chosen one")
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.list, 1, 0, 1, 3)
        for column, button in enumerate((self.draw_button, self.file_button, self.remove_button)):
            layout.addWidget(button, 0, column)
        self.draw_button.clicked.connect(lambda: state.draw(kind, self))
        self.file_button.clicked.connect(self._choose_file)
        self.remove_button.clicked.connect(self._remove)
        self.list.itemChanged.connect(self.changed)
        state.drawn.connect(self._drawn)
        self.set(None)

    def shapes(self) -> dict[str, str]:
        """Those that were drawn. A name that repeats gains a number."""
        shapes: dict[str, str] = {}
        for row in range(0 if self._file else self.list.count()):
            name = (item := self.list.item(row)).text().strip()
            if not name or name in shapes:
                name = f"{name} {row + 1}".strip()
            shapes[name] = item.data(_SHAPE)
        return shapes

    def get(self) -> str | dict[str, str] | None:
        return self._file or self.shapes() or None

    def set(self, value: str | Mapping[str, str] | None) -> None:
        self.list.clear()
        self._file = value if isinstance(value, str) else None
        if self._file:
            self.list.addItem(Path(self._file).name)
        for name, shape in value.items() if isinstance(value, Mapping) else ():
            item = QListWidgetItem(name)
            item.setData(_SHAPE, shape)
            item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
            self.list.addItem(item)
        self.list.setCurrentRow(self.list.count() - 1)
        self.list.setVisible(bool(value))
        self.remove_button.setEnabled(bool(value))
        self.changed.emit()

    def _drawn(self, asker: object, corners: list[tuple[float, float]]) -> None:
        if asker is self:
            shapes, is_line = self.shapes(), self._kind == "lines"
            names = (f"{'Line' if is_line else 'Zone'} {n + 1}" for n in range(len(shapes) + 1))
            shape = (shapely.LineString if is_line else shapely.Polygon)(corners)
            self.set({**shapes, next(name for name in names if name not in shapes): shape.wkt})

    def _choose_file(self) -> None:
        if name := QFileDialog.getOpenFileName(self, f"Choose {self._kind}", filter=SHAPE_FILES)[0]:
            self.set(name)

    def _remove(self) -> None:
        self.list.takeItem(self.list.currentRow())
        self.set(self.shapes())
