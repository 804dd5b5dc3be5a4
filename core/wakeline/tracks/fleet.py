"""`Fleet`: what a plugin receives. Its fixes stay behind handles until somebody loads them."""

import math
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Protocol

import numpy as np
import polars as pl

from wakeline.arrays import Ints, runs_of
from wakeline.errors import WakelineError
from wakeline.progress import Progress, silent
from wakeline.scale import memory
from wakeline.scale.workers import Threads
from wakeline.tracks.model import FIX_SCHEMA, Tracks, TripIds, filled_columns
from wakeline.tracks.report import ImportReport

PART_FIXES = 100_000
OVERVIEW_FIXES = 5_000_000

_FIX_BYTES = 130  # in the parts, and again when they are joined


class Part(Protocol):
    """A picklable handle on the tracks of some whole vessels."""

    def load(self) -> Tracks:
        """Bring the part into memory."""


@dataclass(frozen=True, eq=False)
class MemoryPart:
    tracks: Tracks

    def load(self) -> Tracks:
        return self.tracks


def part_ranges(
    tracks: pl.DataFrame, first_rows: Ints, part_fixes: int | None = None
) -> list[tuple[int, int]]:
    """The first and last track of each part, given the row at which each track starts."""
    vessels = runs_of(tracks["vessel"].rle_id().to_numpy())[:-1]
    starts = vessels[runs_of(first_rows[vessels] // (part_fixes or PART_FIXES))[:-1]]
    cuts = [*tracks["track"].gather(starts), tracks["track"][-1] + 1]
    return [(first, following - 1) for first, following in pairwise(cuts)]


@dataclass(frozen=True, eq=False, repr=False)
class Fleet:
    """The trip table, the track table, and the parts that hold the fixes, all in one order."""

    trips: pl.DataFrame
    tracks: pl.DataFrame
    parts: tuple[Part, ...]
    columns: frozenset[str]
    """The columns of the fixes that hold any value."""
    report: ImportReport = field(default_factory=ImportReport)
    whole: Tracks | None = None
    """The tracks that the parts are slices of, where they are in memory."""

    @staticmethod
    def of(tracks: Tracks, report: ImportReport, part_fixes: int | None = None) -> "Fleet":
        """Cut tracks in memory into parts. The cuts depend on the data alone."""
        first_rows = np.searchsorted(
            tracks.fixes["track"].to_numpy(), tracks.tracks["track"].to_numpy()
        )
        ranges = part_ranges(tracks.tracks, first_rows, part_fixes)
        parts = tuple(MemoryPart(tracks.between(first, last)) for first, last in ranges)
        filled = filled_columns(tracks.fixes)
        return Fleet(tracks.trips, tracks.tracks, parts, filled, report, tracks)

    @property
    def measurements(self) -> list[str]:
        """The file's own numeric columns of the fixes."""
        return sorted(self.columns - set(FIX_SCHEMA))

    def require_trips(self) -> None:
        """Refuse, for an algorithm that compares trips, data with none or with some unplaced."""
        if self.trips.is_empty():
            raise WakelineError(
                "There are no trips: no vessel sails 200 m in three fixes between gaps. "
                "If the fixes are far apart in time, allow longer gaps with --gap-min."
            )
        if blind := self.trips["start_lon"].null_count():
            raise WakelineError(f"{blind:,} trips have no positions. Leave their file out.")

    def load(self) -> Tracks:
        """Every fix. A plugin that should scale uses `context.map_parts` or `sample` instead."""
        if self.whole:
            return self.whole
        count = self.report.rows_kept
        memory.require(count * _FIX_BYTES, f"Holding all {count:,} fixes at once")
        return Tracks.concat([part.load() for part in self.parts])

    def overview(self, most_fixes: int = OVERVIEW_FIXES, progress: Progress = silent) -> Tracks:
        """Every track and trip, to look at. Fixes on disk are thinned to about `most_fixes`."""
        if self.whole:
            return self.whole
        step = max(math.ceil(self.report.rows_kept / most_fixes), 1)
        pieces = Threads().map(
            lambda part: part.load().thinned(step).fixes,
            self.parts,
            {},
            lambda done: progress(done, "Thinning the fixes to show them"),
        )
        return Tracks(pl.concat(pieces, rechunk=True), self.tracks, self.trips)

    def take(self, trip_ids: TripIds) -> Tracks:
        """These trips, in the fleet's order, with one part in memory at a time."""
        ids = trip_ids if isinstance(trip_ids, pl.Series) else pl.Series(list(trip_ids))
        return Tracks.concat([part.load().take(ids) for part in self.parts])

    def sample(self, n: int, seed: int = 0) -> Tracks:
        """`n` trips drawn at random, or all of them where there are fewer."""
        chosen = np.random.default_rng(seed).permutation(self.trips.height)[:n]
        return self.take(self.trips["trip"].gather(chosen))

    def __repr__(self) -> str:
        return (
            f"<Fleet of {self.tracks['vessel'].n_unique():,} vessels, {self.trips.height:,} trips>"
        )
