"""The import dialog's first page: what each column holds, and how its values are written."""

from collections.abc import Mapping
from typing import Any
from zoneinfo import available_timezones

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QComboBox,
    QGridLayout,
    QGroupBox,
    QLabel,
    QVBoxLayout,
    QWidget,
)

from wakeline.io.columns import is_numbered
from wakeline.io.preview import Preview
from wakeline_app.desktop.widgets import make_searchable, narrow_choice

TITLES = {
    "vessel": "Vessel",
    "time": "Time",
    "lat": "Latitude",
    "lon": "Longitude",
    "sog": "Speed",
    "cog": "Course",
    "name": "Name",
    "ship_type": "Ship type",
    "date": "Date, if apart",
    "zone": "Time zone, if apart",
    "position": "Point, as WKT",
    "trip": "Trip",
    "heading": "Heading",
    "draught": "Draught",
    "status": "Status",
    "imo": "IMO number",
    "length": "Length",
    "beam": "Beam",
    "call_sign": "Call sign",
    "flag": "Flag",
    "destination": "Destination",
    "mobile": "Message type",
    "label": "Known class",
}
_AUTOMATIC = "As the file shows"
_DATE_ORDERS = {
    "dmy": "Day first: 31/12/2024",
    "mdy": "Month first: 12/31/2024",
    "ymd": "Year first: 24-12-31",
}
_SPEED_UNITS = {"kn": "Knots", "m/s": "m/s", "km/h": "km/h", "mph": "mph", "0.1kn": "Knots × 10"}
_ENCODINGS = {
    "utf-8": "Unicode (UTF-8)",
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1257": "Baltic",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1256": "Arabic",
    "gb18030": "Chinese, simplified",
    "big5": "Chinese, traditional",
    "cp932": "Japanese",
    "cp949": "Korean",
}
_ACROSS = 4


class FilePage(QWidget):
    columns_changed = Signal()

    def __init__(self, seen: Preview) -> None:
        super().__init__()
        self._seen = seen
        self.asked = ""
        """The field that the user is asked about."""
        zones = {zone: zone for zone in sorted(available_timezones())}
        options = seen.options
        self.spelling = {
            "date_order": _choice(_AUTOMATIC, _DATE_ORDERS, options.date_order),
            "timezone": _choice("UTC, or as written", zones, options.timezone),
            "speed_unit": _choice(_AUTOMATIC, _SPEED_UNITS, options.speed_unit),
            "encoding": _choice(_AUTOMATIC, _ENCODINGS, options.encoding),
        }
        make_searchable(self.spelling["timezone"])
        found = seen.fields(options.columns)
        self.columns = {}
        for field in TITLES:
            names = dict.fromkeys(range(1, len(seen.header) + 1), "")
            box = self.columns[field] = _choice("–", names, found.get(field, -1) + 1 or None)
            box.activated.connect(self._column_chosen)
        self.name_columns(seen)

        titles = ("Dates", "Time zone", "Speed unit", "Encoding")
        mapping = _grid("Columns", {TITLES[f]: box for f, box in self.columns.items()}, _ACROSS)
        layout = QVBoxLayout(self)
        layout.addWidget(mapping)
        layout.addWidget(_grid("Values", dict(zip(titles, self.spelling.values(), strict=True)), 2))
        layout.addStretch()
        if not seen.header:
            mapping.hide()
            for name in ("speed_unit", "encoding"):
                self.spelling[name].setEnabled(False)

    def name_columns(self, seen: Preview) -> None:
        names = [""] * len(seen.header) if is_numbered(seen.header) else seen.header
        for box in self.columns.values():
            for n, name in enumerate(names, 1):
                box.setItemText(n, name or f"Column {n}")

    def found(self) -> dict[str, int]:
        """Each field's column, counted from 0."""
        return {f: box.currentIndex() - 1 for f, box in self.columns.items() if box.currentIndex()}

    def answer(self) -> dict[str, Any]:
        """Reading options, with only those columns named that would not be recognised.

        The column that was asked about is always named, since "as it is" is an answer too.
        """
        wanted, chosen = self.found(), dict[str, str | int]()
        for field in {self.asked, *self._seen.options.columns} & {"lon", "vessel"}:
            chosen[field] = wanted[field] + 1 if field in wanted else ""
        while (got := self._seen.fields(chosen)) != wanted:
            differing = (field for field in TITLES if got.get(field) != wanted.get(field))
            chosen |= {field: wanted[field] + 1 if field in wanted else "" for field in differing}
        said = {name: box.currentData() for name, box in self.spelling.items()}
        zones = self.spelling["timezone"]
        if zones.currentText() != zones.itemText(zones.currentIndex()):  # typed, and not picked
            said["timezone"] = zones.currentText().strip() or None
        return {"columns": chosen, **said}

    def _column_chosen(self, index: int) -> None:
        """A column holds one field, though a name or IMO number may stand in for the vessel."""
        chosen = next(field for field, box in self.columns.items() if box is self.sender())
        for field, box in self.columns.items():
            may_share = {field, chosen} in ({chosen}, {"vessel", "name"}, {"vessel", "imo"})
            if box.currentIndex() == index and not may_share:
                box.setCurrentIndex(0)
        self.columns_changed.emit()


def _choice(nothing: str, titles: Mapping[Any, str], current: object) -> QComboBox:
    unlisted = {current: str(current)} if current and current not in titles else {}
    box = narrow_choice()
    box.setMinimumContentsLength(12)
    for value, title in {None: nothing, **titles, **unlisted}.items():
        box.addItem(title, value)
    box.setCurrentIndex(box.findData(current) if current else 0)
    return box


def _grid(title: str, boxes: Mapping[str, QComboBox], across: int) -> QGroupBox:
    group = QGroupBox(title)
    grid = QGridLayout(group)
    for n, (text, box) in enumerate(boxes.items()):
        row, column = divmod(n, across)
        label = QLabel(text, alignment=Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        label.setBuddy(box)
        label.setContentsMargins(12 * bool(column), 0, 0, 0)
        grid.addWidget(label, row, 2 * column)
        grid.addWidget(box, row, 2 * column + 1)
        grid.setColumnStretch(2 * column + 1, 1)
    return group
