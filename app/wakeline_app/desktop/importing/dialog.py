"""The import dialog: a preview of the file, with every reading option."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QHBoxLayout,
    QLabel,
    QTableWidget,
    QTableWidgetItem,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from wakeline import Filter, WakelineError
from wakeline.errors import AmbiguityError
from wakeline.io.columns import is_numbered, missing_field
from wakeline.io.options import checked
from wakeline.io.preview import Preview
from wakeline.tracks.filters import Area
from wakeline_app.desktop.importing.file_page import TITLES, FilePage
from wakeline_app.desktop.importing.scope_page import ScopePage
from wakeline_app.desktop.work.import_controller import Request

# Translucent, so that they suit the day and the night.
_NOTICE = "background: #30ffbe1e; border: 1px solid #e0c36a; border-radius: 4px; padding: 8px"
_ASKED = QColor("#70ffbe1e")
_USED = QColor("#265a9be6")
_CURES = {
    "date_order": "Choose the order under Dates.",
    "timezone": "Choose its time zone.",
    "speed_unit": "Choose the speed unit.",
    "encoding": "Choose the encoding that makes the text read right.",
}


class ImportDialog(QDialog):
    chosen = Signal(object)
    """The `Request` with the user's settings."""

    def __init__(
        self,
        parent: QWidget,
        request: Request,
        seen: Preview,
        trouble: WakelineError | None,
        look: Callable[[Request, str], Preview],
        view: Area | None,
    ) -> None:
        super().__init__(parent)
        self._request, self._seen, self._look = request, seen, look
        self.setWindowTitle("Import settings")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        title = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        title.setText(Path(seen.place).name + (f" ({seen.layout})" if seen.layout else ""))
        title.setStyleSheet("font-weight: 600")
        self.notice = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.notice.setStyleSheet(_NOTICE)
        self.table = QTableWidget()
        self.table.setWordWrap(False)
        self.table.setTabKeyNavigation(False)
        self.table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.table.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
        self.table.setHorizontalScrollMode(QTableWidget.ScrollMode.ScrollPerPixel)
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.file_page = FilePage(seen)
        self.scope_page = ScopePage(seen.options, request.options.get("keep") or Filter(), view)
        self.pages = QTabWidget()
        self.pages.addTab(self.file_page, "This file")
        self.pages.addTab(self.scope_page, "Filter, trips and fleet list")
        self.remember = QCheckBox("Remember “This file” for files with the same header")
        # With no header, nothing shows that the next file is of the same kind.
        self.remember.setEnabled(bool(seen.header) and not is_numbered(seen.header))
        self.remember.setChecked(self.remember.isEnabled())
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.open_button = buttons.addButton(
            "Add" if request.adding else "Open", QDialogButtonBox.ButtonRole.AcceptRole
        )
        self.open_button.setDefault(True)

        layout, foot = QVBoxLayout(self), QHBoxLayout()
        for widget in (title, self.notice, self.table, self.pages):
            layout.addWidget(widget, widget is self.table)
        foot.addWidget(self.remember)
        foot.addWidget(buttons)
        layout.addLayout(foot)
        self.notice.hide()
        self.table.setVisible(bool(seen.header))
        em = self.fontMetrics().height()
        self.resize(min(62 * em, parent.width()), min(44 * em, parent.height()) * bool(seen.header))

        buttons.accepted.connect(self._open)
        buttons.rejected.connect(self.reject)
        self.file_page.columns_changed.connect(self._show_preview)
        self.file_page.spelling["encoding"].activated.connect(self._look_again)
        self._show_preview()
        if trouble:
            self._explain(trouble)

    def _explain(self, trouble: WakelineError) -> None:
        text = str(trouble).removeprefix(f"{self._seen.place}: ")
        if isinstance(trouble, AmbiguityError):
            option, _, field = trouble.option.partition(".")
            cure = f"Choose the column for {TITLES[field]}." if field else _CURES.get(option, "")
            text = f"{trouble.cause} {cure}"
            self.file_page.asked = field
            self.pages.setCurrentWidget(self.file_page)
            if box := self.file_page.columns.get(field) or self.file_page.spelling.get(option):
                box.setFocus()
                colours = box.palette()
                for role in (QPalette.ColorRole.Button, QPalette.ColorRole.Base):
                    colours.setColor(role, _ASKED)
                box.setPalette(colours)
        self.notice.setText(text[:1].upper() + text[1:])
        self.notice.show()

    def _show_preview(self) -> None:
        header, rows = self._seen.header, self._seen.rows
        fields = {
            column: TITLES[field] for field, column in reversed(self.file_page.found().items())
        }
        self.table.setRowCount(len(rows))
        self.table.setColumnCount(len(header))
        self.table.setHorizontalHeaderLabels(
            [
                f"{name[:40]}\n{f'→ {fields[n]}' if n in fields else ''}"
                for n, name in enumerate(header)
            ]
        )
        for r, row in enumerate(rows):
            for n, text in enumerate(row):
                self.table.setItem(r, n, cell := QTableWidgetItem(text[:60]))
                if n in fields:
                    cell.setBackground(_USED)
        self.table.resizeColumnsToContents()

    def _look_again(self) -> None:
        encoding = self.file_page.spelling["encoding"].currentData()
        trial = replace(self._request, answers={self._seen.key: {"encoding": encoding}})
        try:
            self._seen = self._look(trial, self._seen.place)
        except WakelineError as error:
            self._explain(error)
        self.file_page.name_columns(self._seen)
        self._show_preview()

    def _open(self) -> None:
        request, key, answer = self._request, self._seen.key, self.file_page.answer()
        try:
            checked(answer)
            options = {**request.options, **self.scope_page.options()}
            if request.adding:  # the project's own rules hold
                options = {k: v for k, v in options.items() if k not in ("gap_min", "stop_kn")}
            if key and (field := missing_field(self.file_page.found())):
                raise AmbiguityError("A track needs a time and a position.", "", f"columns.{field}")
        except WakelineError as error:
            self._explain(error)
            return
        if key:
            kept = answer if self.remember.isChecked() and any(answer.values()) else {}
            answers, to_keep = {**request.answers, key: answer}, {**request.to_keep, key: kept}
            request = replace(request, answers=answers, to_keep=to_keep)
        else:
            options |= {name: answer[name] for name in ("date_order", "timezone")}
        self.chosen.emit(replace(request, options=options, from_dialog=True))
        self.accept()
