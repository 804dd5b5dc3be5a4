"""One part's fixes as legs. Leg `i` is the step from fix `i` to fix `i + 1`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import polars as pl

from wakeline import Fleet, Tracks
from wakeline.arrays import Flags, Floats, Ints, offsets_of, rows_of, runs_of
from wakeline.plugin import Context
from wakeline.tracks.geodesy import KNOT_MS, legs_m, to_space, wrap_deg
from wakeline.tracks.model import RESUMED, seconds_of
from wakeline_plugins.traffic.parameters import TrafficParameters

T = TypeVar("T")

_LONGEST_S = 1800.0
_INTERVALS = 3
_SLOW_KN = 3.0
_STILL_KN = 0.3
_NOISE_M, _FARTHEST_M = 30.0, 1500.0
_SAME_SPOT_M = 200.0


@dataclass(frozen=True, eq=False)
class Survey:
    """Runs a function on the `Legs` of each of a fleet's parts."""

    fleet: Fleet
    context: Context
    longest_s: float
    silence_s: float

    @staticmethod
    def of(
        fleet: Fleet, params: TrafficParameters, context: Context, silence_h: float = 0
    ) -> "Survey":
        in_trips_s = 60 * pl.col("duration_min") / (pl.col("fixes") - 1).clip(1)
        usual_s = _INTERVALS * (fleet.trips.select(in_trips_s.median()).item() or 0)
        longest_s = 60 * (params.longest_leg_min or 0) or max(_LONGEST_S, usual_s)
        if (interval_s := fleet.report.interval_s or 0) > longest_s:
            context.warn(
                f"The fixes are about {interval_s / 60:,.0f} min apart, so most legs count as "
                "gaps. To sail them straight, raise the longest leg (--longest-leg-min)."
            )
        return Survey(fleet, context, longest_s, 3600 * silence_h)

    @property
    def chosen(self) -> dict[str, float]:
        return {"longest_leg_min": self.longest_s / 60}

    def map(self, function: Callable[..., T], **shared: Any) -> list[T]:
        limits = self.longest_s, self.silence_s
        found = self.context.map_parts(_on_legs, self.fleet, work=function, limits=limits, **shared)
        return [answer for answer in found if answer is not None]


def _on_legs(
    tracks: Tracks, work: Callable[..., T], limits: tuple[float, float], **shared: Any
) -> T | None:
    if tracks.fixes["lon"].has_nulls():  # a speed log among the files
        placed = tracks.fixes.drop_nulls("lon"), tracks.tracks, tracks.trips.drop_nulls("start_lon")
        tracks = Tracks(*placed)
    return work(Legs(tracks, *limits), **shared) if tracks.fixes.height else None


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


def marked_runs(marked: Flags) -> tuple[Ints, Ints]:
    """The first and the last fix of each run of marked legs."""
    edges = np.flatnonzero(np.diff(marked, prepend=False, append=False))
    return edges[::2], edges[1::2]
