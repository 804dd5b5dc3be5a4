"""Speed and course from positions, for the fixes that report none."""

import numpy as np

from wakeline.arrays import Flags, Floats
from wakeline.tracks.geodesy import KNOT_MS, bearing_deg, distance_m

_CLOSE_S = 180.0
_UNDER_WAY_KN = 2.0
_LEAST_LEGS = 20
_DOUBTFUL_RATIO = 1.5


def derive_motion(
    same_track: Flags, joined: Flags, seconds: Floats, points: Floats, wanted: Flags
) -> tuple[Floats, Floats]:
    """Speed in knots and course at the wanted fixes, over the leg before and the leg after.

    `joined` says which legs to trust. A fix with no such leg uses any leg of its track.
    """
    fix = np.flatnonzero(wanted)
    joined, same_track = np.pad(joined, 1), np.pad(same_track, 1)
    alone = ~(joined[fix] | joined[fix + 1])
    before = fix - np.where(alone, same_track[fix], joined[fix])
    after = fix + np.where(alone, same_track[fix + 1], joined[fix + 1])
    sailed_m = distance_m(points[before], points[fix]) + distance_m(points[fix], points[after])
    with np.errstate(invalid="ignore", divide="ignore"):
        speed_kn = sailed_m / (seconds[after] - seconds[before]) / KNOT_MS
    course = np.where(sailed_m > 0, bearing_deg(points[before], points[after]), np.nan)
    return speed_kn.round(2), course.round(1) % 360


def speed_mismatch(judged: Flags, seconds: Floats, points: Floats, sog: Floats) -> float | None:
    """Reported over sailed speed, where the two differ throughout the judged legs."""
    leg = np.flatnonzero(judged & (np.diff(seconds) <= _CLOSE_S) & (sog[:-1] + sog[1:] > 0))
    leg = leg[:: len(leg) // 100_000 + 1]
    sailed_kn = (
        distance_m(points[leg], points[leg + 1]) / (seconds[leg + 1] - seconds[leg]) / KNOT_MS
    )
    moving = sailed_kn > _UNDER_WAY_KN
    if moving.sum() < _LEAST_LEGS:
        return None
    ratio = (sog[leg] + sog[leg + 1])[moving] / 2 / sailed_kn[moving]
    low, middle, high = np.quantile(ratio, [0.25, 0.5, 0.75])
    return float(middle) if low > _DOUBTFUL_RATIO or high < 1 / _DOUBTFUL_RATIO else None
