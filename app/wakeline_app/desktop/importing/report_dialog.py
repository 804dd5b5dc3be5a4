"""The import report, with the way to its dropped rows and to the settings."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QLabel,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from wakeline.export.fixes import write_dropped
from wakeline.progress import Progress
from wakeline.tracks.report import FILTERED, ImportReport


class ReportDialog(QDialog):
    export_wanted = Signal(object)

    def __init__(self, parent: QWidget, report: ImportReport, can_change: bool) -> None:
        super().__init__(parent)
        self._report = report
        self.setWindowTitle("Import report")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        form = QFormLayout(page := QWidget())
        form.setHorizontalSpacing(18)
        above = None
        for heading, value in report.facts():
            label = QLabel(value, textFormat=Qt.TextFormat.PlainText, wordWrap=True)
            label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            form.addRow(title := QLabel(heading * (heading != above)), label)
            title.setObjectName("quiet")
            above = heading
        scroll = QScrollArea(widgetResizable=True)
        scroll.setWidget(page)
        scroll.setFrameShape(QScrollArea.Shape.NoFrame)

        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        role = QDialogButtonBox.ButtonRole.ActionRole
        self.save_button = buttons.addButton("Save the dropped rows…", role)
        self.save_button.setEnabled(report.dropped.total() > report.dropped[FILTERED])
        self.settings_button = buttons.addButton("Change the settings…", role)
        self.settings_button.setEnabled(can_change)
        buttons.button(QDialogButtonBox.StandardButton.Close).setDefault(True)
        layout = QVBoxLayout(self)
        layout.addWidget(scroll)
        layout.addWidget(buttons)
        em = self.fontMetrics().height()
        self.resize(42 * em, min(page.heightForWidth(40 * em) + 5 * em, parent.height()))

        buttons.rejected.connect(self.reject)
        self.save_button.clicked.connect(self._save)
        self.settings_button.clicked.connect(self.accept)

    def _save(self) -> None:
        usual = self._report.sources[0].path.name.partition(".")[0] + "-dropped.csv"
        name, _ = QFileDialog.getSaveFileName(self, "Save the dropped rows", usual, "CSV (*.csv)")
        if name:
            path = Path(name)
            if not path.suffix and not path.with_suffix(".csv").exists():
                path = path.with_suffix(".csv")
            self.export_wanted.emit(partial(_saved, self._report, path))
            self.accept()


def _saved(report: ImportReport, path: Path, progress: Progress) -> list[Path]:
    progress(0, "Saving the dropped rows")
    write_dropped(report, path)
    return [path]
