"""The one dialog for every export: which formats, and into which folder."""

import html
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QGridLayout,
    QGroupBox,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from wakeline import WakelineError
from wakeline.export.folder import check_writable, export_formats
from wakeline.export.subject import PAPERS_IN, Subject
from wakeline.plugin import Exporter
from wakeline.plugin.registry import Registry
from wakeline.progress import Progress
from wakeline_app.desktop.theme import plain_label
from wakeline_app.desktop.widgets import CHECKED

_MAP, _CHARTS, _OTHER = "The map as shown", "Report and charts", "Other"
_GROUPS = {
    _MAP: ("pdf", "png", "svg", "map"),
    "GIS and chart plotters": ("layers", "geojson", "kml", "gpx", "geotiff"),
    "Tables": ("tables", "workbook", "trips-excel", "fixes", "fixes-parquet"),
    _CHARTS: ("report", "overview", "charts", "charts-pdf"),
    _OTHER: (),
}
# Row, column and rows spanned.
_PLACES = ((0, 0, 1), (0, 1, 1), (1, 1, 1), (1, 0, 2), (2, 1, 1))
_RECORD = Exporter("run.json", "Record of the run", "", description="Its settings and inputs")
_ADVICE = "No file in the folder is replaced: where a name is taken, the new files are numbered."
_AROUND = QSize(60, 150)  # the rows above and below the formats


