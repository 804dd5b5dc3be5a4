"""Berths and anchorages, from where vessels stop."""

from typing import Any

import numpy as np
import polars as pl
import shapely
from scipy.spatial import KDTree

from wakeline.analysis.places import XYZ, points_of, spot_number
from wakeline.analysis.stops import HOURS
from wakeline.arrays import Floats, Ints
from wakeline.geo.geodesy import DEGREE_M, wrap_deg
from wakeline.wkb import wkb_of

BERTH, ANCHORAGE = "berth", "anchorage"

_RADIUS_M = {BERTH: 150.0, ANCHORAGE: 1500.0}
_MARGIN_M = {BERTH: 30.0, ANCHORAGE: 150.0}
_MIN_STOPS, _MIN_H = 3, 1.0


def find_places(stops: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The places, busiest first, with `shape`, `zone`, `kind` and where they are; and the stops.

    It takes judged stops. A place has three, or one of an hour. Stops in no place get no `shape`.
    """
    stops = stops.with_row_index("stop")
    lying = pl.col("in_anchorage") & (HOURS >= _MIN_H / 4) | (HOURS >= _MIN_H)
    candidates = {
        BERTH: stops.filter("at_berth"),
        ANCHORAGE: stops.filter(~pl.col("at_berth") & lying),
    }
    grouped = pl.concat(
        rows.with_columns(kind=pl.lit(kind), group=_groups(rows, _RADIUS_M[kind]))
        for kind, rows in candidates.items()
    )
    places = (
        grouped.group_by("kind", "group")
        .agg("stop", "lon", "lat", stops=pl.len(), hours=HOURS.max())
        .filter((pl.col("stops") >= _MIN_STOPS) | (pl.col("hours") >= _MIN_H))
        .sort("stops", "hours", "kind", "group", descending=True)
        .with_columns(shape=pl.int_range(pl.len()), number=pl.int_range(pl.len()).over("kind") + 1)
    )
    members = places.select("shape", "stop").explode("stop")
    outlines = np.array(
        [
            _outline(np.array(lon), np.array(lat), _MARGIN_M[kind])
            for kind, lon, lat in places.select("kind", "lon", "lat").iter_rows()
        ],
        object,
    )
    middles = shapely.get_coordinates(shapely.centroid(outlines))
    return places.select(
        "shape",
        zone=pl.format("{} {}", pl.col("kind").str.to_titlecase(), "number"),
        kind="kind",
        lon=pl.Series(wrap_deg(middles[:, 0]).round(6)),
        lat=pl.Series(middles[:, 1].round(6)),
        geometry=wkb_of(outlines),
    ), stops.join(members, on="stop", how="left", maintain_order="left")


def _groups(stops: pl.DataFrame, radius_m: float) -> Ints:
    """From the spot with most stops around it down, each claims the free stops within the radius.

    So a row of piers stays a row of berths, where linking neighbours would make it one.
    """
    if stops.is_empty():
        return np.zeros(0, np.int64)
    boxed = stops.select(*XYZ, spot=spot_number(radius_m))
    spots = boxed.group_by("spot").agg(pl.col(XYZ).mean()).sort("spot")
    points, tree = points_of(spots), KDTree(points_of(spots))
    around = KDTree(points_of(stops)).query_ball_point(points, radius_m / 2, return_length=True)
    group = np.full(spots.height, -1)
    for spot in np.argsort(-around, kind="stable"):
        if group[spot] < 0:
            near = np.array(tree.query_ball_point(points[spot], radius_m))
            group[near[group[near] < 0]] = spot
    return np.asarray(group[boxed["spot"].to_numpy()])


def _outline(lon: Floats, lat: Floats, margin_m: float) -> Any:
    scale = np.array([np.cos(np.radians(lat[0])), 1]) * DEGREE_M
    hull = shapely.multipoints(np.column_stack((wrap_deg(lon, lon[0]), lat)) * scale).convex_hull
    return shapely.transform(hull.buffer(margin_m, quad_segs=4), lambda xy: xy / scale)
