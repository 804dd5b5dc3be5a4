"""The middle of the window: the map, the charts and the cards, as tabs."""

from PySide6.QtWidgets import QTabWidget

from wakeline_app.desktop.cards_view import CardsView
from wakeline_app.desktop.chart_view import ChartView
from wakeline_app.desktop.map_view import MapView
from wakeline_app.desktop.state import WindowState


class Centre(QTabWidget):
    def __init__(self, state: WindowState, map_view: MapView, charts: ChartView) -> None:
        super().__init__(documentMode=True)
        self._state, self._map, self._charts = state, map_view, charts
        self.cards = CardsView(state)
        self.addTab(map_view, "Map")
        self.addTab(charts, "Charts")
        self.addTab(self.cards, "")
        state.document_changed.connect(self._show_document)

    def show_live_point(self, series: str, x: float, y: float) -> None:
        if not self._charts.is_live:
            self.setTabVisible(self.indexOf(self._charts), True)
            self.setCurrentWidget(self._charts)
        self._charts.add_live_point(series, x, y)

    def _show_document(self) -> None:
        if (document := self._state.document) is None:
            return
        result, has_map = document.result, "lon" in document.fleet.columns
        tables = result.tables if result else ()
        cards = next((table for table in tables if table.look == "cards"), None)
        self.cards.show_table(cards)
        self.setTabText(self.indexOf(self.cards), cards.title.replace("&", "&&") if cards else "")
        has_charts = bool(result and result.charts)
        for view, shown in (
            (self._map, has_map),
            (self._charts, has_charts or not has_map),
            (self.cards, cards),
        ):
            self.setTabVisible(self.indexOf(view), bool(shown))
        charts_lead = not has_map or (result is not None and result.charts_lead)
        self.setCurrentWidget(self._charts if charts_lead else self._map)
