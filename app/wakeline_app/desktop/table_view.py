"""The trips and a result's tables, as tabs. A row selects, and follows the selection."""

from typing import Any

import polars as pl
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import (
    QHBoxLayout,
    QMenu,
    QPushButton,
    QTabBar,
    QTableView,
    QVBoxLayout,
    QWidget,
)

from wakeline.plugin import Table
from wakeline.wording import cell, for_people, heading
from wakeline_app.desktop.state import Selection, WindowState, lists_clusters
from wakeline_app.desktop.theme import plain_label

Index = QModelIndex | QPersistentModelIndex

_ROOT = QModelIndex()
_DISPLAY, _ALIGNMENT = Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.TextAlignmentRole
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_WIDTH_ROWS = 12
_TABS_IN_SIGHT = 4


class FrameModel(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.rows = pl.DataFrame()
        self.columns: list[pl.Series] = []
        self.clusters_are_named = False

    def show(self, rows: pl.DataFrame) -> None:
        self.beginResetModel()
        self.rows = rows
        self.columns = for_people(rows, self.clusters_are_named).get_columns()
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return self.rows.height

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.columns)

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role == _DISPLAY:
            return cell(self.columns[index.column()][index.row()])
        if role == _ALIGNMENT and self.columns[index.column()].dtype.is_numeric():
            return _RIGHT
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if role == _DISPLAY and orientation == Qt.Orientation.Horizontal:
            return heading(self.columns[section].name)
        return None

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        if 0 <= column < len(self.columns):
            descending = order == Qt.SortOrder.DescendingOrder
            rows = self.rows.sort(
                self.columns[column], descending=descending, nulls_last=True, maintain_order=True
            )
            self.show(rows)


class Tables(QWidget):
    def __init__(self, state: WindowState) -> None:
        super().__init__()
        self._state = state
        self._tables: list[pl.DataFrame] = []
        self._following = False
        self.tabs = QTabBar(expanding=False, drawBase=False)
        self._notes: list[str] = []
        self._note = plain_label(name="quiet")
        self._note.setMargin(3)
        self.model = FrameModel(self)
        self.view = QTableView(showGrid=False, wordWrap=False, sortingEnabled=True)
        self.view.setAlternatingRowColors(True)
        self.view.setModel(self.model)
        self.view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.view.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.view.verticalHeader().hide()
        self.view.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.view.horizontalHeader().setHighlightSections(False)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        self.similar_button = QPushButton("Find similar trips")
        self.similar_button.setToolTip("Lists the trips that are most like the selected one")
        self.similar_button.hide()
        bar = QHBoxLayout()
        self._menu = QMenu(self)
        self._menu.triggered.connect(lambda action: self.tabs.setCurrentIndex(action.data()))
        self._all = QPushButton("All tables")
        self._all.setMenu(self._menu)
        bar.addWidget(self.tabs, 1)
        bar.addWidget(self._all)
        bar.addWidget(self.similar_button)
        layout.addLayout(bar)
        layout.addWidget(self._note)
        layout.addWidget(self.view)

        self.tabs.currentChanged.connect(self._show_tab)
        self.view.selectionModel().selectionChanged.connect(self._chosen)
        self.view.horizontalHeader().sortIndicatorChanged.connect(self._mark_selection)
        state.document_changed.connect(self._fill)
        state.similar_changed.connect(self._fill)
        self.similar_button.clicked.connect(state.find_similar)
        state.selection_changed.connect(self._follow)

    def _fill(self) -> None:
        if (document := self._state.document) is None:
            return
        result, similar = document.result, self._state.similar
        self.similar_button.setVisible(result is not None and result.vectors is not None)
        tables = [*([similar] if similar else ()), *(result.tables if result else ())]
        tables += [Table("trips", "Trips", document.trips)] * (
            not tables or len(document.trips) > 0
        )
        self.model.clusters_are_named = result is not None and result.clusters is not None
        self._tables = [table.rows for table in tables]
        self._notes = [table.note for table in tables]
        self.tabs.blockSignals(True)
        while self.tabs.count():
            self.tabs.removeTab(0)
        self._menu.clear()
        self._all.setVisible(len(tables) > _TABS_IN_SIGHT)
        for table in tables:
            title = f"{table.title.replace('&', '&&')} ({table.rows.height:,})"
            self._menu.addAction(title).setData(self.tabs.addTab(title))
        self.tabs.blockSignals(False)
        self._show_tab(0)

    def _show_tab(self, tab: int) -> None:
        self.view.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.model.show(self._tables[tab])
        self._note.setText(self._notes[tab])
        self._note.setVisible(bool(self._notes[tab]))
        # Qt's own measuring asks for every role of every cell, which would stall the window.
        measure = self.fontMetrics().horizontalAdvance
        for n, column in enumerate(self.model.columns):
            values = column.drop_nulls()
            if values.dtype == pl.String:
                values = (
                    values.head(5000)
                    .to_frame()
                    .top_k(_WIDTH_ROWS, by=pl.first().str.len_chars())
                    .to_series()
                )
            texts = [heading(column.name), *map(cell, values.head(_WIDTH_ROWS))]
            self.view.setColumnWidth(n, min(max(map(measure, texts)) + 26, 260))
        self.view.scrollToTop()
        self._mark_selection()

    def _chosen(self) -> None:
        chosen = self.view.selectionModel().selection()
        if not self._following and not chosen.isEmpty():
            row = self.model.rows.row(chosen.first().top(), named=True)
            self._state.select(Selection.of(row, lists_clusters(self.model.rows), self))

    def _follow(self) -> None:
        self.similar_button.setEnabled(self._state.selected_trip() is not None)
        if self._state.selection.origin is self:
            return
        if self._state.selection.row_in(self.model.rows) is None:
            holding = (
                n
                for n, rows in enumerate(self._tables)
                if self._state.selection.row_in(rows) is not None
            )
            self.tabs.setCurrentIndex(next(holding, self.tabs.currentIndex()))
        self._mark_selection()

    def _mark_selection(self) -> None:
        self._following = True
        self.view.clearSelection()
        if (row := self._state.selection.row_in(self.model.rows)) is not None:
            self.view.selectRow(row)
        self._following = False
