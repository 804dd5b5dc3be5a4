"""A grid of values as cells in a few classes, with a key."""

import numpy as np
import polars as pl

from wakeline.arrays import Floats, runs_of
from wakeline.geo.geodesy import wrap_deg
from wakeline.geo.mercator import to_y
from wakeline.render import palette
from wakeline.render.map.layers import TRAFFIC, LegendEntry, RenderedLayer
from wakeline.results.outputs import RasterLayer

_ROUND = np.outer(10.0 ** np.arange(-12, 13), [1, 2, 5]).ravel()
_OPACITY = 0.9


def nearest_round(values: Floats) -> Floats:
    """1, 2 or 5 times a power of ten."""
    return np.asarray(_ROUND[np.abs(np.log(_ROUND[:, None] / values)).argmin(axis=0)])


def render_raster(layer: RasterLayer, middle: float) -> RenderedLayer | None:
    (west, _, _, north), (width, height) = layer.bounds, layer.cell_deg
    rows, columns = layer.values.shape
    x = west + width * np.arange(columns + 1)
    x = x + (wrap_deg(x.mean(), middle) - x.mean())
    y = to_y(north - height * np.arange(rows + 1))
    return grid_layer(layer.name, layer.title, layer.values, x, y, layer.visible)


def grid_layer(
    name: str, title: str, values: Floats, x: Floats, y: Floats, visible: bool = True
) -> RenderedLayer | None:
    """`x` and `y` are the edges of the columns and rows, on the chart. NaN is no value."""
    if not (known := np.isfinite(values)).any():
        return None
    edges = _class_edges(values[known])
    shades = np.linspace(0, len(palette.TRAFFIC) - 1, len(edges) + 1).round().astype(int)
    colours = [palette.TRAFFIC[shade] for shade in shades]
    # Neighbours of one class in a row are one rectangle. An empty column ends each row.
    classes = np.full((len(y) - 1, len(x)), -1, np.int8)
    classes[:, :-1][known] = np.searchsorted(edges, values[known], side="right")
    runs = runs_of(flat := classes.ravel())
    order = np.flatnonzero(flat[runs[:-1]] >= 0)
    order = order[np.argsort(flat[runs[order]], kind="stable")]
    (row, left), right = np.divmod(runs[order], len(x)), runs[order + 1] % len(x)
    across = x[np.column_stack((left, right, right, left, left))]
    down = y[row[:, None] + [0, 0, 1, 1, 0]]
    xy, offsets = np.column_stack((across.ravel(), down.ravel())), np.arange(len(row) + 1) * 5
    rows = pl.DataFrame({"colour": colours}).with_columns(
        cluster=-1,
        width=0.0,
        arrow=False,
        about=pl.lit(None, pl.String),
        feature=pl.int_range(pl.len()),
    )
    labels = [f"under {edges[0]:,g}", *(f"{edge:,g} or more" for edge in edges)]
    key = LegendEntry(title, list(zip(labels, colours, strict=True)), filled=True)
    feature = flat[runs[order]].astype(np.int64)
    return RenderedLayer(
        name, title, TRAFFIC, "areas", rows, xy, offsets, feature, _OPACITY, visible, key=key
    )


def _class_edges(values: Floats) -> Floats:
    """Round numbers on a logarithmic scale, since traffic is skewed; or else even steps."""
    if values.min() <= 0:
        steps = np.linspace(values.min(), values.max(), len(palette.TRAFFIC) + 1)[1:-1]
        return np.unique([float(f"{step:.3g}") for step in steps])
    low, high = np.quantile(values, [0.2, 0.995])
    edges = np.unique(nearest_round(np.geomspace(low, high, len(palette.TRAFFIC))[1:]))
    above = edges[edges > values.min()]
    return np.asarray(above if len(above) else nearest_round(np.array([2.2 * values.min()])))
