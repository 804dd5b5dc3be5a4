"""Ships that lose way: drifting and sudden stops, as the Danish Maritime Authority defines them."""

import numpy as np
import polars as pl

from wakeline.analysis import (
    HOURS,
    INSHORE_M,
    LARGE_M,
    WHO,
    XYZ,
    Flags,
    Ints,
    Legs,
    doublings,
    duration_text,
    during,
    marked_runs,
    offsets_of,
    rounded,
    spans_of,
)
from wakeline.geo import KNOT_MS, NAUTICAL_MILE_M, distance_m, wrap_deg
from wakeline_plugins.traffic.events import exclusions as causes
from wakeline_plugins.traffic.events.vessels import Vessels

_DRIFT_KN, _OFF_COURSE_DEG, _DRIFT_S, _DRIFT_M = (0.9, 5.0), 45.0, 600.0, 500.0
_UNPOWERED_KN = 3.0  # with no heading, only a slow drift can be told from a slow passage
_BREAK_S, _ANCHORING_S = 300.0, 1200.0
_FROM_KN, _TO_KN, _HELD_S = 7.0, 1.0, 60.0
_WITHIN_S = 90.0  # 30 s, and the minute to which many feeds are thinned
_AROUND_S = 180.0

WAITING = 2 * doublings(pl.max_horizontal("slow_h", HOURS), 3, 0, 2) + (~pl.col("entry_seen")).cast(
    pl.Int8
)
"""Less grave by this: a ship that drifts for hours, or when first heard, waits for orders."""


def drifts_of(legs: Legs) -> pl.DataFrame:
    """Spells of slow way that is not ahead or, with no heading reported, of any slow way."""
    off_deg = np.abs(wrap_deg(legs.tracks.column("heading") - legs.tracks.column("cog")))
    blind = np.isnan(off_deg)
    slow = (legs.sog >= _DRIFT_KN[0] / 2) & (
        legs.sog <= np.where(blind, _UNPOWERED_KN, _DRIFT_KN[1])
    )
    fix = slow & ~(off_deg < _OFF_COURSE_DEG)
    first, last = _spells(legs, fix[:-1] & fix[1:] & legs.sailed)
    lasts_s, apart_m = (
        legs.seconds[last] - legs.seconds[first],
        distance_m(legs.points[first], legs.points[last]),
    )
    speed_kn = apart_m / np.maximum(lasts_s, 1) / KNOT_MS
    real = (lasts_s >= _DRIFT_S) & (apart_m >= _DRIFT_M) & (speed_kn >= _DRIFT_KN[0])
    first, last = first[real], last[real]
    headings, off = offsets_of(~blind), np.append(0, np.cumsum(np.nan_to_num(off_deg), dtype=float))
    reported = headings[last + 1] - headings[first]
    return spans_of(legs, first, last).with_columns(
        **dict(zip(XYZ, legs.points[first].T, strict=True)),
        distance_m=apart_m[real],
        speed_kn=speed_kn[real],
        off_deg=(off[last + 1] - off[first]) / np.maximum(reported, 1),
        blind=2 * reported <= last - first,
    )


def _spells(legs: Legs, marked: Flags) -> tuple[Ints, Ints]:
    """Runs of marked legs, joined across short breaks."""
    first, last = marked_runs(marked)
    apart_s = legs.seconds[first[1:]] - legs.seconds[last[:-1]]
    joined = (legs.track[first[1:]] == legs.track[last[:-1]]) & (apart_s <= _BREAK_S)
    return np.delete(first, np.flatnonzero(joined) + 1), np.delete(last, np.flatnonzero(joined))


