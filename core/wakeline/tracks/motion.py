"""Speed and course from positions, for the fixes that report none."""

import numpy as np
import polars as pl

from wakeline.arrays import Flags, Floats, Ints
from wakeline.tracks.geodesy import KNOT_MS, PIECE, bearing_deg, distance_m

_CLOSE_S = 180.0
_UNDER_WAY_KN = 2.0
_LEAST_LEGS = 5
_MANY_LEGS = 20
_MOST_LEGS = 500_000
_DOUBTFUL_RATIO = 1.5


def derive_motion(
    same_track: Flags, joined: Flags, seconds: Floats, points: Floats, wanted: Ints
) -> Floats:
    """Speed in knots and course at the wanted fixes, over the leg before and the leg after.

    `joined` says which legs to trust. A fix with no such leg uses any leg of its track.
    """
    joined, same_track = np.pad(joined, 1), np.pad(same_track, 1)
    motion = np.empty((2, len(wanted)))
    for done in range(0, len(wanted), PIECE):
        fix = wanted[done : done + PIECE]
        alone = ~(joined[fix] | joined[fix + 1])
        before = fix - np.where(alone, same_track[fix], joined[fix])
        after = fix + np.where(alone, same_track[fix + 1], joined[fix + 1])
        start, here, end = (points.take(rows, axis=0) for rows in (before, fix, after))
        sailed_m = distance_m(start, here) + distance_m(here, end)
        with np.errstate(invalid="ignore", divide="ignore"):
            speed_kn = sailed_m / (seconds[after] - seconds[before]) / KNOT_MS
        course = np.where(sailed_m > 0, bearing_deg(start, end), np.nan)
        motion[:, done : done + PIECE] = speed_kn.round(2), course.round(1) % 360
    return motion


def speed_mismatches(
    judged: Flags, source: Ints, seconds: Floats, points: Floats, sog: Floats
) -> dict[int, float]:
    """Reported over sailed speed, for each source in whose judged legs they differ throughout."""
    leg = np.flatnonzero(judged & (np.diff(seconds) <= _CLOSE_S) & (sog[:-1] + sog[1:] > 0))
    leg = leg[:: len(leg) // _MOST_LEGS + 1]
    sailed_kn = (
        distance_m(points[leg], points[leg + 1]) / (seconds[leg + 1] - seconds[leg]) / KNOT_MS
    )
    legs = pl.DataFrame({"source": source[leg], "said": (sog[leg] + sog[leg + 1]) / 2})
    ratio = pl.col("said") / pl.col("sailed")
    # "Throughout" is three legs in four or, where there are few, all of them.
    share = pl.when(pl.len() >= _MANY_LEGS).then(0.75).otherwise(1)
    off = pl.max_horizontal((ratio > _DOUBTFUL_RATIO).mean(), (ratio < 1 / _DOUBTFUL_RATIO).mean())
    verdicts = (
        legs.with_columns(sailed=sailed_kn)
        .filter(pl.col("sailed") > _UNDER_WAY_KN)
        .group_by("source")
        .agg(ratio.median(), differs=(pl.len() >= _LEAST_LEGS) & (off >= share))
    )
    return dict(verdicts.filter("differs").sort("source").drop("differs").iter_rows())
