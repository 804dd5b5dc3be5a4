"""From screened rows, in any order, to `Tracks`."""

import numpy as np
import polars as pl
import polars.selectors as cs

from wakeline.arrays import Flags, Floats, Ints, rows_of, runs_of
from wakeline.errors import AmbiguityError
from wakeline.progress import Progress
from wakeline.tracks.crafts import DUPLICATE, SPIKE, tell_crafts
from wakeline.tracks.geodesy import to_space
from wakeline.tracks.given_trips import given_ranges, lay_on_tracks
from wakeline.tracks.model import FIX_SCHEMA, PARTICULARS, ROW_SCHEMA, Tracks, seconds_of
from wakeline.tracks.motion import derive_motion, speed_mismatch
from wakeline.tracks.report import ImportReport
from wakeline.tracks.ship_types import UNKNOWN, ship_type
from wakeline.tracks.stops import TripRules, split_trips
from wakeline.tracks.trips import measurements, trip_attributes, trip_table


def assemble(
    rows: pl.DataFrame,
    rules: TripRules,
    report: ImportReport,
    unsure_of_unit: list[int],
    progress: Progress,
) -> Tracks:
    """Sort, drop spikes and duplicates, cut trips, and fill in speed and course.

    Each row's `source` is its file's place in the report. The speeds of the sources in
    `unsure_of_unit` are checked against their positions.
    """
    missing = {name: dtype for name, dtype in ROW_SCHEMA.items() if name not in rows.columns}
    rows = rows.with_columns(pl.lit(None, dtype).alias(name) for name, dtype in missing.items())
    progress(0.0, "Sorting the fixes")
    rows = _grouped(rows)
    progress(0.3, "Removing spikes and duplicates")
    rows, points = _on_tracks(rows, report)

    progress(0.6, "Finding the trips")
    seconds, same_track = seconds_of(rows), np.diff(rows["track"].to_numpy()) == 0
    for source in unsure_of_unit:
        judged = same_track & (rows["source"].to_numpy()[1:] == source)
        if ratio := speed_mismatch(judged, seconds, points, rows["sog"].to_numpy()):
            raise AmbiguityError(
                f"{report.sources[source].path}: its speeds are {ratio:.2g} times the speed in "
                "knots between its positions, and its header names no unit.",
                "Give the unit with --speed-unit kn, m/s, km/h or mph.",
                "speed_unit",
                ("kn", "m/s", "km/h", "mph"),
            )
    unbroken = same_track & (np.diff(seconds) <= rules.gap_s)
    first, counts, ids = _trip_ranges(rows, unbroken, seconds, points, rules)

    progress(0.8, "Working out speeds and courses")
    # The step from one given trip to the next need not have been sailed, and one within it was.
    joined = (
        unbroken & ~(rows["trip"].is_not_null() & rows["trip"].shift().is_not_null()).to_numpy()[1:]
    )
    joined[rows_of(first, counts - 1)] = True
    fixes = _with_motion(rows.select(FIX_SCHEMA.names()), same_track, joined, seconds, points)
    tracks = _track_table(rows)
    trips = trip_table(fixes, tracks, points, first, counts, ids)
    extras = rows.select(cs.starts_with("extra:"))
    trips = trips.with_columns(trip_attributes(extras, first, counts))
    fixes = fixes.with_columns(measurements(extras))

    report.rows_kept = fixes.height
    report.vessels, report.trips = tracks["vessel"].n_unique(), trips.height
    report.period = fixes.select(first=pl.col("time").min(), last=pl.col("time").max()).row(0)
    if same_track.any():
        report.interval_s = round(float(np.median(np.diff(seconds)[same_track])), 2)
    return Tracks(fixes.rechunk(), tracks, trips)


