"""The selected trip's speed and course against time, and a result's values for its fixes."""

from html import escape
from typing import Any

import numpy as np
import polars as pl
import pyqtgraph as pg

from wakeline.arrays import Floats
from wakeline.chart import palette
from wakeline.tracks.model import seconds_of
from wakeline_app.desktop.state import Document, Selection, WindowState

_HINT = "Click a trip, a row or a route to see its speed and course"
_DOTTED_FIXES = 200


class SeriesView(pg.GraphicsLayoutWidget):  # type: ignore[misc]
    def __init__(self, state: WindowState) -> None:
        super().__init__()
        self._state = state
        self.title = self.addLabel(_HINT, row=0, col=0, size="9pt", justify="left")
        self.title.setMinimumWidth(0)
        self.ci.layout.setSpacing(2)
        self.ci.layout.setContentsMargins(4, 2, 10, 2)
        self._speed_plot, self._course_plot = (
            self._plot(1, "SOG (kn)"),
            self._plot(2, "COG (°)"),
        )
        self._speed_plot.getAxis("bottom").setStyle(showValues=False)
        self._course_plot.setXLink(self._speed_plot)
        self._course_plot.setYRange(-40, 400, padding=0)
        self._course_plot.getAxis("left").setTicks([[(n, str(n)) for n in (0, 180, 360)]])
        self._value_plot = self._plot(3, "")
        self._value_plot.setXLink(self._speed_plot)
        self._value_plot.addLegend(offset=(-4, 2))
        self.speed, self.course = (
            _curve(plot, palette.TRACK) for plot in (self._speed_plot, self._course_plot)
        )
        for row, share in ((1, 4), (2, 5), (3, 5)):
            self.ci.layout.setRowStretchFactor(row, share)
        self._layout_for(False)
        state.selection_changed.connect(self._show)

    def _plot(self, row: int, title: str) -> Any:
        plot = self.addPlot(
            row=row, col=0, axisItems={"bottom": pg.DateAxisItem(utcOffset=0)}, enableMenu=False
        )
        plot.getAxis("left").enableAutoSIPrefix(False)
        plot.setLabel("left", title)
        plot.getAxis("left").setWidth(48)
        plot.setMouseEnabled(y=False)
        plot.showGrid(y=True, alpha=0.15)
        plot.hideButtons()
        return plot

    def _layout_for(self, selected: bool, values: bool = False) -> None:
        self._speed_plot.setVisible(selected)
        self._course_plot.setVisible(selected)
        if values and self._value_plot not in self.ci.items:
            self.addItem(self._value_plot, row=3, col=0)
        elif not values and self._value_plot in self.ci.items:
            self.removeItem(self._value_plot)

    def _show(self) -> None:
        document, selection = self._state.document, self._state.selection
        if document is None or selection.span is None:
            self.title.setText(_HINT)
            self._layout_for(False)
            return
        fixes = document.tracks.gather(selection.span)[0]
        seconds = seconds_of(fixes)
        speed, course = fixes["sog"].to_numpy(), fixes["cog"].to_numpy()
        dots = {"symbol": "o" if fixes.height <= _DOTTED_FIXES else None}
        self.speed.setData(seconds, speed, connect="finite", **dots)
        self.course.setData(seconds, course, connect=_no_wrap(course), **dots)
        self._speed_plot.setYRange(0, max(np.nanmax(speed, initial=0), 1))
        if len(seconds):
            self._speed_plot.setXRange(seconds[0], max(seconds[-1], seconds[0] + 1), padding=0.02)
        self.title.setText(escape(_caption(document, selection, selection.span)))

        values = document.result.fix_values if document.result else None
        self._value_plot.clear()
        if values is not None:
            values = fixes.select("track", "time").join(
                values, on=["track", "time"], how="left", maintain_order="left"
            )
            for n, column in enumerate(values.drop("track", "time")):
                colour = palette.CLUSTERS[n % len(palette.CLUSTERS)]
                _curve(self._value_plot, colour, escape(column.name)).setData(
                    seconds, column.cast(pl.Float64).to_numpy()
                )
        self._layout_for(True, values is not None)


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
    return " · ".join(parts)
