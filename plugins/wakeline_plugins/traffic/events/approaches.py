"""Close approaches: a vessel under way and another, under way or at rest, at their closest."""

import numpy as np
import polars as pl

from wakeline.analysis import INSHORE_M, SILENCE_S, WHO, Legs, doublings, during, rounded
from wakeline.geo import KNOT_MS, distance_m, to_ecef
from wakeline.plugin import Context
from wakeline_plugins.traffic.events import exclusions as causes
from wakeline_plugins.traffic.events.encounters import Moves, meetings
from wakeline_plugins.traffic.events.vessels import Vessels
from wakeline_plugins.traffic.parameters import EventParameters
from wakeline_plugins.traffic.tables import OTHER

_LONGEST_DEGREE_M = 111_700.0
_BREAK_S = 120.0
_PACING_KN, _COMPANY_S = 3.0, 600.0
_ALONGSIDE_M, _ASSISTED_VESSELS = 100.0, 3
_BERTHING_S = 180.0
_PASSING_KN = 12.0
_TOUCHING_M = 50.0
_IN_LINE = np.cos(np.radians(20))  # between the courses, meeting or overtaking
_AROUND_S = 180.0  # of the tracks on either side, for a click to show
_PAIR = (pl.col("track") * 2**32 + pl.col("other_track")).alias("track")


def moves_under_way(legs: Legs, params: EventParameters) -> Moves:
    """Most fixes are at rest, which their degrees show without placing them in space."""
    least_m = params.under_way_kn * KNOT_MS * legs.leg_s
    most_m = _LONGEST_DEGREE_M * (np.abs(np.diff(legs.lon)) + np.abs(np.diff(legs.lat)))
    likely = legs.sailed & (legs.leg_s <= SILENCE_S) & (most_m >= least_m) & (least_m > 0)
    fix = np.flatnonzero(np.append(likely, False) | np.append(False, likely))
    points, leg = to_ecef(legs.lon[fix], legs.lat[fix]), fix[:-1]
    fast = likely[leg] & (distance_m(points[:-1], points[1:]) >= least_m[leg])
    first = np.flatnonzero(fast & ~legs.resting[leg])
    return Moves.of(legs.track[fix], legs.seconds[fix], points, first)


def passings(moving: Moves, slow: Moves, params: EventParameters, context: Context) -> pl.DataFrame:
    """The slow vessels are one group, so that no two of them are paired."""
    moves = Moves.concat([moving, slow])
    group = np.append(moving.track, np.full(len(slow.track), -1))
    found = meetings(moves, group, params.approach_m, _BREAK_S, context)
    paced = (pl.col("relative_kn") < _PACING_KN) | (pl.col("end") - pl.col("start") >= _COMPANY_S)
    return found.with_columns(paced=paced)


def assisting(found: pl.DataFrame) -> pl.Series:
    """The tracks that come alongside several vessels under way, as tugs and pilot boats do."""
    alongside = found.filter(
        pl.col("relative_kn") < _PACING_KN,
        pl.col("distance_m") < _ALONGSIDE_M,
        pl.min_horizontal("speed_kn", "other_speed_kn") >= _PACING_KN,
    )
    pairs = alongside.select("track", "other_track").unique()
    tracks = pl.concat([pairs["track"], pairs["other_track"]]).value_counts()
    return tracks.filter(pl.col("count") >= _ASSISTED_VESSELS)["track"]


def close_approaches(
    found: pl.DataFrame, met: pl.DataFrame, vessels: Vessels, params: EventParameters
) -> pl.DataFrame:
    """`met` are the rendezvous, to and from which two vessels come close of necessity."""
    cases = vessels.describe(found).filter(pl.col("vessel") != pl.col("other_vessel"))
    apart_m, margin_m, relative = pl.col("distance_m"), pl.col("margin_m"), pl.col("relative_kn")
    around = cases.with_columns(
        start=pl.col("time") - _BERTHING_S, end=pl.col("time") + _BERTHING_S
    )
    berths, at_sea = vessels.stops.filter("at_berth"), vessels.stops.filter(at_berth=False)
    berthing = during(around, berths) | during(around, berths, "other_track")
    met = met.filter(pl.col("routine").ne_missing(causes.AT_BERTH))
    meeting = during(around.with_columns(_PAIR), met.with_columns(_PAIR))
    hour = cases.with_columns(_PAIR, pl.col("start") - 3600, pl.col("end") + 3600)
    company = during(hour, cases.filter("paced").with_columns(_PAIR))
    # To run into each other at speed, and then to lie still, is no way to keep a rendezvous.
    collided = pl.max_horizontal(apart_m, margin_m) < _TOUCHING_M
    collided &= (relative >= _PASSING_KN / 2) & meeting
    collided &= pl.min_horizontal("speed_kn", "other_speed_kn") >= params.under_way_kn
    collided &= during(around, at_sea) & during(around, at_sea, "other_track")
    working = pl.col("assists") | pl.col("other_assists")

    speed, other = pl.col("speed_kn"), pl.col("other_speed_kn")
    resting = pl.min_horizontal(speed, other) < params.under_way_kn
    in_line = (speed**2 + other**2 - relative**2).abs() > 2 * speed * other * _IN_LINE
    narrows = in_line & (pl.col("shore_m") < INSHORE_M)
    allowed = 1.75 + narrows.cast(pl.Int8) / 2 + working.cast(pl.Int8)
    reach_m = params.approach_m
    closeness = -doublings(apart_m + 2 * margin_m + reach_m / 8, reach_m, -3, 1)
    margin = pl.when(margin_m >= 10).then(pl.format(", give or take {} m", rounded("margin_m")))
    passed = pl.format(
        "{} {} and {} {} {} {} m apart{}, at a relative {} kn.",
        *(WHO, _way("speed_kn"), OTHER, _way("other_speed_kn")),
        pl.when(collided).then(pl.lit("came to")).otherwise(pl.lit("passed")),
        *(rounded("distance_m"), margin.fill_null(""), rounded("relative_kn")),
    )
    return cases.with_columns(
        causes.first_cause(
            (berthing, causes.AT_BERTH),
            (working & (company | (relative < _PASSING_KN / 2)), causes.AT_WORK),
            (~collided & meeting, causes.PART),
            (~collided & company, causes.IN_COMPANY),
            (margin_m > reach_m / 2, causes.SPARSE),
        ),
        collided=collided,
        sort=pl.when(resting).then(0).when(in_line).then(1).otherwise(2),
        # A channel is as narrow for one pair of vessels as for another.
        likeness=pl.when(in_line & ~resting).then(closeness),
        weight=2 * closeness + doublings(relative, _PASSING_KN, -3, 0.5) + 2 * collided - allowed,
        explanation=pl.when(collided)
        .then(passed + " Both then lay still, as after a collision.")
        .otherwise(passed),
        duration_min=(pl.col("end") - pl.col("start")) / 60,
        start=pl.col("start") - _AROUND_S,
        end=pl.col("end") + _AROUND_S,
    )


def _way(speed: str) -> pl.Expr:
    moving = pl.format("at {} kn", rounded(speed))
    return pl.when(pl.col(speed) >= 0.5).then(moving).otherwise(pl.lit("at rest"))
