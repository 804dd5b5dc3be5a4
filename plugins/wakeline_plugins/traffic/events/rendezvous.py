"""Rendezvous: two slow vessels that lie together, away from any berth."""

import numpy as np
import polars as pl

from wakeline.analysis import (
    HOURS,
    INSHORE_M,
    QUAY_M,
    SILENCE_S,
    SPAN,
    WHO,
    Legs,
    doublings,
    duration_text,
    during,
    rounded,
)
from wakeline.geo import KNOT_MS, distance_m, look_up, to_ecef, vessels_at_times
from wakeline.plugin import Context, LegMapper
from wakeline_plugins.traffic.events import exclusions as causes
from wakeline_plugins.traffic.events.encounters import Moves, meetings
from wakeline_plugins.traffic.events.vessels import OPEN_SEA_M, Vessels
from wakeline_plugins.traffic.parameters import EventParameters
from wakeline_plugins.traffic.tables import OTHER

_STEP_S = 120.0
_BREAK_S = 600.0
_ALONGSIDE_M = 100.0
_CROWD_VESSELS, _CROWD_M = 10, 300.0


def slow_moves(mapper: LegMapper, stops: pl.DataFrame, params: EventParameters) -> Moves:
    """The slow legs, but for those at a berth or in a crowd, where everybody has neighbours.

    Leaving them out before any are paired keeps a marina from swamping the searches.
    """
    berths = stops.filter("made_fast", ~pl.col("adrift")).select(SPAN)
    moves = Moves.concat(mapper.map(_slow, berths=berths, max_kn=params.under_way_kn))
    seconds, points = moves.times[:, 0], moves.ends[:, 0]
    crowds = vessels_at_times(moves.track, seconds, points, _CROWD_M, _BREAK_S)
    slot = (seconds // _BREAK_S).astype(np.int64)
    around = look_up(crowds, points, _CROWD_M, slot=slot)["vessels"].to_numpy()
    return moves.only(around <= _CROWD_VESSELS)


def _slow(legs: Legs, berths: pl.DataFrame, max_kn: float) -> Moves:
    rows, sailed = legs.thinned(_STEP_S)
    track, seconds = legs.track[rows], legs.seconds[rows]
    points = to_ecef(legs.lon[rows], legs.lat[rows])
    leg_m, leg_s = distance_m(points[:-1], points[1:]), np.diff(seconds)
    slow = leg_m < max_kn * KNOT_MS * np.minimum(leg_s, SILENCE_S / 2)
    spans = pl.DataFrame({"track": track[:-1], "start": seconds[:-1], "end": seconds[1:]})
    middle = spans.with_columns(
        start=(middle_s := (pl.col("start") + pl.col("end")) / 2), end=middle_s
    )
    kept = sailed & slow & ~during(middle, legs.tracks.own(berths)).to_numpy()
    return Moves.of(track, seconds, points, np.flatnonzero(kept))


def rendezvous(
    moves: Moves, vessels: Vessels, params: EventParameters, context: Context
) -> pl.DataFrame:
    cases = meetings(moves, moves.track, params.rendezvous_m, _BREAK_S, context)
    cases = vessels.describe(cases.filter(params.rendezvous_min <= 60 * HOURS))
    cases, stops = cases.filter(pl.col("vessel") != pl.col("other_vessel")), vessels.stops
    middle = (pl.col("start") + pl.col("end")) / 2
    midway = cases.with_columns(start=middle, end=middle)

    def in_stops(*which: pl.Expr | str) -> pl.Series:
        """How many of the two vessels lie in such a stop, halfway through."""
        chosen = stops.filter(*which)
        return during(midway, chosen).cast(pl.Int8) + during(midway, chosen, "other_track")

    # Two vessels that never stir while they are heard are neighbours, wherever they lie.
    idle = in_stops(~pl.col("entry_seen"), ~pl.col("exit_seen"), ~pl.col("adrift"))
    # However near the shore they are, two vessels that drift together lie at no quay.
    by_a_quay = (pl.col("shore_m") < QUAY_M) & (in_stops("adrift") < 2)
    berthed = in_stops("at_berth", ~pl.col("adrift")) > 0
    crowded = (pl.col("shore_m") < INSHORE_M) | (in_stops("in_anchorage") == 2)
    closeness = -doublings(pl.col("distance_m"), params.rendezvous_m / 3, 0, 2)
    at_sea = doublings(pl.col("shore_m"), OPEN_SEA_M / 2, -2, 0)
    return cases.with_columns(
        causes.first_cause(
            (by_a_quay | berthed | (idle == 2), causes.AT_BERTH),
            (pl.col("assists") | pl.col("other_assists"), causes.AT_WORK),
            (crowded & (pl.col("distance_m") > _ALONGSIDE_M), causes.NEIGHBOURS),
        ),
        weight=0.75 + closeness + at_sea + doublings(HOURS, 0.5, 0, 2) / 4 - idle,
        explanation=pl.format(
            "{} and {} lay together for {}, {} m apart at the closest.",
            *(WHO, OTHER, duration_text(60 * HOURS), rounded("distance_m")),
        ),
        duration_min=60 * HOURS,
        time="start",
    )
