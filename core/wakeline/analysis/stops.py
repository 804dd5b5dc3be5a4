"""Stops, and whether each is at a berth, in an anchorage, or somewhere that nobody else lies."""

import numpy as np
import polars as pl

from wakeline.analysis.places import XYZ, points_of, shared_by, with_places
from wakeline.arrays import Ints, expand_ranges, group_ids, marked_runs, offsets_of
from wakeline.geo.shore import shore_distance_m
from wakeline.tracks.legs import Legs

HOURS = (pl.col("end") - pl.col("start")) / 3600
QUAY_M = 150.0
"""A pier's length, and the coastline's own error."""
INSHORE_M = 1000.0
"""No berth lies farther out, though the coastline lacks most jetties."""

_SWINGING_M = 15.0  # a vessel that is made fast keeps nearer to its usual spot, half of the time
_DRIFT_S, _DRIFT_M, _QUARTERS = 900.0, 10.0, 4
_BERTH_M, _BERTH_OCCASIONS, _OCCASION_S = 100.0, 5, 6 * 3600
_ANCHORAGE_M, _ANCHORAGE_VESSELS, _LASTING_H = 2000.0, 4, 1.0


def stops_of(legs: Legs) -> pl.DataFrame:
    """Each stop's span, its median place, its `swing_m` about that, and the status it reports.

    It is `adrift` if its median place moves on from each quarter of its time to the next. A vessel
    at a quay has a wide swing too if it shifts berth, or its fixes scatter, but keeps its place.
    """
    first, last = marked_runs(legs.resting)
    rows, stop = expand_ranges(first, last - first + 1), group_ids(offsets_of(last - first + 1))
    start_s, lasts_s = legs.seconds[first], legs.seconds[last] - legs.seconds[first]
    quarter = (
        _QUARTERS * (legs.seconds[rows] - start_s[stop]) // np.maximum(lasts_s, _DRIFT_S)[stop]
    )
    status = legs.tracks.fixes["status"].gather(rows)
    fixes = pl.DataFrame(legs.points[rows], XYZ, orient="row").with_columns(
        stop=stop,
        quarter=np.minimum(quarter, _QUARTERS - 1).astype(np.int8),
        moored=says(status, r"(?i)moor|^5$"),
        anchored=says(status, r"(?i)anchor|^1$"),
    )
    squared = pl.sum_horizontal((pl.col(c) - pl.col(c).median().over("stop")) ** 2 for c in XYZ)
    figures = (
        fixes.with_columns(swing_m=squared.sqrt())
        .group_by("stop", maintain_order=True)
        .agg(pl.col(*XYZ, "swing_m").median(), pl.col("moored", "anchored").mean() > 0.5)
    )
    step_m = pl.sum_horizontal(pl.col(XYZ).diff() ** 2, ignore_nulls=False).sqrt()
    moves = (
        fixes.group_by("stop", "quarter", maintain_order=True)
        .agg(pl.col(XYZ).median())
        .filter(step_m >= _DRIFT_M, pl.col("stop").diff() == 0)
    )
    adrift = np.bincount(moves["stop"].to_numpy(), minlength=len(first)) == _QUARTERS - 1
    stops = spans_of(legs, first, last).hstack(figures.drop("stop"))
    return stops.with_columns(adrift=adrift & (lasts_s >= _DRIFT_S))


def spans_of(legs: Legs, first: Ints, last: Ints) -> pl.DataFrame:
    """From one fix to another, and whether the vessel is seen to come and to go."""
    sailed = np.pad(legs.sailed, 1)
    return pl.DataFrame(
        {
            "track": legs.track[first],
            "start": legs.seconds[first],
            "end": legs.seconds[last],
            "entry_seen": sailed[first],
            "exit_seen": sailed[last + 1],
            "silent_s": legs.silent_s[last] - legs.silent_s[first],
        }
    )


def says(status: pl.Series, pattern: str) -> pl.Series:
    """Whether each navigational status, as a code or in words, matches."""
    words = status.unique().cast(pl.String).drop_nulls()
    return status.is_in(words.filter(words.str.contains(pattern)).to_list()).fill_null(False)


def judge_stops(stops: pl.DataFrame) -> pl.DataFrame:
    """Add `shore_m`, `at_berth`, and `in_anchorage` for others where several vessels lie for long.

    A stop is `made_fast` where the data itself shows the berth, and not only the coastline.
    """
    shore_m, swing_m = pl.col("shore_m"), pl.col("swing_m")
    stops = with_places(stops).with_columns(
        shore_m=shore_distance_m(points_of(stops), 2 * INSHORE_M)
    )
    occasions = stops.with_columns(occasion=pl.struct("track", pl.col("start") // _OCCASION_S))
    frequented = shared_by(stops, occasions, "occasion", _BERTH_M, _BERTH_OCCASIONS)
    lasting = HOURS >= _LASTING_H
    swings = lasting & (swing_m >= _SWINGING_M)
    fast = frequented | pl.col("moored") | lasting & ~pl.col("anchored")
    made_fast = (shore_m < INSHORE_M) & ~swings & fast
    by_a_quay = (shore_m < QUAY_M) & (swing_m < QUAY_M) & ~(pl.col("anchored") & swings)
    stops = stops.with_columns(made_fast=made_fast, at_berth=made_fast | by_a_quay)
    lying = stops.filter(lasting & ~pl.col("at_berth"))
    shared = shared_by(stops, lying, "track", _ANCHORAGE_M, _ANCHORAGE_VESSELS)
    return stops.with_columns(in_anchorage=~pl.col("at_berth") & (shared | pl.col("anchored")))


def during(cases: pl.DataFrame, spans: pl.DataFrame, track: str = "track") -> pl.Series:
    """Whether each case's vessel has one of these spans between its `start` and `end`."""
    latest = spans.sort("start").select(
        pl.col("track").alias(track), began="start", ended=pl.col("end").cum_max().over("track")
    )
    return (
        cases.select(track, "start", "end")
        .with_row_index()
        .sort("end")
        .join_asof(latest, left_on="end", right_on="began", by=track, check_sortedness=False)
        .sort("index")
        .select((pl.col("ended") >= pl.col("start")).fill_null(False))
        .to_series()
    )
