"""Distances between chosen trips, on all cores, with never a matrix of all against all."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wakeline.analysis import Flags, Floats, Ints
from wakeline.plugin import Context
from wakeline_plugins.gbwtc.candidates import Sketches
from wakeline_plugins.gbwtc.distance import LANES, edit_distances, paired_edit_distances
from wakeline_plugins.gbwtc.grid import GridTrips

_CHUNK_CELLS = 1e8  # table cells in a piece of work: some tens of milliseconds
_DENSE_CENTRES = 128  # with more, each trip meets only its likeliest candidates
_CANDIDATES = 12
_BERTH_WEIGHT = 0.2


@dataclass(frozen=True, eq=False)
class Comparer:
    """Trips are named by their row in `grid`; `~n` is trip `n` sailed backwards."""

    grid: GridTrips
    context: Context
    relative: bool
    """Measure as a share of the trips' lengths, in place of a sum of cells."""
    by_berths: bool
    """Also keep trips apart that start or end apart, which the edit distance hardly notices."""
    either_way: bool
    fixed_grace_m: float | None = None
    """A saved model's grace, in place of one from these trips."""

    @cached_property
    def shuffled(self) -> Ints:
        """The run's one random order of the trips."""
        return np.random.default_rng(self.context.seed).permutation(len(self.grid))

    @cached_property
    def cells(self) -> Ints:
        return np.diff(self.grid.offsets)

    @cached_property
    def grace_m(self) -> float:
        return self.fixed_grace_m or max(float(np.median(self.grid.length_m)) / 4, self.grid.cell_m)

    @cached_property
    def scale_m(self) -> Floats:
        """The length that a trip's offsets are held against. Very short trips get some grace."""
        return self.grid.length_m + self.grace_m

    @cached_property
    def _berths(self) -> Floats:
        """The two ends' coordinates, with a row for each axis and two columns for each trip."""
        return np.ascontiguousarray(self.grid.outline[:, [0, -1]].reshape(-1, 3).T)

    def block(self, queries: Ints, others: Ints) -> Floats:
        """Every query against every other, on this thread."""

        def one_way(queries: Ints) -> Floats:
            edits = edit_distances(self.grid.visits, self.grid.offsets, queries, others)
            return self._measure(edits, queries[:, None], others)

        return self._nearer_way(one_way, queries)

    def pairs(self, few: Ints, many: Ints) -> Floats:
        """Element by element, on this thread. Pairs that share a trip of `few` share a pass."""
        order = np.argsort(few, axis=None)
        others = many.take(order)

        def one_way(queries: Ints) -> Floats:
            edits = paired_edit_distances(self.grid.visits, self.grid.offsets, queries, others)
            return self._measure(edits, queries, others)

        out = np.empty(few.shape, np.float32)
        out.put(order, self._nearer_way(one_way, few.take(order)))
        return out

    def _nearer_way(self, one_way: Callable[[Ints], Floats], queries: Ints) -> Floats:
        forwards = one_way(queries)
        return np.minimum(forwards, one_way(~queries)) if self.either_way else forwards

    def _measure(self, edits: Floats, queries: Ints, b: Ints) -> Floats:
        """The distance that this comparer uses, from the edit distance."""
        grid, backwards = self.grid, queries < 0
        a = np.where(backwards, ~queries, queries)
        apart = grid.region[a] != grid.region[b]
        if not (self.relative or apart.any()):
            return edits

        cells = self.cells[a].astype(np.float32) + self.cells[b].astype(np.float32)
        if self.by_berths or apart.any():
            gaps_m = np.sqrt(np.maximum(*(self._end_gaps(a, b, backwards, end) for end in (0, 1))))
            # Two planes share no cells, so trips of two regions are as far apart as their ends.
            edits = np.where(apart, gaps_m * cells / np.float32(2 * grid.cell_m), edits)
        if not self.relative:
            return edits
        offset_m = edits / cells * np.float32(grid.cell_m)
        if self.by_berths:
            offset_m = np.maximum(offset_m, _BERTH_WEIGHT * gaps_m)
        root_a, root_b = (np.sqrt(self.scale_m[n], dtype=np.float32) for n in (a, b))
        shares: Floats = offset_m / (root_a * root_b)
        return shares

    def _end_gaps(self, a: Ints, b: Ints, backwards: Flags, end: int) -> Floats:
        """The squared gaps between the starts, for `end` 0, or between the ends, for 1."""
        squares: Floats = np.zeros(1, np.float32)
        own, other = 2 * a + (end ^ backwards), 2 * b + end
        for axis in self._berths:
            squares = squares + np.square(axis[own] - axis[other], dtype=np.float32)
        return squares

    def matrix(self, queries: Ints, others: Ints) -> Floats:
        """Every query against every other."""
        order = np.argsort(self.cells[others], kind="stable")
        out = np.empty((len(queries), len(others)), np.float32)

        def fill(columns: Ints) -> None:
            out[:, columns] = self.block(queries, others[columns])

        self.context.threads(fill, self._chunks(order, len(queries)))
        return out

    def square(self, trips: Ints) -> Floats:
        """A sample against itself. The distance is symmetric, so half of it is worked out."""
        order = np.argsort(self.cells[trips], kind="stable")
        ordered = trips[order]
        out = np.empty((len(trips), len(trips)), np.float32)

        def fill(start: int) -> None:
            strip = self.block(ordered[start:], ordered[start : start + LANES])
            out[start:, start : start + LANES], out[start : start + LANES, start:] = strip, strip.T

        self.context.threads(fill, range(0, len(trips), LANES))
        back = np.argsort(order)
        return out.take(back, axis=0).take(back, axis=1)

    def nearest(self, trips: Ints, among: Ints, count: int) -> tuple[Ints, Floats]:
        """For each trip its `count` nearest, as places in `among`, nearest first, and how near."""
        # A sketch foretells a distance by berths so well that a few candidates are enough.
        if len(among) <= (_CANDIDATES if self.by_berths else _DENSE_CENTRES):
            return _least(self.matrix(among, trips).T, count)
        sketches, wanted = self.sketches(among), _CANDIDATES * (1 if count == 1 else 3)

        def search(rows: Ints) -> tuple[Ints, Floats]:
            likely = sketches.nearest(self.grid.outline[rows], wanted)
            own, theirs = np.broadcast_arrays(rows[:, None], among[likely])
            few, many = (own, theirs) if len(trips) <= len(among) else (theirs, own)
            found = (self._contenders if count == 1 and self.by_berths else self.pairs)(few, many)
            best, distances = _least(found, count)
            return np.take_along_axis(likely, best, axis=1), distances

        found = self.context.threads(search, self._chunks(trips, wanted))
        places, distances = map(np.concatenate, zip(*found, strict=True))
        return places, distances

    def _contenders(self, few: Ints, many: Ints) -> Floats:
        """As `pairs`, but infinite where the berths alone show a pair to be no row's nearest."""
        found = np.full(few.shape, np.inf, np.float32)
        found[:, 0] = self.pairs(few[:, 0], many[:, 0])
        no_edits = np.zeros_like(found)
        least = self._nearer_way(lambda queries: self._measure(no_edits, queries, many), few)
        contends = least < found[:, :1]
        contends[:, 0] = False
        found[contends] = self.pairs(few[contends], many[contends])
        return found

    def sketches(self, trips: Ints) -> Sketches:
        return Sketches(self.grid.outline[trips], self.either_way)

    def _chunks(self, items: Ints, pairs_each: int) -> list[Ints]:
        cells_each = pairs_each * max(float(self.cells.mean()), 16) ** 2
        size = LANES * max(1, round(_CHUNK_CELLS / cells_each / LANES))
        return [items[start : start + size] for start in range(0, len(items), size)]


def _least(distances: Floats, count: int) -> tuple[Ints, Floats]:
    """The columns of each row's `count` least values, the least first, and those values."""
    if count == 1:
        best = distances.argmin(axis=1)[:, None]
    else:
        best = np.argsort(distances, axis=1, kind="stable")[:, :count]
    return best, np.take_along_axis(distances, best, axis=1)
