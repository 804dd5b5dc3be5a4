"""A result's charts as figures."""

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from wakeline.chart.series import Series, axis_of, bar_width, grid_of, petal, series_of
from wakeline.plugin.outputs import Chart

_PANELS = 9
_MOST_TICKS = 15


def chart_figure(chart: Chart, legend: pl.DataFrame) -> Figure:
    """Banded lines and roses would hide each other, so the first few get a panel each."""
    series = series_of(chart, legend)
    apart = len(series) > 1 and (chart.low is not None or chart.kind == "rose")
    panels = [[s] for s in series[:_PANELS]] if apart else [series]
    columns = min(len(panels), 3)
    rows = -(-len(panels) // columns)
    height = 1.4 + (2.1 * rows if apart else 3.2)
    figure = Figure((10, height), dpi=130)
    figure.subplots_adjust(0.08, 0.7 / height, 0.97, 1 - 0.75 / height, wspace=0.2, hspace=0.42)
    left_out = (
        f" (the first {_PANELS} of {len(series):,})" if apart and len(series) > _PANELS else ""
    )
    figure.suptitle(
        chart.title + left_out, x=0.02, y=1 - 0.12 / height, ha="left", fontweight="bold"
    )
    figure.supxlabel(chart.x_title, fontsize=10)
    figure.supylabel(chart.y_title, fontsize=10)
    for n, shown in enumerate(panels):
        axes = figure.add_subplot(rows, columns, n + 1)
        if chart.kind == "heatmap":
            _heatmap(axes, chart)
            continue
        _plot(axes, chart, shown)
        if apart:
            axes.set_title(shown[0].name, fontsize=9, loc="left")
        elif 1 < len(shown) <= _MOST_TICKS:
            axes.legend(frameon=False, fontsize=8)
    return figure


def _plot(axes: Axes, chart: Chart, series: list[Series]) -> None:
    for n, s in enumerate(series):
        if chart.kind == "line":
            axes.plot(
                s.x, s.y, color=s.colour, label=s.name, marker="o" if len(s.x) < 25 else "", ms=3
            )
            if s.band:
                axes.fill_between(s.x, *s.band, color=s.colour, alpha=0.2, lw=0)
        elif chart.kind == "scatter":
            axes.scatter(
                s.x, s.y, s=9, color=s.colour, label=s.name, lw=0, rasterized=len(s.x) > 2000
            )
        elif chart.kind == "bar":
            width = bar_width(series) / len(series)
            axes.bar(
                s.x + (n - (len(series) - 1) / 2) * width, s.y, width, color=s.colour, label=s.name
            )
        else:
            for bearing, length in zip(s.x, s.y, strict=True):
                axes.fill(*petal(bearing, length, bar_width(series)).T, color=s.colour, lw=0)
    if chart.kind == "rose":
        reach = 1.05 * (np.nanmax(series[0].y, initial=0) or 1)
        axes.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect=1)
        axes.set_xticks([0], ["S"])
        axes.set_yticks([0], ["W"])
    elif names := axis_of(chart.rows[chart.x])[1]:
        _name_ticks(axes, "x", names)
    else:
        axes.locator_params(nbins=5)
    axes.grid(color="#e3e7eb")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=8)


def _heatmap(axes: Axes, chart: Chart) -> None:
    grid, columns, rows = grid_of(chart)
    axes.figure.colorbar(axes.imshow(grid, origin="lower", aspect="auto"), label=chart.value)
    _name_ticks(axes, "x", columns)
    _name_ticks(axes, "y", rows)


def _name_ticks(axes: Axes, axis: str, names: list[str]) -> None:
    step = len(names) // _MOST_TICKS + 1
    (axes.xaxis if axis == "x" else axes.yaxis).set_ticks(range(0, len(names), step), names[::step])
