"""A result's charts as figures."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from wakeline.formatting import heading
from wakeline.render.plot.heat_map import grid_of
from wakeline.render.plot.series import (
    Series,
    axis_of,
    bar_width,
    bars_of,
    lies_flat,
    petal,
    series_of,
    shared_range,
)
from wakeline.results.outputs import Chart, Panels, charts_of

_PANELS = 9
_STRETCH = 4000
_MAX_TICKS = 15
_WIDTH_IN = 10.0
_LETTER_IN = 0.065
_KEY_ROW_IN = 0.22


def chart_figure(output: Chart | Panels, legend: pl.DataFrame) -> Figure:
    charts, title = charts_of(output), output.title
    panels = [(chart, series_of(chart, legend), chart.title) for chart in charts]
    key = {s.name: s.colour for _, series, _ in panels if len(series) > 1 for s in series}
    columns = output.columns if isinstance(output, Panels) else 1
    if isinstance(output, Chart):
        series = panels[0][1]
        panels = [(output, series, "")]
        # Banded lines and roses would hide each other, so the first few get a panel each.
        if len(series) > 1 and (output.low is not None or output.kind == "rose"):
            panels, key, columns = [(output, [s], s.name) for s in series[:_PANELS]], {}, 3
            title += f" (the first {_PANELS} of {len(series):,})" if len(series) > _PANELS else ""
    key = key if len(key) <= _MAX_TICKS else {}
    key_columns = int(_WIDTH_IN / (0.5 + _LETTER_IN * max(map(len, key), default=0))) or 1

    columns = min(columns, len(panels))
    rows = -(-len(panels) // columns)
    top = 0.4 + _KEY_ROW_IN * -(-len(key) // key_columns)
    width, height = _WIDTH_IN / columns, 4.2 if rows == 1 else 2.7
    figure = Figure((_WIDTH_IN, top + rows * height), dpi=130)
    inches = np.tile(figure.get_size_inches(), 2)
    figure.suptitle(title, x=0.02, y=1 - 0.1 / inches[1], ha="left", fontweight="bold")
    if key:
        figure.legend(
            handles=[Patch(color=colour, label=name) for name, colour in key.items()],
            loc="upper left",
            bbox_to_anchor=(0.012, 1 - 0.3 / inches[1]),
            ncols=key_columns,
            frameon=False,
            fontsize=8,
        )
    for n, (chart, series, name) in enumerate(panels):
        row, column = divmod(n, columns)
        letters = max(map(len, axis_of(chart.rows[chart.y])[1] or [""]))
        left = 0.45 + max(_LETTER_IN * min(letters, 30), 0.35)
        box = (column * width + left, (rows - 1 - row) * height + 0.55, width - left - 0.2)
        axes = figure.add_axes(tuple(np.array([*box, height - 0.85]) / inches))
        axes.set_title(name, fontsize=9, loc="left", y=1)
        axes.set_xlabel(chart.x_title, fontsize=9)
        axes.set_ylabel(chart.y_title, fontsize=9)
        axes.tick_params(labelsize=8)
        # Placed here, since matplotlib would measure every tick for it at each drawing.
        axes.xaxis.set_label_coords(0.5, -0.27 / (height - 0.85))
        axes.yaxis.set_label_coords((0.27 - left) / box[2], 0.5)
        if chart.kind == "heatmap":
            _heatmap(axes, chart, charts)
        else:
            _plot(axes, chart, series)
            _scale(axes, chart, charts, series)
    return figure


def _plot(axes: Axes, chart: Chart, series: list[Series]) -> None:
    for n, s in enumerate(series):
        if chart.kind == "line":
            _line(axes, s, marker="o" if len(s.x) < 25 else "", ms=3)
            if s.band:
                axes.fill_between(s.x, *s.band, color=s.colour, alpha=0.2, lw=0)
        elif chart.kind == "trace":
            _line(axes, s, lw=1)
            axes.fill_between(s.x, s.y, color=s.colour, alpha=0.3, lw=0)
        elif chart.kind == "scatter":
            axes.plot(s.x, s.y, "o", ms=3, mew=0, color=s.colour, rasterized=len(s.x) > 2000)
        elif chart.kind == "bar":
            (axes.barh if lies_flat(chart) else axes.bar)(
                *bars_of(chart, series, n), color=s.colour
            )
        else:
            for bearing, length in zip(s.x, s.y, strict=True):
                axes.fill(*petal(bearing, length, bar_width(s.x)).T, color=s.colour, lw=0)
    axes.grid(color="#e3e7eb")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)


def _line(axes: Axes, series: Series, **style: Any) -> None:
    """In stretches, since matplotlib holds the GIL while it draws one."""
    for start in range(0, len(series.x), _STRETCH):
        rows = slice(start, start + _STRETCH + 1)
        axes.plot(series.x[rows], series.y[rows], color=series.colour, **style)


def _scale(axes: Axes, chart: Chart, charts: Sequence[Chart], series: list[Series]) -> None:
    if chart.kind == "rose":
        reach = 1.05 * (np.nanmax(series[0].y, initial=0) or 1)
        axes.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect=1)
        axes.set_xticks([0], ["S"])
        axes.set_yticks([0], ["W"])
        return
    axes.locator_params(nbins=5)
    _name_ticks(axes.xaxis, axis_of(chart.rows[chart.x])[1])
    _name_ticks(axes.yaxis, axis_of(chart.rows[chart.y])[1])
    axes.set(xlim=shared_range(chart, charts, "x"), ylim=shared_range(chart, charts, "y"))
    axes.yaxis.set_inverted(lies_flat(chart))


def _heatmap(axes: Axes, chart: Chart, charts: Sequence[Chart]) -> None:
    grid = grid_of(chart, charts)
    image = axes.imshow(
        grid.values,
        LinearSegmentedColormap.from_list("heat", grid.colours),
        clim=grid.levels,
        extent=(grid.x.low, grid.x.high, grid.y.low, grid.y.high),
        origin="lower",
        aspect="auto",
        interpolation="none",
    )
    _name_ticks(axes.xaxis, grid.x.names)
    _name_ticks(axes.yaxis, grid.y.names)
    axes.yaxis.set_inverted(not chart.rows[chart.y].dtype.is_numeric())
    for x, y, text, colour in grid.written():
        axes.text(x, y, text, color=colour, ha="center", va="center", fontsize=7.5)
    if not grid.written():
        bar = axes.figure.colorbar(image, pad=0.03, fraction=0.17, aspect=30, anchor=(0, 0.5))
        bar.set_label(heading(chart.value or ""), fontsize=8)
        bar.ax.tick_params(labelsize=8)
        if grid.ticks:
            bar.set_ticks([at for at, _ in grid.ticks], labels=[text for _, text in grid.ticks])


def _name_ticks(axis: Axis, names: list[str] | None) -> None:
    if names:
        step = len(names) // _MAX_TICKS + 1
        axis.set_ticks(range(0, len(names), step), names[::step])
