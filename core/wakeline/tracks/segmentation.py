"""The one definition of a leg, a gap, a stop and a trip.

A *leg* is the step from a fix to the next. A *gap* is a silence too long to be a leg. A *stop* is
a run of legs on which the vessel keeps its place. A *trip* is what lies between gaps and stops.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np
import polars as pl
from numba import njit

from wakeline.arrays import Flags, Floats, Ints, expand_ranges, marked_runs, offsets_of
from wakeline.geo.geodesy import KNOT_MS, distance_m
from wakeline.tracks.model import SILENCE_S, TripRules

_MISSED_REPORTS = 3  # times a vessel's usual interval: a longer silence is a gap
_NEIGHBOURS = 3  # the intervals on each side of a silence that show what is usual
_MAX_IRREGULAR_S = 8 * 3600.0  # longer intervals are legs only where they keep to a schedule
_SCHEDULE, _MAX_LEG_S = 1.25, 30 * 3600.0
_BURST_S = 900.0  # longer than a satellite takes to pass
_ELSEWHERE = 2.0  # times the speed across a silence

_CALL_S = 30.0  # the shortest stop: a ferry's call at a pier
_CRAWL_M = 1500.0  # more than a ship swings at anchor
_CRAWL_SHARE = 0.25  # of the stop speed: what counts as stopped during a slow passage
_CRAWL_S = 300.0  # long enough for a slow passage to show through the noise of the fixes
_SLOWING = 4.0  # times the stop speed: the most that a leg with a call in it averages
_BERTH_M = 120.0
_BERTH_STOPS = 3
_MIN_FIXES = 3
_MIN_EXTENT_M = 200.0  # less is a shift along the quay, or noise


@dataclass(frozen=True, eq=False)
class FixArrays:
    """Whole tracks end to end, with a value for each fix, or for each leg."""

    track: Ints
    seconds: Floats
    points: Floats
    sog: Floats
    """The reported speed, or NaN."""
    leg_m: Floats
    broken: Flags
    """The legs that are gaps, or changes of track."""


def find_gaps(
    leg_s: Floats, same_track: Flags, rules: TripRules, metres: Callable[[Ints], Floats]
) -> Flags:
    """Which steps within a track are gaps. `metres` gives the lengths of some of the steps."""
    gaps = same_track & (leg_s > (rules.gap_s or SILENCE_S))
    if rules.gap_s is None and len(silences := np.flatnonzero(gaps)):
        around = np.full((len(silences), 2 * _NEIGHBOURS), np.nan)
        _intervals_around(np.where(same_track, leg_s, np.inf), silences, SILENCE_S, around)
        around.sort(axis=1)
        count = np.count_nonzero(~np.isnan(around), axis=1)
        usual_s = around[np.arange(len(count)), (count - 1) // 2]
        irregular_s = np.minimum(_MISSED_REPORTS * usual_s, _MAX_IRREGULAR_S)
        scheduled_s = np.minimum(_SCHEDULE * around[:, 0], _MAX_LEG_S) * (count >= _NEIGHBOURS)
        gaps[silences] = (count < 2) | (leg_s[silences] > np.maximum(irregular_s, scheduled_s))
        gaps[silences] |= _went_elsewhere(silences, leg_s, same_track, metres)
    return gaps


def _went_elsewhere(
    silences: Ints, leg_s: Floats, same_track: Flags, metres: Callable[[Ints], Floats]
) -> Flags:
    """It was seen making way before and after, and yet got hardly anywhere in between. So it left
    the receiver's range and came back, however regularly it does that."""
    legs = np.clip(np.add.outer([-1, 0, 1], silences), 0, len(leg_s) - 1)
    before, across, after = metres(legs.ravel()).reshape(3, -1) / leg_s[legs].clip(1)
    seen = (same_track[legs] & (_MISSED_REPORTS * leg_s[legs] <= SILENCE_S))[::2].all(axis=0)
    return np.asarray(seen & (np.minimum(before, after) > _ELSEWHERE * across + KNOT_MS))


