"""What the positions of ordered rows show: their trips, legs, speeds and courses."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from wakeline.arrays import Floats, Ints, rows_of, runs_of
from wakeline.geo.geodesy import PIECE, legs_m, to_space
from wakeline.threads import on_threads
from wakeline.tracks.doubts import tally_speeds
from wakeline.tracks.given_trips import given_ranges
from wakeline.tracks.model import TripRules, seconds_of
from wakeline.tracks.motion import derive_motion, stuck_speeds
from wakeline.tracks.report import Source
from wakeline.tracks.segmentation import Log, find_gaps, split_trips
from wakeline.tracks.trips import sailed_m

_BATCH_FIXES = 250_000


@dataclass(frozen=True, eq=False)
class Survey:
    first: Ints
    counts: Ints
    """Each trip's first row and number of rows."""
    sailed_m: Floats
    """Each trip's length."""
    derived: pl.DataFrame
    """`sog` and `cog` for each `row` that lacks either."""
    stuck: Ints
    """The rows whose reported speed is stuck. They are among those."""
    intervals: pl.DataFrame
    """The `count` of each number of `seconds` between two fixes of a track."""
    speeds: Floats
    """As `tally_speeds` gives."""


def survey(rows: pl.DataFrame, rules: TripRules, sources: Sequence[Source]) -> Survey:
    # Some whole tracks at a time, which bounds the memory and keeps both cores busy.
    starts = runs_of(rows["track"].to_numpy())
    cuts = starts[runs_of(starts[:-1] // _BATCH_FIXES)].tolist()
    parts = on_threads(lambda ends: _survey(rows, *ends, rules, sources), pairwise(cuts))
    return Survey(
        np.concatenate([part.first for part in parts]),
        np.concatenate([part.counts for part in parts]),
        np.concatenate([part.sailed_m for part in parts]),
        pl.concat(part.derived for part in parts),
        np.concatenate([part.stuck for part in parts]),
        pl.concat(part.intervals for part in parts),
        np.sum([part.speeds for part in parts], axis=0),
    )


def _survey(
    rows: pl.DataFrame, start: int, stop: int, rules: TripRules, sources: Sequence[Source]
) -> Survey:
    rows = rows[start:stop]
    track, sog, seconds = rows["track"].to_numpy(), rows["sog"].to_numpy(), seconds_of(rows)
    points = _points(rows["lon"].to_numpy(), rows["lat"].to_numpy())
    same_track = track[1:] == track[:-1]
    leg_s, leg_m = np.where(same_track, np.diff(seconds), np.inf), legs_m(points)
    unbroken = same_track & ~find_gaps(leg_s, same_track, rules, leg_m.take)

    # Files with trips of their own, and speed logs, stay uncut.
    ours = ~(rows["given"].to_numpy() | np.isnan(points[:, 0]))
    log = Log(track, seconds, points, sog, leg_m, broken=~(unbroken & ours[:-1] & ours[1:]))
    first, counts = split_trips(log, rules.stop_kn)
    if rows["given"].any():
        given_first, given_counts = given_ranges(rows)
        order = np.argsort(first := np.append(first, given_first))
        first, counts = first[order], np.append(counts, given_counts)[order]

    # The step from one given trip to the next need not have been sailed; one within it was.
    in_trip = rows["trip"].is_not_null().to_numpy()
    joined = ~(in_trip[:-1] & in_trip[1:])
    joined[trip_legs := rows_of(first, counts - 1)] = True
    joined &= unbroken
    speeds = tally_speeds(rows["source"].to_numpy(), sog, leg_s, leg_m, trip_legs, sources)
    if len(stuck := stuck_speeds(leg_s, leg_m, points, sog)):
        sog = sog.copy()
        sog[stuck] = np.nan
    wanted = np.flatnonzero(np.isnan(sog) | rows["cog"].is_null().to_numpy())
    speed_kn, course = derive_motion(same_track, joined, seconds, points, sog, wanted)
    derived = {"row": (start + wanted).astype(np.uint32), "sog": speed_kn, "cog": course}

    steps_s, steps = np.unique(leg_s[same_track].round(2), return_counts=True)
    return Survey(
        start + first,
        counts,
        sailed_m(leg_m, first, counts),
        pl.DataFrame(derived, nan_to_null=True),
        start + stuck,
        pl.DataFrame({"seconds": steps_s, "count": steps}),
        speeds,
    )


def _points(lon: Floats, lat: Floats) -> Floats:
    points = np.empty((len(lon), 3))
    for start in range(0, len(lon), PIECE):
        piece = slice(start, start + PIECE)
        points[piece] = to_space(lon[piece], lat[piece])
    return points