def _trip_ranges(
    rows: pl.DataFrame, unbroken: Flags, seconds: Floats, points: Floats, rules: TripRules
) -> tuple[Ints, Ints, pl.Series | None]:
    """Each trip's first row and number of rows, and the files' own ids if they can be kept."""
    given = rows["given"].to_numpy()
    # Files with trips of their own, and speed logs, stay uncut.
    ours = ~(given | np.isnan(points[:, 0]))
    track, sog = rows["track"].to_numpy(), rows["sog"].to_numpy()
    first, counts = split_trips(
        ~(unbroken & ours[:-1] & ours[1:]), track, seconds, points, sog, rules.stop_kn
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


def _grouped(rows: pl.DataFrame) -> pl.DataFrame:
    """Sorted by `group` and time, where a group is a vessel or, if trips are given, one trip."""
    vessels = rows["vessel"].unique()
    codes = vessels.to_physical().to_numpy()
    rank = np.zeros(codes.max() + 1, np.uint32)
    rank[codes] = vessels.cast(pl.String).rank("ordinal").to_numpy()
    rows = rows.with_columns(vessel_rank=rank[rows["vessel"].to_physical().to_numpy()])
    if rows["trip"].null_count() == rows.height:
        rows = rows.with_columns(group="vessel_rank", given=False)
    else:
        has_trip = pl.col("trip").is_not_null()
        trip = pl.struct(
            "vessel_rank", pl.col("trip").cast(pl.String), file=has_trip * pl.col("source")
        )
        rows = rows.with_columns(group=trip.rank("dense"), given=has_trip.any().over("source"))
    return rows.sort("group", "time", maintain_order=True)


def _on_tracks(rows: pl.DataFrame, report: ImportReport) -> tuple[pl.DataFrame, Floats]:
    """The good rows, sorted by `track` and time, and their points in space."""
    points = to_space(rows["lon"].to_numpy(), rows["lat"].to_numpy())
    craft = tell_crafts(runs_of(rows["group"].to_numpy()), seconds_of(rows), np.nan_to_num(points))
    report.dropped["position spike"] += int((craft == SPIKE).sum())
    report.dropped["duplicate"] += int((craft == DUPLICATE).sum())
    rows = rows.with_columns(craft=craft, row=np.arange(len(craft))).filter(craft >= 0)

    if rows["given"].any():
        once = (pl.col("group").diff().ne(0) | pl.col("time").ne(pl.col("time").shift())).fill_null(
            True
        )
        report.dropped["duplicate"] += rows.select((~once).sum()).item()
        rows = rows.filter(once)
        laid = lay_on_tracks(rows)
        rows = rows.with_columns(craft=pl.when("given").then(laid).otherwise("craft"))
    if rows["given"].any() or rows["craft"].max():
        rows = rows.sort("vessel_rank", "craft", "time", maintain_order=True)
    changes = (pl.col("vessel_rank") != pl.col("vessel_rank").shift()) | (
        pl.col("craft").diff() != 0
    )
    rows = rows.with_columns(track=changes.fill_null(False).cum_sum().cast(pl.Int64))
    return rows, points[rows["row"].to_numpy()]


def _with_motion(
    fixes: pl.DataFrame, same_track: Flags, joined: Flags, seconds: Floats, points: Floats
) -> pl.DataFrame:
    wanted = (fixes["sog"].is_null() | fixes["cog"].is_null()).to_numpy()
    derived = np.full((2, fixes.height), np.nan)
    derived[:, wanted] = derive_motion(same_track, joined, seconds, points, wanted)
    return fixes.with_columns(
        pl.col(name).fill_null(pl.Series(values, nan_to_null=True))
        for name, values in zip(("sog", "cog"), derived, strict=True)
    )


def _track_table(rows: pl.DataFrame) -> pl.DataFrame:
    """Each track's particulars: the last that it reported."""
    said = rows["ship_type"].unique().drop_nulls().cast(pl.String)
    kinds = {value: kind for value in said if (kind := ship_type(value)) != UNKNOWN}
    known = pl.when(pl.col("ship_type").is_in(list(kinds))).then("ship_type")
    return (
        rows.select("track", "vessel", *PARTICULARS)
        .with_columns(ship_type=known)
        .group_by("track")
        .agg(pl.all().last(ignore_nulls=True))
        .sort("track")
        .with_columns(cs.categorical().cast(pl.String))
        .with_columns(pl.col("ship_type").replace(kinds).fill_null(UNKNOWN))
    )
