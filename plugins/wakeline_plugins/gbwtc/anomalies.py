"""Each trip's status, and the ranking of what is unusual against the vessels of its kind."""

import numpy as np
import polars as pl

from wakeline.analysis import (
    TRIP_COLUMNS,
    WHO,
    alike_around,
    alike_of_vessel,
    gravest_around,
    points_of,
    rarity_of,
    size_weight,
    time_text,
    timed,
    with_places,
)
from wakeline.geo import look_up
from wakeline_plugins.gbwtc.signs import CUT_ACROSS, OFF_LANE, WEAVING, WRONG_WAY
from wakeline_plugins.gbwtc.traffic import PLACE_M
from wakeline_plugins.gbwtc.update import Clustering
from wakeline_plugins.gbwtc.verdicts import Verdicts

ROUTE, ONE_OFF, THIN = "route", "one-off", "not enough data"
UNUSUAL = 50
"""The least `score` of an unusual trip."""

_ALIKE = ("sign", "kind")
_LARGEST = 0.9
_MAX_PEERS = 100  # what several vessels do is a custom, however many others pass
_THRESHOLD = 0.5  # doublings
_HALFWAY = 3.0  # doublings above the threshold that score 75


def weighed(signs: pl.DataFrame, kinds: pl.DataFrame) -> pl.DataFrame:
    """With each vessel's kind and `size`, which counts half in what none should do.

    Where nearly all the vessels are small, the largest of them count as ships do elsewhere.
    """
    size = size_weight(pl.col("length_m"))
    sizes = kinds.select("track", "kind", size=size - size.quantile(_LARGEST).clip(upper_bound=0))
    any_size = pl.col("sign").is_in([CUT_ACROSS, WRONG_WAY, WEAVING])
    signs = signs.join(sizes, on="track", maintain_order="left")
    return signs.with_columns(pl.col("size") / (1 + any_size))


def customs_of(signs: pl.DataFrame) -> pl.DataFrame:
    """For each `sign`, `kind` and `cell`, the greatest `weight` of each vessel that shows it."""
    tables = [
        gravest_around(
            rows["track"].to_numpy(), points_of(rows), rows["weight"].to_numpy(), PLACE_M
        ).join(rows.select(_ALIKE).head(1), how="cross", maintain_order="left")
        for rows in signs.sort(_ALIKE).partition_by(_ALIKE) or [signs]
    ]
    return pl.concat(tables)


def scored(
    signs: pl.DataFrame, customs: pl.DataFrame, presence: pl.DataFrame, own: bool
) -> pl.DataFrame:
    """Add the `doublings` by which each sign is unusual. With `own`, the customs include it."""
    known, tables = customs.partition_by(_ALIKE, as_dict=True), []
    for key, rows in (signs.partition_by(_ALIKE, as_dict=True) or {(): signs}).items():
        points, weight = points_of(rows), rows["weight"].to_numpy()
        alike = alike_around(known.get(key, customs.clear()), points, weight, PLACE_M) - own
        habit = own * alike_of_vessel(rows["track"].to_numpy(), weight)
        peers = look_up(presence, points, PLACE_M, kind=rows["kind"])["vessels"].to_numpy()
        rare = rarity_of(alike + habit, np.clip(peers - own, 0, _MAX_PEERS))
        doublings = pl.col("weight") + pl.col("size") + rare - _THRESHOLD
        tables.append(rows.with_columns(doublings=doublings))
    return pl.concat(tables)


def judge(
    trips: pl.DataFrame,
    clustering: Clustering,
    routes: pl.DataFrame,
    verdicts: Verdicts,
    signs: pl.DataFrame,
) -> pl.DataFrame:
    """The fleet's trips with their clusters, fairways, `status`, `score`, and gravest `departure`.

    Unusual trips score from 50 to 100. Other trips on no route score less, by their gravest sign
    and by their distance from the nearest route.
    """
    named, doublings = routes.height > 0, pl.col("doublings")
    trips = trips.select(TRIP_COLUMNS).with_columns(
        cluster=clustering.cluster,
        nearest_cluster=clustering.nearest,
        nearest_route=routes["name"][clustering.nearest] if named else pl.lit(None, pl.String),
        distance=clustering.distance.astype(float).round(5),
    )
    strays = (
        (pl.col("sign").is_in([OFF_LANE, CUT_ACROSS, WRONG_WAY]) & (doublings >= 0))
        .any()
        .over("trip")
    )
    gravest = with_places(
        signs.with_columns(strays=strays)
        .sort(doublings.round(6), "sign", "start")
        .unique("trip", keep="last")
    ).select(
        *("trip", "doublings", "strays", "reason"),
        departure="sign",
        departure_start=timed("start"),
        departure_end=timed("end"),
    )
    for more in (verdicts.trips, _fairways_sailed(verdicts.passages), gravest):
        trips = trips.join(more, on="trip", how="left", maintain_order="left")

    unusual, unrouted = (doublings >= 0).fill_null(False), pl.col("cluster") < 0
    unlike = pl.col("distance").rank() / pl.len()
    usual_score = 39 * (2 ** (doublings / 2)).fill_null(0) + 10 * unlike
    thin = pl.col("unjudged_pct").fill_null(100) > 50
    told = pl.format("{} {}, from {}.", WHO, "reason", time_text("departure_start"))
    trips = trips.with_columns(pl.col("departure_start", "departure_end").clip("start", "end"))
    return trips.with_columns(
        pl.when(unusual).then(pl.col("departure", "departure_start", "departure_end")),
        reason=pl.when(unusual).then(told),
        status=pl.when(~unrouted)
        .then(pl.lit(ROUTE))
        .when("strays")
        .then(pl.lit(OFF_LANE))
        .when(thin)
        .then(pl.lit(THIN))
        .otherwise(pl.lit(ONE_OFF)),
        score=pl.when(unusual)
        .then(100 - UNUSUAL / (1 + doublings / _HALFWAY))
        .when(unrouted)
        .then(usual_score),
    ).drop("doublings", "strays", "unjudged_pct")


def ranked(trips: pl.DataFrame) -> pl.DataFrame:
    score = pl.col("score")
    return trips.with_columns(score.round(1), rank=score.round(6).rank("ordinal", descending=True))


def _fairways_sailed(passages: pl.DataFrame) -> pl.DataFrame:
    """Their numbers in the order sailed, with spaces between."""
    each = (
        passages.sort("time", "fairway")
        .select("fairway", trip="trips")
        .explode("trip")
        .drop_nulls()
    )
    return each.group_by("trip").agg(fairways=pl.col("fairway").cast(pl.String).str.join(" "))
