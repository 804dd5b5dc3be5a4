"""Traffic lanes: the water that several vessels use, and how far a trip strays from it.

Lane cells lie in rows of latitude, each row cut into as many squares as fit. So they are true
metres all over the Earth, and the same cells for any data.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
import shapely

from wakeline import Fleet, Tracks, WakelineError
from wakeline.arrays import Flags, Floats, Ints, owners_of
from wakeline.geo.geodesy import DEGREE_M, NAUTICAL_MILE_M, to_degrees
from wakeline.plugin import Context
from wakeline.tracks.model import SPAN, TIME
from wakeline.tracks.paths import Paths
from wakeline.wkb import wkb_of
from wakeline_plugins.gbwtc.batches import batches

OTHER_VESSELS = 2
"""Water is a lane for a trip when this many other vessels use it, or a route runs through it."""

_CELLS_A_PASSAGE = 40
_ROUND_SIZES_M = np.outer(10.0 ** np.arange(1, 5), [1, 2.5, 5]).ravel()
_MOST_CELLS_A_TRIP = 5000
_ROW = 2**32
_BEYOND = 2**62  # no cell, and after every cell
_SUM_AT_ROWS = 1_000_000


@dataclass(frozen=True)
class LaneGrid:
    cell_m: float

    def _columns(self, row: Ints) -> Floats:
        around = 360 * np.cos(np.radians((row + 0.5) * self.cell_m / DEGREE_M - 90)) * DEGREE_M
        columns: Floats = np.maximum(np.rint(around / self.cell_m), 1)
        return columns

    def cells(self, points: Floats) -> Ints:
        lon, lat = to_degrees(points)
        row = ((lat + 90) * DEGREE_M / self.cell_m).astype(np.int64)
        return row * _ROW + ((lon + 180) % 360 / 360 * self._columns(row)).astype(np.int64)

    def squares(self, cells: Ints) -> pl.Series:
        row, column = np.divmod(cells, _ROW)
        width, height = 360 / self._columns(row), self.cell_m / DEGREE_M
        west, south = column * width - 180, row * height - 90
        boxes = shapely.box(west, south, west + width, np.minimum(south + height, 90))
        return wkb_of(boxes)


def choose_lane_grid(trips: pl.DataFrame, cell_m: float | None) -> LaneGrid:
    """By default, a round size near a fortieth of the length-weighted median trip."""
    lengths = np.sort(trips["length_nm"].to_numpy()) * NAUTICAL_MILE_M
    passage_m = max(lengths[np.searchsorted(np.cumsum(lengths), lengths.sum() / 2)], 1)
    nearest = np.abs(np.log(_ROUND_SIZES_M * _CELLS_A_PASSAGE / passage_m)).argmin()
    if cell_m and cell_m < passage_m / _MOST_CELLS_A_TRIP:
        raise WakelineError(
            f"Lane cells of {cell_m:g} m are far too small for passages of {passage_m:,.0f} m. "
            f"Leave the lane cell size out, or try {_ROUND_SIZES_M[nearest]:,.0f} m."
        )
    return LaneGrid(cell_m or float(_ROUND_SIZES_M[nearest]))


def count_traffic(fleet: Fleet, grid: LaneGrid, on_route: Flags, context: Context) -> pl.DataFrame:
    """For each `cell` that a trip touches: its `trips`, `vessels` and `route_trips`."""
    trips = fleet.trips.select("track", on_route=on_route).rechunk()
    counts: list[pl.DataFrame] = []
    for part in context.each_part(_count_part, fleet, grid=grid, trips=trips):
        counts.append(part)
        if sum(map(len, counts[1:])) > max(len(counts[0]), _SUM_AT_ROWS):
            counts = [_summed(counts)]
    return _summed(counts).sort("cell")


def _summed(counts: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(counts).group_by("cell").sum()  # no vessel is in two parts


def lanes_of(traffic: pl.DataFrame, own_vessels: int = 0) -> pl.DataFrame:
    """The cells that are lanes. A trip that the traffic includes must discount its own vessel."""
    shared = pl.col("vessels") - own_vessels >= OTHER_VESSELS
    return traffic.filter(shared | (pl.col("route_trips") > 0))


def measure_straying(
    fleet: Fleet, grid: LaneGrid, lanes: pl.Series, on_route: Flags, context: Context
) -> pl.DataFrame:
    """For each trip on no route: the share of it outside the lanes, and its longest stretch there.

    A stretch is `left_lanes`, `rejoined_lanes` and `stretch_m`; they are null without one.
    """
    trips = fleet.trips.filter(~on_route).select("trip", *SPAN, "length_nm").rechunk()
    shared = {"grid": grid, "lanes": np.append(lanes.sort(), _BEYOND), "trips": trips}
    return pl.concat(context.map_parts(_straying_part, fleet, **shared))


def _places(
    tracks: Tracks, trips: pl.DataFrame, grid: LaneGrid
) -> Iterator[tuple[Ints, Paths, Floats]]:
    """Batches of places, at every half cell: their trips' rows, the places, and their steps."""
    cells = trips["length_nm"].to_numpy() * NAUTICAL_MILE_M / grid.cell_m
    counts = (2 * np.minimum(cells, _MOST_CELLS_A_TRIP)).astype(np.int64) + 2
    for rows, paths in batches(tracks, trips, counts):
        places = paths.stations(counts[rows])
        owner = owners_of(places.offsets)
        yield owner + rows.start, places, (paths.lengths_m / counts[rows])[owner]


def _count_part(tracks: Tracks, grid: LaneGrid, trips: pl.DataFrame) -> pl.DataFrame:
    visits = pl.concat(
        pl.DataFrame({"cell": grid.cells(places.points), "row": rows}).unique()
        for rows, places, _ in _places(tracks, tracks.trips, grid)
    )
    own = tracks.own(trips).with_columns(vessel=tracks.trips["vessel"].rle_id())
    return (
        visits.hstack(own[visits["row"]])
        .group_by("cell")
        .agg(
            trips=pl.len(),
            vessels=pl.col("vessel").n_unique(),
            route_trips=pl.col("on_route").sum(),
        )
    )


def _straying_part(
    tracks: Tracks, grid: LaneGrid, lanes: Ints, trips: pl.DataFrame
) -> pl.DataFrame:
    trips = tracks.own(trips)
    found = []
    for rows, places, step_m in _places(tracks, trips, grid):
        cells = grid.cells(places.points)
        marked = pl.select(
            trip=trips["trip"].gather(rows),
            time=pl.Series(np.rint(places.seconds * 1e6)).cast(pl.Int64).cast(TIME),
            step_m=step_m,
            outside=lanes[np.searchsorted(lanes, cells)] != cells,
        )
        found.append(_straying(marked))
    return pl.concat(found)


def _straying(places: pl.DataFrame) -> pl.DataFrame:
    longest = (
        places.with_columns(run=pl.struct("trip", "outside").rle_id())
        .filter("outside")
        .group_by("trip", "run")
        .agg(
            left_lanes=pl.col("time").min(),
            rejoined_lanes=pl.col("time").max(),
            stretch_m=pl.col("step_m").first() * pl.len(),
        )
        .sort("stretch_m", "run")
        .unique("trip", keep="last")
        .drop("run")
    )
    shares = places.group_by("trip").agg(outside_lanes=pl.col("outside").mean())
    return shares.join(longest, on="trip", how="left")
