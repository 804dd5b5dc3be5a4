"""Trajectories as the paper has them (definition 1): time, position, speed and course."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from wakeline.analysis import (
    Flags,
    Floats,
    Ints,
    expand_ranges,
    group_ids,
    index_in_group,
    offsets_of,
    seconds_of,
)
from wakeline.geo import bearing_deg, distance_m, to_ecef, wrap_deg
from wakeline_plugins.erl_dtc.parameters import Design

MAX_FIXES = 4096
"""A longer series is thinned evenly, which bounds the memory that one can take."""
_COLUMNS = ("points", "seconds", "elapsed_s", "order", "speed_kn", "course_deg")
_MOVED_M = 20.0  # less is the receiver's noise, and has no direction


@dataclass(frozen=True, eq=False)
class Series:
    """Many series end to end: series `i` is rows `offsets[i]` to `offsets[i + 1]`."""

    points: Floats
    seconds: Floats
    elapsed_s: Floats
    order: Ints
    """Each fix's place in its whole series, which a crop keeps."""
    speed_kn: Floats
    course_deg: Floats
    offsets: Ints

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @staticmethod
    def concat(pieces: Sequence["Series"]) -> "Series":
        joined = {name: np.concatenate([getattr(p, name) for p in pieces]) for name in _COLUMNS}
        return Series(**joined, offsets=offsets_of(np.concatenate([p.counts for p in pieces])))

    def rows(self, rows: Ints, offsets: Ints) -> "Series":
        columns = {name: getattr(self, name).take(rows, axis=0) for name in _COLUMNS}
        return Series(**columns, offsets=offsets)

    def take(self, chosen: Ints) -> "Series":
        counts = self.counts[chosen]
        return self.rows(expand_ranges(self.offsets[chosen], counts), offsets_of(counts))

    @cached_property
    def counts(self) -> Ints:
        return np.diff(self.offsets)

    @cached_property
    def owner(self) -> Ints:
        return group_ids(self.offsets)

    def before(self, values: Floats) -> Floats:
        """The value at the fix before. A first fix keeps its own."""
        shifted = np.roll(values, 1, axis=0)
        shifted[self.offsets[:-1]] = values[self.offsets[:-1]]
        return shifted

    @cached_property
    def leg_m(self) -> Floats:
        """The leg that ends at each fix."""
        return distance_m(self.before(self.points), self.points)

    @cached_property
    def under_way(self) -> Flags:
        """The fixes with a real leg on either side."""
        moved = self.leg_m > _MOVED_M
        return moved & np.roll(moved, -1)

    @cached_property
    def turn_deg(self) -> Floats:
        """The angle between the legs at each fix, to port or starboard."""
        bearing = bearing_deg(self.before(self.points), self.points)
        return np.abs(wrap_deg(np.roll(bearing, -1) - bearing)) * self.under_way

    @cached_property
    def speed_change_kn(self) -> Floats:
        return np.abs(self.speed_kn - self.before(self.speed_kn))

    def total(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.offsets[:-1])

    def mean(self, values: Floats) -> Floats:
        return (self.total(values).T / self.counts).T

    def spread(self, values: Floats) -> Floats:
        """Each series' standard deviation."""
        return np.sqrt(self.mean((values - self.mean(values)[self.owner]) ** 2))


def series_of(fixes: pl.DataFrame, offsets: Ints, design: Design) -> tuple[Series, Floats]:
    """The fixes, thinned and with long gaps filled, and where each row came from."""
    seconds = seconds_of(fixes)
    source, kept = _resample(seconds, offsets, design)
    rows = np.arange(len(seconds))
    points = to_ecef(fixes["lon"].to_numpy(), fixes["lat"].to_numpy())
    *axes, seconds, speed_kn = (
        np.interp(source, rows, values)
        for values in (*points.T, seconds, np.nan_to_num(fixes["sog"].to_numpy()))
    )
    course_deg = np.nan_to_num(fixes["cog"].to_numpy())[np.rint(source).astype(np.int64)]
    elapsed_s = seconds - seconds[kept[:-1]][group_ids(kept)]
    columns = np.column_stack(axes), seconds, elapsed_s, index_in_group(kept), speed_kn, course_deg
    return Series(*columns, kept), source


def _resample(seconds: Floats, offsets: Ints, design: Design) -> tuple[Floats, Ints]:
    """The rows to read, fractional within a filled gap, and their offsets."""
    wanted = np.ones(len(seconds), bool)
    if design.thin_s:  # or turns would say more of the reporting rate than of the vessel
        wanted[1:] = np.diff(seconds // design.thin_s) != 0
        wanted[offsets[:-1]] = wanted[offsets[1:] - 1] = True
    rows, offsets = np.flatnonzero(wanted), offsets_of(wanted)[offsets]

    steps = np.ones(len(rows))
    if design.fill_gaps_s:  # rounding leaves an interval of 601 s alone
        steps[1:] = np.maximum(np.rint(np.diff(seconds[rows]) / design.fill_gaps_s), 1)
        steps[offsets[:-1]] = 1
    ticks = np.cumsum(steps)
    first, length = ticks[offsets[:-1]], ticks[offsets[1:] - 1] - ticks[offsets[:-1]]
    counts = np.minimum(length + 1, MAX_FIXES).astype(np.int64)
    kept = offsets_of(counts)
    owner, spacing = group_ids(kept), length / np.maximum(counts - 1, 1)
    return np.interp(
        first[owner] + np.rint(index_in_group(kept) * spacing[owner]), ticks, rows
    ), kept
