"""How far places lie from the shore, and on which side of it."""

import math

import numpy as np
from numba import njit

from wakeline.arrays import Flags, Floats, Ints
from wakeline.geo.geodesy import points_along, to_degrees, wrap_deg
from wakeline.geo.land import CELL_DEG, CELLS, land_index
from wakeline.geo.mercator import metres_a_unit, to_y

_STEP_M = 100.0


def shore_distance_m(points: Floats, max_m: float) -> Floats:
    """For points in space: the distance to the shore, up to `max_m`. It is negative on land."""
    lon, lat = to_degrees(points)
    return _signed_m(lon, lat, max_m)


def on_land(lon: Floats, lat: Floats) -> Flags:
    return _signed_m(lon, lat, 1e-3) < 0


def dry_places(start: Floats, end: Floats) -> tuple[Ints, Floats]:
    """Places on land along straight ways between points in space, and the way that each is on."""
    way, points = points_along(start, end, _STEP_M)
    dry = on_land(*to_degrees(points))
    return way[dry], points[dry]


def _signed_m(lon: Floats, lat: Floats, max_m: float) -> Floats:
    index, unit_m = land_index(), metres_a_unit(lat.clip(-85, 85))
    x, y = wrap_deg(np.nan_to_num(lon)), np.nan_to_num(to_y(lat)).clip(-180, 180)
    distance = np.nan_to_num(max_m / unit_m)
    chunks = index.chunk_ends, index.chunk_bounds, index.cell_offsets, index.cell_chunks
    _measure(x, y, index.points, *chunks, index.middle_on_land, CELL_DEG, CELLS, distance)
    return np.asarray(distance * unit_m)


@njit(cache=True, nogil=True, error_model="numpy")
def _measure(
    xs: Floats,
    ys: Floats,
    points: Floats,
    ends: Ints,
    bounds: Floats,
    offsets: Ints,
    chunks: Ints,
    middle_on_land: Flags,
    side: float,
    cells: int,
    distance: Floats,
) -> None:
    """`distance` comes with how far to look, and leaves with what was found."""
    for n in range(len(xs)):
        x, y, reach = xs[n], ys[n], distance[n]
        column, row = min(int((x + 180) / side), cells - 1), min(int((y + 180) / side), cells - 1)
        own = row * cells + column
        near = chunks[offsets[own] : offsets[own + 1]]
        middle_x, middle_y = (column + 0.5) * side - 180, (row + 0.5) * side - 180
        inland = middle_on_land[own] != _odd_crossings(
            x, y, middle_x, middle_y, points, ends, bounds, near
        )
        reach = _nearest(x, y, reach, points, ends, bounds, near)
        west, east = math.floor((x + 180 - reach) / side), math.floor((x + 180 + reach) / side)
        south, north = int(max(y + 180 - reach, 0.0) / side), int((y + 180 + reach) / side)
        for up in range(south, min(north + 1, cells)):
            for across in range(west, east + 1):
                cell = up * cells + across % cells
                if cell != own:
                    near = chunks[offsets[cell] : offsets[cell + 1]]
                    here = x - 360 * (across // cells)
                    reach = _nearest(here, y, reach, points, ends, bounds, near)
        distance[n] = -reach if inland else reach


@njit(cache=True, nogil=True, error_model="numpy", inline="always")
def _nearest(
    x: float, y: float, reach: float, points: Floats, ends: Ints, bounds: Floats, near: Ints
) -> float:
    squared = reach * reach
    for chunk in near:
        across = max(bounds[chunk, 0] - x, x - bounds[chunk, 2], 0.0)
        up = max(bounds[chunk, 1] - y, y - bounds[chunk, 3], 0.0)
        if across * across + up * up < squared:
            for n in range(ends[chunk, 0], ends[chunk, 1]):
                x0, y0 = points[n, 0] - x, points[n, 1] - y
                dx, dy = points[n + 1, 0] - x - x0, points[n + 1, 1] - y - y0
                along = min(max(-(x0 * dx + y0 * dy) / (dx * dx + dy * dy + 1e-30), 0.0), 1.0)
                squared = min(squared, (x0 + along * dx) ** 2 + (y0 + along * dy) ** 2)
    return math.sqrt(squared)


@njit(cache=True, nogil=True, error_model="numpy", inline="always")
def _odd_crossings(
    x: float,
    y: float,
    middle_x: float,
    middle_y: float,
    points: Floats,
    ends: Ints,
    bounds: Floats,
    near: Ints,
) -> bool:
    """Of the shore, on the way east or west from a cell's middle and then north or south."""
    west, east, south, north = (
        min(x, middle_x),
        max(x, middle_x),
        min(y, middle_y),
        max(y, middle_y),
    )
    odd = False
    for chunk in near:
        level = bounds[chunk, 1] <= middle_y <= bounds[chunk, 3]
        if not (level or bounds[chunk, 0] <= x <= bounds[chunk, 2]):
            continue
        for n in range(ends[chunk, 0], ends[chunk, 1]):
            x0, y0 = np.float64(points[n, 0]), np.float64(points[n, 1])
            x1, y1 = np.float64(points[n + 1, 0]), np.float64(points[n + 1, 1])
            if (y0 > middle_y) != (y1 > middle_y):
                odd ^= bool(west <= x0 + (middle_y - y0) * (x1 - x0) / (y1 - y0) < east)
            if (x0 >= x) != (x1 >= x):
                odd ^= bool(south < y0 + (x - x0) * (y1 - y0) / (x1 - x0) <= north)
    return odd
