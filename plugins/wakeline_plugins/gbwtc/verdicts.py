"""Holding each trip against the usual traffic: the fairways that it sails, and what stands out."""

from typing import NamedTuple

import polars as pl

from wakeline.analysis import (
    COURSE,
    INSHORE_M,
    FairwayPieces,
    Legs,
    NearbyTraffic,
    lengths_of,
    passages_along,
    points_of,
    scale_at,
    stations_of,
    timed,
)
from wakeline.geo import NAUTICAL_MILE_M, look_up
from wakeline.plugin import LegMapper
from wakeline_plugins.gbwtc import signs
from wakeline_plugins.gbwtc.traffic import PLACE_M, Traffic, Vessels
from wakeline_plugins.gbwtc.weaving import weaves_of

_SAME_WAY_DEG = 30.0
_BESIDE_SCALES = 2.5
_SEARCH_EVERY = 4
_POORLY_HEARD = 0.3  # of the vessels around a place, at most, for a trip to be off-lane there


class Verdicts(NamedTuple):
    trips: pl.DataFrame
    """Each trip's shares of distance, and its longest stretch outside the lanes."""
    passages: pl.DataFrame
    signs: pl.DataFrame


class _Usual(NamedTuple):
    company: NearbyTraffic
    pieces: FairwayPieces
    lengths: pl.DataFrame
    presence: pl.DataFrame
    scale_m: float
    own: bool

    def around(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The other `vessels` around each place, and those `poorly` heard or sailing `outside`."""
        counts = look_up(self.presence, points_of(rows), PLACE_M)
        return counts.with_columns((pl.col("vessels", "outside") - self.own).clip(0))


def hold_against(
    mapper: LegMapper, traffic: Traffic, vessels: Vessels, scale_m: float, own: bool
) -> Verdicts:
    """With `own`, the traffic is this very fleet's, and each vessel is left out of it in turn."""
    usual = _Usual(
        NearbyTraffic.of(traffic.stations),
        FairwayPieces.of(traffic.vertices),
        lengths_of(traffic.vertices),
        traffic.presence.drop("kind").group_by("cell").sum(),
        scale_m,
        own,
    )
    parts = mapper.map(_part, usual=usual, vessels=vessels)
    trips, passages, found = (pl.concat(tables) for tables in zip(*parts, strict=True))
    stops = signs.of_stops(_stops_in_fairways(vessels, mapper.fleet.trips, usual))
    return Verdicts(trips, passages, pl.concat([found, stops], how="vertical_relaxed"))


def _part(legs: Legs, usual: _Usual, vessels: Vessels) -> Verdicts:
    kinds, ids = legs.tracks.own(vessels.kinds), legs.tracks.trips["trip"]

    def named(rows: pl.DataFrame) -> pl.DataFrame:
        return rows.with_columns(trip=ids.gather(rows["trip"].replace(-1, None)))

    if vessels.stations is None:
        stations = named(stations_of(legs, kinds, usual.scale_m))
    else:
        stations = named(legs.tracks.own(vessels.stations))
    stations = stations.hstack(usual.pieces.match(stations))
    passages = passages_along(stations, usual.lengths)
    stations = stations.drop_nulls("trip").join(
        kinds["track", "declared"], on="track", maintain_order="left"
    )
    stations = _compared(stations, usual)
    weaves = named(weaves_of(legs, kinds, usual.company, usual.scale_m, usual.own))
    found = *signs.of_stations(stations), signs.of_weaves(weaves)
    return Verdicts(_shares(stations), passages, pl.concat(found, how="vertical_relaxed"))


def _compared(stations: pl.DataFrame, usual: _Usual) -> pl.DataFrame:
    """With what others do at each. Beside a narrow fairway, they must pass nearer to count.

    Most stations lie on a fairway by the shore, where little changes from one to the next, so only
    some of those are searched around. Where a vessel is alone, a wider search counts those that run
    `beside` it.
    """
    scale_m, stretch = pl.col("scale_m"), pl.struct("trip", "fairway").rle_id()
    plain = pl.col("fairway").is_not_null() & (pl.col("shore_m") < INSHORE_M / 2)
    asks = stations.select(~plain | (pl.int_range(pl.len()).over(stretch) % _SEARCH_EVERY == 0))
    asked = stations.filter(asks.to_series())
    reach_m = asked.select(pl.col("half_width_m").clip(scale_m / 3, scale_m).fill_null(scale_m))
    others = usual.company.around(asked, reach_m.to_numpy()[:, 0], _SAME_WAY_DEG, usual.own)
    others = others[asks.to_series().cum_sum() - 1]
    vessels = pl.col("vessels")
    judged = (vessels >= signs.MIN_VESSELS) & (pl.col("poorly") <= _POORLY_HEARD * vessels)
    stations = stations.with_columns(*others, *usual.around(stations)).with_columns(
        judged=judged & ~pl.col("estimated"), alone=signs.ALONE
    )
    row = stations["alone"].arg_true()
    wide_m = _BESIDE_SCALES * stations["scale_m"][row].to_numpy()
    wider = usual.company.around(stations[row], wide_m, _SAME_WAY_DEG / 2, usual.own)
    beside = pl.zeros(stations.height, eager=True).scatter(row, wider["along"] + wider["against"])
    return stations.with_columns(beside=beside)


def _stops_in_fairways(vessels: Vessels, trips: pl.DataFrame, usual: _Usual) -> pl.DataFrame:
    """Those well out, each with the `trip` that leads to it and the others that pass `across`."""
    stops = vessels.stops.filter(
        "entry_seen", ~pl.col("in_anchorage"), pl.col("shore_m") > INSHORE_M / 2
    ).join(vessels.kinds["track", "kind"], on="track", maintain_order="left")
    stops = stops.with_columns(**dict.fromkeys((*COURSE, "scale_m", "speed_kn", "passage"), 0.0))
    stops = stops.filter(usual.pieces.match(stops)["within"])
    reach_m = scale_at(points_of(stops), usual.scale_m)[0] / 3
    passing = usual.company.around(stops, reach_m, _SAME_WAY_DEG, usual.own)["across"]
    began = trips.select("track", "trip", time="start").sort("time")
    return (
        stops.with_columns(passing, time=timed("start"))
        .sort("time")
        .join_asof(began, on="time", by="track", check_sortedness=False)
        .drop_nulls("trip")
    )


def _shares(stations: pl.DataFrame) -> pl.DataFrame:
    step_m, alone = pl.col("step_m").cast(pl.Float64), pl.col("alone")

    def share(holds: pl.Expr) -> pl.Expr:
        return (100 * (step_m * holds).sum() / step_m.sum()).fill_nan(None).round()

    shares = stations.group_by("trip", maintain_order=True).agg(
        fairway_pct=share(pl.col("fairway").is_not_null()),
        outside_lanes_pct=share(alone),
        unjudged_pct=share(alone & ~pl.col("judged")),
        sailed_m=step_m.sum(),
    )
    runs = signs.runs_where(stations, alone).sort(pl.col("length_m").round(), "run")
    longest = runs.unique("trip", keep="last").select(
        "trip",
        stretch_nm=(pl.col("length_m") / NAUTICAL_MILE_M).round(2),
        left_lanes=timed("start"),
        rejoined_lanes=timed("end"),
    )
    return shares.join(longest, on="trip", how="left", maintain_order="left")
