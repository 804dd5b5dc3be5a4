"""One run of `density`: the traffic on a grid of longitude and latitude."""

from dataclasses import dataclass
from math import ceil, floor

import numpy as np
import polars as pl

from wakeline import Fleet, WakelineError
from wakeline.analysis import Floats, Ints, Legs, expand_ranges, marked_runs, offsets_of, runs_of
from wakeline.geo import DEGREE_M, middle_of, transits, vessel_hours, wrap_deg
from wakeline.plugin import Context, RasterLayer, Result
from wakeline_plugins.traffic.parameters import DensityParameters
from wakeline_plugins.traffic.silences import mapper_for, unjudged

_ROUND_SIZES_M = np.outer(10.0 ** np.arange(1, 6), [1, 2, 5]).ravel()
_USUAL_CELLS, _MAX_CELLS = 500_000, 25_000_000


@dataclass(frozen=True)
class Grid:
    """Cells are square at the middle latitude, and all as wide in degrees."""

    west: float
    north: float
    width_deg: float
    height_deg: float
    shape: tuple[int, int]

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        rows, columns = self.shape
        south, east = self.north - rows * self.height_deg, self.west + columns * self.width_deg
        return self.west, south, east, self.north

    @property
    def middle(self) -> float:
        return self.west + self.shape[1] * self.width_deg / 2


def run(fleet: Fleet, params: DensityParameters, context: Context) -> Result:
    by_trips = params.measure == "transits"
    if by_trips and fleet.trips.is_empty():
        raise WakelineError("There are no trips, and so no transits. Measure hours instead.")
    with context.stage("Laying out the grid", 0, 0.2):
        mapper = mapper_for(fleet, params, context)
        extent = _extent(pl.concat(mapper.map(_extremes)))
        cell_m = _choose_cell_m(extent, params.cell_m)
        grid = _grid(extent, cell_m)
    values = np.zeros(grid.shape)
    with context.stage("Tracing the traffic", 0.2, 1):
        for cells, amounts in mapper.map(_traffic, grid=grid, by_trips=by_trips):
            values.ravel()[cells] += amounts

    title, top = "Transits" if by_trips else "Vessel-hours", float(values.max())
    used, (rows, columns) = int(np.count_nonzero(values)), grid.shape
    widths_m = grid.width_deg * DEGREE_M * np.cos(np.radians(extent[1::2]))
    if np.abs(widths_m / cell_m - 1).max() > 0.1:
        context.warn(
            f"Cells are {widths_m[0]:,.0f} m wide at the grid's southern edge and "
            f"{widths_m[1]:,.0f} m at its northern, so compare those of like latitudes."
        )
    layer = np.where(values > 0, values, np.nan).astype(np.float32)
    silences, of_silences = unjudged(mapper)
    return Result(
        summary=f"{title} on a grid of {columns:,} by {rows:,} cells of {cell_m:,g} m. {used:,} "
        f"have traffic, and the busiest has {top:,.{0 if by_trips else 1}f}. "
        f"The export holds it as density.tif.{of_silences}",
        metrics={"cells_with_traffic": used, "busiest_cell": top} | silences,
        parameters={"cell_m": cell_m},
        layers=[RasterLayer("density", title, layer, grid.bounds)],
    )


def _extremes(legs: Legs) -> pl.DataFrame:
    """Two corners for each degree of longitude, which tell on which side of 180 to lay the grid."""
    places, degree = legs.tracks.fixes.select("lon", "lat"), pl.col("lon").floor().alias("degree")
    return pl.concat(places.group_by(degree).agg(ends) for ends in (pl.all().min(), pl.all().max()))


def _extent(corners: pl.DataFrame) -> Floats:
    lon, lat = corners["lon"].to_numpy(), corners["lat"].to_numpy()
    lon = wrap_deg(lon, middle_of(lon))
    lon = lon - (lon.min() - wrap_deg(lon.min()))
    return np.array([lon.min(), lat.min(), lon.max(), lat.max()])


def _choose_cell_m(extent: Floats, cell_m: float | None) -> float:
    def cells(size_m: float) -> int:
        rows, columns = _grid(extent, size_m).shape
        return rows * columns

    usual_m = float(next(size for size in _ROUND_SIZES_M if cells(size) <= _USUAL_CELLS))
    if cell_m and cells(cell_m) > _MAX_CELLS:
        raise WakelineError(
            f"Cells of {cell_m:g} m would make a grid of {cells(cell_m):,}, and the limit is "
            f"{_MAX_CELLS:,}. Try {usual_m:,g} m, or keep a smaller area with `Filter.area`."
        )
    return cell_m or usual_m


def _grid(extent: Floats, cell_m: float) -> Grid:
    """Its lines are counted from the equator and Greenwich, and it is square at a whole degree, so
    that one area's grids of different days line up."""
    west, south, east, north = map(float, extent)
    height = cell_m / DEGREE_M
    middle = np.clip(round((south + north) / 2), -89, 89)
    width = float(height / np.cos(np.radians(middle)))
    left, top = floor(west / width), floor(north / height) + 1
    rows, columns = top - ceil(south / height) + 1, floor(east / width) - left + 1
    if columns * width >= 360:
        columns = ceil(360 / width)
        return Grid(-180.0, top * height, 360 / columns, height, (rows, columns))
    return Grid(left * width, top * height, width, height, (rows, columns))


def _traffic(legs: Legs, grid: Grid, by_trips: bool) -> tuple[Ints, Floats]:
    """The cells with traffic, and how much."""
    x = (wrap_deg(legs.lon, grid.middle) - grid.west) / grid.width_deg
    y = (grid.north - legs.lat) / grid.height_deg
    # A leg off one side of a grid of the whole Earth is left out, not drawn right across it.
    sailed = (legs.sailed & ~legs.overland | legs.bridged) & (
        np.abs(np.diff(x)) * grid.width_deg <= 180
    )
    if by_trips:
        first, last = marked_runs((legs.trip >= 0) | legs.bridged)  # a bridge joins two trips
        counts = last - first + 1
        rows, offsets = expand_ranges(first, counts), offsets_of(counts)
        gaps = np.flatnonzero(~np.append(sailed, False)[rows]) + 1
        x, y = (np.insert(axis[rows], gaps, np.nan) for axis in (x, y))
        values = transits(x, y, offsets + np.searchsorted(gaps, offsets, "right"), grid.shape)
    else:
        values = vessel_hours(x, y, legs.seconds, runs_of(offsets_of(~sailed)), grid.shape)
    cells = np.flatnonzero(values)
    return cells.astype(np.int32), values.ravel()[cells].astype(np.float32)
