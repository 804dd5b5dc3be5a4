"""Traffic density for one view, on cells of a round size that stay put as the map is panned."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from wakeline.arrays import Floats
from wakeline.chart import palette
from wakeline.chart.drawing import Drawing
from wakeline.chart.mercator import View, to_lat
from wakeline.chart.scene import Key
from wakeline.tracks.density import transits, vessel_hours
from wakeline.tracks.geodesy import DEGREE_M
from wakeline.tracks.model import Tracks

_CELL_PX = 3.5
_ROUND = np.outer(10.0 ** np.arange(-4, 8), [1, 2, 5]).ravel()
_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]])


def density_of(
    lines: Sequence[Drawing], tracks: Tracks, view: View, width_px: int, measure: str
) -> tuple[Drawing, Key] | None:
    """The "transits" or "vessel-hours" of the lines, or None where the view has no traffic."""
    metres = DEGREE_M * np.cos(np.radians(np.round(to_lat((view.top + view.bottom) / 2))))
    cell_m = _ROUND[np.abs(np.log(_ROUND / (view.width / width_px * _CELL_PX * metres))).argmin()]
    cell = cell_m / metres
    corner = np.floor(np.array([view.left, view.bottom]) / cell)
    shape = int(view.height / cell) + 2, int(view.width / cell) + 2
    grid, time = np.zeros(shape), tracks.fixes["time"].to_physical().to_numpy()
    for drawing in lines:
        x, y = (drawing.xy[:, axis] / cell - corner[axis] for axis in (0, 1))
        if measure == "transits":
            grid += transits(x, y, drawing.offsets, shape)
        else:
            grid += vessel_hours(x, y, time[drawing.fix] / 1e6, drawing.offsets, shape)
    row, column = np.nonzero(grid)
    if not len(row):
        return None
    values = grid[row, column]
    edges = _class_edges(values)
    colours = [palette.TRAFFIC[n] for n in np.linspace(0, 5, len(edges) + 1).round().astype(int)]
    shade = np.searchsorted(edges, values, side="right")
    order = np.argsort(shade, kind="stable")
    xy = ((np.column_stack((column, row))[order] + corner)[:, None] + _SQUARE) * cell
    rows = pl.DataFrame({"colour": colours}).with_columns(
        cluster=-1, width=0.0, about=pl.lit(None, pl.String), feature=pl.int_range(pl.len())
    )
    offsets = np.arange(len(order) + 1) * len(_SQUARE)
    title = f"{measure.capitalize()} in {cell_m:,g} m squares"
    drawing = Drawing(
        "traffic", title, "traffic", "areas", rows, xy.reshape(-1, 2), offsets, shade[order], 1
    )
    labels = [f"under {edges[0]:,g}", *(f"{edge:,g} or more" for edge in edges)]
    return drawing, Key(title, list(zip(labels, colours, strict=True)), filled=True)


def _class_edges(values: Floats) -> Floats:
    """Round numbers, evenly spaced on a logarithmic scale, since traffic is skewed."""
    low, high = np.quantile(values, [0.2, 0.995])
    wanted = np.geomspace(low, high, len(palette.TRAFFIC))[1:]
    edges: Floats = np.unique(_ROUND[np.abs(np.log(_ROUND[:, None] / wanted)).argmin(axis=0)])
    above = edges[edges > values.min()]
    return np.asarray(above if len(above) else _ROUND[values.min() < _ROUND][:1])
