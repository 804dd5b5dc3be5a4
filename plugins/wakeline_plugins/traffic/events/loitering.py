"""Loitering: a vessel that keeps to one small area for long, away from berths and anchorages."""

import numpy as np
import polars as pl

from wakeline.analysis import (
    HOURS,
    INSHORE_M,
    QUAY_M,
    WHO,
    XYZ,
    Flags,
    Floats,
    Ints,
    Legs,
    doublings,
    duration_text,
    during,
    expand_ranges,
    group_ids,
    marked_runs,
    offsets_of,
    rounded,
    spans_of,
)
from wakeline.geo import KNOT_MS, distance_m
from wakeline_plugins.traffic.events import exclusions as causes
from wakeline_plugins.traffic.events.drifting import WAITING
from wakeline_plugins.traffic.events.vessels import Vessels
from wakeline_plugins.traffic.parameters import EventParameters

_STEPS = 20  # fixes in the shortest loitering
_SWING_M = 400.0  # more than a ship at anchor lies from the middle of its swing
_LYING_KN, _SETTLED_H = 1.0, 6.0
_CALL_H = 5 / 60
_PASSAGE, _PASSAGE_KN = 1.5, 1.5  # times and above its speed there: it is arriving or leaving


def loitering(spells: pl.DataFrame, vessels: Vessels, params: EventParameters) -> pl.DataFrame:
    cases, stops, speed = vessels.describe(spells), vessels.stops, pl.col("speed_kn")
    slow, inshore = speed < _LYING_KN, pl.col("shore_m") < INSHORE_M
    lying = slow & (pl.col("distance_m") < _SWING_M) & (pl.col("made_good") < 0.5)
    # A moment's pause by the shore is a call only at a known berth, or between runs, as a ferry's.
    berths = stops.filter("at_berth")
    calls = berths.filter(pl.col("made_fast") | (HOURS >= _CALL_H))
    at_berth = lying & (pl.col("shore_m") < QUAY_M) | during(cases, calls)
    at_berth |= (speed >= params.under_way_kn) & during(cases, berths)
    # To lie still is an event only for a vessel that stops for a while, well out.
    settled = ~pl.col("entry_seen") & ~pl.col("exit_seen") | (HOURS >= _SETTLED_H)
    at_anchor = lying & (inshore | settled) | slow & during(cases, stops.filter("in_anchorage"))
    # A vessel that is set steadily one way, too slowly to steer, may be without power.
    set_away = pl.when(slow).then((3 * pl.col("made_good") ** 2 - WAITING).clip(0)).otherwise(0)
    return cases.with_columns(
        causes.first_cause(
            (at_berth, causes.AT_BERTH),
            (at_anchor, causes.AT_ANCHOR),
            (pl.col("assists"), causes.AT_WORK),
            (causes.IS_FISHING, causes.AT_FISHING),
            (inshore & (pl.col("made_good") > 0.5), causes.MANOEUVRING),
        ),
        weight=doublings(60 * HOURS, params.loiter_min, 0, 2) / 2 + set_away - 2.25,
        explanation=pl.format(
            "{} stayed within {} m of one spot for {}, at {} kn on average.",
            *(WHO, rounded("distance_m"), duration_text(60 * HOURS), speed.round(1)),
        ),
        duration_min=60 * HOURS,
        time="start",
    )


def spells_of(legs: Legs, params: EventParameters) -> pl.DataFrame:
    least_s = 60 * params.loiter_min
    rows, sailed = legs.thinned(least_s / _STEPS)
    points, seconds = legs.points[rows], legs.seconds[rows]
    leg_s, leg_m = np.diff(seconds) * sailed, distance_m(points[:-1], points[1:]) * sailed
    first, last = marked_runs(_confined(points, leg_s, sailed, least_s, params.loiter_m))
    first, last = _trimmed(first, last, leg_m / np.maximum(leg_s, 1e-6) / KNOT_MS)
    long = seconds[last] - seconds[first] >= least_s
    first, last = first[long], last[long]

    counts = last - first + 1
    starts, within = offsets_of(counts)[:-1], points[expand_ranges(first, counts)]
    middle = (np.minimum.reduceat(within, starts) + np.maximum.reduceat(within, starts)) / 2
    reach_m = np.maximum.reduceat(distance_m(within, np.repeat(middle, counts, axis=0)), starts)
    log_m = np.append(0, np.cumsum(leg_m))
    sailed_m = log_m[last] - log_m[first]
    return spans_of(legs, rows[first], rows[last]).with_columns(
        **dict(zip(XYZ, middle.T, strict=True)),
        distance_m=reach_m,
        speed_kn=sailed_m / (seconds[last] - seconds[first]) / KNOT_MS,
        made_good=distance_m(points[first], points[last]) / np.maximum(sailed_m, 1),
    )


def _confined(
    points: Floats, leg_s: Floats, sailed: Flags, least_s: float, radius_m: float
) -> Flags:
    """The legs of every window of `least_s` whose fixes lie within the radius of their mean."""
    clock, path = np.append(0, np.cumsum(leg_s)), offsets_of(~sailed)
    end = np.searchsorted(clock, clock + least_s)
    start = np.flatnonzero(np.append(path, -1)[end] == path)
    start = start[distance_m(points[start], points[end[start]]) <= 2 * radius_m]
    end = end[start]
    ahead = np.append(sailed, [False, False])
    end += ahead[end] & ~ahead[end + 1]  # a path's last leg is short, and ends no window itself
    sums = np.vstack((np.zeros(3), np.cumsum(points - points[0], axis=0)))
    mean = points[0] + (sums[end + 1] - sums[start]) / (end + 1 - start)[:, None]
    inside = np.ones(len(start), bool)
    for step in range(int((end - start).max(initial=0)) + 1):
        offset = points.take(np.minimum(start + step, end), axis=0) - mean
        inside &= np.einsum("ij,ij->i", offset, offset) <= radius_m**2
    opened, closed = (np.bincount(fix[inside], minlength=len(points)) for fix in (start, end))
    return np.asarray(np.cumsum(opened - closed)[:-1] > 0)


def _trimmed(first: Ints, last: Ints, leg_kn: Floats) -> tuple[Ints, Ints]:
    """Without the legs on which the vessel comes and goes."""
    leg = expand_ranges(first, last - first)
    legs = pl.DataFrame(
        {"spell": group_ids(offsets_of(last - first)), "leg": leg, "kn": leg_kn[leg]}
    )
    slow = legs.filter(pl.col("kn") <= _PASSAGE * pl.col("kn").median().over("spell") + _PASSAGE_KN)
    ends = slow.group_by("spell", maintain_order=True).agg(
        first=pl.col("leg").min(), last=pl.col("leg").max() + 1
    )
    return ends["first"].to_numpy(), ends["last"].to_numpy()
