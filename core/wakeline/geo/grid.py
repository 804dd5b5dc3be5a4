"""Traffic on a grid, as transits or vessel-hours. Neither depends on how often a vessel reports.

Paths lie end to end: path `i` is rows `offsets[i]` to `offsets[i + 1]`, and is sailed straight
from each point to the next. `x` and `y` are in cells, so a point is in `grid[floor(y), floor(x)]`.
What lies off the grid, and any leg with a NaN, is left out.
"""

import math

import numpy as np
from numba import njit

from wakeline.arrays import Floats, Ints


def transits(x: Floats, y: Floats, offsets: Ints, shape: tuple[int, int]) -> Floats:
    """How many of the paths pass through each cell. A path counts once in a cell."""
    return _traced(x, y, np.empty(0), offsets, np.zeros(shape), np.zeros(shape, np.int32))


def vessel_hours(
    x: Floats, y: Floats, seconds: Floats, offsets: Ints, shape: tuple[int, int]
) -> Floats:
    """The hours that the paths spend in each cell."""
    return _traced(x, y, seconds, offsets, np.zeros(shape), np.zeros((0, 0), np.int32))


def _traced(
    x: Floats, y: Floats, seconds: Floats, offsets: Ints, grid: Floats, last_path: Ints
) -> Floats:
    # One kind of array for every caller, so that the kernel is compiled once.
    x, y, seconds = (np.require(values, np.float64, ["C", "W"]) for values in (x, y, seconds))
    _trace(x, y, seconds, np.require(offsets, np.int64, ["C", "W"]), grid, last_path)
    return grid


@njit(cache=True, nogil=True)
def _trace(
    x: Floats, y: Floats, seconds: Floats, offsets: Ints, grid: Floats, last_path: Ints
) -> None:
    """Walk each leg from cell edge to cell edge (Amanatides and Woo)."""
    height, width = grid.shape
    for path in range(len(offsets) - 1):
        for fix in range(offsets[path], offsets[path + 1] - 1):
            x0, y0, dx, dy = x[fix], y[fix], x[fix + 1] - x[fix], y[fix + 1] - y[fix]
            if not math.isfinite(dx + dy):
                continue
            part, end = _clipped(x0, dx, width, 0.0, 1.0)
            part, end = _clipped(y0, dy, height, part, end)
            if part >= end:
                continue
            column, row = math.floor(x0 + part * dx), math.floor(y0 + part * dy)
            while part < end:
                across = (column + (dx > 0) - x0) / dx if dx else math.inf
                down = (row + (dy > 0) - y0) / dy if dy else math.inf
                leaves = min(across, down, end)
                if leaves > part and 0 <= row < height and 0 <= column < width:
                    if len(seconds):
                        hours = (seconds[fix + 1] - seconds[fix]) / 3600
                        grid[row, column] += (leaves - part) * hours
                    elif last_path[row, column] != path + 1:
                        last_path[row, column] = path + 1
                        grid[row, column] += 1
                part = max(part, leaves)
                if across <= down:
                    column += 1 if dx > 0 else -1
                else:
                    row += 1 if dy > 0 else -1


@njit(cache=True, nogil=True)
def _clipped(start: float, step: float, size: int, low: float, high: float) -> tuple[float, float]:
    """The part of a leg, within `low` to `high`, that is on the grid along one axis."""
    if not step:
        return (low, high) if 0 <= start < size else (1.0, 0.0)
    first, second = -start / step, (size - start) / step
    return max(low, min(first, second)), min(high, max(first, second))
