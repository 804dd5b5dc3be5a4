"""A part of a fleet whose fixes are in scratch files."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from wakeline.arrays import Ints, offsets_of
from wakeline.compute.scratch import Scratch
from wakeline.store.external_sort import Slice
from wakeline.tracks.fleet import part_ranges
from wakeline.tracks.model import Tracks, between, in_one_piece


@dataclass(frozen=True, eq=False)
class ScratchPart:
    scratch: Scratch
    slices: tuple[Slice, ...]
    tracks: pl.DataFrame
    trips: pl.DataFrame

    def load(self) -> Tracks:
        pieces = (piece.scan(self.scratch, "track").collect() for piece in self.slices)
        return Tracks(in_one_piece(pieces), self.tracks, self.trips)


def scratch_parts(
    scratch: Scratch,
    files: Sequence[str],
    track_fixes: Sequence[Ints],
    tracks: pl.DataFrame,
    trips: pl.DataFrame,
) -> tuple[ScratchPart, ...]:
    """The parts that the same fixes would have in memory, however they lie in the files."""
    first_tracks = offsets_of(np.array([len(counts) for counts in track_fixes]))
    first_rows = offsets_of(np.concatenate(track_fixes))
    file_rows = first_rows[first_tracks].tolist()
    parts = []
    for first, last in part_ranges(tracks, first_rows[:-1]):
        start, stop = int(first_rows[first]), int(first_rows[last + 1])
        low, high = np.searchsorted(first_tracks, [first, last], side="right") - 1
        slices = []
        for n in range(low, high + 1):
            begin, end = max(start, file_rows[n]), min(stop, file_rows[n + 1])
            slices.append(Slice(files[n], begin - file_rows[n], end - begin, int(first_tracks[n])))
        tables = between(tracks, first, last), between(trips, first, last)
        parts.append(ScratchPart(scratch, tuple(slices), *tables))
    return tuple(parts)
