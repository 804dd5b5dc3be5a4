"""Which line lies under the pointer, and which pass through a lasso."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit

from wakeline.arrays import Flags, Floats, Ints
from wakeline.geo.mercator import View
from wakeline.render.map.layers import STOPS, RenderedLayer
from wakeline.render.map.raster import Canvas

_NEAR_ENOUGH = 0.1  # of the reach: in crowded water the search ends at once
_LASSO_CELLS = 1024


@dataclass(frozen=True, eq=False)
class Hit:
    layer: RenderedLayer
    row: int
    fix: int | None
    """The nearest fix's row, where the line is a track."""


def pick(layers: Sequence[RenderedLayer], x: float, y: float, reach: float) -> Hit | None:
    """The nearest line within `reach`. A bold line counts by its edge, and a stop by its core."""
    best, found = reach, None
    for layer in reversed(layers):
        is_backdrop = layer.kind == "areas" and layer.role != "outline"
        if is_backdrop or not layer.rows["about"].count():
            continue
        bonus = {"main": reach / 2, "network": reach / 4, STOPS: -reach / 4}.get(layer.role, 0)
        pieces = np.flatnonzero(layer.in_view(View(x, y, x, y), reach))
        distance, piece, point = _nearest(
            layer.xy,
            layer.offsets,
            pieces,
            x,
            y,
            min(best + bonus, reach),
            reach * _NEAR_ENOUGH,
        )
        if piece >= 0:
            fix = None if layer.fix is None else int(layer.fix[point])
            best, found = distance - bonus, Hit(layer, int(layer.feature[piece]), fix)
    return found


def warm_up() -> None:
    """Load the kernel, so that the first hover need not wait for it."""
    _nearest(np.zeros((1, 2)), np.arange(2), np.arange(0), 0.0, 0.0, 0.0, 0.0)


def lassoed(layer: RenderedLayer, outline: Floats) -> Ints:
    """The rows of a layer that have any part inside an outline."""
    low, high = outline.min(axis=0), outline.max(axis=0)
    if (low == high).any():
        return np.empty(0, np.int64)
    canvas = Canvas.blank(view := View(*low, *high), _LASSO_CELLS, _LASSO_CELLS, (0, 0, 0))
    white = np.array([[255.0, 255, 255, 1, 0]])
    canvas.fill(np.array(outline, float), np.array([0, len(outline)]), np.array([0, 1]), white)
    pieces = np.flatnonzero(layer.in_view(view))
    inside = _touching(layer.xy, layer.offsets, pieces, canvas.pixels, canvas.transform())
    return np.unique(layer.feature[pieces[inside]])


@njit(cache=True, nogil=True, fastmath=True)
def _nearest(
    xy: Floats, offsets: Ints, pieces: Ints, x: float, y: float, reach: float, enough: float
) -> tuple[float, int, int]:
    found, point = -1, -1
    for piece in pieces[::-1]:
        first, stop = offsets[piece], offsets[piece + 1]
        x1, y1 = xy[first, 0] - x, xy[first, 1] - y
        for n in range(min(first + 1, stop - 1), stop):
            x0, y0, x1, y1 = x1, y1, xy[n, 0] - x, xy[n, 1] - y
            if max(max(min(x0, x1), min(y0, y1)), -min(max(x0, x1), max(y0, y1))) > reach:
                continue
            dx, dy = x1 - x0, y1 - y0
            along = min(max(-(x0 * dx + y0 * dy) / (dx * dx + dy * dy + 1e-30), 0.0), 1.0)
            distance = ((x0 + along * dx) ** 2 + (y0 + along * dy) ** 2) ** 0.5
            if distance < reach:
                reach, found, point = distance, piece, max(n - (along < 0.5), first)
        if found >= 0 and reach < enough:
            break
    return reach, found, point


@njit(cache=True, nogil=True, fastmath=True)
def _touching(xy: Floats, offsets: Ints, pieces: Ints, mask: Ints, to_cells: Floats) -> Flags:
    size, inside = len(mask), np.zeros(len(pieces), np.bool_)
    for place, piece in enumerate(pieces):
        first = offsets[piece]
        x1 = (xy[first, 0] - to_cells[0]) * to_cells[1]
        y1 = (xy[first, 1] - to_cells[2]) * to_cells[3]
        for n in range(first, offsets[piece + 1]):
            x0, y0 = x1, y1
            x1, y1 = (xy[n, 0] - to_cells[0]) * to_cells[1], (xy[n, 1] - to_cells[2]) * to_cells[3]
            if max(x0, x1) < 0 or min(x0, x1) >= size or max(y0, y1) < 0 or min(y0, y1) >= size:
                continue
            steps = int(max(abs(x1 - x0), abs(y1 - y0))) + 1
            for step in range(steps + 1):
                x, y = x0 + (x1 - x0) * step / steps, y0 + (y1 - y0) * step / steps
                if 0 <= x < size and 0 <= y < size and mask[int(y), int(x), 0]:
                    inside[place] = True
                    break
            if inside[place]:
                break
    return inside
