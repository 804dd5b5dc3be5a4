"""A result's charts, and the live curves of a run."""

from html import escape
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QComboBox, QVBoxLayout, QWidget

from wakeline.chart import palette
from wakeline.chart.series import Series, axis_of, bar_width, grid_of, petal, series_of
from wakeline.plugin import Chart
from wakeline_app.desktop.state import Selection, WindowState

_MOST_NAMED = 8


class ChartView(QWidget):
    def __init__(self, state: WindowState) -> None:
        super().__init__()
        self._state = state
        self._charts: list[Chart] = []
        self._live: dict[str, tuple[Any, list[float], list[float]]] = {}
        self.chooser = QComboBox(placeholderText="Charts appear here after a run")
        self.chooser.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.plot = pg.PlotWidget(enableMenu=False)
        for side in ("bottom", "left"):  # or 0.6 nm would read as 600
            self.plot.getAxis(side).enableAutoSIPrefix(False)
        self.plot.addLegend(offset=(-6, 2))
        self.plot.showGrid(y=True, alpha=0.15)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.chooser)
        layout.addWidget(self.plot)
        self.chooser.currentIndexChanged.connect(self._draw)
        state.document_changed.connect(self._fill)
        state.selection_changed.connect(self._follow)

    def add_live_point(self, series: str, x: float, y: float) -> None:
        if not self._live:
            self.chooser.setCurrentIndex(-1)
            self._clear()
        if series not in self._live:
            colour = palette.CLUSTERS[len(self._live) % len(palette.CLUSTERS)]
            self._live[series] = (self.plot.plot(pen=colour, name=escape(series)), [], [])
        curve, xs, ys = self._live[series]
        xs.append(x)
        ys.append(y)
        curve.setData(xs, ys)

    def end_live(self) -> None:
        self._live = {}

    def _fill(self) -> None:
        document = self._state.document
        self._charts = list(document.result.charts) if document and document.result else []
        self.chooser.clear()
        self.chooser.addItems([chart.title for chart in self._charts])
        self.chooser.setCurrentIndex(0)

    def _follow(self) -> None:
        if self._state.selection.origin is not self:
            self._draw()

    def showEvent(self, event: Any) -> None:
        self._draw()

    def _clear(self, x_title: str = "", y_title: str = "") -> None:
        self.plot.clear()
        self.plot.setAspectLocked(False)
        self.plot.enableAutoRange()
        for side, title in (("bottom", x_title), ("left", y_title)):
            self.plot.setLabel(side, escape(title))
            self.plot.getAxis(side).setTicks(None)

    def _draw(self) -> None:
        if self._live or not self.isVisible():
            return
        if self._state.document is None or self.chooser.currentIndex() < 0:
            self._clear()
            return
        chart = self._charts[self.chooser.currentIndex()]
        self._clear(chart.x_title, chart.y_title)
        if chart.kind == "heatmap":
            grid, columns, rows = grid_of(chart)
            image = pg.ImageItem(grid, axisOrder="row-major", colorMap="viridis")
            image.setPos(-0.5, -0.5)
            self.plot.addItem(image)
            self._name_ticks("bottom", columns)
            self._name_ticks("left", rows)
            return
        series = series_of(chart, self._state.document.scene.legend)
        if chart.series == "cluster" and chart.kind in ("line", "rose"):
            series = [s for s in series if s.key == self._state.selection.cluster] or series[:1]
        for n, one in enumerate(series):
            name = escape(one.name) if one.name and len(series) <= _MOST_NAMED else None
            self._add(chart, one, name, n - (len(series) - 1) / 2, bar_width(series) / len(series))
        if names := axis_of(chart.rows[chart.x])[1]:
            self._name_ticks("bottom", names)

    def _name_ticks(self, side: str, names: list[str]) -> None:
        self.plot.getAxis(side).setTicks([list(enumerate(names))[:: len(names) // 12 + 1]])

    def _add(
        self, chart: Chart, series: Series, name: str | None, place: float, width: float
    ) -> None:
        x, y, colour = series.x, series.y, series.colour
        if chart.kind == "line":
            if series.band:
                tint = QColor(colour)
                tint.setAlpha(50)
                self.plot.addItem(
                    pg.FillBetweenItem(
                        *(pg.PlotCurveItem(x, edge) for edge in series.band), brush=tint
                    )
                )
            self.plot.plot(
                x, y, pen=pg.mkPen(colour, width=2), name=name, connect="finite", antialias=True
            )
        elif chart.kind == "scatter":
            points = pg.ScatterPlotItem(x, y, size=6, pen=None, brush=colour, name=name)
            points.sigClicked.connect(lambda _, hit, __: self._select(series, hit[0].index()))
            self.plot.addItem(points)
        elif chart.kind == "bar":
            self.plot.addItem(
                pg.BarGraphItem(
                    x=x + place * width, height=y, width=width, brush=colour, pen=None, name=name
                )
            )
        else:
            outline = np.vstack(
                [petal(*pair, bar_width([series])) for pair in zip(x, y, strict=True)]
            )
            self.plot.plot(outline, pen=pg.mkPen(colour, width=2), name=name, antialias=True)
            self.plot.setAspectLocked(True)

    def _select(self, series: Series, row: int) -> None:
        self._state.select(Selection.of(series.rows.row(int(row), named=True), False, self))
