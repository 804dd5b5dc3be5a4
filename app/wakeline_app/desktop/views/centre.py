"""The middle of the window: the map, the charts and the cards, as tabs."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QLabel, QPushButton, QTabWidget, QVBoxLayout, QWidget

from wakeline import Filter
from wakeline_app.desktop.map.view import MapView
from wakeline_app.desktop.model.state import MIN_POINTS, WindowState
from wakeline_app.desktop.views.cards import CardsView
from wakeline_app.desktop.views.charts import ChartView
from wakeline_app.desktop.views.timeline import Timeline


class Centre(QTabWidget):
    def __init__(self, state: WindowState) -> None:
        super().__init__(documentMode=True)
        self._state = state
        self.map, self.timeline = MapView(state), Timeline(state)
        self.charts, self.cards = ChartView(state), CardsView(state)
        self.map_page = QWidget()
        layout = QVBoxLayout(self.map_page)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.map, 1)
        layout.addWidget(self.timeline)
        self.addTab(self.map_page, "Map")
        self.addTab(self.charts, "Charts")
        self.addTab(self.cards, "")

        self.shown = QLabel()
        self.clear_button = QPushButton("Show all")
        self.clear_button.setObjectName("link")
        self.clear_button.setCursor(Qt.CursorShape.PointingHandCursor)
        self.clear_button.clicked.connect(lambda: state.keep.set(Filter()))
        self._corner = QWidget()
        row = QHBoxLayout(self._corner)
        row.setContentsMargins(0, 0, 4, 0)
        row.addWidget(self.shown)
        row.addWidget(self.clear_button)
        self.setCornerWidget(self._corner)
        state.run_view_changed.connect(self._show_run_view)
        state.filtered_changed.connect(self._show_filtered)
        state.tool.changed.connect(self._show_tool)

    def show_live_point(self, series: str, x: float, y: float) -> None:
        if not self.charts.is_live:
            self.setTabVisible(self.indexOf(self.charts), True)
            self.setCurrentWidget(self.charts)
        self.charts.add_live_point(series, x, y)

    def _show_tool(self) -> None:
        has_map = self.isTabVisible(self.indexOf(self.map_page))
        if has_map and self._state.tool.value in MIN_POINTS:
            self.setCurrentWidget(self.map_page)

    def _show_run_view(self) -> None:
        if (run_view := self._state.run_view) is None:
            return
        result, has_map = run_view.result, "lon" in run_view.fleet.columns
        cards = next((t for t in result.tables if t.look == "cards"), None) if result else None
        self.setTabText(self.indexOf(self.cards), cards.title.replace("&", "&&") if cards else "")
        has_charts = bool(result and result.charts)
        for view, shown in (
            (self.map_page, has_map),
            (self.charts, has_charts or not has_map),
            (self.cards, cards),
        ):
            self.setTabVisible(self.indexOf(view), bool(shown))
        charts_lead = not has_map or (result is not None and result.charts_lead)
        self.setCurrentWidget(self.charts if charts_lead else self.map_page)

    def _show_filtered(self) -> None:
        if filtered := self._state.filtered:
            total = filtered.run_view.fleet.trips.height
            self.shown.setText(
                f"Filtered: {filtered.trips.height:,} of {total:,} trips" if total else "Filtered"
            )
            self._corner.setVisible(bool(filtered.keep))
