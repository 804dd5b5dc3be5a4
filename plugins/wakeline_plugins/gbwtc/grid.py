"""Grid serialisation (section 4.1, algorithm 1): each trip becomes a sequence of cells."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl
from numba import njit

from wakeline import Fleet, Tracks, WakelineError
from wakeline.analysis import (
    Flags,
    Floats,
    Ints,
    Paths,
    expand_ranges,
    group_ids,
    index_in_group,
    offsets_of,
    runs_of,
)
from wakeline.geo import NAUTICAL_MILE_M, distance_m, to_local_xy
from wakeline.plugin import Context
from wakeline_plugins.gbwtc.batches import batches
from wakeline_plugins.gbwtc.distance import visits_of
from wakeline_plugins.gbwtc.parameters import RouteParameters
from wakeline_plugins.gbwtc.regions import Regions

OUTLINE = 8

_CELLS_A_TRIP = {"spikes": 120, "isolated": 30}
_FILL_STEPS = 3  # places sampled in each cell between fixes
_MAX_CELLS_ACROSS = 2**23  # beyond this, float32 cannot count cells
_NEVER_MERGES = 1e6


class Sequences(NamedTuple):
    """Visits to cells, for many trips end to end."""

    trip: Ints
    cells: Floats
    total: Floats
    """The summed positions of each visit's fixes, in cells."""
    fixes: Floats

    def take(self, rows: Ints) -> "Sequences":
        return Sequences._make(column.take(rows, axis=0) for column in self)


@dataclass(frozen=True, eq=False)
class GridTrips:
    """Trips on the grid, in the fleet's order."""

    cell_m: float
    visits: Floats
    offsets: Ints
    fixes: Floats
    """For each visit, the number of its fixes."""
    region: Ints
    length_m: Floats
    outline: Floats
    """Each trip at `OUTLINE` evenly spaced points in space."""

    def __len__(self) -> int:
        return len(self.length_m)

    def take(self, trips: Ints) -> "GridTrips":
        counts = np.diff(self.offsets)[trips]
        rows = expand_ranges(self.offsets[trips], counts)
        each = self.region[trips], self.length_m[trips], self.outline[trips]
        return GridTrips(
            self.cell_m, self.visits[rows], offsets_of(counts), self.fixes[rows], *each
        )

    @staticmethod
    def concat(pieces: Sequence["GridTrips"]) -> "GridTrips":
        arrays = (
            (p.visits, np.diff(p.offsets), p.fixes, p.region, p.length_m, p.outline) for p in pieces
        )
        visits, counts, *rest = map(np.concatenate, zip(*arrays, strict=True))
        return GridTrips(pieces[0].cell_m, visits, offsets_of(counts), *rest)


def _typical_length_m(trips: pl.DataFrame) -> float:
    lengths = trips["length_nm"].to_numpy() * NAUTICAL_MILE_M
    return float(np.median(lengths[lengths > 0])) if lengths.any() else NAUTICAL_MILE_M


def choose_cell_m(trips: pl.DataFrame, params: RouteParameters) -> float:
    """The given cell size if it makes sense for these trips, or else one from their lengths."""
    typical_m = _typical_length_m(trips)
    sensible_m = max(1.0, float(f"{typical_m / _CELLS_A_TRIP[params.abnormal_cells]:.2g}"))
    if params.cell_m is None:
        return sensible_m
    longest_m = max(typical_m, trips["length_nm"].to_numpy().max() * NAUTICAL_MILE_M)
    too_small = params.cell_m < max(typical_m / 10_000, longest_m / _MAX_CELLS_ACROSS)
    if too_small or params.cell_m > longest_m:
        raise WakelineError(
            f"Cells of {params.cell_m:,.10g} m are far too {'small' if too_small else 'large'} for "
            f"trips of about {typical_m:,.0f} m. Leave it out, or try {sensible_m:,.0f} m."
        )
    return params.cell_m


def serialise(
    fleet: Fleet, regions: Regions, cell_m: float, params: RouteParameters, context: Context
) -> GridTrips:
    """The trips of `regions`."""
    shared = {"regions": regions, "cell_m": cell_m, "params": params}
    return GridTrips.concat(context.map_parts(serialise_part, fleet, **shared))


def serialise_part(
    tracks: Tracks, regions: Regions, cell_m: float, params: RouteParameters
) -> GridTrips:
    trips = tracks.own(regions.of_trip)
    region = trips["region"].to_numpy()
    places = np.full(trips.height, params.most_cells * _FILL_STEPS)
    return GridTrips.concat(
        [
            _on_grid(paths, region[rows], regions.centres, cell_m, params)
            for rows, paths in batches(tracks, trips, places)
        ]
    )


