"""One part's fixes as legs. Leg `i` is the step from fix `i` to fix `i + 1`."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wakeline import Tracks
from wakeline.arrays import Flags, Floats, Ints, offsets_of, rows_of, runs_of
from wakeline.geo.geodesy import KNOT_MS, legs_m, to_space, wrap_deg
from wakeline.tracks.model import RESUMED, seconds_of

_SLOW_KN = 3.0
_STILL_KN = 0.3
_NOISE_M, _FARTHEST_M = 30.0, 1500.0
_SAME_SPOT_M = 200.0


@dataclass(frozen=True, eq=False)
class Legs:
    tracks: Tracks
    longest_s: float
    silence_s: float
    """The longest gap through which a vessel at rest is taken to have stayed."""

    @cached_property
    def track(self) -> Ints:
        return self.tracks.fixes["track"].to_numpy()

    @cached_property
    def seconds(self) -> Floats:
        return seconds_of(self.tracks.fixes)

    @cached_property
    def lon(self) -> Floats:
        return self.tracks.column("lon")

    @cached_property
    def lat(self) -> Floats:
        return self.tracks.column("lat")

    @cached_property
    def sog(self) -> Floats:
        return self.tracks.column("sog")

    @cached_property
    def points(self) -> Floats:
        return to_space(self.lon, self.lat)

    @cached_property
    def leg_s(self) -> Floats:
        return np.diff(self.seconds)

    @cached_property
    def leg_m(self) -> Floats:
        return legs_m(self.points)

    @cached_property
    def leg_kn(self) -> Floats:
        return self.leg_m / np.maximum(self.leg_s, 1e-6) / KNOT_MS

    @cached_property
    def same_track(self) -> Flags:
        """A stretch that a filter left out parts a track, and is neither sailed nor a silence."""
        same = np.asarray(self.track[1:] == self.track[:-1])
        fixes = self.tracks.fixes
        return same & ~fixes[RESUMED].to_numpy()[1:] if RESUMED in fixes.columns else same

    @cached_property
    def sailed(self) -> Flags:
        """The legs that are no gap."""
        return self.same_track & (self.leg_s <= self.longest_s)

    @cached_property
    def stayed(self) -> Flags:
        """The gaps through which the vessel lay where it was."""
        silent = self.same_track & ~self.sailed & (self.leg_s <= self.silence_s)
        slow = ~(np.fmin(self.sog[:-1], self.sog[1:]) >= _SLOW_KN)
        return silent & slow & (self.leg_m < _SAME_SPOT_M) if silent.any() else silent

    @cached_property
    def silent_s(self) -> Floats:
        """At each fix, the time so far that was spent in such gaps."""
        return np.append(0, np.cumsum(self.leg_s * self.stayed))

    @cached_property
    def known(self) -> Flags:
        return self.sailed | self.stayed

    @cached_property
    def paths(self) -> Ints:
        """The offsets of the runs of fixes that known legs join."""
        return runs_of(offsets_of(~self.known))

    @cached_property
    def trip(self) -> Ints:
        """For each leg its trip's row in `tracks.trips`, or -1."""
        first, counts = self.tracks.rows(self.tracks.trips)
        legs = np.maximum(counts - 1, 0)
        trip = np.full(len(self.leg_s), -1)
        trip[rows_of(first, legs)] = np.repeat(np.arange(len(first)), legs)
        return trip

    @cached_property
    def resting(self) -> Flags:
        """The legs of a stop. A file's own trips may have stops in them."""
        slow = (self.leg_kn < _SLOW_KN) | (self.leg_m < _NOISE_M) & (self.sog[1:] < _SLOW_KN)
        slow &= self.leg_m < _FARTHEST_M
        still = (self.leg_kn < _STILL_KN) | (np.maximum(self.sog[:-1], self.sog[1:]) < _STILL_KN)
        return self.stayed | (self.sailed & slow & ((self.trip < 0) | still))

    def rests_between(self, since: Floats, until: Floats) -> Flags:
        """Whether one stop lasts from each place to the other, counted in fixes and their parts.

        The last few metres of the arrival, and the first of the departure, belong to the stop.
        """
        first, last = (np.minimum(at.astype(int), len(self.leg_s) - 1) for at in (since, until))
        first += ~self.resting[first] & ((first + 1 - since) * self.leg_m[first] < _NOISE_M)
        last -= ~self.resting[last] & ((until - last) * self.leg_m[last] < _NOISE_M)
        moves = offsets_of(~self.resting)
        return np.asarray((first <= last) & (moves[last + 1] == moves[first]))

    def thinned(self, step_s: float) -> tuple[Ints, Flags]:
        """About one fix a step, with both ends of each path, and which of their legs are sailed."""
        kept = np.ones(len(self.seconds), bool)
        later = np.diff(self.seconds // step_s) != 0
        kept[1:-1] = later[:-1] | ~self.sailed[:-1] | ~self.sailed[1:]
        rows = np.flatnonzero(kept)
        return rows, self.sailed[rows[:-1]]

    def between(self, values: Floats, leg: Ints, part: Floats) -> Floats:
        return values[leg] + part * (values[leg + 1] - values[leg])

    def place(self, leg: Ints, part: Floats) -> tuple[Floats, Floats]:
        lon = self.lon[leg] + part * wrap_deg(self.lon[leg + 1] - self.lon[leg])
        return wrap_deg(lon), self.between(self.lat, leg, part)
