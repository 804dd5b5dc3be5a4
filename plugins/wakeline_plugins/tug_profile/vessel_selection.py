"""Which vessels to use, and the limits that suit them."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from wakeline import Fleet, Tracks, WakelineError
from wakeline.analysis import SILENCE_S, UNKNOWN, Floats, seconds_of
from wakeline.geo import KNOT_MS
from wakeline.plugin import Context
from wakeline_plugins.tug_profile.parameters import (
    PAPER_GAP_S,
    TUG_LIMIT_MS2,
    TUG_TOP_KN,
    ProfileParameters,
)

_SURVEYED_FIXES = 500_000
_BASELINE_S = 4.0  # between closer fixes, a GPS's noise would pass for acceleration
_COARSE_S = 20.0
_LONGEST_GAP_S = 600.0
_MAX_MOVING_S = 300e6
_SECOND_BYTES = 40  # the cleaned series with its margins, its held-out copy, and its file


@dataclass(frozen=True)
class Limits:
    top_kn: float
    limit_ms2: float
    gap_s: float
    tug_like: bool
    record_gap_s: float = SILENCE_S
    """The fleet's gap: no longer silence is filled with zeros."""


def choose_tracks(fleet: Fleet, craft: str, context: Context) -> pl.DataFrame:
    """The rows of the track table that the profile stands for."""
    kinds = sorted(set(fleet.tracks["ship_type"]))
    if craft == "auto" and "tug" not in kinds and kinds != [UNKNOWN]:
        context.warn(f"No vessel is marked as a tug, so all were used: {', '.join(kinds)}.")
    if craft == "all" or (craft == "auto" and "tug" not in kinds):
        return fleet.tracks
    chosen = fleet.tracks.filter(ship_type="tug" if craft == "auto" else craft)
    if chosen.is_empty():
        raise WakelineError(
            f"No vessel is of the type {craft}. Choose from: all, {', '.join(kinds)}."
        )
    if craft == "auto" and chosen.height < fleet.tracks.height:
        context.warn(
            f"Only the tugs were used: {chosen['vessel'].n_unique():,} of "
            f"{fleet.tracks['vessel'].n_unique():,} vessels. For others, set Vessels (`craft`)."
        )
    return chosen


def likely_fixes(fleet: Fleet, chosen: pl.DataFrame) -> int:
    return fleet.report.rows_kept * chosen.height // fleet.tracks.height


def readings_of(tracks: Tracks, chosen: pl.DataFrame, power: str | None = None) -> pl.DataFrame:
    """The chosen tracks' fixes that have a speed."""
    wanted = pl.col("track").is_in(tracks.own(chosen)["track"].implode())
    fixes = tracks.fixes.select("track", "time", "lon", "lat", "sog", *filter(None, [power]))
    return fixes.filter(wanted, pl.col("sog").is_not_null())


def choose_limits(
    fleet: Fleet, chosen: pl.DataFrame, params: ProfileParameters, context: Context
) -> Limits:
    """A tug's limits where the record keeps to them, and otherwise its own."""
    stride = likely_fixes(fleet, chosen) // _SURVEYED_FIXES + 1
    speed_kn, accel_ms2, interval_s = np.hstack(
        context.map_parts(_survey, fleet, chosen=chosen, idle_kn=params.idle_kn, stride=stride)
    )
    if not len(speed_kn):
        raise WakelineError(
            f"The record never moves: no two readings in a row reach {params.idle_kn:g} kn. "
            "Check that its speed column and unit are the right ones."
        )
    usual_s = float(np.median(interval_s))
    gap_s = params.gap_s or max(PAPER_GAP_S, min(math.ceil(3 * usual_s), _LONGEST_GAP_S))
    if usual_s > gap_s:
        raise WakelineError(
            f"The speeds are usually {usual_s:,.0f} s apart, and only gaps of up to {gap_s:g} s "
            "are interpolated. A profile needs a speed every minute or two."
        )
    if (moving_s := stride * interval_s[interval_s <= gap_s].sum()) > _MAX_MOVING_S:
        raise WakelineError(
            f"The record holds over {_MAX_MOVING_S / 3600:,.0f} hours under way, which is the "
            "limit. Give fewer vessels or a shorter period."
        )
    context.require_memory(
        moving_s * _SECOND_BYTES,
        f"A profile of {moving_s / 3600:,.0f} hours under way",
        "Give fewer vessels or a shorter period",
    )
    if usual_s > _COARSE_S:
        context.warn(
            f"The speeds are usually {usual_s:.0f} s apart. That is too coarse to show short "
            "bursts or true accelerations: the profile is smoother than the vessels really sail, "
            "and its acceleration features are too low. Its speeds and their shares hold."
        )

    tug_like = bool(np.quantile(speed_kn, 0.99) <= TUG_TOP_KN)
    top_kn, limit_ms2 = TUG_TOP_KN, TUG_LIMIT_MS2
    if not tug_like:
        top_kn = math.ceil(1.25 * np.quantile(speed_kn, 0.999))
    if not tug_like or np.quantile(accel_ms2, 0.99) > TUG_LIMIT_MS2:
        limit_ms2 = max(math.ceil(15 * np.quantile(accel_ms2, 0.999)) / 10, TUG_LIMIT_MS2)
    limits = Limits(
        params.top_kn or top_kn,
        params.limit_ms2 or limit_ms2,
        gap_s,
        tug_like,
        fleet.rules.gap_s or SILENCE_S,
    )
    if (not params.top_kn and top_kn > TUG_TOP_KN) or (
        not params.limit_ms2 and limit_ms2 > TUG_LIMIT_MS2
    ):
        context.warn(
            f"The record goes beyond a tug's {TUG_TOP_KN:g} kn or {TUG_LIMIT_MS2:g} m/s², so its "
            f"limits were set to {limits.top_kn:g} kn and {limits.limit_ms2:g} m/s²."
        )
    beyond = np.mean((speed_kn > limits.top_kn) | (accel_ms2 > limits.limit_ms2))
    if beyond > 0.005:
        context.warn(
            f"{beyond:.1%} of the readings under way exceed {limits.top_kn:g} kn or "
            f"{limits.limit_ms2:g} m/s², and were corrected. If they are real, raise those limits."
        )
    return limits


def _survey(tracks: Tracks, chosen: pl.DataFrame, idle_kn: float, stride: int) -> Floats:
    """Rows of speed, acceleration and interval, for a sample of the readings under way."""
    readings = readings_of(tracks, chosen)
    speed, same_track = readings["sog"].to_numpy(), np.diff(readings["track"].to_numpy()) == 0
    interval = np.where(same_track, np.diff(seconds_of(readings)), 1e6)
    clock = np.append(0, np.cumsum(interval))
    at = np.flatnonzero(same_track & (np.minimum(speed[:-1], speed[1:]) >= idle_kn))[::stride]
    later = np.minimum(np.searchsorted(clock, clock[at] + _BASELINE_S), len(speed) - 1)
    accel = np.abs(speed[later] - speed[at]) * KNOT_MS / (clock[later] - clock[at])
    return np.array([speed[at], accel, interval[at]])
