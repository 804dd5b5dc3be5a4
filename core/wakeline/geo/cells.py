"""Cubes in space as cells, which have the same size anywhere on Earth, and counts in them."""

from collections.abc import Iterable
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from wakeline.arrays import Floats, Ints

_BITS = 21  # for each axis: enough for cells of 7 m
_STEPS = np.array([1 << 2 * _BITS, 1 << _BITS, 1])
_CORNERS = np.array(list(product((0, 1), repeat=3))) @ _STEPS
_SUM_AT_ROWS = 1_000_000


def cells_of(points: Floats, side_m: float) -> Ints:
    """One number for the cell of each point in space."""
    x, y, z = (np.floor(points / side_m).astype(np.int64) + (1 << _BITS - 1)).T
    return np.asarray(x << 2 * _BITS | y << _BITS | z)


def middles_of(cells: Ints, side_m: float) -> Floats:
    places = cells[:, None] // _STEPS % (1 << _BITS) - (1 << _BITS - 1)
    return np.asarray((places + 0.5) * side_m)


def spread_around(rows: pl.DataFrame, points: Floats, side_m: float) -> pl.DataFrame:
    """Each distinct row with the `cell` of its point, and again with the seven cells nearest to it.

    So a cell gets every row within half a side of it, and none from over two sides away.
    """
    lowest = rows.with_columns(cell=cells_of(points - side_m / 2, side_m))
    changes = pl.any_horizontal(pl.all().ne_missing(pl.all().shift()))
    lowest = lowest.filter(changes).unique()  # along a track most rows repeat the one before
    return pl.concat(lowest.with_columns(pl.col("cell") + step) for step in _CORNERS).unique()


def vessels_around(track: Ints, points: Floats, side_m: float) -> pl.DataFrame:
    """The `vessels` in and around each `cell`. The counts of a fleet's parts add up."""
    around = spread_around(pl.DataFrame({"track": track}), points, side_m)
    return around.group_by("cell").len("vessels")


def vessels_at_times(
    track: Ints, seconds: Floats, points: Floats, side_m: float, slot_s: float
) -> pl.DataFrame:
    """The `vessels` in and around each `cell` in each `slot` of time, from rows in track order."""
    slot = (seconds // slot_s).astype(np.int64)
    first = (np.diff(slot, prepend=-1) != 0) | (np.diff(track, prepend=-1) != 0)
    cells = pl.DataFrame(
        {"cell": cells_of(points[first] - side_m / 2, side_m), "slot": slot[first]}
    )
    lowest = cells.group_by("cell", "slot").len("vessels")
    return summed((lowest.with_columns(pl.col("cell") + step) for step in _CORNERS), "slot")


def look_up(counts: pl.DataFrame, points: Floats, side_m: float, **keys: Any) -> pl.DataFrame:
    """The row of each point's cell and further keys, or zeros."""
    asked = pl.DataFrame({"cell": cells_of(points, side_m), **keys})
    found = asked.join(counts, on=asked.columns, how="left", maintain_order="left")
    return found.drop(asked.columns).fill_null(0)


def summed(counts: Iterable[pl.DataFrame], *keys: str) -> pl.DataFrame:
    """The counts of a fleet's parts, added up as they come so that few are held at once."""
    held: list[pl.DataFrame] = []
    for part in counts:
        held.append(part)
        if sum(map(len, held[1:])) > max(len(held[0]), _SUM_AT_ROWS):
            held = [pl.concat(held).group_by("cell", *keys).sum()]
    return pl.concat(held).group_by("cell", *keys).sum().sort("cell", *keys)
