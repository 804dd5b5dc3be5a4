"""The selected trip's speed and course against time, and a result's values for its fixes."""

from html import escape
from typing import Any

import numpy as np
import polars as pl
import polars.selectors as cs
import pyqtgraph as pg

from wakeline.arrays import Floats, runs_of
from wakeline.chart import palette
from wakeline.tracks.model import seconds_of
from wakeline.wording import heading
from wakeline_app.desktop.state import Document, Selection, WindowState

_HINT = "Click a line, a point or a row to see its speed and course"
_DOTTED_FIXES = 200
_THINNED_FIXES = 10_000
_THREE_PX = 330


class SeriesView(pg.GraphicsLayoutWidget):  # type: ignore[misc]
    def __init__(self, state: WindowState) -> None:
        super().__init__()
        self._state = state
        self.title = self.addLabel(_HINT, row=0, col=0, size="9pt", justify="left")
        self.title.setMinimumWidth(0)
        self.ci.layout.setSpacing(2)
        self.ci.layout.setContentsMargins(4, 2, 10, 2)
        self._speed_plot, self._course_plot = self._plot("SOG (kn)"), self._plot("COG (°)")
        self._course_plot.setXLink(self._speed_plot)
        self._course_plot.setYRange(-40, 400, padding=0)
        self._course_plot.getAxis("left").setTicks([[(n, str(n)) for n in (0, 180, 360)]])
        self._value_plot = self._plot("")
        self._value_plot.setXLink(self._speed_plot)
        self._value_plot.addLegend(offset=(-4, 0), labelTextSize="8pt")
        self.shading: list[Any] = []
        self.speed, self.course = (
            _curve(plot, palette.TRACK) for plot in (self._speed_plot, self._course_plot)
        )
        self._lay_out([])
        state.selection_changed.connect(self._show)

    def _plot(self, title: str) -> Any:
        plot = pg.PlotItem(axisItems={"bottom": pg.DateAxisItem(utcOffset=0)}, enableMenu=False)
        plot.getAxis("left").enableAutoSIPrefix(False)
        plot.setLabel("left", title)
        plot.getAxis("left").setWidth(48)
        plot.setMouseEnabled(y=False)
        plot.showGrid(y=True, alpha=0.15)
        plot.hideButtons()
        return plot

    def _lay_out(self, plots: list[Any]) -> None:
        """Stack these plots, with the times under the last."""
        for plot in (self._speed_plot, self._course_plot, self._value_plot):
            if plot in self.ci.items:
                self.removeItem(plot)
        for row, plot in enumerate(plots, 1):
            plot.getAxis("bottom").setStyle(showValues=plot is plots[-1])
            self.addItem(plot, row=row, col=0)
            self.ci.layout.setRowStretchFactor(row, 5 if plot is plots[-1] else 4)

    def _show(self) -> None:
        document, selection = self._state.document, self._state.selection
        if document is None or selection.span is None:
            self.title.setText(_HINT)
            self._lay_out([])
            return
        fixes = document.tracks.gather(selection.span)[0]
        seconds = seconds_of(fixes)
        speed, course = fixes["sog"].to_numpy(), fixes["cog"].to_numpy()
        dots = {"symbol": "o" if fixes.height <= _DOTTED_FIXES else None}
        for curve in (self.speed, self.course):  # thinning would make steps of a short curve
            curve.setDownsampling(1, auto=fixes.height > _THINNED_FIXES)
        self.speed.setData(seconds, speed, connect="finite", **dots)
        self.course.setData(seconds, course, connect=_no_wrap(course), **dots)
        self._speed_plot.setYRange(0, max(np.nanmax(speed, initial=0), 1))
        if len(seconds):
            self._speed_plot.setXRange(seconds[0], max(seconds[-1], seconds[0] + 1), padding=0.02)

        values = document.values_at(fixes)
        numbers = values.select(cs.numeric())
        titles = [escape(heading(name)) for name in numbers.columns]
        self._value_plot.clear()
        self._value_plot.setLabel("left", titles[0] if len(titles) == 1 else "")
        for n, column in enumerate(numbers):
            colour = palette.CLUSTERS[n % len(palette.CLUSTERS)]
            curve = _curve(self._value_plot, colour, titles[n] if len(titles) > 1 else None)
            curve.setData(seconds, column.cast(pl.Float64).to_numpy(), connect="finite")
        key = self._shade(seconds, next(iter(values.select(cs.enum())), None))
        self.title.setText(f"{escape(_caption(document, selection, selection.span))} {key}")
        # Where there is no room for three plots, the result's own values matter more.
        with_course = fixes["cog"].count() and not (numbers.width and self.height() < _THREE_PX)
        plots = {
            self._speed_plot: True,
            self._course_plot: with_course,
            self._value_plot: numbers.width,
        }
        self._lay_out([plot for plot, shown in plots.items() if shown])

    def _shade(self, seconds: Floats, states: pl.Series | None) -> str:
        """Colour the speed's background by each fix's state, and return the key as HTML."""
        while self.shading:
            self._speed_plot.removeItem(self.shading.pop())
        if states is None or not states.count():
            return ""
        edges = np.concatenate((seconds[:1], (seconds[1:] + seconds[:-1]) / 2, seconds[-1:]))
        codes = states.to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
        runs, key = runs_of(codes), []
        top = self._speed_plot.viewRange()[1][1]
        for code in np.unique(codes[codes >= 0]):
            own, colour = codes[runs[:-1]] == code, palette.STATES[code % len(palette.STATES)]
            start, end = edges[runs[:-1][own]], edges[runs[1:][own]]
            self.shading.append(
                pg.BarGraphItem(x0=start, x1=end, height=top, brush=colour, pen=pg.mkPen(None))
            )
            self.shading[-1].setZValue(-1)
            self._speed_plot.addItem(self.shading[-1], ignoreBounds=True)
            name = escape(states.filter(codes == code)[0])
            key.append(f"<span style='background:{colour}'>&nbsp;{name}&nbsp;</span>")
        return "<br>" + " ".join(key)


def _curve(plot: Any, colour: str, name: str | None = None) -> Any:
    curve = plot.plot(
        pen=pg.mkPen(colour),
        name=name,
        symbol=None,
        symbolSize=4,
        symbolPen=None,
        symbolBrush=colour,
        antialias=True,
    )
    curve.setDownsampling(auto=True, method="peak")
    return curve


def _no_wrap(course: Floats) -> Any:
    """Which fixes to join to the next: not those where the course passes through north."""
    return (
        np.abs(np.diff(course, append=np.nan)) < 180
        if len(course) <= _DOTTED_FIXES * 5
        else "finite"
    )


def _caption(document: Document, selection: Selection, span: pl.DataFrame) -> str:
    craft = document.tracks.tracks.filter(track=span["track"][0]).select(
        pl.coalesce("name", "vessel")
    )
    parts = [*craft.to_series(), f"{span['start'][0]:%Y-%m-%d} (UTC)"]
    names = document.scene.legend.filter(pl.col("cluster").eq_missing(selection.cluster))["name"]
    if selection.whole_cluster:
        parts[:0] = [f"{name}, typical trip" for name in names]
    elif selection.trip is not None:
        parts[:0] = [f"Trip {selection.trip}", *names]
    else:
        parts[:0] = names
    return " · ".join(parts)
