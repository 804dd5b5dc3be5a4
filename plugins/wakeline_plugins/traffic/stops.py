"""Stops, and whether each is at a berth, in an anchorage, or somewhere that nobody else lies."""

import numpy as np
import polars as pl

from wakeline.arrays import Ints, marked_runs, offsets_of, owners_of, rows_of
from wakeline_plugins.traffic.legs import Legs
from wakeline_plugins.traffic.places import XYZ, shared_by, with_places
from wakeline_plugins.traffic.rows import timed
from wakeline_plugins.traffic.shore import QUAY_M, Shore

HOURS = (pl.col("end") - pl.col("start")) / 3600
SWINGING_M = 15.0
"""A vessel that is made fast keeps nearer than this to its usual spot, half of the time."""

_LEAST_S = 30.0
_WIDEST_SWING_M = 150.0
_DRIFT_S, _DRIFT_M, _QUARTERS = 900.0, 10.0, 4
_FAST_H = 6.0  # no vessel at anchor or adrift lies dead still through a turn of the tide
_BERTH_M, _BERTH_OCCASIONS, _OCCASION_S = 100.0, 5, 6 * 3600
_ANCHORAGE_M, _ANCHORAGE_VESSELS, _ANCHORED_H = 2000.0, 4, 1.0


def stops_of(legs: Legs) -> pl.DataFrame:
    """Each stop's span, its median place, its `swing_m` about that, and the status it reports."""
    first, last = marked_runs(legs.resting)
    lasts = legs.seconds[last] - legs.seconds[first] >= _LEAST_S
    first, last = first[lasts], last[lasts]
    rows = rows_of(first, last - first + 1)
    status = legs.tracks.fixes["status"].gather(rows)
    fixes = pl.DataFrame(legs.points[rows], XYZ, orient="row").with_columns(
        stop=owners_of(offsets_of(last - first + 1)),
        moored=_says(status, r"(?i)moor|^5$"),
        anchored=_says(status, r"(?i)anchor|^1$"),
    )
    squared = pl.sum_horizontal((pl.col(c) - pl.col(c).median().over("stop")) ** 2 for c in XYZ)
    figures = (
        fixes.with_columns(swing_m=squared.sqrt())
        .group_by("stop", maintain_order=True)
        .agg(pl.col(*XYZ, "swing_m").median(), pl.col("moored", "anchored").mean() > 0.5)
    )
    return spans_of(legs, first, last).hstack(figures.drop("stop"))


def stops_with_drift(legs: Legs) -> pl.DataFrame:
    """With `adrift` for the stops that move on from each quarter of their time to the next.

    A vessel at a quay has a wide swing too if it shifts berth, or its fixes scatter. But it then
    keeps its median place for a while.
    """
    stops = stops_of(legs)
    long = stops.with_row_index("stop").filter(3600 * HOURS >= _DRIFT_S)
    first, counts = legs.tracks.rows(long.with_columns(timed("start", "end")))
    rows, stop = rows_of(first, counts), owners_of(offsets_of(counts))
    start, end = (long[name].to_numpy()[stop] for name in ("start", "end"))
    quarter = (_QUARTERS * (legs.seconds[rows] - start) // (end - start)).clip(0, _QUARTERS - 1)
    step_m = pl.sum_horizontal(pl.col(XYZ).diff().over("stop") ** 2, ignore_nulls=False).sqrt()
    adrift = (
        pl.DataFrame(legs.points[rows], XYZ, orient="row")
        .group_by(stop=long["stop"].gather(stop), quarter=pl.Series(quarter), maintain_order=True)
        .median()
        .with_columns(moves=step_m >= _DRIFT_M)
        .filter(pl.col("moves").sum().over("stop") == _QUARTERS - 1)
    )
    return stops.with_columns(adrift=pl.int_range(pl.len()).is_in(adrift["stop"].implode()))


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


def _says(status: pl.Series, pattern: str) -> pl.Series:
    words = status.unique().cast(pl.String).drop_nulls()
    return status.is_in(words.filter(words.str.contains(pattern)).to_list()).fill_null(False)


def judge_stops(stops: pl.DataFrame) -> pl.DataFrame:
    """Add `at_berth`, and `in_anchorage` for the others where several vessels lie for long.

    A stop is `made_fast` where the data itself shows the berth, and not only the coastline.
    """
    stops = with_places(stops)
    occasions = stops.with_columns(occasion=pl.struct("track", pl.col("start") // _OCCASION_S))
    frequented = shared_by(stops, occasions, "occasion", _BERTH_M, _BERTH_OCCASIONS)
    lasting = HOURS >= _ANCHORED_H
    swings = lasting & (pl.col("swing_m") >= SWINGING_M)
    made_fast = ~swings & (frequented | pl.col("moored") | (HOURS >= _FAST_H))
    by_a_quay = Shore(stops).within(QUAY_M) & ~(pl.col("anchored") & swings)
    by_a_quay &= pl.col("swing_m") < _WIDEST_SWING_M
    stops = stops.with_columns(made_fast=made_fast, at_berth=made_fast | by_a_quay)
    lying = stops.filter(lasting & ~pl.col("at_berth"))
    shared = shared_by(stops, lying, "track", _ANCHORAGE_M, _ANCHORAGE_VESSELS)
    return stops.with_columns(in_anchorage=~pl.col("at_berth") & (shared | pl.col("anchored")))
