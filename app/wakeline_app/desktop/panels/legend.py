"""The clusters: a row for each, with a route's two directions paired. A box is the filter's."""

from html import escape

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from wakeline.render import palette
from wakeline.render.map.layers import TRIPS
from wakeline_app.desktop.model.state import WindowState
from wakeline_app.desktop.panels.swatch import SWATCH, swatch
from wakeline_app.desktop.widgets import CHECKED, UNCHECKED

_CLUSTERS = Qt.ItemDataRole.UserRole


class Legend(QTreeWidget):
    def __init__(self, state: WindowState) -> None:
        super().__init__()
        self._state = state
        self._items: dict[int, QTreeWidgetItem] = {}
        self.setHeaderLabels(["Clusters", "Trips"])
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setIconSize(SWATCH)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.header().resizeSection(1, 54)
        self.hide()
        self.itemChanged.connect(self._switched)
        self.itemSelectionChanged.connect(self._chosen)
        self.itemDoubleClicked.connect(self._turn_round)
        state.run_view_changed.connect(self._empty)
        state.filtered_changed.connect(self._fill)
        state.scheme.changed.connect(self._fill)
        state.selection.changed.connect(self._follow)

    def _empty(self) -> None:
        with QSignalBlocker(self):
            self.clear()
            self._items = {}

    def _fill(self) -> None:
        if (filtered := self._state.filtered) is None:
            return
        scene, keep, scheme = filtered.scene, self._state.keep.value, self._state.scheme.value
        rows = scene.groups().select("cluster", "name", "colour", "trips").rows()
        self.setVisible(bool(rows))
        members = filtered.run_view.result.clustered if filtered.run_view.result else None
        if members is not None and (members["cluster"].fill_null(-1) < 0).any():
            rows.append(([-1], "In no cluster", palette.MUTED, None))
        chosen = set(keep.clusters) if keep.run == self._state.run.value else set()
        with QSignalBlocker(self):
            self.headerItem().setText(1, "Trips" if scene.members == TRIPS else "Count")
            for clusters, name, colour, trips in rows:
                item = self._items.get(clusters[0]) or self._add(clusters)
                item.setText(0, name)
                item.setText(1, "" if trips is None else f"{trips:,}")
                item.setIcon(0, swatch(scheme.line(colour), 4))
                shown = not chosen or chosen.intersection(clusters)
                item.setCheckState(0, CHECKED if shown else UNCHECKED)
                turn = "<br>Double-click for the other direction" if len(clusters) > 1 else ""
                item.setToolTip(0, f"<p>{escape(name)}{turn}</p>")

    def _add(self, clusters: list[int]) -> QTreeWidgetItem:
        item = QTreeWidgetItem(self)
        item.setData(0, _CLUSTERS, clusters)
        item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._items |= dict.fromkeys(clusters, item)
        return item

    def _switched(self) -> None:
        shown = [n for n, item in self._items.items() if item.checkState(0) == CHECKED]
        if not shown:  # a filter cannot hold none
            self._fill()
        elif len(shown) < len(self._items):
            self._state.narrow(clusters=shown, run=self._state.run.value)
        elif (run_view := self._state.run_view) and run_view.run:
            self._state.narrow(clusters=run_view.run.keep.clusters, run=run_view.run.keep.run)

    def _chosen(self) -> None:
        for item in self.selectedItems():
            if (cluster := item.data(0, _CLUSTERS)[0]) >= 0:
                self._state.select_cluster(cluster, self)

    def _turn_round(self, item: QTreeWidgetItem) -> None:
        clusters, shown = item.data(0, _CLUSTERS), self._state.selection.value.cluster
        if shown in clusters:
            self._state.select_cluster(clusters[clusters.index(shown) - 1], self)

    def _follow(self) -> None:
        selection = self._state.selection.value
        if selection.origin is not self:
            with QSignalBlocker(self):
                self.clearSelection()
                if selection.cluster in self._items:
                    self.setCurrentItem(self._items[selection.cluster])