def drifting(spells: pl.DataFrame, vessels: Vessels) -> pl.DataFrame:
    cases, speed, blind = vessels.describe(spells), pl.col("speed_kn"), pl.col("blind")
    lost_way = (pl.col("cruise_kn") > 3 * speed) & (3600 * HOURS >= 2 * _DRIFT_S)
    cases = cases.filter(pl.col("length_m") >= LARGE_M, ~blind | lost_way)
    around = cases.with_columns(pl.col("start") - _ANCHORING_S, pl.col("end") + _ANCHORING_S)
    sign = (
        pl.when(blind)
        .then(pl.format("though it makes {} kn on passage", rounded("cruise_kn")))
        .otherwise(pl.format("with its bow {}° off its course", rounded("off_deg")))
    )
    return cases.with_columns(
        causes.first_cause(
            (during(around, vessels.stops.filter("at_berth")), causes.AT_BERTH),
            (during(around, vessels.stops.filter("in_anchorage", HOURS >= 1)), causes.AT_ANCHOR),
            (causes.IS_FISHING, causes.AT_FISHING),
            (pl.col("assists"), causes.AT_WORK),
            (pl.col("shore_m") < INSHORE_M / 4, causes.MANOEUVRING),
        ),
        weight=1.25 + doublings(HOURS, 0.5, -2, 0) - blind.cast(pl.Int8) / 2 - WAITING,
        explanation=pl.format(
            "{} drifted {} nm in {}, at {} kn, {}.",
            *(WHO, (pl.col("distance_m") / NAUTICAL_MILE_M).round(1), duration_text(60 * HOURS)),
            *(speed.round(1), sign),
        ),
        duration_min=60 * HOURS,
        time="start",
    )


def stoppings_of(legs: Legs) -> pl.DataFrame:
    """Falls of the reported speed from passage to rest, with the `made_kn` of the fixes before."""
    fast, still = np.flatnonzero(legs.sog > _FROM_KN), legs.sog < _TO_KN
    first, last = marked_runs(still[:-1] & still[1:] & legs.sailed)
    before = np.append(0, fast)[np.searchsorted(fast, first)]
    sudden = (legs.sog[before] > _FROM_KN) & (legs.track[before] == legs.track[first])
    sudden &= legs.seconds[first] - legs.seconds[before] <= _WITHIN_S
    sudden &= legs.seconds[last] - legs.seconds[first] >= _HELD_S
    before, first, last = before[sudden], first[sudden], last[sudden]
    spans = legs.spans(before, before).with_columns(
        pl.col("start") - pl.duration(seconds=_AROUND_S)
    )
    earlier = np.maximum(
        np.minimum(legs.tracks.rows(spans)[0], before - 1),
        np.searchsorted(legs.track, legs.track[first]),
    )
    run_s = np.maximum(legs.seconds[before] - legs.seconds[earlier], 1)
    return spans_of(legs, before, first).with_columns(
        **dict(zip(XYZ, legs.points[first].T, strict=True)),
        speed_kn=legs.sog[before],
        made_kn=distance_m(legs.points[earlier], legs.points[before]) / run_s / KNOT_MS,
        duration_min=(legs.seconds[last] - legs.seconds[first]) / 60,
    )


def sudden_stops(stoppings: pl.DataFrame, vessels: Vessels) -> pl.DataFrame:
    cases = vessels.describe(stoppings).filter(pl.col("length_m") >= LARGE_M)
    borne_out = pl.col("made_kn") > _FROM_KN / 2
    told = pl.format("from {} kn to rest in {} s", rounded("speed_kn"), rounded(3600 * HOURS))
    cases = cases.with_columns(
        weight=pl.when(borne_out).then(doublings(pl.col("made_kn"), 12, -1, 1)).otherwise(-2.5),
        explanation=pl.when(borne_out)
        .then(pl.format("{} came {}.", WHO, told))
        .otherwise(
            pl.format(
                "{} reported a fall {}. Its positions show no such speed, so its equipment may be "
                "at fault.",
                *(WHO, told),
            )
        ),
        time="end",
        start=pl.col("start") - _AROUND_S,
        end=pl.col("end") + 60 * pl.col("duration_min"),
    )
    # A ship that stops dead by the shore may be aground. One of unknown size is likelier a launch.
    after = cases.with_columns(end=pl.col("time") + _AROUND_S)
    at_berth = during(after, vessels.stops.filter("made_fast"))
    at_berth |= during(after, vessels.stops.filter("at_berth")) & ~cases["declared"]
    return cases.with_columns(causes.first_cause((at_berth, causes.AT_BERTH)))
