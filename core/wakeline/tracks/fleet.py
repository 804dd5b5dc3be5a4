"""`Fleet`: what a plugin receives. Its fixes stay behind handles until somebody loads them."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Protocol

import numpy as np
import polars as pl

from wakeline.arrays import runs_of
from wakeline.errors import WakelineError
from wakeline.tracks.model import FIX_SCHEMA, Tracks, TripIds
from wakeline.tracks.report import ImportReport

PART_FIXES = 100_000


class Part(Protocol):
    """A picklable handle on the tracks of some whole vessels."""

    def load(self) -> Tracks:
        """Bring the part into memory."""


@dataclass(frozen=True, eq=False)
class MemoryPart:
    tracks: Tracks

    def load(self) -> Tracks:
        return self.tracks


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
    def of(tracks: Tracks, report: ImportReport, part_fixes: int = PART_FIXES) -> "Fleet":
        """Cut tracks in memory into parts. The cuts depend on the data alone."""
        first_tracks = tracks.tracks["track"].to_numpy()[
            runs_of(tracks.tracks["vessel"].rle_id().to_numpy())[:-1]
        ]
        first_rows = np.searchsorted(tracks.fixes["track"].to_numpy(), first_tracks)
        cuts = [
            *first_tracks[runs_of(first_rows // part_fixes)[:-1]],
            tracks.tracks["track"][-1] + 1,
        ]
        parts = tuple(MemoryPart(tracks.between(a, b - 1)) for a, b in pairwise(cuts))
        filled = frozenset(c.name for c in tracks.fixes if c.null_count() < len(c))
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
        return self.whole or Tracks.concat([part.load() for part in self.parts])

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
