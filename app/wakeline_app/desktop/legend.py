"""The legend: a switch for each layer, and a row for each route with its two directions paired."""

from functools import cache
from html import escape

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from wakeline.chart.drawing import TRIPS
from wakeline_app.desktop.state import WindowState

_KEYS = Qt.ItemDataRole.UserRole
_SWATCH = QSize(22, 12)


class Legend(QTreeWidget):
    def __init__(self, state: WindowState) -> None:
        super().__init__()
        self._state = state
        self._items: dict[int, QTreeWidgetItem] = {}
        self.setHeaderLabels(["Show", "Trips"])
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setIconSize(_SWATCH)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.header().resizeSection(1, 54)
        self.itemChanged.connect(self._switched)
        self.itemSelectionChanged.connect(self._chosen)
        self.itemDoubleClicked.connect(self._turn_round)
        state.document_changed.connect(self._fill)
        state.selection_changed.connect(self._follow)

    def _fill(self) -> None:
        with QSignalBlocker(self):
            self.clear()
            self._items = {}
            if self._state.document is None:
                return
            scene = self._state.document.scene
            self.headerItem().setText(1, "Trips" if scene.members == TRIPS else "Count")
            for drawing in reversed(scene.drawings):
                icon = _swatch(drawing.swatch, 10 if drawing.kind == "areas" else 2, drawing.dashed)
                count = f"{drawing.rows.height:,}" if "vessel" in drawing.rows.columns else ""
                self._add(drawing.title, count, icon, [drawing.name], drawing.visible)
            for clusters, name, colour, trips in (
                scene.groups().select("cluster", "name", "colour", "trips").rows()
            ):
                item = self._add(name, f"{trips:,}", _swatch(colour, 4, False), clusters, True)
                item.setToolTip(
                    0,
                    "Double-click for the other direction"
                    if len(clusters) > 1
                    else f"<p>{escape(name)}</p>",
                )
                self._items |= dict.fromkeys(clusters, item)

    def _add(
        self, name: str, count: str, icon: QIcon, keys: list[int] | list[str], on: bool
    ) -> QTreeWidgetItem:
        item = QTreeWidgetItem(self, [name, count])
        item.setIcon(0, icon)
        item.setData(0, _KEYS, keys)
        item.setCheckState(0, Qt.CheckState.Checked if on else Qt.CheckState.Unchecked)
        item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        return item

    def _switched(self, item: QTreeWidgetItem) -> None:
        self._state.set_visible(item.data(0, _KEYS), item.checkState(0) == Qt.CheckState.Checked)

    def _chosen(self) -> None:
        for item in self.selectedItems():
            if isinstance(cluster := item.data(0, _KEYS)[0], int):
                self._state.select_cluster(cluster, self)

    def _turn_round(self, item: QTreeWidgetItem) -> None:
        clusters, shown = item.data(0, _KEYS), self._state.selection.cluster
        if shown in clusters:
            self._state.select_cluster(clusters[clusters.index(shown) - 1], self)

    def _follow(self) -> None:
        selection = self._state.selection
        if selection.origin is not self:
            with QSignalBlocker(self):
                self.clearSelection()
                if selection.cluster in self._items:
                    self.setCurrentItem(self._items[selection.cluster])


@cache
def _swatch(colour: str, width: int, dashed: bool) -> QIcon:
    pixmap = QPixmap(_SWATCH * 2)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setPen(
            QPen(
                QColor(colour), 2 * width, Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
            )
        )
        painter.drawLine(0, pixmap.height() // 2, pixmap.width(), pixmap.height() // 2)
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon
