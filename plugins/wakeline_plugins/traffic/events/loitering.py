"""Loitering: a vessel that keeps to one small area for long, away from berths and anchorages."""

import numpy as np
import polars as pl

from wakeline.arrays import Flags, Floats, Ints, marked_runs, offsets_of, owners_of, rows_of
from wakeline.geo.geodesy import KNOT_MS, distance_m
from wakeline.wording import WHO
from wakeline_plugins.traffic.events import causes
from wakeline_plugins.traffic.events.rendezvous import of_either
from wakeline_plugins.traffic.legs import Legs
from wakeline_plugins.traffic.parameters import EventParameters
from wakeline_plugins.traffic.places import XYZ, shared_by, with_places
from wakeline_plugins.traffic.rows import lasting, whole, with_vessels
from wakeline_plugins.traffic.shore import INSHORE_M, QUAY_M, Shore
from wakeline_plugins.traffic.stops import HOURS, spans_of
from wakeline_plugins.traffic.survey import Survey

_STEPS = 20  # fixes in the shortest loitering
_SWING_M = 300.0  # more than a ship at anchor lies from the middle of its swing
_LYING_KN, _ANCHORING_KN, _SETTLED_H = 0.5, 1.0, 6.0
_CALL_H = 5 / 60
_GROUND_M, _GROUND_VESSELS = 3000.0, 6
_MADE_GOOD = 0.5  # of the distance sailed
_REPEAT_M = 5000.0
_PASSAGE, _PASSAGE_KN = 1.5, 1.5  # times and above its speed there: it is arriving or leaving


def loitering(
    survey: Survey, stops: pl.DataFrame, met: pl.DataFrame, params: EventParameters
) -> pl.DataFrame:
    cases = with_vessels(with_places(pl.concat(survey.map(_spells, params=params))), survey.fleet)
    berths, shore, speed = stops.filter("at_berth"), Shore(cases), pl.col("speed_kn")
    tethered, confined = pl.col("distance_m") < _SWING_M, shore.confined()
    lying = tethered & (speed < _LYING_KN)
    # A moment's pause by the shore is a call only at a known berth, or between runs, as a ferry's.
    calls = berths.filter(pl.col("made_fast") | (HOURS >= _CALL_H))
    at_berth = lying & shore.within(QUAY_M) | causes.during(cases, calls)
    at_berth |= (speed >= params.under_way_kn) & causes.during(cases, berths)
    # To lie still is an event only for a vessel that stops for a while, well out.
    inshore = confined | shared_by(cases, berths, "track", INSHORE_M, 1)
    settled = ~pl.col("entry_seen") & ~pl.col("exit_seen") | (HOURS >= _SETTLED_H)
    at_anchor = lying & (inshore | settled)
    at_anchor |= (speed < _ANCHORING_KN) & causes.during(cases, stops.filter("in_anchorage"))
    meeting = causes.during(cases, of_either(met.filter(pl.col("routine").is_null())))
    cases = cases.with_columns(
        causes.first_cause(
            (at_berth, causes.AT_BERTH),
            (at_anchor, causes.AT_ANCHOR),
            (causes.is_working(), causes.AT_WORK),
            (confined & (pl.col("made_good") > _MADE_GOOD), causes.SLOW_PASSAGE),
            (meeting, causes.MEETING),
        ),
        explanation=pl.format(
            "{} stayed within {} m of one spot for {}, at {} kn on average.",
            *(WHO, whole("distance_m"), lasting(60 * HOURS), speed.round(1)),
        ),
        duration_min=60 * HOURS,
        time="start",
    )
    unexplained = cases.filter(pl.col("routine").is_null())
    grounds = shared_by(cases, unexplained, "track", _GROUND_M, _GROUND_VESSELS)
    usual = pl.coalesce("routine", causes.first_cause((grounds, causes.USUAL_HERE)))
    return causes.without_repeats(cases.with_columns(usual), _REPEAT_M)


def _spells(legs: Legs, params: EventParameters) -> pl.DataFrame:
    least_s = 60 * params.loiter_min
    rows, sailed = legs.thinned(least_s / _STEPS)
    points, seconds = legs.points[rows], legs.seconds[rows]
    leg_s, leg_m = np.diff(seconds) * sailed, distance_m(points[:-1], points[1:]) * sailed
    first, last = marked_runs(_confined(points, leg_s, sailed, least_s, params.loiter_m))
    first, last = _trimmed(first, last, leg_m / np.maximum(leg_s, 1e-6) / KNOT_MS)
    long = seconds[last] - seconds[first] >= least_s
    first, last = first[long], last[long]

    counts = last - first + 1
    starts, within = offsets_of(counts)[:-1], points[rows_of(first, counts)]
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
    leg = rows_of(first, last - first)
    legs = pl.DataFrame(
        {"spell": owners_of(offsets_of(last - first)), "leg": leg, "kn": leg_kn[leg]}
    )
    slow = legs.filter(pl.col("kn") <= _PASSAGE * pl.col("kn").median().over("spell") + _PASSAGE_KN)
    ends = slow.group_by("spell", maintain_order=True).agg(
        first=pl.col("leg").min(), last=pl.col("leg").max() + 1
    )
    return ends["first"].to_numpy(), ends["last"].to_numpy()
