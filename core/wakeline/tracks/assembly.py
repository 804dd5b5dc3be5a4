"""From screened rows, in any order, to the fixes, tracks and trips of their vessels.

Nothing here lets one vessel affect another, so a fleet can be assembled in any number of shares.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
import polars.selectors as cs

from wakeline.arrays import Flags, Floats, Ints, rows_of, runs_of
from wakeline.progress import Progress
from wakeline.threads import helpers, on_threads
from wakeline.tracks.doubts import check_for_vessel_column, check_one_vessel, tally_speeds
from wakeline.tracks.extras import measurements, trip_attributes
from wakeline.tracks.geodesy import PIECE, legs_m, to_space
from wakeline.tracks.given_trips import given_ranges
from wakeline.tracks.model import (
    FIX_SCHEMA,
    PARTICULARS,
    ROW_SCHEMA,
    filled_columns,
    period_of,
    seconds_of,
)
from wakeline.tracks.motion import derive_motion
from wakeline.tracks.ordering import on_tracks
from wakeline.tracks.particulars import Register
from wakeline.tracks.report import ImportReport, Source
from wakeline.tracks.stops import Log, TripRules, split_trips
from wakeline.tracks.trips import trip_table


@dataclass(frozen=True, eq=False)
class Setup:
    """What is known of the whole import."""

    rules: TripRules
    register: Register
    ship_types: Sequence[str]
    sources: Sequence[Source]
    numeric: frozenset[str]
    """The files' other columns whose categories are numbers."""


@dataclass(frozen=True, eq=False)
class Share:
    """All but the fixes of some vessels, for `join`. Its tracks are numbered from 0."""

    tracks: pl.DataFrame
    trips: pl.DataFrame
    track_fixes: Ints
    columns: frozenset[str]
    report: ImportReport
    intervals: pl.DataFrame
    """The `count` of each number of `seconds` between two fixes of a track."""
    speeds: Floats


def assemble(
    rows: pl.DataFrame, setup: Setup, progress: Progress
) -> tuple[pl.DataFrame, Share] | None:
    """Sort, drop spikes and duplicates, cut trips, and fill in speed and course.

    `rows` is emptied, so that a large file is never in memory twice.
    """
    progress(0.0, "Removing spikes and duplicates")
    rules, register, sources, report = setup.rules, setup.register, setup.sources, ImportReport()
    if setup.ship_types:
        rows = register.surely_of(
            setup.ship_types, pl.DataFrame([rows.drop_in_place(name) for name in rows.columns])
        )
    if rows.is_empty():
        return None
    for name in ROW_SCHEMA.keys() - {"track", *rows.columns}:
        absent = pl.select(pl.repeat(None, rows.height, dtype=ROW_SCHEMA[name]).alias(name))
        rows.hstack(absent, in_place=True)
    check_for_vessel_column(rows, sources)
    rows = on_tracks(rows, np.array([s.gives_trips for s in sources]), report)
    check_one_vessel(rows, sources, report)
    extras = rows.select(cs.starts_with("extra:"))
    with helpers() as aside:  # the work on the positions keeps only one core busy
        coming_tracks = aside.submit(
            register.track_table, rows.select("track", "vessel", *PARTICULARS)
        )
        coming_measurements = aside.submit(measurements, extras, setup.numeric)
        rows = rows.drop("vessel", *PARTICULARS)

        progress(0.6, "Finding the trips")
        points, leg_m = _points_and_legs(rows["lon"].to_numpy(), rows["lat"].to_numpy())
        seconds, track = seconds_of(rows), rows["track"].to_numpy()
        same_track, leg_s = track[1:] == track[:-1], np.diff(seconds)
        leg_s[~same_track] = np.inf
        source, sog = rows["source"].to_numpy(), rows["sog"].to_numpy()
        coming_speeds = aside.submit(tally_speeds, source, sog, leg_s, leg_m, sources)
        coming_intervals = aside.submit(_intervals, leg_s)
        unbroken = leg_s <= rules.gap_s
        del leg_s, source, sog
        first, counts = _trip_ranges(rows, unbroken, seconds, points, leg_m, rules)
        coming_attributes = aside.submit(trip_attributes, extras, first, counts)

        progress(0.8, "Working out speeds and courses")
        # The step from one given trip to the next need not have been sailed; one within it was.
        in_trip = rows["trip"].is_not_null().to_numpy()
        joined = unbroken & ~(in_trip[:-1] & in_trip[1:])
        joined[rows_of(first, counts - 1)] = True
        fixes = _with_motion(rows.select(FIX_SCHEMA.names()), same_track, joined, seconds, points)
    for name, word in (("sog", "speed"), ("cog", "course")):
        report.derived[f"{word} from the positions"] = fixes[name].count() - rows[name].count()
    ids = rows["trip"].gather(first).cast(pl.String)
    del rows, points
    tracks = coming_tracks.result()
    trips = trip_table(fixes, tracks, leg_m, first, counts, ids)
    trips = trips.with_columns(coming_attributes.result())
    fixes = fixes.with_columns(coming_measurements.result())

    report.rows_kept, report.period = fixes.height, period_of(fixes)
    fixes = fixes.rechunk()
    track_fixes = np.diff(runs_of(track))
    tallies = coming_intervals.result(), coming_speeds.result()
    return fixes, Share(tracks, trips, track_fixes, filled_columns(fixes), report, *tallies)


