"""Encounters: the legs that come near each other, the spells that they form, and the closest
point of each."""

import math
from typing import NamedTuple

import numpy as np
import polars as pl
from numba import njit

from wakeline.analysis import XYZ, Flags, Floats, Ints, expand_ranges
from wakeline.geo import KNOT_MS
from wakeline.plugin import Context

_CHUNK_LEGS = 20_480
_SAMPLED = 64  # one leg in so many tells where to cut the time


class Moves(NamedTuple):
    """Some legs, in the order of the fixes: all that the parts need hand in."""

    track: Ints
    times: Floats
    ends: Floats
    """By leg, end and axis, in space. Single precision is true to half a metre."""

    @staticmethod
    def of(track: Ints, seconds: Floats, points: Floats, first: Ints) -> "Moves":
        """The legs from each of the fixes `first` to the next."""
        rows = np.column_stack((first, first + 1))
        return Moves(track[first], seconds.take(rows), points.astype(np.float32).take(rows, axis=0))

    @staticmethod
    def concat(parts: list["Moves"]) -> "Moves":
        return Moves(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))

    def only(self, kept: Flags) -> "Moves":
        return Moves(self.track[kept], self.times[kept], self.ends[kept])

    def velocity(self, leg: Ints) -> Floats:
        ends, times = self.ends.take(leg, axis=0), self.times.take(leg, axis=0)
        velocity: Floats = (ends[:, 1] - ends[:, 0]) / np.diff(times)
        return velocity

    def at(self, leg: Ints, velocity: Floats, time: Floats) -> Floats:
        return np.asarray(self.ends[leg, 0] + velocity * (time - self.times[leg, 0])[:, None])

    def margin_m(self, leg: Ints, velocity: Floats) -> Floats:
        """How far from the straight leg a vessel is that turns and slows evenly between its
        neighbours. With no neighbour, it is taken to start or to stop."""
        changes = []
        for end, step in enumerate((-1, 1)):
            beside = (leg + step).clip(0, len(self.track) - 1)
            joins = self.times[beside, 1 - end] == self.times[leg, end]
            joins &= self.track[beside] == self.track[leg]
            changes.append(_length(velocity - self.velocity(beside) * joins[:, None]))
        margin: Floats = np.mean(changes, axis=0) * np.diff(self.times[leg])[:, 0] / 8
        return margin


def meetings(
    moves: Moves, group: Ints, within_m: float, break_s: float, context: Context
) -> pl.DataFrame:
    """A row for each spell, broken for at most `break_s`, that two tracks spend within a distance.

    Legs of one `group` are not paired. A row has both tracks, `start` and `end`, and for the
    closest point its `time`, its place, `distance_m` and that one's `margin_m`, both speeds, and
    the `relative_kn` between the two.
    """

    def search(period: tuple[float, Ints]) -> Floats:
        since, rows = period
        rows = rows[np.argsort(moves.times[rows, 0])]
        times, ends = moves.times.take(rows, axis=0), moves.ends.take(rows, axis=0)
        first = int(np.searchsorted(times[:, 0], since))
        found = contacts_of(group[rows], times, ends, first, float(within_m))
        pairs = rows[found[:, :2].astype(np.int64)]
        one, other = moves.track[pairs].T
        found[:, :2] = np.where((one < other)[:, None], pairs, pairs[:, ::-1])
        return _spells(found[one != other], moves.track, break_s)

    found = context.threads(search, _periods(moves.times))
    spells = _spells(np.concatenate(found), moves.track, break_s)
    one, other = spells[:, :2].T.astype(np.int64)
    start, end, time, distance_m = spells[:, 2:].T
    velocity, other_velocity = moves.velocity(one), moves.velocity(other)
    place = (moves.at(one, velocity, time) + moves.at(other, other_velocity, time)) / 2
    margin_m = np.hypot(moves.margin_m(one, velocity), moves.margin_m(other, other_velocity))
    return pl.DataFrame(
        {
            "track": moves.track[one],
            "other_track": moves.track[other],
            "start": start,
            "end": end,
            "time": time,
            "distance_m": distance_m,
            "margin_m": margin_m,
            **dict(zip(XYZ, place.T, strict=True)),
            "speed_kn": _length(velocity) / KNOT_MS,
            "other_speed_kn": _length(other_velocity) / KNOT_MS,
            "relative_kn": _length(velocity - other_velocity) / KNOT_MS,
        }
    )


