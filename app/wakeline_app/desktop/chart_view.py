"""A result's charts, and the live curves of a run."""

from html import escape
from typing import Any

import pyqtgraph as pg
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QLabel, QPushButton, QVBoxLayout, QWidget

from wakeline.chart import palette
from wakeline.chart.series import Series, axis_of, series_of
from wakeline.plugin import Chart, Panels
from wakeline.plugin.outputs import charts_of
from wakeline_app.desktop.chart_plot import draw_chart, new_plot
from wakeline_app.desktop.state import Document, Selection, WindowState

_MOST_NAMED = 14


class ChartView(QWidget):
    def __init__(self, state: WindowState) -> None:
        super().__init__()
        self._state = state
        self._charts: list[Chart | Panels] = []
        self._live: dict[str, tuple[Any, list[float], list[float]]] = {}
        self._drawn: object = None
        self.plots: list[Any] = []
        self.rings: list[tuple[Chart, Any]] = []
        self.chooser = QComboBox(placeholderText="Charts appear here after a run")
        self.chooser.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.chooser.setMaxVisibleItems(20)
        self._key = QLabel(wordWrap=True, margin=4)
        self._key.setObjectName("key")
        self._sheet = pg.GraphicsLayoutWidget()
        bar = QHBoxLayout()
        bar.addWidget(self.chooser, 1)
        for text, step in (("Previous", -1), ("Next", 1)):
            button = QPushButton(text)
            button.clicked.connect(lambda _, step=step: self._turn(step))
            bar.addWidget(button)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(bar)
        layout.addWidget(self._key)
        layout.addWidget(self._sheet, 1)
        self.chooser.currentIndexChanged.connect(self._draw)
        state.document_changed.connect(self._fill)
        state.selection_changed.connect(self._draw)

    @property
    def is_live(self) -> bool:
        return bool(self._live)

    def add_live_point(self, series: str, x: float, y: float) -> None:
        if not self._live:
            self.chooser.setCurrentIndex(-1)
            self._clear()
            self.plots = [new_plot(self._sheet, 0, 0)]
            self.plots[0].addLegend(offset=(-6, 2))
        if series not in self._live:
            colour = palette.CLUSTERS[len(self._live) % len(palette.CLUSTERS)]
            self._live[series] = (self.plots[0].plot(pen=colour, name=escape(series)), [], [])
        curve, xs, ys = self._live[series]
        xs.append(x)
        ys.append(y)
        curve.setData(xs, ys)

    def end_live(self) -> None:
        if self._live:
            self._live = {}
            self.chooser.setCurrentIndex(0)

    def _turn(self, step: int) -> None:
        if self._charts:
            self.chooser.setCurrentIndex((self.chooser.currentIndex() + step) % len(self._charts))

    def _fill(self) -> None:
        document = self._state.document
        self._charts = list(document.result.charts) if document and document.result else []
        self.chooser.clear()
        self.chooser.addItems([chart.title for chart in self._charts])
        self.chooser.setCurrentIndex(0)

    def showEvent(self, event: Any) -> None:
        self._draw()

    def _clear(self) -> None:
        self._sheet.clear()
        self._key.hide()
        self.plots, self.rings, self._drawn = [], [], None

    def _draw(self) -> None:
        if self._live or not self.isVisible():
            return
        if self._state.document is None or self.chooser.currentIndex() < 0:
            self._clear()
            return
        output = self._charts[self.chooser.currentIndex()]
        follows = any(map(_follows, charts_of(output)))
        wanted = (output, self._state.selection.cluster if follows else None)
        if wanted != self._drawn:
            self._clear()
            self._lay_out(output, self._state.document)
            self._drawn = wanted
        for chart, ring in self.rings:
            row = self._state.selection.row_in(chart.rows)
            at = slice(0) if row is None else slice(row, row + 1)
            ring.setData(*(axis_of(chart.rows[name])[0][at] for name in (chart.x, chart.y)))

    def _lay_out(self, output: Chart | Panels, document: Document) -> None:
        charts = charts_of(output)
        key: dict[str, str] = {}
        for n, chart in enumerate(charts):
            plot = new_plot(self._sheet, *divmod(n, getattr(output, "columns", 1)))
            if isinstance(output, Panels):
                plot.setTitle(escape(chart.title), size="9pt", justify="left")
                plot.titleLabel.setMinimumWidth(0)
            series = self._series(chart, document)
            key |= {one.name: one.colour for one in series if one.name}
            draw_chart(plot, chart, charts, series, self._select)
            self.plots.append(plot)
            if chart.kind == "scatter":
                ring = pg.ScatterPlotItem(size=14, brush=None, pen=pg.mkPen(palette.INK, width=2))
                plot.addItem(ring, ignoreBounds=True)
                self.rings.append((chart, ring))
        entries = (
            f"<span style='color:{colour}'>■</span>&nbsp;{escape(name).replace(' ', '&nbsp;')}"
            for name, colour in key.items()
        )
        self._key.setText(" &nbsp; ".join(entries))
        self._key.setVisible(0 < len(key) <= _MOST_NAMED)

    def _series(self, chart: Chart, document: Document) -> list[Series]:
        series = series_of(chart, document.scene.legend)
        if _follows(chart):
            return [s for s in series if s.key == self._state.selection.cluster] or series[:1]
        return series

    def _select(self, row: dict[str, Any]) -> None:
        self._state.select(Selection.of(row, False, self))


def _follows(chart: Chart) -> bool:
    """Whether it shows the selected cluster alone."""
    return chart.series == "cluster" and chart.kind in ("line", "rose")
