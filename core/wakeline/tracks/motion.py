"""Speed and course from positions, for the fixes that report none."""

import numpy as np

from wakeline.arrays import Flags, Floats, Ints
from wakeline.geo.geodesy import KNOT_MS, PIECE, bearing_deg, distance_m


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
