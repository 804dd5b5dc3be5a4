"""Close approaches: two vessels under way, at their closest point."""

import numpy as np
import polars as pl
from scipy.spatial import KDTree

from wakeline.geo.geodesy import KNOT_MS, distance_m, to_space
from wakeline.wording import WHO
from wakeline_plugins.traffic.events import causes
from wakeline_plugins.traffic.events.contacts import Moves, meetings
from wakeline_plugins.traffic.legs import Legs
from wakeline_plugins.traffic.parameters import EventParameters
from wakeline_plugins.traffic.places import points_of
from wakeline_plugins.traffic.rows import OTHER, whole
from wakeline_plugins.traffic.shore import Shore
from wakeline_plugins.traffic.survey import Survey

_LONGEST_DEGREE_M = 111_700.0
_BREAK_S = 120.0
_PACING_KN, _COMPANY_S = 1.5, 600.0
_OUTING_S, _OUTING_MEETINGS = 3600.0, 3
_WORKING_KN = 6.0
_BERTHING_S = 180.0
_BUSY_M, _BUSY_MEETINGS, _REGULAR_MEETINGS = 1000.0, 6, 3
_CLOSE_INSHORE, _CLOSE_IN_BUSY_WATER = 0.5, 0.25  # of the distance asked for
_TOLD_MARGIN_M = 10.0
_AROUND_S = 180.0  # of the tracks on either side, for a click to show
_PAIR = ("track", "other_track")


def close_approaches(survey: Survey, params: EventParameters) -> pl.DataFrame:
    return meetings(survey.map(_under_way, params=params), params.approach_m, _BREAK_S, survey)


def _under_way(legs: Legs, params: EventParameters) -> Moves:
    """Most fixes are at rest, which their degrees show without placing them in space."""
    least_m = params.under_way_kn * KNOT_MS * legs.leg_s
    most_m = _LONGEST_DEGREE_M * (np.abs(np.diff(legs.lon)) + np.abs(np.diff(legs.lat)))
    likely = legs.sailed & (most_m >= least_m) & (least_m > 0)
    fix = np.flatnonzero(np.append(likely, False) | np.append(False, likely))
    points, leg = to_space(legs.lon[fix], legs.lat[fix]), fix[:-1]
    first = np.flatnonzero(likely[leg] & (distance_m(points[:-1], points[1:]) >= least_m[leg]))
    return Moves.of(legs.track[fix], legs.seconds[fix], points, first)


def judged(
    cases: pl.DataFrame, stops: pl.DataFrame, met: pl.DataFrame, params: EventParameters
) -> pl.DataFrame:
    relative, lasts_s = pl.col("relative_kn"), pl.col("end") - pl.col("start")
    cases = cases.with_columns(paced=(relative < _PACING_KN) | (lasts_s >= _COMPANY_S))
    outing, paced = _of_the_pair(cases, _OUTING_S)
    company = pl.lit(paced > 0) | pl.lit(outing >= _OUTING_MEETINGS)
    working = causes.is_working() | causes.is_working("other_")

    around = cases.with_columns(
        start=pl.col("time") - _BERTHING_S, end=pl.col("time") + _BERTHING_S
    )
    berths = stops.filter("at_berth")
    berthing = causes.during(around, berths) | causes.during(around, berths, "other_track")
    pair = (pl.col("track") * 2**32 + pl.col("other_track")).alias("track")
    met = met.filter(pl.col("routine").ne_missing(causes.AT_BERTH))
    meeting = causes.during(around.with_columns(pair), met.with_columns(pair))

    # Where vessels often pass close, only the closest of strangers stand out.
    share = (pl.col("distance_m") + pl.col("margin_m")) / params.approach_m
    regulars = pl.lit(_of_the_pair(cases, causes.WEEK_S / 2)[0] >= _REGULAR_MEETINGS)
    usual = pl.lit(_in_busy_water(cases)) & (regulars | (share > _CLOSE_IN_BUSY_WATER))
    usual |= Shore(cases).confined() & (share > _CLOSE_INSHORE)
    margin = pl.when(pl.col("margin_m") >= _TOLD_MARGIN_M).then(
        pl.format(", give or take {} m", whole("margin_m"))
    )
    return cases.with_columns(
        causes.first_cause(
            (working & (company | (relative < _WORKING_KN)), causes.AT_WORK),
            (company, causes.IN_COMPANY),
            (meeting, causes.MEETING),
            (berthing, causes.AT_BERTH),
            ((share > 1) | (pl.col("margin_m") > params.approach_m / 2), causes.SPARSE),
            (usual, causes.USUAL_HERE),
        ),
        explanation=pl.format(
            "{} at {} kn and {} at {} kn passed {} m apart{}, at a relative {} kn.",
            *(WHO, whole("speed_kn"), OTHER, whole("other_speed_kn")),
            *(whole("distance_m"), margin.fill_null(""), whole("relative_kn")),
        ),
        duration_min=lasts_s / 60,
        start=pl.col("start") - _AROUND_S,
        end=pl.col("end") + _AROUND_S,
    )


def _of_the_pair(cases: pl.DataFrame, within_s: float) -> tuple[pl.Series, pl.Series]:
    """For each case, its pair's meetings that come within this time of it, and the paced ones.

    The cases are in the order of pair and time.
    """
    since_s = pl.col("start").min()
    apart_s = pl.col("end").max() - since_s + 2 * within_s
    shift = pl.struct(_PAIR).rle_id() * apart_s - since_s
    start, end = cases.select(pl.col("start") + shift, pl.col("end") + shift).to_numpy().T
    first = np.searchsorted(end, start - within_s)
    stop = np.searchsorted(start, end + within_s, "right")
    paced = np.append(0, np.cumsum(cases["paced"].to_numpy()))
    return pl.Series(stop - first), pl.Series(paced[stop] - paced[first])


def _in_busy_water(cases: pl.DataFrame) -> pl.Series:
    """Whether several other meetings lie within a kilometre and about a week."""
    time = cases["time"].to_numpy()[:, None] * _BUSY_M / causes.WEEK_S
    points = np.hstack((points_of(cases), time))
    found = KDTree(points).query(points, [_BUSY_MEETINGS], distance_upper_bound=_BUSY_M)[0]
    return pl.Series(np.isfinite(found[:, 0]))
