"""Cutting tracks into trips at gaps and stops, so that a trip runs from berth to berth.

A *leg* is the step from a fix to the next. Each rule marks the legs that are part of no trip.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
import polars as pl
from numba import njit

from wakeline.arrays import Flags, Floats, Ints, marked_runs, offsets_of, rows_of
from wakeline.geo.geodesy import KNOT_MS, distance_m

_CALL_S = 30.0  # the shortest stop: a ferry's call at a pier
_CRAWL_M = 1500.0  # more than a ship swings at anchor
_CRAWL_SHARE = 0.25  # of the stop speed: what counts as stopped during a slow passage
_SLOWING = 4.0  # times the stop speed: the most that a leg with a call in it averages
_BERTH_M = 120.0
_BERTH_STOPS = 3
_LEAST_FIXES = 3
_LEAST_EXTENT_M = 200.0  # less is a shift along the quay, or noise


@dataclass(frozen=True)
class TripRules:
    gap_s: float
    stop_kn: float


@dataclass(frozen=True, eq=False)
class Log:
    """Whole tracks end to end, with a value for each fix, or for each leg."""

    track: Ints
    seconds: Floats
    points: Floats
    sog: Floats
    """The reported speed, or NaN."""
    leg_m: Floats
    broken: Flags
    """The legs that are gaps, or changes of track."""


def split_trips(log: Log, stop_kn: float) -> tuple[Ints, Ints]:
    """Each trip's first row and number of rows."""
    stopped = _stops(log, stop_kn * KNOT_MS)
    stopped |= _reported_calls(log, stopped, stop_kn)
    stopped |= _calls_at_berths(log, stopped, stop_kn * KNOT_MS)
    first, legs = _runs(~(log.broken | stopped))
    counts, points = legs + 1, log.points

    extent = distance_m(points[first], points[first + legs])
    near = extent < _LEAST_EXTENT_M  # only where the ends are close need the rest be looked at
    starts = np.repeat(points[first[near]], counts[near], axis=0)
    reach = distance_m(points[rows_of(first[near], counts[near])], starts)
    extent[near] = np.maximum.reduceat(reach, offsets_of(counts[near])[:-1])
    real = (counts >= _LEAST_FIXES) & (extent >= _LEAST_EXTENT_M)
    return first[real], counts[real]


def _runs(marked: Flags) -> tuple[Ints, Ints]:
    """The start and the length of each run of marked legs."""
    first, last = marked_runs(marked)
    return first, last - first


def _stops(log: Log, stop_ms: float) -> Flags:
    def slower_than(speed_ms: float) -> Flags:
        return _slow_legs(log.broken, log.seconds, log.points, speed_ms, np.zeros_like(log.broken))

    slow = slower_than(stop_ms)
    # A tow or a trawler that makes good a long way is on passage, however slowly.
    first, legs = _runs(slow)
    crawls = distance_m(log.points[first], log.points[first + legs]) > _CRAWL_M
    if crawls.any():
        rows = rows_of(first[crawls], legs[crawls])
        slow[rows] = slower_than(stop_ms * _CRAWL_SHARE)[rows]
    return slow


def _reported_calls(log: Log, stopped: Flags, stop_kn: float) -> Flags:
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


def _calls_at_berths(log: Log, stopped: Flags, stop_ms: float) -> Flags:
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
    broken: Flags, seconds: Floats, points: Floats, stop_ms: float, slow: Flags
) -> Flags:
    """Mark the legs of every window of `_CALL_S` or more in which the craft made little way."""
    end = marked = 0
    for start in range(len(broken)):
        end = max(end, start)
        while end < len(broken) and not broken[end] and seconds[end] - seconds[start] < _CALL_S:
            end += 1
        elapsed = seconds[end] - seconds[start]
        dx = points[end, 0] - points[start, 0]
        dy = points[end, 1] - points[start, 1]
        dz = points[end, 2] - points[start, 2]
        if elapsed >= _CALL_S and dx * dx + dy * dy + dz * dz < (stop_ms * elapsed) ** 2:
            for leg in range(max(start, marked), end):
                slow[leg] = True
            marked = end
    return slow
