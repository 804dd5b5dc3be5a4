"""From screened rows, in any order, to `Tracks`."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import polars.selectors as cs

from wakeline.arrays import Flags, Floats, Ints, rows_of
from wakeline.progress import Progress
from wakeline.tracks.doubts import check_for_vessel_column, check_one_vessel, check_speed_units
from wakeline.tracks.extras import measurements, trip_attributes
from wakeline.tracks.geodesy import legs_m
from wakeline.tracks.given_trips import given_ranges
from wakeline.tracks.model import FIX_SCHEMA, PARTICULARS, ROW_SCHEMA, Tracks, seconds_of
from wakeline.tracks.motion import derive_motion
from wakeline.tracks.ordering import on_tracks
from wakeline.tracks.particulars import Register
from wakeline.tracks.report import ImportReport
from wakeline.tracks.stops import TripRules, split_trips
from wakeline.tracks.trips import trip_table


def assemble(
    rows: pl.DataFrame,
    rules: TripRules,
    register: Register,
    report: ImportReport,
    progress: Progress,
) -> Tracks:
    """Sort, drop spikes and duplicates, cut trips, and fill in speed and course.

    `rows` is emptied, so that a large file is never in memory twice.
    """
    progress(0.0, "Removing spikes and duplicates")
    for name in ROW_SCHEMA.keys() - {"track", *rows.columns}:
        absent = pl.select(pl.repeat(None, rows.height, dtype=ROW_SCHEMA[name]).alias(name))
        rows.hstack(absent, in_place=True)
    check_for_vessel_column(rows, report)
    rows, points = on_tracks(rows, report)
    check_one_vessel(rows, report)
    extras = rows.select(cs.starts_with("extra:"))
    with ThreadPoolExecutor(1) as aside:  # the work on the positions keeps only one core busy
        coming_tracks = aside.submit(
            register.track_table, rows.select("track", "vessel", *PARTICULARS)
        )
        coming_measurements = aside.submit(measurements, extras)
        rows = rows.drop("vessel", *PARTICULARS)

        progress(0.6, "Finding the trips")
        seconds, same_track = seconds_of(rows), np.diff(rows["track"].to_numpy()) == 0
        check_speed_units(rows, same_track, seconds, points, report)
        unbroken = same_track & (np.diff(seconds) <= rules.gap_s)
        leg_m = legs_m(points)
        first, counts, ids = _trip_ranges(rows, unbroken, seconds, points, leg_m, rules)
        coming_attributes = aside.submit(trip_attributes, extras, first, counts)

        progress(0.8, "Working out speeds and courses")
        # The step from one given trip to the next need not have been sailed; one within it was.
        in_trip = rows["trip"].is_not_null().to_numpy()
        joined = unbroken & ~(in_trip[:-1] & in_trip[1:])
        joined[rows_of(first, counts - 1)] = True
        fixes = _with_motion(rows.select(FIX_SCHEMA.names()), same_track, joined, seconds, points)
    for name, word in (("sog", "speed"), ("cog", "course")):
        report.derived[f"{word} from the positions"] = fixes[name].count() - rows[name].count()
    del rows, points
    tracks = coming_tracks.result()
    trips = trip_table(fixes, tracks, leg_m, first, counts, ids)
    trips = trips.with_columns(coming_attributes.result())
    fixes = fixes.with_columns(coming_measurements.result())

    report.rows_kept = fixes.height
    report.vessels, report.trips = tracks["vessel"].n_unique(), trips.height
    report.period = fixes.select(first=pl.col("time").min(), last=pl.col("time").max()).row(0)
    if same_track.any():
        report.interval_s = round(float(np.median(np.diff(seconds)[same_track])), 2)
    return Tracks(fixes.rechunk(), tracks, trips)


def _trip_ranges(
    rows: pl.DataFrame,
    unbroken: Flags,
    seconds: Floats,
    points: Floats,
    leg_m: Floats,
    rules: TripRules,
) -> tuple[Ints, Ints, pl.Series | None]:
    """Each trip's first row and number of rows, and the files' own ids if they can be kept."""
    given = rows["given"].to_numpy()
    # Files with trips of their own, and speed logs, stay uncut.
    ours = ~(given | np.isnan(points[:, 0]))
    track, sog = rows["track"].to_numpy(), rows["sog"].to_numpy()
    first, counts = split_trips(
        ~(unbroken & ours[:-1] & ours[1:]), track, seconds, points, leg_m, sog, rules.stop_kn
    )
    if not given.any():
        return first, counts, None
    given_first, given_counts, ids = given_ranges(rows)
    order = np.argsort(np.append(first, given_first))
    return (
        np.append(first, given_first)[order],
        np.append(counts, given_counts)[order],
        None if len(first) else ids,
    )


def _with_motion(
    fixes: pl.DataFrame, same_track: Flags, joined: Flags, seconds: Floats, points: Floats
) -> pl.DataFrame:
    wanted = (fixes["sog"].is_null() | fixes["cog"].is_null()).arg_true()
    derived = derive_motion(same_track, joined, seconds, points, wanted.to_numpy())
    return fixes.with_columns(
        said.scatter(wanted, said.gather(wanted).fill_null(pl.Series(values, nan_to_null=True)))
        for said, values in zip(fixes["sog", "cog"], derived, strict=True)
        if said.has_nulls()
    )
