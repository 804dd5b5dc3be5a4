"""Speed and course from positions, for the fixes that report none, or whose speed is stuck."""

import numpy as np

from wakeline.arrays import Flags, Floats, Ints, expand_ranges, marked_runs, runs_of
from wakeline.geo.geodesy import KNOT_MS, PIECE, bearing_deg, distance_m

_REACH_S = 30.0  # on each side of a fix: several times the error of a receiver's time stamps
_AGREEMENT_KN = 0.5
_STUCK_KN, _STUCK_SHARE = 2.0, 0.3
_STUCK_LEGS, _STUCK_S, _MAX_LEG_S = 3, 120.0, 900.0


def derive_motion(
    same_track: Flags, joined: Flags, seconds: Floats, points: Floats, sog: Floats, wanted: Ints
) -> Floats:
    """Speed in knots and course at the wanted fixes, over the leg before and the leg after.

    `joined` says which legs to trust. A fix with no such leg uses any leg of its track.
    """
    joined, same_track = np.pad(joined, 1), np.pad(same_track, 1)
    motion, uneven = np.empty((2, len(wanted))), np.zeros(len(wanted), bool)
    for done in range(0, len(wanted), PIECE):
        fix = wanted[done : done + PIECE]
        alone = ~(joined[fix] | joined[fix + 1])
        before = fix - np.where(alone, same_track[fix], joined[fix])
        after = fix + np.where(alone, same_track[fix + 1], joined[fix + 1])
        start, here, end = (points.take(rows, axis=0) for rows in (before, fix, after))
        leg_m = np.array([distance_m(start, here), distance_m(here, end)])
        leg_s = np.diff(seconds[[before, fix, after]], axis=0)
        with np.errstate(invalid="ignore", divide="ignore"):
            speed_kn, leg_kn = leg_m.sum(0) / leg_s.sum(0) / KNOT_MS, leg_m / leg_s / KNOT_MS
        course = np.where(leg_m.any(0), bearing_deg(start, end), np.nan)
        motion[:, done : done + PIECE] = speed_kn.round(2), course.round(1) % 360
        agree = (leg_s[0] == leg_s[1]) & (np.abs(leg_kn[0] - leg_kn[1]) <= _AGREEMENT_KN)
        uneven[done : done + PIECE] = ~agree & ~alone & np.isnan(sog[fix])
    motion[0, uneven] = _steady_speed(joined, seconds, points, sog, wanted[uneven]).round(2)
    return motion


def _steady_speed(joined: Flags, seconds: Floats, points: Floats, sog: Floats, fix: Ints) -> Floats:
    """Where the two legs differ, a time stamp or a position may be off. Then the speed is that
    which is reported just before and after, or else that over a longer stretch."""
    before, after = fix - joined[fix], fix + joined[fix + 1]
    reported = (sog[before] + sog[after]) / 2
    is_close = seconds[after] - seconds[before] <= 2 * _REACH_S
    for ends, step in ((before, -1), (after, 1)):
        going = np.arange(len(fix))
        while len(going):
            is_near = np.abs(seconds[ends[going]] - seconds[fix[going]]) < _REACH_S
            going = going[is_near & joined[ends[going] + (step > 0)]]
            ends[going] += step
    sailed_m = distance_m(points[before], points[fix]) + distance_m(points[fix], points[after])
    speed_kn = sailed_m / (seconds[after] - seconds[before]) / KNOT_MS
    return np.where(is_close & ~np.isnan(reported), reported, speed_kn)


def stuck_speeds(leg_s: Floats, leg_m: Floats, points: Floats, sog: Floats) -> Ints:
    """The fixes of each run of one reported speed, which the vessel did not keep for minutes.

    `leg_s` is infinite from one track to the next.
    """
    unchanged = (sog[1:] == sog[:-1]) & (leg_s <= _MAX_LEG_S)
    excess_kn = leg_m / leg_s / KNOT_MS - sog[1:]
    limit_kn = (_STUCK_SHARE * sog[1:]).clip(_STUCK_KN)
    stuck: list[Ints] = [np.zeros(0, np.int64)]
    for sign in (1, -1):
        first, last = marked_runs(unchanged & (sign * excess_kn > limit_kn))
        first, last = (end[last - first >= _STUCK_LEGS] for end in (first, last))
        elapsed_s = np.add.reduceat(np.append(leg_s, 0), np.column_stack((first, last)).ravel())[
            ::2
        ]
        # Scattered positions make fast legs too, but get nowhere.
        made_good_kn = distance_m(points[first], points[last]) / elapsed_s / KNOT_MS
        is_off = sign * (made_good_kn - sog[first]) > limit_kn[first]
        stuck.append(first[is_off & (elapsed_s >= _STUCK_S)])
    if not len(legs := np.concatenate(stuck)):
        return legs
    runs = runs_of(np.append(0, np.cumsum(~unchanged)))
    run = np.unique(np.searchsorted(runs, legs, side="right") - 1)
    return expand_ranges(runs[run], np.diff(runs)[run])
