"""Rendezvous: two slow vessels that lie together, away from any berth."""

import numpy as np
import polars as pl

from wakeline.geo.geodesy import KNOT_MS, distance_m, to_space
from wakeline.tracks.model import SPAN
from wakeline.wording import WHO
from wakeline_plugins.traffic.events import causes
from wakeline_plugins.traffic.events.contacts import Moves, meetings
from wakeline_plugins.traffic.legs import Legs
from wakeline_plugins.traffic.parameters import EventParameters
from wakeline_plugins.traffic.rows import OTHER, lasting, whole
from wakeline_plugins.traffic.shore import QUAY_M, Shore
from wakeline_plugins.traffic.survey import Survey

_STEP_S = 120.0
_BREAK_S = 600.0
_ALONGSIDE_M = 100.0


def rendezvous(survey: Survey, stops: pl.DataFrame, params: EventParameters) -> pl.DataFrame:
    """Vessels made fast are left out before any are paired, or a marina would swamp the search."""
    berths = stops.filter("at_berth", ~pl.col("adrift"))
    made_fast = berths.filter("made_fast").select(SPAN)
    parts = survey.map(_slow, berths=made_fast, most_kn=params.under_way_kn)
    cases = meetings(parts, params.rendezvous_m, _BREAK_S, survey)
    cases = cases.with_columns(duration_min=(pl.col("end") - pl.col("start")) / 60).filter(
        pl.col("duration_min") >= params.rendezvous_min
    )

    def both(chosen: pl.DataFrame) -> pl.Series:
        return causes.during(cases, chosen) & causes.during(cases, chosen, "other_track")

    # Two vessels that never stir while they are heard are neighbours, wherever they lie.
    idle = stops.filter(
        ~pl.col("entry_seen") & ~pl.col("exit_seen") & (pl.col("swing_m") < _ALONGSIDE_M)
    )
    shore = Shore(cases)
    middle = (pl.col("start") + pl.col("end")) / 2
    midway = cases.with_columns(start=middle, end=middle)
    berthed = causes.during(midway, berths) | causes.during(midway, berths, "other_track")
    # However near the shore they are, two vessels that drift together lie at no quay.
    by_a_quay = shore.within(QUAY_M) & ~both(stops.filter("adrift"))
    crowded = shore.confined() | both(stops.filter("in_anchorage"))
    return cases.with_columns(
        causes.first_cause(
            (causes.is_working() | causes.is_working("other_"), causes.AT_WORK),
            (by_a_quay | berthed | both(idle), causes.AT_BERTH),
            (crowded & (pl.col("distance_m") > _ALONGSIDE_M), causes.NEIGHBOURS),
        ),
        explanation=pl.format(
            "{} and {} lay together for {}, {} m apart at the closest.",
            *(WHO, OTHER, lasting(pl.col("duration_min")), whole("distance_m")),
        ),
        time="start",
    )


def of_either(cases: pl.DataFrame) -> pl.DataFrame:
    """A span for each of the two vessels."""
    return pl.concat(cases.select("start", "end", track=side) for side in ("track", "other_track"))


def _slow(legs: Legs, berths: pl.DataFrame, most_kn: float) -> Moves:
    rows, sailed = legs.thinned(_STEP_S)
    track, seconds = legs.track[rows], legs.seconds[rows]
    points = to_space(legs.lon[rows], legs.lat[rows])
    slow = distance_m(points[:-1], points[1:]) < most_kn * KNOT_MS * np.diff(seconds)
    own = berths.filter(pl.col("track").is_between(legs.track[0], legs.track[-1]))
    spans = pl.DataFrame({"track": track[:-1], "start": seconds[:-1], "end": seconds[1:]})
    kept = sailed & slow & ~causes.during(spans, own).to_numpy()
    return Moves.of(track, seconds, points, np.flatnonzero(kept))