class ExportDialog(QDialog):
    chosen = Signal(object)
    """A function `work(progress)`, for a worker thread, that writes the files and lists them."""

    def __init__(
        self, parent: QWidget | None, subject: Subject, registry: Registry, folder: Path
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose, parent is not None)
        self._subject, self._registry = subject, registry
        self._exporters = [*registry.exporters.values(), _RECORD]
        self.boxes: dict[str, QCheckBox] = {}
        self.title, self.folder = QLineEdit(subject.heading), QLineEdit(str(folder))
        self.paper, self.charts = QComboBox(), QListWidget()
        self.paper.addItems(list(PAPERS_IN))
        for chart in subject.plots:
            item = QListWidgetItem(chart.title, self.charts)
            item.setData(Qt.ItemDataRole.UserRole, chart.name)
            item.setCheckState(CHECKED)
        self.charts.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.charts.setSpacing(1)
        self.charts.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.charts.setMinimumHeight(80)
        self.message = plain_label(_ADVICE)

        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.export = buttons.addButton("&Export", QDialogButtonBox.ButtonRole.AcceptRole)
        self.usual = buttons.addButton("Tick the &usual", QDialogButtonBox.ButtonRole.ResetRole)
        self.none = buttons.addButton("Tick &none", QDialogButtonBox.ButtonRole.ResetRole)
        self.browse = QPushButton("&Browse…", autoDefault=False)

        layout = QVBoxLayout(self)
        layout.addLayout(_row("&Title", self.title))
        layout.addWidget(scroll := QScrollArea(widgetResizable=True), 1)
        scroll.setFrameShape(QScrollArea.Shape.NoFrame)
        scroll.setWidget(groups := self._groups())
        layout.addLayout(_row("&Folder", self.folder, self.browse))
        layout.addWidget(self.message)
        layout.addWidget(buttons)
        self.export.setDefault(True)
        wanted = groups.sizeHint() + _AROUND
        self.resize(wanted.boundedTo(self.screen().availableSize() - QSize(20, 50)))

        buttons.accepted.connect(self._choose)
        buttons.rejected.connect(self.reject)
        self.usual.clicked.connect(self._tick_usual)
        self.none.clicked.connect(self._tick_none)
        self.browse.clicked.connect(self._browse)
        self.charts.itemChanged.connect(self._update)
        self._tick_usual()

    def tick(self, formats: set[str]) -> None:
        """Choose just these, of those that have something to write."""
        for id, box in self.boxes.items():
            box.setChecked(id in formats and box.isEnabled())
        self._update()

    def _tick_none(self) -> None:
        self.tick(set())

    def _tick_usual(self) -> None:
        self.tick({"pdf", *(exporter.id for exporter in self._exporters if exporter.usual)})

    def _groups(self) -> QWidget:
        grid, forms = QGridLayout(page := QWidget()), {}
        grid.setContentsMargins(0, 0, 0, 0)
        for title, (row, column, rows) in zip(_GROUPS, _PLACES, strict=True):
            grid.addWidget(group := QGroupBox(title), row, column, rows, 1)
            grid.setColumnStretch(column, 1)
            forms[title] = QGridLayout(group)
            forms[title].setColumnStretch(1, 1)
            forms[title].setHorizontalSpacing(14)
        for exporter in self._exporters:
            form = forms[next((t for t, ids in _GROUPS.items() if exporter.id in ids), _OTHER)]
            lack, row = self._subject.lack(exporter.needs), form.rowCount()
            box = self.boxes[exporter.id] = QCheckBox(exporter.title.replace("&", "&&"))
            box.setEnabled(not lack)
            box.setToolTip(f"<p>{html.escape(lack)}</p>" if lack else "")
            box.toggled.connect(self._update)
            about = plain_label(lack.partition(".")[0] or exporter.description, "quiet")
            about.setWordWrap(len(about.text()) > 45)
            about.setEnabled(not lack)
            form.addWidget(box, row, 0)
            form.addWidget(about, row, 1)
        forms[_MAP].addLayout(_row("&Paper", self.paper), forms[_MAP].rowCount(), 0)
        forms[_CHARTS].addWidget(self.charts, forms[_CHARTS].rowCount(), 0, 1, 2)
        self.charts.setVisible(self.charts.count() > 1)
        for title, form in forms.items():  # spare room goes to the list of charts, or below
            form.setRowStretch(form.rowCount() - (title == _CHARTS), 1)
        return page

    def _ticked_charts(self) -> list[str]:
        items = map(self.charts.item, range(self.charts.count()))
        return [i.data(Qt.ItemDataRole.UserRole) for i in items if i.checkState() == CHECKED]

    def _ticked(self) -> list[str]:
        return [id for id, box in self.boxes.items() if box.isChecked()]

    def _update(self) -> None:
        formats, of_charts = set(self._ticked()) - {_RECORD.id}, {"charts", "charts-pdf"}
        self.paper.setEnabled(bool(formats & {"pdf", "png", "svg"}))
        self.charts.setEnabled(bool(formats & of_charts))
        self.export.setEnabled(bool(formats if self._ticked_charts() else formats - of_charts))

    def _browse(self) -> None:
        start = Path(self.folder.text())
        start = next((path for path in (start, *start.parents) if path.is_dir()), Path.home())
        if name := QFileDialog.getExistingDirectory(self, "Export into a folder", str(start)):
            self.folder.setText(str(Path(name)))

    def _choose(self) -> None:
        try:
            folder = Path(self.folder.text().strip().strip('"')).expanduser()
            if not folder.is_absolute():
                raise WakelineError("Give the folder's whole path, or choose one with Browse.")
            check_writable(folder)
        except (WakelineError, RuntimeError) as error:  # the latter for ~nobody
            self.message.setText(str(error))
            self.message.setStyleSheet("font-weight: bold")
            self.folder.setFocus()
            return
        subject = replace(
            self._subject,
            title=self.title.text().strip(),
            paper=self.paper.currentText(),
            charts=self._ticked_charts(),
        )
        formats = [id for id in self._ticked() if id != _RECORD.id]
        registry, record = self._registry, self.boxes[_RECORD.id].isChecked()

        def work(progress: Progress) -> list[Path]:
            return export_formats(subject, folder, formats, progress, registry, record)

        self.accept()
        self.chosen.emit(work)


def _row(text: str, field: QWidget, *more: QWidget) -> QHBoxLayout:
    row, label = QHBoxLayout(), QLabel(text)
    label.setBuddy(field)
    row.setSpacing(8)
    for widget in (label, field, *more):
        row.addWidget(widget, int(widget is field))
    return row
