"""The trips and a result's tables, as tabs. A row selects, and follows the selection."""

from io import BytesIO
from textwrap import shorten

import polars as pl
from PySide6.QtCore import QItemSelectionModel, QSignalBlocker, Qt
from PySide6.QtGui import QAction, QGuiApplication, QKeySequence
from PySide6.QtWidgets import (
    QHBoxLayout,
    QMenu,
    QPushButton,
    QTabBar,
    QTableView,
    QVBoxLayout,
    QWidget,
)

from wakeline.export.tables import write_csv
from wakeline.formatting import cell, heading
from wakeline.plugin import Table
from wakeline.render.map.layers import lists_clusters
from wakeline_app.desktop.model.selection import Selection
from wakeline_app.desktop.model.state import WindowState
from wakeline_app.desktop.theme import plain_label
from wakeline_app.desktop.views.frame_model import FrameModel

_WIDTH_ROWS = 12
_CELL_LETTERS, _NOTE_LETTERS = 38, 400
_TABS_IN_SIGHT = 4
_EMPTY = ("There are none.", "None passes the filter.")


class Tables(QWidget):
    def __init__(self, state: WindowState) -> None:
        super().__init__()
        self._state = state
        self._tables: list[Table] = []
        self._shown = ""
        self._selected: Table | None = None
        self._following = False
        self.tabs = QTabBar(expanding=False, drawBase=False)
        self._note = plain_label(name="quiet")
        self._note.setMargin(3)
        self.model = FrameModel(self)
        self.view = QTableView(showGrid=False, wordWrap=False, sortingEnabled=True)
        self.view.setAlternatingRowColors(True)
        self.view.setModel(self.model)
        self.view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.view.setSelectionMode(QTableView.SelectionMode.ExtendedSelection)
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
        self.similar_button.clicked.connect(state.find_similar)
        copy = QAction("Copy", self.view, shortcut=QKeySequence(QKeySequence.StandardKey.Copy))
        copy.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        copy.triggered.connect(self._copy)
        self.view.addAction(copy)
        state.run_view_changed.connect(self._forget)
        state.filtered_changed.connect(self._fill)
        state.similar.changed.connect(lambda: self._fill(turn_to=state.similar.value))
        state.selection.changed.connect(self._follow)

    def _forget(self) -> None:
        self._shown, self._selected = "", None

    def _fill(self, turn_to: Table | None = None) -> None:
        if (filtered := self._state.filtered) is None:
            return
        result = filtered.run_view.result
        self.similar_button.setVisible(result is not None and result.vectors is not None)
        tables = [*filter(None, (self._selected, self._state.similar.value)), *filtered.tables]
        if not tables or filtered.run_view.trips.height:
            tables.append(Table("all-trips", "Trips", filtered.trips))
        self.model.clusters_are_named = result is not None and result.clusters is not None
        self._tables, names = tables, [table.name for table in tables]
        with QSignalBlocker(self.tabs):
            while self.tabs.count():
                self.tabs.removeTab(0)
            self._menu.clear()
            self._all.setVisible(len(tables) > _TABS_IN_SIGHT)
            for table in tables:
                title = f"{table.title.replace('&', '&&')} ({table.rows.height:,})"
                self._menu.addAction(title).setData(self.tabs.addTab(title))
            wanted = turn_to.name if turn_to else self._shown
            self.tabs.setCurrentIndex(names.index(wanted) if wanted in names else 0)
        self._show_tab(self.tabs.currentIndex())

    def _show_tab(self, tab: int) -> None:
        table, header = self._tables[tab], self.view.horizontalHeader()
        before, same = [column.name for column in self.model.columns], table.name == self._shown
        self._shown, top = table.name, self.view.verticalScrollBar().value()
        if not same:
            with QSignalBlocker(header):
                header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.model.show(table.rows)
        self.model.sort(header.sortIndicatorSection(), header.sortIndicatorOrder())
        if not same or before != [column.name for column in self.model.columns]:
            self._fit_columns()
        self.view.verticalScrollBar().setValue(top * same)
        self._mark_selection()

    def _fit_columns(self) -> None:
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

    def _chosen_rows(self) -> list[int]:
        ranges = self.view.selectionModel().selection().toList()
        return sorted({row for part in ranges for row in range(part.top(), part.bottom() + 1)})

    def _copy(self) -> None:
        rows = pl.DataFrame(self.model.columns)[self._chosen_rows()]
        write_csv(rows, text := BytesIO(), separator="\t")
        QGuiApplication.clipboard().setText(text.getvalue().decode())

    def _chosen(self) -> None:
        if not self._following and (chosen := self._chosen_rows()):
            rows = self.model.rows
            if len(chosen) == 1 or lists_clusters(rows):
                self._state.select(Selection.of_row(rows, chosen[0], self))
                self._show_note(chosen[0])
            else:
                self._state.select(Selection.of_rows(rows[chosen], self))

    def _follow(self) -> None:
        selection, filtered = self._state.selection.value, self._state.filtered
        self.similar_button.setEnabled(self._state.selected_trip() is not None)
        if selection.origin is self or filtered is None:
            return
        had, self._selected = self._selected, None
        if selection.several:  # in a tab of their own, rather than strewn among thousands
            tables = (filtered.trips, *(table.rows for table in filtered.tables))
            own = max((rows.filter(selection.among(rows)) for rows in tables), key=len)
            self._selected = Table("selected-rows", "Selected", own) if own.height else None
        if had or self._selected:
            self._fill(turn_to=None if selection.link else self._selected)
        if (selection.link or not selection.several) and selection.row_in(self.model.rows) is None:
            holding = (
                n for n, t in enumerate(self._tables) if selection.row_in(t.rows) is not None
            )
            self.tabs.setCurrentIndex(next(holding, self.tabs.currentIndex()))
        self._mark_selection()

    def _mark_selection(self) -> None:
        if not self._tables:
            return
        self._following = True
        self.view.clearSelection()
        if (row := self._state.selection.value.row_in(self.model.rows)) is not None:
            # `selectRow` would add to the selection while Ctrl is held.
            flags = QItemSelectionModel.SelectionFlag
            column = max(self.view.columnAt(0), 0)
            at = self.model.index(row, column)
            self.view.selectionModel().setCurrentIndex(at, flags.ClearAndSelect | flags.Rows)
        self._following = False
        self._show_note(row)

    def _show_note(self, row: int | None) -> None:
        """The table's own note or, where a cell of the chosen row is a sentence, all of that."""
        table = self._tables[self.tabs.currentIndex()]
        note = table.note if table.rows.height else _EMPTY[bool(self._state.keep.value)]
        cells = () if row is None else (column[row] for column in self.model.columns)
        sentences = [text for text in cells if isinstance(text, str) and len(text) > _CELL_LETTERS]
        self._note.setText(shorten(" ".join(sentences), _NOTE_LETTERS, placeholder="…") or note)
        self._note.setVisible(bool(self._note.text()))
