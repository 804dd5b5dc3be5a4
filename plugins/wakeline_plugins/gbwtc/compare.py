"""Distances between chosen trips, on all cores, with never a matrix of all against all."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from wakeline.arrays import Flags, Floats, Ints, offsets_of, owners_of, places_of, runs_of
from wakeline.plugin import Context
from wakeline_plugins.gbwtc.distance import LANES, edit_distances
from wakeline_plugins.gbwtc.grid import GridTrips

_CHUNK_CELLS = 1e8  # table cells in a piece of work: some tens of milliseconds
_CHUNK_QUERIES = 4000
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
    def sketch(self) -> Floats:
        """A few coordinates a trip, close for trips that are close, to find candidates by."""
        return self.grid.outline[:, [0, 2, 5, 7]]

    @cached_property
    def _berths(self) -> Floats:
        """The two ends' coordinates, shaped (end, axis, trip)."""
        return np.ascontiguousarray(self.grid.outline[:, [0, -1]].transpose(1, 2, 0))

    def one_way(self, queries: Ints, others: Ints) -> Floats:
        """`queries[g, :]` against `others[g, :]` for each group, on this thread."""
        grid = self.grid
        edits = edit_distances(grid.visits, grid.offsets, queries, others)
        backwards = (queries < 0)[:, :, None]
        a, b = np.where(backwards, ~queries[:, :, None], queries[:, :, None]), others[:, None, :]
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
        berths = self._berths
        squares: Floats = np.zeros(1, np.float32)
        for axis in range(3):
            gaps_m = berths[end ^ backwards, axis, a] - berths[end, axis][b]
            squares = squares + np.square(gaps_m, dtype=np.float32)
        return squares

    def block(self, queries: Ints, others: Ints) -> Floats:
        """As `one_way`, but the nearer of both directions where direction is ignored."""
        forwards = self.one_way(queries, others)
        return np.minimum(forwards, self.one_way(~queries, others)) if self.either_way else forwards

    def among(self, trips: Ints) -> Floats:
        """A small square matrix, on this thread."""
        square: Floats = self.block(trips[None], trips[None])[0]
        return square

    def matrix(self, queries: Ints, others: Ints) -> Floats:
        """Every query against every other."""
        order = np.argsort(self.cells[others], kind="stable")
        out = np.empty((len(queries), len(others)), np.float32)

        def fill(columns: Ints) -> None:
            out[:, columns] = self.block(queries[None], others[None, columns])[0]

        self.context.threads(fill, self._chunks(order, len(queries), LANES))
        return out

    def square(self, trips: Ints) -> Floats:
        """A sample against itself. The distance is symmetric, so half of it is worked out."""
        order = np.argsort(self.cells[trips], kind="stable")
        ordered = trips[order]
        out = np.empty((len(trips), len(trips)), np.float32)

        def fill(start: int) -> None:
            strip = self.block(ordered[None, start:], ordered[None, start : start + LANES])[0]
            out[start:, start : start + LANES], out[start : start + LANES, start:] = strip, strip.T

        self.context.threads(fill, range(0, len(trips), LANES))
        back = np.argsort(order)
        return out.take(back, axis=0).take(back, axis=1)

    def nearest(self, trips: Ints, among: Ints, count: int) -> tuple[Ints, Floats]:
        """For each trip its `count` nearest, as places in `among`, nearest first, and how near."""
        # A sketch foretells a distance by berths so well that a few candidates are enough.
        if len(among) <= (_CANDIDATES if self.by_berths else _DENSE_CENTRES):
            found = self.matrix(among, trips).T
            likely = np.broadcast_to(np.arange(len(among)), found.shape)
        else:
            tree, wanted = self.tree(among), min(_CANDIDATES * (1 if count == 1 else 3), len(among))

            def candidates(rows: Ints) -> Ints:
                places: Ints = tree.query(self.sketch[rows].reshape(len(rows), -1), wanted)[1]
                return places % len(among)

            chunks = np.array_split(trips, len(trips) // _CHUNK_QUERIES + 1)
            likely = np.concatenate(self.context.threads(candidates, chunks))
            pairs = np.repeat(trips, wanted), among[likely].ravel()
            found = self.pairs(*(pairs if len(trips) <= len(among) else pairs[::-1])).reshape(
                likely.shape
            )
        if count == 1:
            best = found.argmin(axis=1)[:, None]
        else:
            best = np.argsort(found, axis=1, kind="stable")[:, :count]
        return np.take_along_axis(likely, best, axis=1), np.take_along_axis(found, best, axis=1)

    def pairs(self, few: Ints, many: Ints) -> Floats:
        """`few[n]` against `many[n]`. Pairs that share a trip of `few` share a kernel pass."""
        order = np.argsort(few, kind="stable")
        runs = runs_of(few[order])
        width = min(int(np.diff(runs).max()), LANES)
        groups = offsets_of(-(-np.diff(runs) // width))
        run = owners_of(groups)
        first = runs[run] + places_of(groups) * width
        out = np.empty(len(few), np.float32)

        def fill(chunk: Ints) -> None:
            slots = order[
                np.minimum(first[chunk, None] + np.arange(width), runs[run[chunk] + 1, None] - 1)
            ]
            out[slots] = self.block(few[slots[:, :1]], many[slots])[:, 0]

        self.context.threads(fill, self._chunks(np.arange(len(run)), LANES, 1))
        return out

    def tree(self, trips: Ints) -> KDTree:
        """The trips' sketches, followed by the reversed ones where direction is ignored."""
        sketches = self.sketch[trips]
        if self.either_way:
            sketches = np.concatenate((sketches, sketches[:, ::-1]))
        return KDTree(sketches.reshape(len(sketches), -1), balanced_tree=False)

    def _chunks(self, items: Ints, pairs_each: int, unit: int) -> list[Ints]:
        cells_each = pairs_each * max(float(self.cells.mean()), 16) ** 2
        size = unit * max(1, round(_CHUNK_CELLS / cells_each / unit))
        return [items[start : start + size] for start in range(0, len(items), size)]