def _on_grid(
    paths: Paths, region: Ints, centres: Floats, cell_m: float, params: RouteParameters
) -> GridTrips:
    if params.abnormal_cells == "spikes":
        paths = paths.keeping(~spikes(paths, cell_m))
        steps = np.minimum(paths.lengths_m / cell_m, params.most_cells) * _FILL_STEPS
        places = paths.stations(steps.astype(np.int64) + 2)
    else:
        places = paths
    plane = np.empty((len(places.points), 2))
    for first, stop in pairwise(runs_of(region)):
        rows = slice(places.offsets[first], places.offsets[stop])
        plane[rows] = to_local_xy(places.points[rows], centres[region[first]])

    trip, cells, total, fixes = to_sequences(group_ids(places.offsets), plane / cell_m, params)
    within = total / fixes[:, None] - cells - 0.5
    weight = fixes if params.merging == "sum" else np.ones_like(fixes)
    if params.merging == "off":
        within, weight = 0 * within, _NEVER_MERGES * weight
    outline = paths.stations(OUTLINE).points.reshape(-1, OUTLINE, 3)
    visits = visits_of(cells, within, weight)
    offsets = offsets_of(np.bincount(trip, minlength=len(paths)))
    return GridTrips(
        cell_m, visits, offsets, fixes.astype(np.float32), region, paths.lengths_m, outline
    )


def to_sequences(trip: Ints, positions: Floats, params: RouteParameters) -> Sequences:
    """Positions, measured in cells, with the redundant, abnormal and stranded cells taken out."""
    if not len(trip):
        return Sequences(trip, positions, positions, np.ones(0))
    sequences = Sequences(trip.copy(), np.floor(positions), positions.copy(), np.ones(len(trip)))
    sequences = _without(sequences, np.zeros(len(trip), bool))
    if params.abnormal_cells == "isolated":
        sequences = _without(sequences, _isolated(sequences))
    sequences = _without(sequences, _stranded(sequences, params.stranded_run))
    return sequences.take(_evenly(runs_of(sequences.trip), params.most_cells))


def spikes(paths: Paths, cell_m: float) -> Flags:
    """Fixes that a trip darts out to and back from, at several times its usual speed."""
    spike = np.zeros(len(paths.points), bool)
    trip = group_ids(paths.offsets)
    leg_m = np.diff(paths.sailed_m)
    shorter_m = np.minimum(leg_m[:-1], leg_m[1:])
    fix = np.flatnonzero((trip[:-2] == trip[2:]) & (shorter_m > 2 * cell_m)) + 1
    fix = fix[distance_m(paths.points[fix - 1], paths.points[fix + 1]) < shorter_m[fix - 1]]
    out_m, out_s = leg_m[fix - 1] + leg_m[fix], paths.seconds[fix + 1] - paths.seconds[fix - 1]
    whole_s = (
        paths.seconds[paths.offsets[trip[fix] + 1] - 1] - paths.seconds[paths.offsets[trip[fix]]]
    )
    rest_m, rest_s = paths.lengths_m[trip[fix]] - out_m, whole_s - out_s
    spike[fix] = out_m * rest_s > 4 * rest_m * out_s
    return spike


def _steps(sequences: Sequences, apart: int = 1) -> Floats:
    """The Manhattan distance from each cell to a later one, or NaN across two trips."""
    trip, cells = sequences.trip, sequences.cells
    steps = np.abs(cells[apart:] - cells[:-apart])
    return np.where(trip[apart:] == trip[:-apart], steps[:, 0] + steps[:, 1], np.nan)


def _without(sequences: Sequences, dropped: Flags) -> Sequences:
    """Drop some cells, and then the redundant ones. It overwrites `sequences`."""
    count = _close_up(*sequences, dropped)
    return Sequences._make(column[:count] for column in sequences)


@njit(cache=True, nogil=True)
def _close_up(trip: Ints, cells: Floats, total: Floats, fixes: Floats, dropped: Flags) -> int:
    """Move the kept visits to the front and count them. A cell equal to the last joins it."""
    last = -1
    for n in range(len(trip)):
        if dropped[n]:
            continue
        same_cell = cells[n, 0] == cells[last, 0] and cells[n, 1] == cells[last, 1]
        if last >= 0 and trip[n] == trip[last] and same_cell:
            fixes[last] += fixes[n]
            for axis in range(2):
                total[last, axis] += total[n, axis]
        else:
            last += 1
            trip[last], fixes[last] = trip[n], fixes[n]
            for axis in range(2):
                cells[last, axis], total[last, axis] = cells[n, axis], total[n, axis]
    return last + 1


def _isolated(sequences: Sequences) -> Flags:
    """Abnormal cells, which share an edge with neither neighbour (equation 4). Ends stay."""
    apart = np.pad(_steps(sequences) > 1, 1)
    isolated: Flags = apart[:-1] & apart[1:]
    return isolated


def _stranded(sequences: Sequences, shortest_run: int) -> Flags:
    """All but the ends of each run that alternates between two adjacent cells."""
    inner = np.zeros(len(sequences.trip), bool)
    inner[1:-1] = (_steps(sequences, 2) == 0) & (_steps(sequences)[1:] == 1)
    lengths = np.diff(runs_of(inner))
    stranded: Flags = inner & np.repeat(lengths + 2 >= shortest_run, lengths)
    return stranded


def _evenly(offsets: Ints, most: int) -> Ints:
    """The rows that thin each sequence to `most`, keeping its ends."""
    lengths = np.diff(offsets)
    kept = offsets_of(np.minimum(lengths, most))
    trip = group_ids(kept)
    stride = (lengths - 1) / np.maximum(np.diff(kept) - 1, 1)
    rows: Ints = offsets[trip] + np.rint(index_in_group(kept) * stride[trip]).astype(int)
    return rows
