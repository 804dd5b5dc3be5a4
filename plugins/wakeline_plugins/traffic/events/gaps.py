"""AIS gaps: a vessel falls silent and moves on, where and while others are still heard."""

import numpy as np
import polars as pl

from wakeline.analysis import (
    GOOD_RECEPTION,
    HOURS,
    INSHORE_M,
    RECEPTION_CELL_M,
    WHO,
    XYZ,
    Floats,
    Ints,
    Legs,
    doublings,
    duration_text,
    during,
    heard_share,
    points_of,
    rounded,
)
from wakeline.geo import (
    DEGREE_M,
    KNOT_MS,
    NAUTICAL_MILE_M,
    look_up,
    shore_distance_m,
    to_degrees,
    to_ecef,
    to_surface,
    vessels_at_times,
)
from wakeline_plugins.traffic.events import exclusions as causes
from wakeline_plugins.traffic.events.outages import find_outages
from wakeline_plugins.traffic.events.vessels import Vessels
from wakeline_plugins.traffic.parameters import EventParameters

_BACK = tuple(f"back_{axis}" for axis in XYZ)
_DISTRICT_M, _SLOT_S = 20_000.0, 600.0
_MISSED_REPORTS = 5
_HOME_M = 2000.0
_HELD_ON = 1.0  # doubling less grave: the vessel was evidently where one would have guessed


def silences_of(legs: Legs, params: EventParameters) -> pl.DataFrame:
    """From the last fix before each to the first after it, with the place and motion of both."""
    limit_min = params.silence_min
    silent = legs.gap if limit_min is None else legs.same_track & (legs.leg_s >= 60 * limit_min)
    # Both the report and the leg beside it must show a speed, as either alone is often wrong.
    leg_kn = np.pad(
        np.where(legs.same_track & ~silent, legs.leg_kn, np.nan), 1, constant_values=np.nan
    )
    leg, course = np.flatnonzero(silent & ~legs.cut), np.nan_to_num(legs.tracks.column("cog"))
    intervals = pl.DataFrame({"track": legs.track[1:], "usual_s": legs.leg_s}).filter(
        legs.same_track
    )
    return pl.DataFrame(
        {
            "track": legs.track[leg],
            "start": legs.seconds[leg],
            "end": legs.seconds[leg + 1],
            **dict(zip(XYZ, legs.points[leg].T, strict=True)),
            **dict(zip(_BACK, legs.points[leg + 1].T, strict=True)),
            "course": course[leg],
            "back_course": course[leg + 1],
            "distance_m": legs.leg_m[leg],
            "speed_kn": np.nan_to_num(np.fmin(legs.sog[leg], leg_kn[leg])),
            "held_on": np.isin(leg, legs.held_on()),
        }
    ).join(intervals.group_by("track").median(), on="track", maintain_order="left")


def heard_of(legs: Legs) -> pl.DataFrame:
    """The vessels heard around each district, in each slot of time."""
    return vessels_at_times(legs.track, legs.seconds, legs.points, _DISTRICT_M, _SLOT_S)


def gaps_and_outages(
    silences: pl.DataFrame,
    heard: pl.DataFrame,
    passages: pl.DataFrame,
    vessels: Vessels,
    params: EventParameters,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    def others_heard(rows: pl.DataFrame, points: Floats) -> Ints:
        midway = rows.select(((pl.col("start") + pl.col("end")) / 2 // _SLOT_S).cast(pl.Int64))
        return look_up(heard, points, _DISTRICT_M, slot=midway.to_series())["vessels"].to_numpy()

    in_outage, outages = find_outages(silences, others_heard(silences, points_of(silences)))
    silences = silences.with_columns(in_outage=in_outage)
    under_way, apart_m = pl.col("speed_kn") >= params.under_way_kn, pl.col("distance_m")
    cases = vessels.describe(silences.filter(under_way | (apart_m > _HOME_M)))
    lost, found = points_of(cases), cases.select(_BACK).to_numpy().reshape(-1, 3)
    berths = vessels.stops.filter("at_berth")
    cases = cases.with_columns(
        from_berth=during(cases.with_columns(end="start"), berths),
        to_sea=shore_distance_m(found, 2 * INSHORE_M) > INSHORE_M,
        covered=_covered(cases, lost, found, passages),
        company=np.maximum(others_heard(cases, lost), others_heard(cases, found)),
    )
    # A berth where the vessel itself was heard needs no other vessel to prove the reception.
    slipped_out = pl.col("from_berth") & pl.col("to_sea")
    laid_up = (pl.col("shore_m") < INSHORE_M) & (apart_m < _HOME_M)
    unproven = pl.when(slipped_out).then(0.0).otherwise(5 * (1 - pl.col("covered")))
    moved = pl.when(~under_way).then(doublings(apart_m, 20_000, -3, 0)).otherwise(0)
    how = (
        pl.when(under_way)
        .then(pl.format("at {} kn", rounded("speed_kn")))
        .when("from_berth")
        .then(pl.lit("at a berth"))
        .otherwise(pl.lit("at rest"))
    )
    cases = cases.with_columns(
        causes.first_cause(
            (pl.col("in_outage"), causes.OUTAGE),
            (_MISSED_REPORTS * pl.col("usual_s") > 3600 * HOURS, causes.SPARSE),
            (laid_up | pl.col("from_berth") & ~slipped_out, causes.AT_BERTH),
            (~slipped_out & (pl.col("covered") < 0.5), causes.NO_COVERAGE),
            (~slipped_out & (pl.col("company") == 0), causes.NOBODY_HEARD),
        ),
        weight=doublings(HOURS, 2, -1, 0.5) + moved - unproven - _HELD_ON * pl.col("held_on"),
        likeness=0.0,  # any other silence here, or of this vessel, speaks of poor reception
        explanation=pl.format(
            "{} fell silent {} for {}, and was next heard {} nm away{}.",
            *(WHO, how, duration_text(60 * HOURS), (apart_m / NAUTICAL_MILE_M).round(1)),
            pl.when(slipped_out).then(pl.lit(", at sea")).otherwise(pl.lit("")),
        ),
        duration_min=60 * HOURS,
        time="start",
    )
    return cases, outages


def _covered(cases: pl.DataFrame, lost: Floats, found: Floats, passages: pl.DataFrame) -> Floats:
    """The share of the water that the vessel may have sailed in which others are heard well.

    That is the straight way and, unless it held on, the water ahead and the water it came from.
    """
    run_m = cases.select(pl.col("speed_kn") * KNOT_MS * 1800 * HOURS).to_series().to_numpy()
    run_m = np.minimum(run_m, 5 * RECEPTION_CELL_M)
    beyond = [
        _ahead(points, cases[course].to_numpy(), share * sign * run_m)
        for points, course, sign in ((lost, "course", 1), (found, "back_course", -1))
        for share in (0.5, 1)
    ]
    between = [to_surface(lost + share * (found - lost)) for share in np.linspace(0, 1, 5)]
    good = [
        heard_share(passages, points, own=1) >= GOOD_RECEPTION for points in (*between, *beyond)
    ]
    straight = np.mean(good[: len(between)], axis=0)
    around = np.minimum(straight, np.mean(good[len(between) :], axis=0))
    return np.asarray(np.where(cases["held_on"].to_numpy(), straight, around), float)


def _ahead(points: Floats, course_deg: Floats, run_m: Floats) -> Floats:
    (lon, lat), course, run_deg = to_degrees(points), np.radians(course_deg), run_m / DEGREE_M
    east = run_deg * np.sin(course) / np.cos(np.radians(lat))
    return to_ecef(lon + east, lat + run_deg * np.cos(course))
