"""One chart, drawn into a pyqtgraph plot."""

from collections.abc import Callable, Sequence
from html import escape
from typing import Any

import numpy as np
import polars as pl
import pyqtgraph as pg
from PySide6.QtWidgets import QGraphicsItem

from wakeline.formatting import heading
from wakeline.plugin import Chart
from wakeline.render.plot.heat_map import grid_of
from wakeline.render.plot.series import (
    Series,
    axis_of,
    bar_width,
    bars_of,
    lies_flat,
    petal,
    shared_range,
)
from wakeline_app.desktop.theme import tint

Pick = Callable[[pl.DataFrame], None]

_MAX_TICKS = 15


def new_sheet() -> Any:
    sheet = pg.GraphicsLayoutWidget()
    # Qt's index keeps a removed item whose bounds have changed, and crashes once it is freed.
    sheet.scene().setItemIndexMethod(sheet.scene().ItemIndexMethod.NoIndex)
    return sheet


def empty(sheet: Any) -> None:
    """Take a sheet's plots apart now.

    Left to their destructors, plots within plots resize half-freed children, which crashes Qt.
    """
    scene = sheet.scene()
    widgets = [item for item in scene.items() if item.isWidget() and item is not sheet.ci]
    sheet.clear()
    no_parent: Any = None
    for widget in widgets:
        QGraphicsItem.setParentItem(widget, no_parent)  # a legend's own method refuses


def new_plot(sheet: Any, row: int, column: int, box: Any = None) -> Any:
    plot = sheet.addPlot(row, column, enableMenu=False, viewBox=box)
    for side in ("bottom", "left"):  # or 0.6 nm would read as 600
        plot.getAxis(side).enableAutoSIPrefix(False)
    sheet.ci.layout.setColumnStretchFactor(column, 1)
    return plot


def draw_chart(
    plot: Any, chart: Chart, charts: Sequence[Chart], series: list[Series], pick: Pick
) -> None:
    """`charts` are the panels shown with it. A click on a point gives `pick` that point's row."""
    plot.setLabels(bottom=escape(chart.x_title), left=escape(chart.y_title))
    plot.invertY(not chart.rows[chart.y].dtype.is_numeric())
    if chart.kind == "heatmap":
        _heatmap(plot, chart, charts)
        return
    plot.showGrid(x=lies_flat(chart), y=not lies_flat(chart), alpha=0.15)
    for n, one in enumerate(series):
        if chart.kind == "bar":
            places, lengths, width = bars_of(chart, series, n)
            upright = {"x": places, "height": lengths, "width": width}
            flat = {"x0": 0, "y": places, "width": lengths, "height": width}
            size = flat if lies_flat(chart) else upright
            plot.addItem(pg.BarGraphItem(**size, brush=one.colour, pen=pg.mkPen(None)))
        elif chart.kind == "scatter":
            _scatter(plot, one, pick)
        else:
            _curve(plot, chart, one)
    _name_ticks(plot, "bottom", axis_of(chart.rows[chart.x])[1])
    _name_ticks(plot, "left", axis_of(chart.rows[chart.y])[1])
    if x_range := shared_range(chart, charts, "x"):
        plot.setXRange(*x_range, padding=0)
    if y_range := shared_range(chart, charts, "y"):
        plot.setYRange(*y_range, padding=0)


def _scatter(plot: Any, series: Series, pick: Pick) -> None:
    points = pg.ScatterPlotItem(series.x, series.y, size=6, pen=None, brush=series.colour)
    points.sigClicked.connect(lambda _, hit, __: pick(series.rows.slice(int(hit[0].index()), 1)))
    plot.addItem(points)


def _curve(plot: Any, chart: Chart, series: Series) -> None:
    x, y, pen = series.x, series.y, pg.mkPen(series.colour, width=2)
    if chart.kind == "trace":
        fill = {"fillLevel": 0, "brush": tint(series.colour, 75)}
        plot.plot(x, y, pen=series.colour, connect="finite", antialias=True, **fill)
    elif chart.kind == "line":
        if series.band:
            edges = (pg.PlotCurveItem(x, edge) for edge in series.band)
            plot.addItem(pg.FillBetweenItem(*edges, brush=tint(series.colour, 50)))
        plot.plot(x, y, pen=pen, connect="finite", antialias=True)
    else:
        outline = np.vstack([petal(*pair, bar_width(x)) for pair in zip(x, y, strict=True)])
        plot.plot(outline, pen=pen, antialias=True)
        plot.setAspectLocked(True)


def _heatmap(plot: Any, chart: Chart, charts: Sequence[Chart]) -> None:
    grid = grid_of(chart, charts)
    colours = pg.ColorMap(None, list(grid.colours))
    image = pg.ImageItem(grid.values, axisOrder="row-major", colorMap=colours, levels=grid.levels)
    image.setRect(grid.x.low, grid.y.low, grid.x.high - grid.x.low, grid.y.high - grid.y.low)
    plot.addItem(image)
    _name_ticks(plot, "bottom", grid.x.names)
    _name_ticks(plot, "left", grid.y.names)
    for x, y, text, colour in grid.written():
        label = pg.TextItem(text, colour, anchor=(0.5, 0.5))
        label.setPos(x, y)
        plot.addItem(label, ignoreBounds=True)
    if not grid.written():
        title = escape(heading(chart.value or ""))
        bar = pg.ColorBarItem(
            grid.levels, 10, colours, title, interactive=False, colorMapMenu=False
        )
        bar.setImageItem(image, insert_in=plot)
        bar.axis.setTicks([grid.ticks] if grid.ticks else None)


def _name_ticks(plot: Any, side: str, names: list[str] | None) -> None:
    if names:
        plot.getAxis(side).setTicks([list(enumerate(names))[:: len(names) // _MAX_TICKS + 1]])
