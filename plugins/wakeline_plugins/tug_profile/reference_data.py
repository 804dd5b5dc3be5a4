"""The cleaned segments that a profile is made from, and scored against."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import polars as pl

from wakeline.analysis import Floats, Ints, offsets_of, runs_of

_BATCH_S = 2_000_000


@dataclass(frozen=True, eq=False)
class ReferenceData:
    speed_kn: Floats
    """Every segment's seconds, end to end."""
    power: Floats | None
    segments: pl.DataFrame
    """A span for each segment, with its `seconds`, `spell` of unbroken data, middle and energy.

    The run adds its `vessel`, its `cluster`, counted from 1, and its `distance` from that centre.
    """
    tallies: Floats
    """For each segment, the sums and extremes from which its features follow."""

    @staticmethod
    def concat(pieces: Sequence["ReferenceData"]) -> "ReferenceData":
        powers = [piece.power for piece in pieces if piece.power is not None]
        return ReferenceData(
            np.concatenate([piece.speed_kn for piece in pieces]),
            np.concatenate(powers) if powers else None,
            pl.concat(piece.segments for piece in pieces),
            np.concatenate([piece.tallies for piece in pieces]),
        )

    def __len__(self) -> int:
        return self.segments.height

    @cached_property
    def seconds(self) -> Ints:
        return self.segments["seconds"].to_numpy()

    @cached_property
    def offsets(self) -> Ints:
        return offsets_of(self.seconds)

    @cached_property
    def conditions(self) -> Ints:
        """Each segment's condition, counted from 0."""
        return np.asarray(self.segments["cluster"].to_numpy() - 1)

    @property
    def spells(self) -> Ints:
        """A number that changes with the vessel, and at each gap in its data."""
        return self.segments.select(pl.struct("track", "spell").rle_id()).to_series().to_numpy()

    def shares(self, k: int) -> Floats:
        """Each condition's share of the time."""
        return np.bincount(self.conditions, self.seconds, k) / float(len(self.speed_kn))

    def with_columns(self, *columns: pl.Series, **named: Floats | Ints) -> "ReferenceData":
        return replace(self, segments=self.segments.with_columns(*columns, **named))

    def take(self, segments: Ints) -> "ReferenceData":
        """These segments, without their measured power."""
        ends = zip(self.offsets[segments], self.offsets[segments + 1], strict=True)
        speed_kn = np.concatenate([self.speed_kn[:0], *(self.speed_kn[a:b] for a, b in ends)])
        return ReferenceData(speed_kn, None, self.segments[segments], self.tallies[segments])


def batches_of(offsets: Ints) -> Iterator[tuple[int, slice, Ints]]:
    """Whole series, a bounded number of seconds at a time: first number, rows, offsets."""
    for first, stop in pairwise(runs_of(offsets[:-1] // _BATCH_S)):
        yield (
            first,
            slice(offsets[first], offsets[stop]),
            offsets[first : stop + 1] - offsets[first],
        )
