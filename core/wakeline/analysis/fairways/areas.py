"""Water that many vessels use without following a line: fishing grounds and other open use."""

from typing import Any

import polars as pl
import shapely

from wakeline.analysis.places import points_of
from wakeline.analysis.vessel_kinds import FISHING
from wakeline.geo.cells import cells_of, look_up, spread_around
from wakeline.geo.geodesy import NAUTICAL_MILE_M, to_degrees
from wakeline.geo.mercator import from_chart, metres_a_unit, to_lat, to_y
from wakeline.wkb import wkb_of

FISHING_GROUND, OPEN_USE = "fishing ground", "open use"

_MIN_CELL_M = 250.0
_MIN_CELLS = 10
_MIN_VESSELS = 1.5  # times those that make a fairway
_FREE_SHARE = 0.5


def open_areas(stations: pl.DataFrame, min_support: float) -> pl.DataFrame:
    """Each area's `kind`, `vessels`, `area_nm2` and `geometry`. Stations say if `on_fairway`."""
    side_m = _MIN_CELL_M * 2 ** (pl.col("scale_m") / _MIN_CELL_M).log(2).round().clip(0)
    stations = stations.filter(pl.col("shore_m") > 0, ~pl.col("estimated")).with_columns(
        side_m=side_m, free=~(pl.col("on_fairway") & pl.col("transit"))
    )
    levels = [_in_open_use(rows, min_support) for _, rows in stations.group_by("side_m")]
    used = pl.concat([stations.clear(), *levels]).sort("track", "time")
    spots = used.filter(pl.struct("side_m", cell=_cells(used)).is_first_distinct())
    lon, lat = to_degrees(points_of(spots))
    radius = (
        spots.select(pl.min_horizontal(1.25 * pl.col("side_m"), "shore_m")).to_series().to_numpy()
    )
    discs = shapely.buffer(shapely.points(lon, to_y(lat)), radius / metres_a_unit(lat), quad_segs=2)
    areas = shapely.get_parts(shapely.disjoint_subset_union_all(discs))

    lon, lat = to_degrees(points_of(used))
    area, station = shapely.STRtree(shapely.points(lon, to_y(lat))).query(areas, "intersects")
    fishes = (pl.col("kind") == FISHING) & ~pl.col("transit")
    fleet = pl.col("track").filter(fishes).n_unique() >= min_support
    found: pl.DataFrame = (
        used[station]
        .group_by(area=pl.Series(area))
        .agg(
            kind=pl.when(fleet, fishes.mean() > 0.25)
            .then(pl.lit(FISHING_GROUND))
            .otherwise(pl.lit(OPEN_USE)),
            vessels=pl.col("track").n_unique(),
            side_m=pl.col("side_m").max(),
        )
        .sort("area")
    )
    areas = areas[found["area"].to_numpy()]
    unit_m = metres_a_unit(to_lat(shapely.get_y(shapely.centroid(areas))))
    area_m2, cell_m = shapely.area(areas) * unit_m**2, found["side_m"].to_numpy()
    return (
        found.select("kind", "vessels")
        .with_columns(area_nm2=(area_m2 / NAUTICAL_MILE_M**2).round(2))
        .with_columns(wkb_of(from_chart(_smoothed(areas, cell_m / unit_m))))
        .filter(area_m2 >= 2 * _MIN_CELLS * cell_m**2)
        .sort("vessels", "area_nm2", descending=True, maintain_order=True)
    )


def _cells(stations: pl.DataFrame) -> pl.Series:
    return pl.Series(
        cells_of(points_of(stations) / stations["side_m"].to_numpy()[:, None] * 100, 100)
    )


def _in_open_use(stations: pl.DataFrame, min_support: float) -> pl.DataFrame:
    """Those off the fairways where enough other vessels are, and most of the traffic."""
    side_m, points = 2 * stations["side_m"][0], points_of(stations)
    around = spread_around(stations.select("track", "free"), points, side_m)
    counts = around.group_by("cell").agg(vessels=pl.col("free").sum(), share=pl.col("free").mean())
    enough = (pl.col("vessels") >= _MIN_VESSELS * min_support) & (pl.col("share") >= _FREE_SHARE)
    return stations.filter(
        look_up(counts, points, side_m).select(enough).to_series() & stations["free"]
    )


def _smoothed(areas: Any, side: Any) -> Any:
    """Without the small holes and notches between the discs."""
    closed = shapely.buffer(shapely.buffer(areas, side, quad_segs=3), -side, quad_segs=3)
    return shapely.simplify(closed, side / 8)
