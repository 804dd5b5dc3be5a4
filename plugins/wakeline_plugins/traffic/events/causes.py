"""The ordinary causes for which a case is left off the list."""

import numpy as np
import polars as pl
from scipy.spatial import KDTree

from wakeline_plugins.traffic.places import points_of

AT_BERTH = "at or near a berth"
AT_ANCHOR = "at anchor or made fast"
NEIGHBOURS = "neighbours in an anchorage or inshore"
AT_WORK = "a tug or pilot at work"
IN_COMPANY = "sailing in company"
USUAL_HERE = "usual in those waters"
SLOW_PASSAGE = "a slow passage in confined water"
SPARSE = "too few fixes to tell"
OUTAGE = "in a receiver's outage"
NO_COVERAGE = "at the edge of coverage"
MEETING = "part of a rendezvous"
REPEAT = "the same vessel again in the same place"

WORKING_CRAFT = ("tug", "pilot")
WEEK_S = 7 * 86_400.0

_EARLIER = 32


def first_cause(*cases: tuple[pl.Expr | pl.Series, str]) -> pl.Expr:
    """The `routine` column: the cause of the first case that holds, or null."""
    return pl.coalesce(pl.when(holds).then(pl.lit(cause)) for holds, cause in cases).alias(
        "routine"
    )


def without_repeats(cases: pl.DataFrame, within_m: float) -> pl.DataFrame:
    """Where a vessel does the same thing in one place within a week, only the first is listed."""
    row = cases["routine"].is_null().arg_true().to_numpy()
    listed = cases[row]
    time, track = listed["time"].to_numpy(), listed["track"].to_numpy()
    keys = np.column_stack((points_of(listed) / within_m, time / WEEK_S, 2 * track))
    near = KDTree(keys).query(keys, _EARLIER, distance_upper_bound=1)[1]
    repeats = (np.append(time, np.inf)[near] < time[:, None]).any(axis=1)
    return cases.with_columns(cases["routine"].scatter(row[repeats], REPEAT))


def is_working(prefix: str = "") -> pl.Expr:
    return pl.col(f"{prefix}ship_type").is_in(WORKING_CRAFT).fill_null(False)


def during(cases: pl.DataFrame, stops: pl.DataFrame, track: str = "track") -> pl.Series:
    """Whether each case's vessel has one of these stops between its `start` and `end`."""
    latest = stops.sort("start").select(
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