@njit(cache=True, nogil=True)
def _intervals_around(leg_s: Floats, silences: Ints, silence_s: float, around: Floats) -> None:
    """The nearest long intervals on each side of each silence.

    A burst of fixes, as a satellite hears them, counts as one report. The search ends where the
    vessel is heard steadily for longer, since there it does not report seldom.
    """
    each_side = around.shape[1] // 2
    for n, silence in enumerate(silences):
        for side in range(2):
            leg, found, heard_s = silence, 0, 0.0
            while found < each_side and heard_s <= _BURST_S:
                leg += 2 * side - 1
                if leg < 0 or leg >= len(leg_s) or leg_s[leg] == np.inf:
                    break
                heard_s += leg_s[leg]
                if _MISSED_REPORTS * leg_s[leg] > silence_s:
                    around[n, side * each_side + found] = leg_s[leg]
                    found, heard_s = found + 1, 0.0


def find_stops(log: FixArrays, stop_kn: float) -> Flags:
    """The legs of the stops. A shift along the quay belongs to the stop beside it."""
    stopped = _stops(log, stop_kn * KNOT_MS)
    stopped |= _reported_calls(log, stopped, stop_kn)
    stopped |= _calls_at_berths(log, stopped, stop_kn * KNOT_MS)
    first, legs = _runs(~(log.broken | stopped))
    padded = np.pad(stopped, 1)
    shifts = (padded[first] | padded[first + legs + 1]) & _is_short(log.points, first, legs)
    stopped[expand_ranges(first[shifts], legs[shifts])] = True
    return stopped


def split_trips(log: FixArrays, stop_kn: float) -> tuple[Ints, Ints]:
    """Each trip's first row and number of rows."""
    first, legs = _runs(~(log.broken | find_stops(log, stop_kn)))
    real = (legs + 1 >= _MIN_FIXES) & ~_is_short(log.points, first, legs)
    return first[real], legs[real] + 1


def _is_short(points: Floats, first: Ints, legs: Ints) -> Flags:
    extent = distance_m(points[first], points[first + legs])
    near = extent < _MIN_EXTENT_M  # only where the ends are close need the rest be looked at
    counts = legs[near] + 1
    starts = np.repeat(points[first[near]], counts, axis=0)
    reach = distance_m(points[expand_ranges(first[near], counts)], starts)
    extent[near] = np.maximum.reduceat(reach, offsets_of(counts)[:-1])
    return extent < _MIN_EXTENT_M


def _runs(marked: Flags) -> tuple[Ints, Ints]:
    """The start and the length of each run of marked legs."""
    first, last = marked_runs(marked)
    return first, last - first


def _stops(log: FixArrays, stop_ms: float) -> Flags:
    def slower_than(speed_ms: float, window_s: float) -> Flags:
        none = np.zeros_like(log.broken)
        return _slow_legs(log.broken, log.seconds, log.points, speed_ms, window_s, none)

    slow = slower_than(stop_ms, _CALL_S)
    # With the seconds dropped, two fixes that are a minute apart may be only seconds apart.
    first, legs = _runs(slow)
    leg = first[(legs == 1) & (log.seconds[first] % 60 == 0)]
    sails = np.minimum(log.sog[leg], log.sog[leg + 1]) * KNOT_MS > stop_ms
    slow[leg[sails & (log.seconds[leg + 1] - log.seconds[leg] == 60)]] = False
    # A tow or a trawler that makes good a long way is on passage, however slowly.
    first, legs = _runs(slower_than(1.5 * stop_ms, _CRAWL_S))
    crawls = distance_m(log.points[first], log.points[first + legs]) > _CRAWL_M
    if crawls.any():
        rows = expand_ranges(first[crawls], legs[crawls])
        slow[rows] &= slower_than(stop_ms * _CRAWL_SHARE, _CRAWL_S)[rows]
    return slow


