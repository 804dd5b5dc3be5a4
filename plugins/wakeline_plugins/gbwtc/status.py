"""Each trip's status, and the ranking of the trips that fit no route."""

import polars as pl

from wakeline.geo.geodesy import NAUTICAL_MILE_M
from wakeline.tracks.model import TRIP_COLUMNS
from wakeline_plugins.gbwtc.lanes import LaneGrid
from wakeline_plugins.gbwtc.update import Clustering

ROUTE, ONE_OFF, OFF_LANE = "route", "one-off", "off-lane"

_LEAST_STRETCH_CELLS = 2  # less is a corner cut, or a berth beside the lane
_LONG_STRETCH_CELLS = 12


def judge(
    trips: pl.DataFrame,
    clustering: Clustering,
    routes: pl.DataFrame,
    straying: pl.DataFrame,
    grid: LaneGrid,
) -> pl.DataFrame:
    """The fleet's trips with their clusters, `status`, `score`, `rank` and the straying.

    A trip is off-lane when it lies mostly outside the lanes, or leaves them for a long stretch.
    Off-lane trips score from 50 to 100 and one-off trips under 50. Within each half, the score
    grows with the stretch outside the lanes and with the distance from the nearest route.
    """
    named = routes.height > 0
    trips = trips.select(TRIP_COLUMNS).with_columns(
        cluster=clustering.cluster,
        nearest_cluster=clustering.nearest,
        nearest_route=routes["name"][clustering.nearest] if named else pl.lit(None, pl.String),
        distance=clustering.distance.astype(float).round(5),
    )
    cells = pl.col("stretch_m").fill_null(0) / grid.cell_m
    mostly_outside = (pl.col("outside_lanes") > 0.5) & (cells >= _LEAST_STRETCH_CELLS)
    off_lane = mostly_outside | (cells >= _LONG_STRETCH_CELLS)
    strays = cells / (cells + _LONG_STRETCH_CELLS)
    unlike = pl.col("distance").rank() / pl.len()
    unrouted = pl.col("cluster") < 0
    strayed = trips.select("trip").join(straying, on="trip", how="left", maintain_order="left")
    return ranked(
        trips.with_columns(strayed)
        .with_columns(
            status=pl.when(~unrouted)
            .then(pl.lit(ROUTE))
            .when(off_lane)
            .then(pl.lit(OFF_LANE))
            .otherwise(pl.lit(ONE_OFF)),
            score=pl.when(unrouted).then((50 * off_lane + 40 * strays + 10 * unlike).round(1)),
            outside_lanes_pct=(100 * pl.col("outside_lanes")).round(),
            stretch_nm=(pl.col("stretch_m") / NAUTICAL_MILE_M).round(2),
        )
        .drop("outside_lanes", "stretch_m")
    )


def ranked(trips: pl.DataFrame) -> pl.DataFrame:
    return trips.with_columns(rank=pl.col("score").rank("ordinal", descending=True))
