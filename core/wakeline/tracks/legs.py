"""One part's fixes as legs. Leg `i` is the step from fix `i` to fix `i + 1`."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from wakeline.arrays import Flags, Floats, Ints, covered, expand_ranges, offsets_of, runs_of
from wakeline.geo.geodesy import (
    KNOT_MS,
    bearing_deg,
    distance_m,
    legs_m,
    to_degrees,
    to_ecef,
    wrap_deg,
)
from wakeline.geo.shore import on_land
from wakeline.tracks.model import (
    AFTER_GAP,
    AT_EDGE,
    RESUMED,
    SILENCE_S,
    STEP_S,
    Tracks,
    TripRules,
    interpolate,
    seconds_of,
)
from wakeline.tracks.segmentation import FixArrays, find_gaps, find_stops

STAY_S = 86_400.0
"""The longest gap through which a vessel is taken to have stayed, or to have held on."""

_NOISE_M = 30.0
_SAME_SPOT_M = 200.0
_BEND_M = 1000.0  # a shorter leg on land is in a dock or on a river
_HELD_DEG, _HELD_RATIO = 20.0, 1.25


@dataclass(frozen=True, eq=False)
class Legs:
    """Each step within a track is `sailed` or a `gap`. Some gaps are `stayed` or `bridged`."""

    tracks: Tracks
    rules: TripRules
    stay_s: float = STAY_S
    bridges: pl.DataFrame | None = None
    """The spans of the whole fleet's bridged gaps."""

    @property
    def silence_s(self) -> float:
        return self.rules.gap_s or SILENCE_S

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
        return to_ecef(self.lon, self.lat)

    @cached_property
    def leg_s(self) -> Floats:
        return np.diff(self.seconds)

    @cached_property
    def step_s(self) -> Floats:
        """The time between the two reports. A filter may have kept only a part of it."""
        fixes = self.tracks.fixes
        if STEP_S not in fixes.columns:
            return self.leg_s
        step_s = self.tracks.column(STEP_S)[1:]
        return np.where(np.isnan(step_s), self.leg_s, step_s)

    @cached_property
    def cut(self) -> Flags:
        """The legs that end at a filter's edge."""
        if AT_EDGE not in self.tracks.fixes.columns:
            return self._none()
        at_edge = self.tracks.fixes[AT_EDGE].to_numpy()
        return np.asarray(at_edge[:-1] | at_edge[1:])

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
    def gap(self) -> Flags:
        marked = self.tracks.fixes.get_column(AFTER_GAP, default=None)
        if self.rules.gap_s is not None or marked is None:
            return find_gaps(self.step_s, self.same_track, self.rules, self._metres)
        if (marked := marked[1:]).has_nulls():  # where two imports of a project meet
            found = find_gaps(self.step_s, self.same_track, self.rules, self._metres)
            marked = marked.fill_null(pl.Series(found))
        return np.asarray(self.same_track & marked.to_numpy())

    @cached_property
    def sailed(self) -> Flags:
        return self.same_track & ~self.gap

    @cached_property
    def stayed(self) -> Flags:
        """The gaps through which the vessel lay where it was."""
        leg, stayed = np.flatnonzero(self.gap & (self.leg_s <= self.stay_s)), self._none()
        slow = ~(np.fmin(self.sog[leg], self.sog[leg + 1]) >= 2 * self.rules.stop_kn)
        stayed[leg] = slow & (self._metres(leg) < _SAME_SPOT_M)
        return stayed

    def held_on(self) -> Ints:
        """The gaps at both ends of which the vessel had the course and speed that lead across."""
        leg = np.flatnonzero(self.gap & (self.leg_s <= STAY_S))
        (start, end), cog = self.ends(leg), self.tracks.column("cog")
        speed_kn = distance_m(start, end) / self.leg_s[leg] / KNOT_MS
        held = speed_kn > self.rules.stop_kn
        for fix, way in ((leg, bearing_deg(start, end)), (leg + 1, bearing_deg(end, start) + 180)):
            held &= np.abs(wrap_deg(cog[fix] - way)) <= _HELD_DEG
            held &= (self.sog[fix] <= _HELD_RATIO * speed_kn) & (
                speed_kn <= _HELD_RATIO * self.sog[fix]
            )
        return leg[held]

    @cached_property
    def bridged(self) -> Flags:
        """The gaps across which the vessel is taken to have sailed straight."""
        bridged = self._none()
        if self.bridges is not None:
            bridged[self.tracks.rows(self.tracks.own(self.bridges))[0]] = True
        return bridged

    @cached_property
    def estimated(self) -> Flags:
        """The known legs that are so long that the way between their fixes is an estimate."""
        return self.bridged | self.sailed & (self.step_s > SILENCE_S)

    @cached_property
    def overland(self) -> Flags:
        """The long legs of a vessel that reports seldom which lead far over land. It went some
        other way, so nothing is counted along them."""
        leg = np.flatnonzero(self.sailed & (self.leg_s > self.silence_s))
        overland, (start, end) = self._none(), self.ends(leg)
        if len(leg):
            places = (start + part * (end - start) for part in np.arange(0.05, 1, 0.1))
            dry = np.sum([on_land(*to_degrees(place)) for place in places], axis=0)
            overland[leg] = (dry > 1) & (distance_m(start, end) > _BEND_M)
        return overland

    @cached_property
    def silent_s(self) -> Floats:
        """At each fix, the time so far that was spent in such gaps."""
        return np.append(0, np.cumsum(self.leg_s * self.stayed))

    @cached_property
    def known(self) -> Flags:
        return self.sailed | self.stayed | self.bridged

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
        trip[expand_ranges(first, legs)] = np.repeat(np.arange(len(first)), legs)
        return trip

    @cached_property
    def resting(self) -> Flags:
        """The legs of a stop. A file's own trips may have stops in them."""
        log = FixArrays(self.track, self.seconds, self.points, self.sog, self.leg_m, ~self.sailed)
        return self.stayed | find_stops(log, self.rules.stop_kn)

    @cached_property
    def under_way(self) -> Flags:
        return self.known & ~self.resting

    @cached_property
    def on_passage(self) -> Flags:
        """Under way by a known path. From one of a file's own trips to its next, it is unknown."""
        in_trip = covered(*self.tracks.rows(self.tracks.trips), len(self.seconds))
        between = in_trip[:-1] & in_trip[1:] & (self.trip < 0) & ~self.bridged
        return self.under_way & ~self.overland & ~between

    def _metres(self, leg: Ints) -> Floats:
        return distance_m(*self.ends(leg))

    def _none(self) -> Flags:
        return np.zeros(len(self.leg_s), bool)

    def ends(self, leg: Ints) -> tuple[Floats, Floats]:
        """In space, for a few legs, without placing all the fixes there."""
        return to_ecef(self.lon[leg], self.lat[leg]), to_ecef(self.lon[leg + 1], self.lat[leg + 1])

    def spans(self, first: Ints, last: Ints) -> pl.DataFrame:
        """From each of some fixes to each of some others."""
        track, time = self.tracks.fixes["track"], self.tracks.fixes["time"]
        return pl.DataFrame({"track": track[first], "start": time[first], "end": time[last]})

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
        lon, lat = interpolate(self.lon, self.lat, leg, part)
        return wrap_deg(lon), lat
