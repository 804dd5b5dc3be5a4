"""Rows that have a place in space, in metres, and what lies around each."""

import numpy as np
import polars as pl
from scipy.spatial import KDTree

from wakeline.arrays import Floats
from wakeline.geo.geodesy import to_degrees

XYZ = ("x", "y", "z")


def points_of(rows: pl.DataFrame) -> Floats:
    return rows.select(XYZ).to_numpy(order="c").astype(float).reshape(-1, 3)


def with_places(rows: pl.DataFrame) -> pl.DataFrame:
    lon, lat = to_degrees(points_of(rows))
    return rows.with_columns(lon=lon.round(6), lat=lat.round(6))


def cube(side_m: float) -> pl.Expr:
    """The cube in space that each row's place is in."""
    return (pl.col(XYZ) // side_m).cast(pl.Int32)


def cubes(points: Floats, side_m: float) -> pl.DataFrame:
    return pl.DataFrame(points, XYZ, orient="row").select(cube(side_m))


def spot_number(radius_m: float) -> pl.Expr:
    """A number from 0, shared by places so close that a search of this radius can ask just once."""
    return pl.struct(cube(radius_m / 5)).rank("dense") - 1


def shared_by(
    rows: pl.DataFrame, others: pl.DataFrame, key: str, radius_m: float, least: int
) -> pl.Expr:
    """Whether each row's place has others around it with at least so many different keys."""
    others = others.filter(pl.struct(key, cube(radius_m)).is_first_distinct())
    spots = rows.select(*XYZ, spot=spot_number(radius_m))
    asked = points_of(spots.unique("spot", keep="first").sort("spot"))
    # A key counts once in each cube, and is seldom in more than a few of those within reach.
    found = KDTree(points_of(others)).query(asked, 6 * least, distance_upper_bound=radius_m)[1]
    keys = np.sort(np.append(others[key].rank("dense").to_numpy(), 0)[found], axis=1)
    enough = np.count_nonzero(np.diff(keys, prepend=0), axis=1) >= least
    return pl.lit(pl.Series(enough[spots["spot"].to_numpy()]))
