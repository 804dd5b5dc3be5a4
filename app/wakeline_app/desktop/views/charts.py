"""A result's charts, and the live curves of a run."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from html import escape
from typing import Any

import numpy as np
import polars as pl
import pyqtgraph as pg
import shapely
from PySide6.QtCore import QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QHBoxLayout, QLabel, QPushButton, QVBoxLayout, QWidget

from wakeline.arrays import Floats
from wakeline.plugin import Chart, Panels
from wakeline.render import palette
from wakeline.render.plot.series import Series, axis_of, series_of
from wakeline.results.outputs import charts_of, has_spans
from wakeline.tracks.model import SPAN
from wakeline_app.desktop.model.run_view import RunView
from wakeline_app.desktop.model.selection import Selection
from wakeline_app.desktop.model.state import WindowState
from wakeline_app.desktop.views.chart_plot import draw_chart, empty, new_plot, new_sheet
from wakeline_app.desktop.views.lasso import ADDING, LassoBox
from wakeline_app.desktop.widgets import key_entry, narrow_choice

_MAX_NAMED = 14


class ChartView(QWidget):
    def __init__(self, state: WindowState) -> None:
        super().__init__()
        self._state = state
        self._live: dict[str, tuple[Any, list[float], list[float]]] = {}
        self._drawn: object = None
        self._steps: Iterator[bool] = iter(())
        self._stepping = QTimer(self, singleShot=True, interval=3)
        self._stepping.timeout.connect(self._step)
        self.plots: list[Any] = []
        self.rings: list[tuple[Chart, Any]] = []
        self.chooser = narrow_choice()
        self.chooser.setPlaceholderText("Charts appear here after a run")
        self._key = QLabel(wordWrap=True, margin=4)
        self._key.setObjectName("key")
        self._sheet = new_sheet()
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
        state.run_view_changed.connect(self._fill)
        state.filtered_changed.connect(self._retitle)
        state.selection.changed.connect(self._draw)
        state.scheme.changed.connect(self._draw)

    @property
    def _charts(self) -> Sequence[Chart | Panels]:
        return self._state.filtered.charts if self._state.filtered else ()

    @property
    def busy(self) -> bool:
        return self._stepping.isActive()

    @property
    def is_live(self) -> bool:
        return bool(self._live)

    def add_live_point(self, series: str, x: float, y: float) -> None:
        if not self._live:
            self.chooser.setCurrentIndex(-1)
            self.clear()
            self.plots = [new_plot(self._sheet, 0, 0)]
            self.plots[0].addLegend(offset=(-6, 2))
        if series not in self._live:
            colour = palette.CLUSTERS[len(self._live) % len(palette.CLUSTERS)]
            colour = self._state.scheme.value.line(colour)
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
        self._live = {}
        self.chooser.clear()
        self.chooser.addItems([chart.title for chart in self._charts])
        self.chooser.setCurrentIndex(0)

    def _retitle(self) -> None:
        for row, chart in enumerate(self._charts):
            self.chooser.setItemText(row, chart.title)
        self._draw()

    def showEvent(self, event: Any) -> None:
        self._draw()

    def clear(self) -> None:
        self._steps = iter(())
        empty(self._sheet)
        self._sheet.setUpdatesEnabled(True)
        self._sheet.setBackground(self._state.scheme.value.paper)
        self._key.hide()
        self.plots, self.rings, self._drawn = [], [], None

    def _draw(self) -> None:
        if self._live or not self.isVisible():
            return
        # The new document is announced to others first, and then the choice is still the old one's.
        if self._state.run_view is None or not 0 <= self.chooser.currentIndex() < len(self._charts):
            self.clear()
            return
        output = self._charts[self.chooser.currentIndex()]
        follows = any(map(_follows, charts_of(output)))
        selection = self._state.selection.value
        wanted = (output, selection.cluster if follows else None, self._state.scheme.value)
        if wanted != self._drawn:
            self.clear()
            self._steps, self._drawn = self._lay_out(output, self._state.run_view), wanted
            self._step()
        self._show_rings()

    def _step(self) -> None:
        """Each panel is made in a turn of its own, so that the window does not stall."""
        if next(self._steps, False):
            self._stepping.start()
        else:
            self._sheet.setUpdatesEnabled(True)
            self._show_rings()

    def _show_rings(self) -> None:
        selection = self._state.selection.value
        for chart, ring in self.rings:
            row = selection.row_in(chart.rows)
            at = np.array([] if row is None else [row], int)
            if selection.several:
                at = np.flatnonzero(selection.among(self._spanned(chart.rows)))
            ring.setData(*(axis_of(chart.rows[name])[0][at] for name in (chart.x, chart.y)))
            ring.setSize(9 if selection.several else 14)

    def _lay_out(self, output: Chart | Panels, run_view: RunView) -> Iterator[bool]:
        charts = charts_of(output)
        key: dict[str, str] = {}
        for n, chart in enumerate(charts):
            if len(charts) > 1:
                self._sheet.setUpdatesEnabled(False)
                yield True
            box = LassoBox(self._state) if chart.kind == "scatter" else None
            plot = new_plot(self._sheet, *divmod(n, getattr(output, "columns", 1)), box)
            if isinstance(output, Panels):
                plot.setTitle(escape(chart.title), size="9pt", justify="left")
                plot.titleLabel.setMinimumWidth(0)
            series = self._series(chart, run_view)
            key |= {one.name: one.colour for one in series if one.name}
            draw_chart(plot, chart, charts, series, self._select)
            self.plots.append(plot)
            if box:
                box.enclosed.connect(partial(self._enclosed, chart))
                ring = pg.ScatterPlotItem(
                    brush=None, pen=pg.mkPen(self._state.scheme.value.ink, width=1.5)
                )
                plot.addItem(ring, ignoreBounds=True)
                self.rings.append((chart, ring))
        self._key.setText(" &nbsp; ".join(key_entry(*entry) for entry in key.items()))
        self._key.setVisible(0 < len(key) <= _MAX_NAMED)

    def _series(self, chart: Chart, run_view: RunView) -> list[Series]:
        adapt, cluster = self._state.scheme.value.line, self._state.selection.value.cluster
        series = [
            replace(s, colour=adapt(s.colour)) for s in series_of(chart, run_view.scene.legend)
        ]
        if _follows(chart):
            return [s for s in series if s.key == cluster] or series[:1]
        return series

    def _spanned(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Points that name only their trip get its span."""
        if has_spans(rows) or "trip" not in rows.columns or not self._state.run_view:
            return rows
        spans = self._state.run_view.trips.select("trip", *SPAN)
        return rows.drop(SPAN, strict=False).join(spans, "trip", "left", maintain_order="left")

    def _enclosed(self, chart: Chart, outline: Floats, adding: bool) -> None:
        if len(outline) > 2:
            x, y = (axis_of(chart.rows[name])[0] for name in (chart.x, chart.y))
            self._select(
                chart.rows.filter(shapely.contains_xy(shapely.Polygon(outline), x, y)), adding
            )

    def _select(self, rows: pl.DataFrame, adding: bool = False) -> None:
        adding = adding or bool(QGuiApplication.keyboardModifiers() & ADDING)
        self._state.select(Selection.of_rows(self._spanned(rows), self), adding)


def _follows(chart: Chart) -> bool:
    """Whether it shows the selected cluster alone."""
    return chart.series == "cluster" and chart.kind in ("line", "rose")
