"""One scale for what is unusual: how grave a case is, and how few vessels there do the like.

It counts doublings. A case gains 1 if its vessel is twice as long, or if half as many others do so.
"""

import numpy as np
import polars as pl

from wakeline.arrays import Floats, Ints
from wakeline.geo.cells import cells_of, spread_around

_ALIKE = 1.0  # a case that is at most so much lighter is alike
_PRIOR_VESSELS = 30  # before any traffic is seen, a case is taken to be one in so many
_SHIP_M = 100.0
_SPAN = 1000.0  # more than any two weights differ by


def doublings(value: pl.Expr, unit: float, low: float, high: float) -> pl.Expr:
    return (value / unit).clip(2**low, 2**high).log(2)


def size_weight(length_m: pl.Expr) -> pl.Expr:
    return doublings(length_m, _SHIP_M, -3, 1.5)


def gravest_around(track: Ints, points: Floats, weight: Floats, side_m: float) -> pl.DataFrame:
    """A row for each vessel with a case in or around each `cell`: its greatest `weight` there."""
    cases = spread_around(pl.DataFrame({"track": track, "weight": weight}), points, side_m)
    return cases.group_by("cell", "track").max().drop("track").sort("cell", "weight")


def count_alike(known: pl.DataFrame, cells: Ints, weight: Floats) -> Ints:
    """How many rows of `known`, which is sorted, have each case's `cell` and are about as grave."""
    ids, rank = np.unique(known["cell"].to_numpy(), return_inverse=True)
    keys, at = rank * _SPAN + known["weight"].to_numpy(), np.searchsorted(ids, cells)
    low, high = (np.searchsorted(keys, at * _SPAN + w) for w in (weight - _ALIKE, _SPAN / 2))
    return np.where(np.append(ids, -1)[at] == cells, high - low, 0)


def alike_around(known: pl.DataFrame, points: Floats, weight: Floats, side_m: float) -> Ints:
    return count_alike(known, cells_of(points, side_m), weight)


def alike_of_vessel(track: Ints, weight: Floats) -> Ints:
    """For each case, its vessel's other cases that are about as grave, wherever they are."""
    own = pl.DataFrame({"cell": track, "weight": weight}).sort("cell", "weight")
    return count_alike(own, track, weight) - 1


def rarity_of(alike: Ints | Floats, vessels: Ints) -> Floats:
    """0 where nothing is known, and below 0 where many do the like.

    That many pass and none does so counts half, since most places are busy and see little.
    """
    rare = np.log2((vessels / _PRIOR_VESSELS + 1) / (alike + 1))
    return np.minimum(rare, rare / 2)