def _periods(times: Floats) -> list[tuple[float, Ints]]:
    """Time in periods of about as many legs each: its start, and the legs that reach into it.

    Each is small enough to sort within the processor's cache, which all the legs are not.
    """
    starts = np.unique(np.sort(times[::_SAMPLED, 0])[:: _CHUNK_LEGS // _SAMPLED])
    starts = np.append(-np.inf, starts[1:])
    first, last = np.searchsorted(starts[1:], times, "right").T
    across = np.flatnonzero(last > first)
    more = last[across] - first[across]
    period = np.append(first, expand_ranges(first[across] + 1, more))
    legs = np.append(np.arange(len(times)), np.repeat(across, more))
    order = np.argsort(period.astype(np.min_scalar_type(len(starts))), kind="stable")
    cuts = np.cumsum(np.bincount(period, minlength=len(starts)))[:-1]
    return list(zip(starts, np.split(legs[order], cuts), strict=True))


def _length(vectors: Floats) -> Floats:
    length: Floats = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return length


def _spells(contacts: Floats, track: Ints, break_s: float) -> Floats:
    """A pair's contacts never overlap, so each continues the one before or starts a spell."""
    one, other = track[contacts[:, :2].T.astype(np.int64)]
    order = np.lexsort((contacts[:, 3], contacts[:, 2], pair := one << 32 | other))
    contacts = contacts.take(order, axis=0)
    start, end, _, distance_m = contacts[:, 2:].T
    opens = np.ones(len(contacts), bool)
    opens[1:] = (np.diff(pair[order]) != 0) | (start[1:] - end[:-1] > break_s)
    first, spell = np.flatnonzero(opens), np.cumsum(opens) - 1
    closest = np.flatnonzero(distance_m == np.minimum.reduceat(distance_m, first)[spell])
    spells: Floats = contacts.take(closest[np.diff(spell[closest], prepend=-1) > 0], axis=0)
    spells[:, 2], spells[:, 3] = start[first], np.maximum.reduceat(end, first)
    return spells


_BUCKETS = 2**14
_FIELDS = 6
_MAX_CUBES_A_LEG = 12  # along one axis
_USUAL_LEGS_A_CUBE = 8


def contacts_of(track: Ints, times: Floats, ends: Floats, first: int, reach_m: float) -> Floats:
    """A row for each pair of legs, of which the later is not before `first`: the two legs, the
    times at which they come within reach, leave it and are closest, and that distance.

    Each leg has two `times` and two `ends` in space, and the legs are sorted by their start.
    """
    since, until = np.ascontiguousarray(ends.transpose(1, 2, 0))  # NumPy is slow on short rows
    spans_m = np.abs(until - since)
    usual_m = _USUAL_LEGS_A_CUBE * float(spans_m.sum()) / max(spans_m.size, 1)
    cube_m = max(4 * reach_m, usual_m, float(spans_m.max(initial=0)) / _MAX_CUBES_A_LEG)
    margin_m = reach_m / 2 + 2  # with room for float32's rounding
    low = np.floor((np.minimum(since, until) - margin_m) / cube_m).astype(np.int32)
    high = np.floor((np.maximum(since, until) + margin_m) / cube_m).astype(np.int32)
    entries = int((high - low + 1).prod(axis=0, dtype=np.int32).sum())
    count = len(track)
    while True:  # a second time, with room for all, only where the contacts outnumber the legs
        found, table = np.empty((count, _FIELDS)), np.full(_BUCKETS + entries, -1, np.int32)
        scratch = table, np.empty(entries, np.int32), np.full(len(track), -1, np.int32)
        count = _search(track, times, ends, low, high, first, reach_m, *scratch, found)
        if count <= len(found):
            return found[:count]


@njit(cache=True, nogil=True, error_model="numpy")
def _search(
    track: Ints,
    times: Floats,
    ends: Floats,
    low: Ints,
    high: Ints,
    first: int,
    reach_m: float,
    following: Ints,
    leg_of: Ints,
    last_met: Ints,
    found: Floats,
) -> int:
    """Fill `found` with the contacts of the legs from `first` on, and say how many there are.

    `following` holds the head of each bucket's list, and after those each entry's successor.
    """
    count = entries = 0
    for leg in range(len(track)):
        for x in range(low[0, leg], high[0, leg] + 1):
            for y in range(low[1, leg], high[1, leg] + 1):
                for z in range(low[2, leg], high[2, leg] + 1):
                    at = bucket = (x * 1201 + y * 36_217 + z * 7) % _BUCKETS
                    while following[at] >= 0:
                        entry = following[at]
                        other = leg_of[entry - _BUCKETS]
                        if times[other, 1] <= times[leg, 0]:
                            following[at] = following[entry]
                            continue
                        at = entry
                        if leg >= first and last_met[other] != leg and track[other] != track[leg]:
                            last_met[other] = leg
                            count += _meet(times, ends, leg, other, reach_m, found, count)
                    leg_of[entries] = leg
                    following[_BUCKETS + entries] = following[bucket]
                    following[bucket] = _BUCKETS + entries
                    entries += 1
    return count


@njit(cache=True, nogil=True, error_model="numpy")
def _meet(
    times: Floats, ends: Floats, leg: int, other: int, reach_m: float, found: Floats, n: int
) -> int:
    """1 if two legs come within reach, which row `n` then tells of. `other` starts first."""
    start = times[leg, 0]
    shared_s = min(times[leg, 1], times[other, 1]) - start
    # The squared distance after t seconds is a t^2 + 2 b t + c.
    a = b = c = 0.0
    for axis in range(3):
        own = (ends[leg, 1, axis] - ends[leg, 0, axis]) / (times[leg, 1] - start)
        its = (ends[other, 1, axis] - ends[other, 0, axis]) / (times[other, 1] - times[other, 0])
        apart = ends[leg, 0, axis] - ends[other, 0, axis] - its * (start - times[other, 0])
        a, b, c = a + (own - its) ** 2, b + (own - its) * apart, c + apart * apart
    a = max(a, 1e-12)
    closest_s = min(max(-b / a, 0.0), shared_s)
    squared = (a * closest_s + 2 * b) * closest_s + c
    if squared > reach_m * reach_m:
        return 0
    if n < len(found):
        half_s = math.sqrt(max(b * b - a * (c - reach_m * reach_m), 0.0)) / a
        found[n, 0], found[n, 1] = leg, other
        found[n, 2] = start + min(max(-b / a - half_s, 0.0), closest_s)
        found[n, 3] = start + max(min(-b / a + half_s, shared_s), closest_s)
        found[n, 4], found[n, 5] = start + closest_s, math.sqrt(max(squared, 0.0))
    return 1