def _reported_calls(log: FixArrays, stopped: Flags, stop_kn: float) -> Flags:
    """Calls so brief that one fix alone shows them, by its reported speed."""
    seconds, sog, cut = log.seconds, log.sog, log.broken | stopped
    calls = np.zeros_like(cut)
    fix = np.flatnonzero((sog[1:-1] < stop_kn / 3) & ~cut[:-1] & ~cut[1:]) + 1
    arriving_s, leaving_s = seconds[fix] - seconds[fix - 1], seconds[fix + 1] - seconds[fix]
    # A speed that is stuck at zero, or dips between closely spaced fixes, is no call.
    real = (np.minimum(sog[fix - 1], sog[fix + 1]) > stop_kn) & (
        arriving_s + leaving_s > 2 * _CALL_S
    )
    arriving_m, leaving_m = log.leg_m[fix - 1], log.leg_m[fix]
    slowest_ms = np.minimum(arriving_m / arriving_s, leaving_m / leaving_s)
    real &= slowest_ms < 0.75 * np.minimum(sog[fix - 1], sog[fix + 1]) * KNOT_MS
    calls[np.where(arriving_m < leaving_m, fix - 1, fix)[real]] = True
    return calls


def _calls_at_berths(log: FixArrays, stopped: Flags, stop_ms: float) -> Flags:
    """Calls that fall between two fixes: a marked slowing where this craft often stops."""
    calls, under_way = np.zeros_like(stopped), ~(log.broken | stopped)
    arrivals = np.flatnonzero(under_way[:-1] & stopped[1:]) + 1
    track, leg_m, leg_s = log.track, log.leg_m, np.diff(log.seconds)
    slow = (leg_s >= _CALL_S) & (leg_m < _SLOWING * stop_ms * leg_s)
    leg = np.flatnonzero(under_way[:-2] & under_way[1:-1] & under_way[2:] & slow[1:-1]) + 1

    def speed_ms(legs: Ints) -> Floats:
        return leg_m[legs] / leg_s[legs]

    leg = leg[1.5 * speed_ms(leg) < np.minimum(speed_ms(leg - 1), speed_ms(leg + 1))]

    def boxes(fixes: Ints, shift: tuple[float, ...] = (0, 0, 0)) -> pl.DataFrame:
        box = np.floor(log.points[fixes] / _BERTH_M + shift)
        return pl.DataFrame(box, ["x", "y", "z"], orient="row").with_columns(track=track[fixes])

    arrivals = arrivals[np.isin(track[arrivals], track[leg])]
    # Each arrival counts in the eight boxes around it, so a box's edge never parts a berth.
    around = pl.concat(boxes(arrivals, shift) for shift in product((-0.5, 0.5), repeat=3))
    berths = around.group_by(pl.all()).len().filter(pl.col("len") >= _BERTH_STOPS).drop("len")
    ends = pl.concat(boxes(leg + end).with_columns(leg=leg) for end in (0, 1))
    calls[ends.join(berths, on=berths.columns, how="semi")["leg"].to_numpy()] = True
    return calls


@njit(cache=True, nogil=True)
def _slow_legs(
    broken: Flags, seconds: Floats, points: Floats, stop_ms: float, window_s: float, slow: Flags
) -> Flags:
    """Mark the legs of every window of `window_s` or more in which the craft made little way."""
    end = marked = 0
    for start in range(len(broken)):
        end = max(end, start)
        while end < len(broken) and not broken[end] and seconds[end] - seconds[start] < window_s:
            end += 1
        elapsed = seconds[end] - seconds[start]
        dx = points[end, 0] - points[start, 0]
        dy = points[end, 1] - points[start, 1]
        dz = points[end, 2] - points[start, 2]
        if elapsed >= window_s and dx * dx + dy * dy + dz * dz < (stop_ms * elapsed) ** 2:
            for leg in range(max(start, marked), end):
                slow[leg] = True
            marked = end
    return slow
