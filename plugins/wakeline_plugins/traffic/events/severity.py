"""The one scale on which all events are ranked: weight, size, and rarity at that place."""

import numpy as np
import polars as pl
from scipy.spatial import KDTree

from wakeline.analysis import (
    Legs,
    alike_around,
    alike_of_vessel,
    gravest_around,
    points_of,
    rarity_of,
    size_weight,
)
from wakeline.geo import look_up, vessels_around
from wakeline_plugins.traffic.events import exclusions as causes

HIGH, MEDIUM, LOW = 0.0, -1.5, -3.0
"""The least score of each severity. Below the last, a case is usual if others there do the like."""

_CUSTOM_VESSELS = 3
_PLACE_M, _SAME_PLACE_M = 8000.0, 30_000.0
_STEP_S = 300.0
_WEEK_S, _EARLIER = 7 * 86_400.0, 32


def presence_of(legs: Legs) -> pl.DataFrame:
    """The vessels that sail around each cell."""
    rows = legs.thinned(_STEP_S)[0][:-1]
    rows = rows[legs.under_way[rows]]
    return vessels_around(legs.track[rows], legs.points[rows], _PLACE_M)


def scored(cases: pl.DataFrame, presence: pl.DataFrame) -> pl.DataFrame:
    """Add `score`, the other `vessels_here`, and how many of them did the like, `alike_here`.

    Cases are compared within their `sort`, by their `likeness` or else by weight and size. A case
    counts for less the more often its own vessel has such cases, as one at work has.
    """
    sides = [prefix for prefix in ("", "other_") if f"{prefix}track" in cases.columns]
    size = pl.mean_horizontal(size_weight(pl.col(f"{side}length_m")) for side in sides)
    given = {"sort": pl.lit(0), "likeness": pl.lit(None, pl.Float64)}
    cases = cases.with_columns(
        pl.col("weight") + size, **{name: no for name, no in given.items() if name not in cases}
    )
    sorts = [rows for _, rows in cases.group_by("sort", maintain_order=True)] or [cases]
    cases = pl.concat(_with_rarity(rows, sides, presence) for rows in sorts)
    usual = (pl.col("score") < LOW) & (pl.col("alike_here") >= _CUSTOM_VESSELS)
    return _without_repeats(cases.with_columns(causes.also(usual, causes.USUAL_HERE)), sides)


def _with_rarity(cases: pl.DataFrame, sides: list[str], presence: pl.DataFrame) -> pl.DataFrame:
    likeness, points = cases["likeness"].fill_null(cases["weight"]).to_numpy(), points_of(cases)
    # What is uncertain, has a cause of its own or happens at a berth shows no custom of the waters.
    no_custom = [causes.SPARSE, causes.OUTAGE, causes.PART, causes.AT_BERTH]
    custom = ~cases["routine"].is_in(no_custom).fill_null(False).to_numpy()
    tracks = np.concatenate([cases[f"{side}track"].to_numpy()[custom] for side in sides])
    weights = np.tile(likeness[custom], len(sides))
    known = gravest_around(tracks, np.tile(points[custom], (len(sides), 1)), weights, _PLACE_M)
    alike = np.maximum(alike_around(known, points, likeness, _PLACE_M) - len(sides), 0)
    habit = np.zeros(cases.height, np.int64)
    habit[custom] = alike_of_vessel(tracks, weights).reshape(len(sides), -1).max(axis=0)
    here = look_up(presence, points, _PLACE_M)["vessels"].to_numpy().astype(np.int64) - len(sides)
    here = np.maximum(here, alike)
    rare = rarity_of(alike / len(sides) + 2 * habit, here)
    return cases.with_columns(score=pl.col("weight") + rare, vessels_here=here, alike_here=alike)


def severity() -> pl.Expr:
    score = pl.when(pl.col("routine").is_null()).then("score")
    high, medium, low = map(pl.lit, ("high", "medium", "low"))
    return pl.when(score >= HIGH).then(high).when(score >= MEDIUM).then(medium).otherwise(low)


def _without_repeats(cases: pl.DataFrame, sides: list[str]) -> pl.DataFrame:
    """Of the same vessels doing the same in one place within a week, the gravest is listed."""
    row = cases["routine"].is_null().arg_true().to_numpy()
    listed = cases[row]
    time, tracks = listed["time"].to_numpy(), listed.select(f"{side}track" for side in sides)
    keys = np.column_stack(
        (points_of(listed) / _SAME_PLACE_M, time / _WEEK_S, 2 * tracks.to_numpy())
    )
    near = KDTree(keys).query(keys, _EARLIER, distance_upper_bound=1)[1]
    rank = np.argsort(np.lexsort((time, -listed["score"].to_numpy().round(1))))
    repeats = (np.append(rank, len(rank))[near] < rank[:, None]).any(axis=1)
    return cases.with_columns(cases["routine"].scatter(row[repeats], causes.REPEAT))
