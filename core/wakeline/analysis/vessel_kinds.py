"""Each vessel's kind and likely length: from its declared type or, with none, from how it sails."""

import numpy as np
import polars as pl

from wakeline.analysis.stops import INSHORE_M, says
from wakeline.geo.geodesy import KNOT_MS, distance_m
from wakeline.geo.shore import shore_distance_m
from wakeline.tracks.legs import Legs

SHIP, PASSENGER, WORK, FAST_BOAT, FISHING, SMALL = VESSEL_KINDS = (
    *("ship", "passenger vessel", "work boat", "fast boat", "fishing vessel", "small craft"),
)
LARGE_M = 50.0

# Each declared type's kind, and its length where the data gives none.
_TYPES = {
    "cargo": (SHIP, 180),
    "tanker": (SHIP, 180),
    "passenger": (PASSENGER, 45),
    "high-speed": (PASSENGER, 30),
    "tug": (WORK, 30),
    "pilot": (WORK, 18),
    "other": (WORK, 35),
    "fishing": (FISHING, 20),
    "pleasure": (SMALL, 12),
    "sailing": (SMALL, 12),
}
_UNDECLARED_M = {SHIP: 100, FISHING: 20, SMALL: 20}

_STEP_S, _WINDOW_STEPS = 60.0, 15
WORKING_KN = 6.0
_FISHING_H, _FISHING_SHARE = 5.0, 0.25
_SHIP_KN = 7.5  # a ship on passage makes at least this, once in a while
_FAST_KN = 16.0  # a pilot or patrol boat makes this, and a tug does not
_NIMBLE_KN_A_MINUTE, _NIMBLE_TIMES = 4.0, 5  # no ship gathers or loses way so fast, so often


def kinds_of(legs: Legs) -> pl.DataFrame:
    """For each `track`: its `kind`, its `length_m`, whether a type or a length was `declared`,
    the `cruise_kn` that it makes on passage, and the `slow_h` for which it barely makes way, out
    from the shore."""
    rows, sailed = legs.thinned(_STEP_S)
    points, track, seconds = legs.points[rows], legs.track[rows], legs.seconds[rows]
    leg_s, leg_m = np.diff(seconds), distance_m(points[:-1], points[1:])
    speed_kn = leg_m / np.maximum(leg_s, 1) / KNOT_MS
    moving = sailed & legs.on_passage[rows[:-1]]
    change_kn = np.abs(np.diff(speed_kn, prepend=0))
    abrupt = change_kn > np.maximum(_NIMBLE_KN_A_MINUTE * np.maximum(leg_s / 60, 1), speed_kn / 2)

    # Slowly, out from the shore, and not on a steady course.
    leg = np.flatnonzero(moving & (speed_kn < WORKING_KN))
    leg = leg[shore_distance_m(points[leg], 2 * INSHORE_M) > INSHORE_M]
    first = np.maximum(leg - _WINDOW_STEPS, np.searchsorted(track, track[leg]))
    last = np.minimum(leg + _WINDOW_STEPS, np.searchsorted(track, track[leg], "right") - 1)
    log_m = np.append(0, np.cumsum(leg_m))
    slow, working = np.zeros((2, len(leg_s)), bool)
    slow[leg] = speed_kn[leg] < WORKING_KN / 2
    working[leg] = distance_m(points[first], points[last]) < 0.8 * (log_m[last] - log_m[first])

    steps = pl.DataFrame(
        {
            "track": track[:-1],
            "hours": leg_s / 3600,
            "speed_kn": speed_kn,
            "nimble": abrupt & np.append(False, sailed[:-1]),
            "leaves": moving & ~np.append(True, moving[:-1]) & np.append(False, sailed[:-1]),
            "slow": slow,
            "working": working,
            "says_fishing": says(legs.tracks.fixes["status"].gather(rows[:-1]), r"(?i)fish|^7$"),
        }
    )
    hours, working_h = pl.col("hours").sum(), pl.col("hours").filter("working").sum()
    habits = (
        steps.filter(moving)
        .group_by("track")
        .agg(
            cruise_kn=pl.col("speed_kn").quantile(0.95),
            slow_h=pl.col("hours").filter("slow").sum(),
            nimble=(pl.col("nimble").sum() >= _NIMBLE_TIMES)
            | (pl.col("leaves").sum() >= pl.max_horizontal(_NIMBLE_TIMES, hours / 3)),
            fishes=(pl.col("says_fishing").mean() > _FISHING_SHARE)
            | (working_h >= _FISHING_H) & (working_h >= _FISHING_SHARE * hours),
        )
    )
    return _with_kinds(legs.tracks.tracks.join(habits, "track", "left", maintain_order="left"))


def _with_kinds(tracks: pl.DataFrame) -> pl.DataFrame:
    declared, length = pl.col("ship_type"), pl.when(pl.col("length") > 0).then("length")
    small = (length < LARGE_M).fill_null(pl.col("nimble") | (pl.col("cruise_kn") < _SHIP_KN))
    by_behaviour = (
        pl.when("fishes")
        .then(pl.lit(FISHING))
        .when(small)
        .then(pl.lit(SMALL))
        .otherwise(pl.lit(SHIP))
    )
    kind = declared.replace_strict({name: k for name, (k, _) in _TYPES.items()}, default=None)
    usual_m = declared.replace_strict({name: m for name, (_, m) in _TYPES.items()}, default=None)
    launch = pl.col("nimble") & (usual_m < LARGE_M)
    usual_m = (
        pl.when(launch).then(usual_m.clip(upper_bound=_UNDECLARED_M[SMALL])).otherwise(usual_m)
    )
    fast = declared.is_in(["pilot", "other"]) & (pl.col("cruise_kn") >= _FAST_KN)
    kind = pl.when(fast).then(pl.lit(FAST_BOAT)).otherwise(kind).fill_null(by_behaviour)
    return tracks.with_columns(kind=kind).select(
        "track",
        pl.col("kind").cast(pl.Enum(VESSEL_KINDS)),
        pl.col("cruise_kn", "slow_h").fill_null(0),
        length_m=pl.coalesce(
            length, usual_m, pl.col("kind").replace_strict(_UNDECLARED_M, default=None)
        ).cast(pl.Float64),
        declared=pl.coalesce(length, usual_m).is_not_null(),
    )
