"""The filter's limits. They hold for the map, the tables and the next run."""

from datetime import datetime
from typing import Any

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QFormLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QWidget,
)

from wakeline import Filter, WakelineError
from wakeline.tracks.filters import parse_list, parse_range
from wakeline.tracks.ship_types import SHIP_TYPES
from wakeline_app.desktop.icons import icon_button
from wakeline_app.desktop.model.state import WindowState
from wakeline_app.desktop.theme import plain_label
from wakeline_app.desktop.widgets import CHECKED, LONGEST_TEXT, UNCHECKED, beside

_KIND = Qt.ItemDataRole.UserRole


class FilterPanel(QWidget):
    def __init__(self, state: WindowState) -> None:
        super().__init__()
        self._state = state
        self.start, self.end, self.least, self.most = (QLineEdit() for _ in range(4))
        self.shortest, self.longest = QLineEdit(), QLineEdit()
        self._ranges = {
            "speed_kn": (self.least, self.most, "knots"),
            "length_m": (self.shortest, self.longest, "metres"),
        }
        for low, high, _ in self._ranges.values():
            low.setPlaceholderText("least")
            high.setPlaceholderText("most")
        self.vessels = QLineEdit(placeholderText="MMSIs or names", maxLength=LONGEST_TEXT)
        self.vessels.setToolTip("With commas between")
        self.selected_button = icon_button("selection-search", "The selected vessels")
        self.draw_button = QPushButton("Draw on the map")
        self.erase_button = icon_button("close", "Any area")
        self.ship_types = QListWidget()
        self.clusters = plain_label(name="quiet")
        self.message = plain_label(name="finding")
        self.message.hide()
        self.clear_button = QPushButton("Clear the filter")

        form = QFormLayout(self)
        form.addRow(plain_label("A run uses only what is shown.", "quiet"))
        form.addRow("From (UTC)", self.start)
        form.addRow("To (UTC)", self.end)
        form.addRow("Area", beside(self.draw_button, self.erase_button))
        form.addRow("Speed (kn)", beside(self.least, self.most))
        form.addRow("Length (m)", beside(self.shortest, self.longest))
        form.addRow("Vessels", beside(self.vessels, self.selected_button))
        form.addRow(self.message)
        form.addRow(plain_label("Ship types"))
        for widget in (self.ship_types, self.clusters, self.clear_button):
            form.addRow(widget)

        for line in self.findChildren(QLineEdit):
            line.editingFinished.connect(self._typed)
        self.ship_types.itemChanged.connect(self._ticked)
        self.selected_button.clicked.connect(self._take_selection)
        self.draw_button.clicked.connect(lambda: state.draw("polygons", self))
        self.erase_button.clicked.connect(lambda: state.narrow(outline=(), area=None))
        self.clear_button.clicked.connect(lambda: state.keep.set(Filter()))
        state.drawn.connect(self._drawn)
        state.keep.changed.connect(self._show)
        state.selection.changed.connect(self._enable)
        state.run_view_changed.connect(self._show_run_view)

    def _show_run_view(self) -> None:
        if (run_view := self._state.run_view) is None:
            return
        counts = dict(run_view.fleet.tracks.unique("vessel")["ship_type"].value_counts().rows())
        with QSignalBlocker(self.ship_types):
            self.ship_types.clear()
            for kind in (kind for kind in SHIP_TYPES if kind in counts):
                item = QListWidgetItem(f"{kind.capitalize()} ({counts[kind]:,})", self.ship_types)
                item.setData(_KIND, kind)
        for line, time in zip(
            (self.start, self.end), run_view.fleet.report.period or (), strict=False
        ):
            line.setPlaceholderText(f"{time:%Y-%m-%d %H:%M}")
        self.draw_button.setEnabled("lon" in run_view.fleet.columns)
        self._show()

    def _items(self) -> list[QListWidgetItem]:
        return [self.ship_types.item(row) for row in range(self.ship_types.count())]

    def _show(self) -> None:
        keep = self._state.keep.value
        for name, (low, high, _) in self._ranges.items():
            least, most = getattr(keep, name) or (0, np.inf)
            low.setText(f"{least:g}" if least else "")
            high.setText(f"{most:g}" if most < np.inf else "")
        for line, text in (
            (self.start, _spelt(keep.start)),
            (self.end, _spelt(keep.end)),
            (self.vessels, ", ".join(map(str, keep.vessels))),
        ):
            line.setText(text)
        with QSignalBlocker(self.ship_types):
            for item in self._items():
                item.setCheckState(CHECKED if item.data(_KIND) in keep.ship_types else UNCHECKED)
        self.draw_button.setText("Draw again" if keep.outline else "Draw on the map")
        only = f"Only {Filter(clusters=keep.clusters, run=keep.run)}."
        self.clusters.setText(only if keep.clusters else "For clusters, tick them in Layers.")
        self.message.hide()
        self._enable()

    def _enable(self) -> None:
        keep = self._state.keep.value
        self.erase_button.setEnabled(bool(keep.outline or keep.area))
        self.clear_button.setEnabled(bool(keep))
        self.selected_button.setEnabled(self._state.selection.value.spans.height > 0)

    def _typed(self) -> None:
        limits: dict[str, Any] = {}
        try:
            for name, line in (("start", self.start), ("end", self.end)):
                if line.isModified():
                    limits[name] = line.text().strip() or None
            for name, (low, high, unit) in self._ranges.items():
                if low.isModified() or high.isModified():
                    text = f"{low.text()}-{high.text()}".replace(",", ".")
                    limits[name] = parse_range(text, unit) if text.strip(" -") else None
            if self.vessels.isModified():
                limits["vessels"] = self._ids(parse_list(self.vessels.text()))
            self._state.narrow(**limits)
            self._show()
        except WakelineError as error:
            self.message.setText(str(error))
            self.message.show()

    def _ids(self, said: list[str]) -> list[str]:
        run_view = self._state.run_view
        known: dict[str, list[str]] = {}
        for vessel, name in (
            run_view.fleet.tracks.select("vessel", "name").rows() if run_view else ()
        ):
            for key in {vessel.lower(), vessel.lstrip("0").lower(), (name or "").lower()}:
                known.setdefault(key, []).append(vessel)
        if said and not any(text.lower() in known for text in said):
            raise WakelineError(f"There is no vessel '{said[0]}' in this data.")
        return list(dict.fromkeys(id for text in said for id in known.get(text.lower(), [text])))

    def _ticked(self) -> None:
        ticked = [item.data(_KIND) for item in self._items() if item.checkState() == CHECKED]
        self._state.narrow(ship_types=ticked)

    def _take_selection(self) -> None:
        self._state.narrow(vessels=self._state.selected_vessels())

    def _drawn(self, asker: object, corners: list[tuple[float, float]]) -> None:
        if asker is self:
            self._state.narrow(outline=corners, area=None)


def _spelt(time: object) -> str:
    return f"{time:%Y-%m-%d %H:%M:%S}".removesuffix(":00") if isinstance(time, datetime) else ""