def _points_and_legs(lon: Floats, lat: Floats) -> tuple[Floats, Floats]:
    points, leg_m = np.empty((len(lon), 3)), np.empty(len(lon) - 1)

    def fill(start: int) -> None:
        fixes = slice(start, start + PIECE + 1)
        points[fixes] = own = to_space(lon[fixes], lat[fixes])
        leg_m[start : start + PIECE] = legs_m(own)

    on_threads(fill, range(0, len(lon), PIECE))
    return points, leg_m


def _intervals(leg_s: Floats) -> pl.DataFrame:
    seconds, counts = np.unique(leg_s.astype(np.float32).round(2), return_counts=True)
    return pl.DataFrame({"seconds": seconds.astype(float), "count": counts}).filter(
        seconds < np.inf
    )


def _trip_ranges(
    rows: pl.DataFrame,
    unbroken: Flags,
    seconds: Floats,
    points: Floats,
    leg_m: Floats,
    rules: TripRules,
) -> tuple[Ints, Ints]:
    """Each trip's first row and number of rows."""
    given = rows["given"].to_numpy()
    # Files with trips of their own, and speed logs, stay uncut.
    ours = ~(given | np.isnan(points[:, 0]))
    track, sog = rows["track"].to_numpy(), rows["sog"].to_numpy()
    broken = ~(unbroken & ours[:-1] & ours[1:])
    first, counts = split_trips(Log(track, seconds, points, sog, leg_m, broken), rules.stop_kn)
    if not given.any():
        return first, counts
    given_first, given_counts = given_ranges(rows)
    order = np.argsort(np.append(first, given_first))
    return np.append(first, given_first)[order], np.append(counts, given_counts)[order]


def _with_motion(
    fixes: pl.DataFrame, same_track: Flags, joined: Flags, seconds: Floats, points: Floats
) -> pl.DataFrame:
    wanted = (fixes["sog"].is_null() | fixes["cog"].is_null()).arg_true()
    derived = derive_motion(same_track, joined, seconds, points, wanted.to_numpy())
    return fixes.with_columns(
        _filled(said, wanted, pl.Series(said.name, values, nan_to_null=True))
        for said, values in zip(fixes["sog", "cog"], derived, strict=True)
        if said.has_nulls()
    )


def _filled(said: pl.Series, wanted: pl.Series, derived: pl.Series) -> pl.Series:
    return said.scatter(wanted, said.gather(wanted).fill_null(derived)) if said.count() else derived
