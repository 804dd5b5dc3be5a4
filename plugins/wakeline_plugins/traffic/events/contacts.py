"""The spells that two vessels spend near each other, and the closest point of each."""

from typing import NamedTuple

import numpy as np
import polars as pl

from wakeline.analysis.places import XYZ
from wakeline.arrays import Flags, Floats, Ints, rows_of
from wakeline.geo.geodesy import KNOT_MS
from wakeline.plugin import Context
from wakeline_plugins.traffic.events.search import contacts_of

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
    period = np.append(first, rows_of(first[across] + 1, more))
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
