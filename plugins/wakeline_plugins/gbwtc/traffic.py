"""The usual traffic of some waters: a sample of its stations, its fairways and its open areas."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from wakeline import Fleet, WakelineError
from wakeline.analysis import (
    ANCHORAGE,
    COURSE,
    MAX_SCALE_M,
    MIN_SCALE_M,
    XYZ,
    Ints,
    Legs,
    find_fairways,
    find_places,
    judge_stops,
    kinds_of,
    midpoints_of,
    open_areas,
    points_of,
    scale_at,
    stations_of,
    stops_of,
    tree_order,
)
from wakeline.geo import NAUTICAL_MILE_M, cells_of, spread_around, to_surface
from wakeline.plugin import LegMapper

PLACE_M = 10_000.0
"""The cells in which a vessel is compared with the others."""
MAX_STATIONS = 1_500_000

_SCALES_A_PASSAGE, _MAX_SCALES_A_PASSAGE = 10, 5000
_SUPPORT, _SUPPORT_GROWTH = 2.3, 0.05
_CELL_SCALES, _MAX_PASSAGES, _MAX_PASSAGES_A_VESSEL = 8, 120, 24
_MIN_ANCHORED = 3


@dataclass(frozen=True, eq=False)
class Traffic:
    stations: pl.DataFrame
    """In the order of their search tree."""
    presence: pl.DataFrame
    """For each `cell` and `kind`: the `vessels` around it, those of them that were heard `poorly`,
    and those that sail `outside` the fairways. Each counts by the square root of its passages."""
    vertices: pl.DataFrame
    areas: pl.DataFrame


@dataclass(frozen=True, eq=False)
class Vessels:
    kinds: pl.DataFrame
    stops: pl.DataFrame
    stations: pl.DataFrame | None = None
    """All of them, by track, if they are few enough to keep. They are then not made again."""


def choose_scale_m(trips: pl.DataFrame, given_m: float | None) -> float:
    """The scale far from the shore: by default a tenth of the length-weighted median trip."""
    lengths = np.sort(trips["length_nm"].to_numpy()) * NAUTICAL_MILE_M
    passage_m = max(lengths[np.searchsorted(np.cumsum(lengths), lengths.sum() / 2)], 1)
    usual_m = float(np.clip(round(passage_m / _SCALES_A_PASSAGE, -1), MIN_SCALE_M, MAX_SCALE_M))
    if given_m and given_m < passage_m / _MAX_SCALES_A_PASSAGE:
        raise WakelineError(
            f"Lane cells of {given_m:g} m are far too small for passages of {passage_m:,.0f} m. "
            f"Leave the lane cell size out, or try {usual_m:,.0f} m."
        )
    return given_m or usual_m


def days_of(trips: pl.DataFrame) -> float:
    """The time that these trips cover. A lull of over a day is a hole in the data, and is not."""
    lull = pl.col("start") - pl.col("end").cum_max().shift()
    whole = pl.col("end").max() - pl.col("start").min()
    covered = whole - lull.filter(lull > pl.duration(days=1)).sum()
    seconds = trips.select("start", "end").sort("start").select(covered.dt.total_seconds()).item()
    return float(max(seconds, 1) / 86_400)


@dataclass(frozen=True, eq=False)
class Sample:
    vessels: Vessels
    stations: pl.DataFrame
    days: float
    """How many days' traffic it amounts to."""


def sample_traffic(mapper: LegMapper, scale_m: float) -> Sample:
    share = _share_to_keep(mapper.fleet, scale_m)
    parts = mapper.map(_sample, scale_m=scale_m, share=share, seed=mapper.context.seed)
    kinds, stops, sample = zip(*parts, strict=True)
    stations = pl.concat(sample)
    whole = stations.drop("lot") if share == 1 else None
    vessels = Vessels(pl.concat(kinds).rechunk(), judge_stops(pl.concat(stops)), whole)
    return Sample(vessels, stations, share * days_of(mapper.fleet.trips))


def learn_traffic(sample: Sample) -> Traffic:
    kept = _outside_crowds(sample.stations)
    stations = sample.stations.drop("lot")[kept[tree_order(points_of(sample.stations)[kept])]]
    # In a longer record more vessels pass anywhere, so it takes more to make a fairway.
    support = _SUPPORT * max(sample.days, 1) ** _SUPPORT_GROWTH
    vertices, on_fairway = find_fairways(stations, support)
    marked = stations.with_columns(on_fairway=on_fairway)
    used = open_areas(marked, support)
    areas = pl.concat([used, _anchorages(sample.vessels.stops)], how="diagonal")
    return Traffic(stations, _presence(marked), vertices, areas)


