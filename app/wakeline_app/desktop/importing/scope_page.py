"""The import dialog's second page: the filter, the trip rules and the fleet list."""

from typing import Any

from PySide6.QtWidgets import (
    QCheckBox,
    QDoubleSpinBox,
    QFileDialog,
    QFormLayout,
    QGridLayout,
    QGroupBox,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from wakeline import Filter
from wakeline.io.options import ReadOptions
from wakeline.tracks.filters import Area, parse_area, parse_list
from wakeline.tracks.ship_types import SHIP_TYPES
from wakeline_app.desktop.widgets import LONGEST_TEXT, beside


class ScopePage(QWidget):
    def __init__(self, options: ReadOptions, keep: Filter, view: Area | None) -> None:
        """`view` is what the map shows, if anything."""
        super().__init__()
        self._view, self._keep = view, keep
        self.start, self.end = (
            _line(f"{time:%Y-%m-%d %H:%M:%S}" if time else "", "YYYY-MM-DD, or YYYY-MM-DD HH:MM")
            for time in (keep.start, keep.end)
        )
        self.area = _line(_spelt(keep.area), "west, south, east, north, in degrees")
        self.view_button = QPushButton("From the map", autoDefault=False)
        self.view_button.setEnabled(view is not None)
        self.view_button.clicked.connect(self._take_view)
        self.vessels = _line(", ".join(map(str, keep.vessels)), "MMSIs or ids, with commas between")
        self.ship_types = {kind: QCheckBox(kind.capitalize()) for kind in SHIP_TYPES}
        kinds = QGridLayout()
        for n, (kind, box) in enumerate(self.ship_types.items()):
            box.setChecked(kind in keep.ship_types)
            kinds.addWidget(box, *divmod(n, 6))
        self.gap = _number(options.gap_min or 0, 0, 100_000, " min")
        self.gap.setSpecialValueText("Automatic")
        self.gap.setToolTip("Automatic is 30 minutes, or more for a vessel that reports seldom")
        self.stop = _number(options.stop_kn, 0, 100, " kn")
        self.fleet_list = _line(str(options.fleet_list or ""), "names and types, by MMSI or IMO")
        browse = QPushButton("Choose…", autoDefault=False)
        browse.clicked.connect(self._choose_fleet_list)

        layout, below = QVBoxLayout(self), QHBoxLayout()
        form = QFormLayout(group := QGroupBox("Keep only (an empty field keeps all)"))
        form.addRow("From, to (UTC)", beside(self.start, self.end))
        form.addRow("Area", beside(self.area, self.view_button))
        form.addRow("Vessels", self.vessels)
        form.addRow("Ship types", kinds)
        layout.addWidget(group)
        form = QFormLayout(group := QGroupBox("A trip ends"))
        form.addRow("At a silence of over", self.gap)
        form.addRow("At half a minute below", self.stop)
        below.addWidget(group, 1)
        form = QFormLayout(group := QGroupBox("Fleet list"))
        form.addRow(beside(self.fleet_list, browse))
        below.addWidget(group, 2)
        layout.addLayout(below)
        layout.addStretch()

    def options(self) -> dict[str, Any]:
        """Arguments for `wakeline.read`. Raises `WakelineError` for what is mistyped."""
        area = self.area.text().strip()
        keep = Filter(
            self.start.text().strip() or None,
            self.end.text().strip() or None,
            parse_area(area) if area else None,
            parse_list(self.vessels.text()),
            [kind for kind, box in self.ship_types.items() if box.isChecked()],
            self._keep.outline,
            self._keep.speed_kn,
        )
        return {
            "keep": keep,
            "gap_min": self.gap.value() or None,
            "stop_kn": self.stop.value(),
            "fleet_list": self.fleet_list.text().strip() or None,
        }

    def _take_view(self) -> None:
        self.area.setText(_spelt(self._view))

    def _choose_fleet_list(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Choose a fleet list")[0]:
            self.fleet_list.setText(name)


def _spelt(area: Area | None) -> str:
    return ", ".join(str(round(edge, 5)) for edge in area or ())


def _line(text: str, example: str) -> QLineEdit:
    line = QLineEdit(placeholderText=example, maxLength=LONGEST_TEXT)
    line.setText(text)
    return line


def _number(value: float, low: float, high: float, unit: str) -> QDoubleSpinBox:
    box = QDoubleSpinBox(suffix=unit, decimals=1, minimum=low, maximum=high)
    box.setValue(value)
    return box
