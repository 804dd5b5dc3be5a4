"""One quantity against time, with a cursor that reads it off."""

from typing import Any

import numpy as np
import pyqtgraph as pg

from wakeline.arrays import Flags, Floats
from wakeline.formatting import cell
from wakeline.render.palette import Scheme
from wakeline_app.desktop.model.state import WindowState
from wakeline_app.desktop.theme import restyle_plot
from wakeline_app.desktop.views.time_axis import TimeAxis

_MARGIN_PX = 92
_DOTTED_FIXES = 120
_SMOOTH_FIXES = 2000
_THINNED_FIXES = 10_000


class SeriesPlot(pg.PlotItem):  # type: ignore[misc]
    def __init__(self, state: WindowState, unit: str) -> None:
        super().__init__(axisItems={"bottom": TimeAxis(state)}, enableMenu=False)
        self._unit, self._name = unit, ""
        self.curves: list[Any] = []
        self.shading: list[Any] = []
        self.getAxis("left").enableAutoSIPrefix(False)
        self.getAxis("left").setWidth(_MARGIN_PX)
        self.setMouseEnabled(y=False)
        self.disableAutoRange()
        self.hideButtons()
        self._cursor = pg.InfiniteLine()
        self.vb.addItem(self._cursor, ignoreBounds=True)
        self.reading = pg.TextItem()
        self.reading.setParentItem(self)
        self._scheme: Scheme | None = None

    def empty(self, scheme: Scheme) -> None:
        for item in (*self.curves, *self.shading):
            self.vb.removeItem(item)
        self.curves, self.shading = [], []
        if scheme is not self._scheme:
            self._scheme = scheme
            restyle_plot(self, scheme)
            self._cursor.setPen(scheme.ink)
            self.reading.setColor(scheme.ink)

    def add(self, seconds: Floats, values: Floats, joined: Flags, colour: str) -> None:
        if not np.isfinite(values).any():
            return
        style: dict[str, Any] = {"pen": colour, "antialias": len(values) <= _SMOOTH_FIXES}
        if len(values) > _THINNED_FIXES:  # thinning takes its breaks from the values alone
            values = np.where(joined, values, np.nan)
            style |= {"autoDownsample": True, "downsampleMethod": "peak", "connect": "finite"}
        else:
            style |= {"connect": joined}
        if len(values) <= _DOTTED_FIXES:
            style |= {"symbol": "o", "symbolSize": 4, "symbolPen": None, "symbolBrush": colour}
        self.curves.append(pg.PlotDataItem(seconds, values, **style))
        self.vb.addItem(self.curves[-1])

    def shade(self, start: Floats, end: Floats, colour: str) -> None:
        bars = pg.BarGraphItem(
            x0=start, x1=end, y0=-5, height=200, brush=colour, pen=pg.mkPen(None)
        )
        bars.setZValue(-1)
        self.shading.append(bars)
        self.vb.addItem(bars, ignoreBounds=True)

    def frame(self, name: str, with_times: bool, elapsed: bool) -> None:
        """Fit the axes to the curves."""
        self._name = name
        self.getAxis("bottom").elapsed = elapsed
        self.getAxis("bottom").setStyle(showValues=with_times)
        seconds, values = np.hstack([curve.getOriginalDataset() for curve in self.curves])
        low, high = min(np.nanmin(values), 0), max(np.nanmax(values), 0)
        if self._unit == "°":
            low, high = 0, 360
        high = high if high > low else 1
        self.setYRange(low - 0.2 * (high - low), high + 0.2 * (high - low), padding=0)
        self.setXRange(seconds.min(), max(seconds.max(), seconds.min() + 1), padding=0.02)
        self.getAxis("left").setTicks([[(x, cell(float(x), 2)) for x in _ticks(low, high)]])
        self.point_at(None)

    def point_at(self, seconds: float | None) -> None:
        self._cursor.setVisible(seconds is not None)
        read = self._unit
        if seconds is not None:
            self._cursor.setValue(seconds)
        if seconds is not None and len(self.curves) == 1:
            times, values = self.curves[0].getOriginalDataset()
            value = float(values[np.abs(times - seconds).argmin()])
            if times[0] <= seconds <= times[-1] and np.isfinite(value):
                read = f"{cell(round(value, 3) + 0, 3)} {read}"
        self.reading.setText(f"{self._name}\n{read}")


def _ticks(low: float, high: float) -> list[float]:
    """Nought and the extreme further from it: the plots are too low for more."""
    return [0, high if high >= -low else low]