def survey_vessels(mapper: LegMapper) -> Vessels:
    kinds, stops = zip(*mapper.map(_vessels), strict=True)
    return Vessels(pl.concat(kinds).rechunk(), judge_stops(pl.concat(stops)))


def anonymous(traffic: Traffic) -> Traffic:
    """Without times, with numbers for the vessels that lead to no table, and rounded to pack."""
    stations = traffic.stations.drop("time", "trip", "shore_m", "scale_m", "estimated", "transit")
    number = pl.col("track").rank("dense") - 1
    rounded = pl.col(XYZ).round(), pl.col(COURSE).round(2), pl.col("speed_kn").round(1)
    numbers = {"track": number, "passage": pl.col("passage").rank("dense").cast(pl.Float64)}
    stations = stations.with_columns(*rounded, pl.col("step_m").round(), **numbers)
    return replace(traffic, stations=stations)


def _share_to_keep(fleet: Fleet, scale_m: float) -> float:
    trips = fleet.trips[:: fleet.trips.height // 20_000 + 1]
    middles = to_surface(midpoints_of(trips))
    each = (trips["length_nm"].to_numpy() * NAUTICAL_MILE_M / scale_at(middles, scale_m)[0]).mean()
    return float(min(MAX_STATIONS / max(each * fleet.trips.height, 1), 1))


def _vessels(legs: Legs) -> tuple[pl.DataFrame, pl.DataFrame]:
    return kinds_of(legs), stops_of(legs)


def _sample(legs: Legs, scale_m: float, share: float, seed: int) -> tuple[pl.DataFrame, ...]:
    """A `share` of the passages, each drawn by its own `lot`, whatever part it is in."""
    kinds, stops = _vessels(legs)
    lot = pl.struct("track", pl.col("passage").cast(pl.Int64)).hash(seed) / 2**64
    stations = stations_of(legs, kinds, scale_m).with_columns(lot=lot)
    return kinds, stops, stations.filter(pl.col("lot") <= share)


def _presence(stations: pl.DataFrame) -> pl.DataFrame:
    points, passage = points_of(stations), ("track", "passage")
    outside = pl.col("on_fairway").mean().over(*passage, "cell") < 0.5
    marks = stations.with_columns(cell=cells_of(points, PLACE_M))
    marks = marks.select(*passage, "kind", poorly="estimated", outside=outside)
    passages = spread_around(marks, points, PLACE_M).group_by("cell", "kind", *passage).max()
    each = passages.group_by("cell", "kind", "track").agg(
        pl.col("poorly", "outside").mean() * pl.len().sqrt(), vessels=pl.len().sqrt()
    )
    counts = each.sort("track").drop("track").group_by("cell", "kind").sum()
    return counts.with_columns(pl.col(pl.Float64).round(2)).sort("cell", "kind")


def _outside_crowds(stations: pl.DataFrame) -> Ints:
    """The rows of only so many passages of one place and course, of as many vessels as there are.

    A search among them then costs the same in the busiest water, however long the record.
    """
    level = stations["scale_m"].log(2).round().to_numpy()
    points = points_of(stations) * (MIN_SCALE_M / _CELL_SCALES / 2.0**level)[:, None]
    axis = pl.concat_arr(pl.col(COURSE).abs()).arr.arg_max()
    keys = stations.select("track", "lot", cell=cells_of(points, MIN_SCALE_M), axis=axis)
    runs = keys.select(pl.struct(pl.all()).rle()).to_series().struct.unnest().unnest("value")
    place = "cell", "axis"
    passages = (
        runs.drop("len")
        .unique()
        .sort("lot", "track")
        .with_columns(turn=pl.int_range(pl.len()).over(*place, "track"))
        .filter(pl.col("turn") < _MAX_PASSAGES_A_VESSEL)
        .sort("turn", "lot", "track")
        .filter(pl.int_range(pl.len()).over(place) < _MAX_PASSAGES)
    )
    turn = runs.join(passages, on=keys.columns, how="left", maintain_order="left")["turn"]
    return np.flatnonzero(np.repeat(turn.is_not_null().to_numpy(), runs["len"].to_numpy()))


def _anchorages(stops: pl.DataFrame) -> pl.DataFrame:
    places, stops = find_places(stops.filter(at_berth=False))
    vessels = stops.group_by("shape").agg(vessels=pl.col("track").n_unique())
    used = places.filter(kind=ANCHORAGE).join(vessels, on="shape", maintain_order="left")
    return used.filter(pl.col("vessels") >= _MIN_ANCHORED).select("kind", "vessels", "geometry")
