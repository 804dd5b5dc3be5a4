"""A table of rows, as Qt's views ask for it."""

from typing import Any

import polars as pl
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QWidget

from wakeline.formatting import cell, for_people, heading

Index = QModelIndex | QPersistentModelIndex

_ROOT = QModelIndex()
_DISPLAY, _ALIGNMENT = Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.TextAlignmentRole
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class FrameModel(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.rows = pl.DataFrame()
        self.columns: list[pl.Series] = []
        self.clusters_are_named = False

    def show(self, rows: pl.DataFrame) -> None:
        self.beginResetModel()
        self.rows = rows
        shown = for_people(rows, self.clusters_are_named)
        self.columns = [column for column in shown if column.count() or shown.is_empty()]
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
