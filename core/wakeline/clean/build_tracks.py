"""From validated rows, in any order, to the fixes, tracks and trips of their vessels.

No vessel affects another here, so a fleet can be cleaned in any number of partitions.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl
import polars.selectors as cs

from wakeline.arrays import Floats, Ints, expand_ranges, offsets_of, runs_of
from wakeline.clean.dates import STRAY, repair_dates
from wakeline.clean.deduplicate import on_tracks
from wakeline.clean.extra_columns import measurements, trip_attributes
from wakeline.clean.flags import cleaning_flags
from wakeline.clean.given_trips import given_ranges
from wakeline.clean.motion import derive_motion, stuck_speeds
from wakeline.clean.non_vessels import station_rows
from wakeline.clean.overlaps import Overlaps, reconcile
from wakeline.clean.sanity_checks import (
    check_for_vessel_column,
    check_one_vessel,
    check_speed_units,
    tally_speeds,
)
from wakeline.clean.vessel_registry import VesselRegistry, particulars_in
from wakeline.geo.geodesy import PIECE, legs_m, to_ecef
from wakeline.progress import Progress
from wakeline.threads import on_threads, thread_pool
from wakeline.tracks.model import (
    FIX_SCHEMA,
    RESUMED,
    ROW_SCHEMA,
    TRIP_COLUMNS,
    TripRules,
    filled_columns,
    period_of,
    seconds_of,
)
from wakeline.tracks.report import NOT_A_VESSEL, REPEATED, ImportReport, InputFile
from wakeline.tracks.segmentation import FixArrays, find_gaps, split_trips
from wakeline.tracks.trips import sailed_m, trip_ids, trip_table

ROW_KEY = "row_key"
"""If the rows have this column, the fixes keep it, so that each can be traced to its row."""
_OF_A_CRAFT = ("name", "imo", "ship_type", "length")


@dataclass(frozen=True, eq=False)
class CleaningConfig:
    """Settings shared by all the partitions of one import."""

    rules: TripRules
    vessels_known: VesselRegistry
    ship_types: Sequence[str]
    sources: Sequence[InputFile]
    numeric: frozenset[str]
    """The files' other columns whose categories are numbers."""
    overlaps: Overlaps


@dataclass(frozen=True, eq=False)
class CleanedPartition:
    """The tables of one partition, without its fixes. Its tracks are numbered from 0."""

    tracks: pl.DataFrame
    trips: pl.DataFrame
    track_fixes: Ints
    columns: frozenset[str]
    report: ImportReport
    intervals: pl.DataFrame
    speeds: Floats
    """These two are the `Survey`'s."""


def build_tracks(
    rows: pl.DataFrame, config: CleaningConfig, progress: Progress
) -> tuple[pl.DataFrame, CleanedPartition] | ImportReport:
    """Sort, drop spikes and duplicates, cut trips, and fill in speed and course.

    `rows` is emptied, so that a large file is never in memory twice. If no row is good, there is
    only the report.
    """
    progress(0.0, "Removing spikes and duplicates")
    vessels_known, sources, report = config.vessels_known, config.sources, ImportReport()
    if config.ship_types:
        rows = vessels_known.surely_of(
            config.ship_types, pl.DataFrame([rows.drop_in_place(name) for name in rows.columns])
        )
    if rows.is_empty():
        return report
    for name in ROW_SCHEMA.keys() - {"track", *rows.columns}:
        absent = pl.select(pl.repeat(None, rows.height, dtype=ROW_SCHEMA[name]).alias(name))
        rows.hstack(absent, in_place=True)
    check_for_vessel_column(rows, sources)
    faults = {
        STRAY: repair_dates(rows, sources, report),
        NOT_A_VESSEL: station_rows(rows, sources),
        REPEATED: reconcile(rows, sources, config.overlaps),
    }
    rows = on_tracks(rows, np.array([s.gives_trips for s in sources]), faults, report)
    if rows.is_empty():
        return report
    check_one_vessel(rows, sources, report)
    extras = rows.select(cs.starts_with("extra:"))
    with thread_pool() as aside:
        particulars = rows.select("track", "vessel", *_OF_A_CRAFT, "draught")
        particulars = particulars.hstack(particulars_in(extras, (s.columns for s in sources)))
        coming_tracks = aside.submit(vessels_known.track_table, particulars)
        del particulars
        coming_measurements = aside.submit(measurements, extras, config.numeric)
        rows = rows.drop("vessel", *_OF_A_CRAFT)
        progress(0.6, "Finding the trips")
        found = measure_tracks(rows, config.rules, sources)
        coming_attributes = aside.submit(trip_attributes, extras, found.first, found.counts)

        progress(0.9, "Working out speeds and courses")
        last_columns = [
            cleaning_flags(rows, found.stuck),
            *rows.select(cs.by_name(ROW_KEY, require_all=False)),
        ]
        if len(found.stuck):
            rows = rows.with_columns(rows["sog"].clone().scatter(found.stuck, None))
            report.repaired["speed stuck at one value"] += len(found.stuck)
        fixes = rows.select(FIX_SCHEMA.names())
        for name, word in (("sog", "speed"), ("cog", "course")):
            fixes = fixes.with_columns(_filled(rows[name], found.derived))
            report.derived[f"{word} from the positions"] = fixes[name].count() - rows[name].count()
        ids, tracks = rows["trip"].gather(found.first).cast(pl.String), coming_tracks.result()
        trips = trip_table(fixes, tracks, found.first, found.counts, found.sailed_m, ids)
    trips = trips.with_columns(coming_attributes.result())
    fixes = fixes.with_columns(*coming_measurements.result(), *last_columns).rechunk()

    report.rows_kept, report.period = fixes.height, period_of(fixes)
    sizes, columns = np.diff(runs_of(fixes["track"].to_numpy())), filled_columns(fixes)
    return fixes, CleanedPartition(
        tracks, trips, sizes, columns, report, found.intervals, found.speeds
    )


def _filled(said: pl.Series, derived: pl.DataFrame) -> pl.Series:
    if not said.has_nulls():
        return said
    if not said.count():
        return derived[said.name].rechunk()
    return said.scatter(derived["row"], said.gather(derived["row"]).fill_null(derived[said.name]))


_BATCH_FIXES = 250_000


@dataclass(frozen=True, eq=False)
class TrackStatistics:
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


def measure_tracks(
    rows: pl.DataFrame, rules: TripRules, sources: Sequence[InputFile]
) -> TrackStatistics:
    # Some whole tracks at a time, which bounds the memory and keeps both cores busy.
    starts = runs_of(rows["track"].to_numpy())
    cuts = starts[runs_of(starts[:-1] // _BATCH_FIXES)].tolist()
    parts = on_threads(lambda ends: _measure(rows, *ends, rules, sources), pairwise(cuts))
    return TrackStatistics(
        np.concatenate([part.first for part in parts]),
        np.concatenate([part.counts for part in parts]),
        np.concatenate([part.sailed_m for part in parts]),
        pl.concat(part.derived for part in parts),
        np.concatenate([part.stuck for part in parts]),
        pl.concat(part.intervals for part in parts),
        np.sum([part.speeds for part in parts], axis=0),
    )


def _measure(
    rows: pl.DataFrame, start: int, stop: int, rules: TripRules, sources: Sequence[InputFile]
) -> TrackStatistics:
    rows = rows[start:stop]
    track, sog, seconds = rows["track"].to_numpy(), rows["sog"].to_numpy(), seconds_of(rows)
    points = _points(rows["lon"].to_numpy(), rows["lat"].to_numpy())
    same_track = track[1:] == track[:-1]
    if RESUMED in rows.columns:  # filtered fixes, which a project cleans again
        same_track &= ~rows[RESUMED].to_numpy()[1:]
    leg_s, leg_m = np.where(same_track, np.diff(seconds), np.inf), legs_m(points)
    unbroken = same_track & ~find_gaps(leg_s, same_track, rules, leg_m.take)

    # Files with trips of their own, and speed logs, stay uncut.
    ours = ~(rows["given"].to_numpy() | np.isnan(points[:, 0]))
    log = FixArrays(track, seconds, points, sog, leg_m, broken=~(unbroken & ours[:-1] & ours[1:]))
    first, counts = split_trips(log, rules.stop_kn)
    if rows["given"].any():
        given_first, given_counts = given_ranges(rows)
        order = np.argsort(first := np.append(first, given_first))
        first, counts = first[order], np.append(counts, given_counts)[order]

    # The step from one given trip to the next need not have been sailed; one within it was.
    in_trip = rows["trip"].is_not_null().to_numpy()
    joined = ~(in_trip[:-1] & in_trip[1:])
    joined[trip_legs := expand_ranges(first, counts - 1)] = True
    joined &= unbroken
    speeds = tally_speeds(rows["source"].to_numpy(), sog, leg_s, leg_m, trip_legs, sources)
    if len(stuck := stuck_speeds(leg_s, leg_m, points, sog)):
        sog = sog.copy()
        sog[stuck] = np.nan
    wanted = np.flatnonzero(np.isnan(sog) | rows["cog"].is_null().to_numpy())
    speed_kn, course = derive_motion(same_track, joined, seconds, points, sog, wanted)
    derived = {"row": (start + wanted).astype(np.uint32), "sog": speed_kn, "cog": course}

    steps_s, steps = np.unique(leg_s[same_track].round(2), return_counts=True)
    return TrackStatistics(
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
        points[piece] = to_ecef(lon[piece], lat[piece])
    return points


def join_partitions(
    partitions: Sequence[CleanedPartition], report: ImportReport
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The track table and the trip table of shares that are in vessel order."""
    check_speed_units([partition.speeds for partition in partitions], report.sources)
    firsts = offsets_of(np.array([partition.tracks.height for partition in partitions])).tolist()
    steady = set.intersection(*(set(partition.trips.columns) for partition in partitions))
    names = [name for name in partitions[0].trips.columns if name in steady]

    def renumbered(tables: Sequence[pl.DataFrame]) -> pl.DataFrame:
        pairs = zip(tables, firsts, strict=False)
        return pl.concat(t.with_columns(pl.col("track") + first) for t, first in pairs).rechunk()

    tracks = renumbered([partition.tracks for partition in partitions])
    trips = renumbered([partition.trips.select(names) for partition in partitions])
    unsaid = [c.name for c in trips if c.name not in TRIP_COLUMNS and not c.count()]
    trips = trips.drop(unsaid).with_columns(trip=trip_ids(trips))

    for partition in partitions:
        report.merge(partition.report)
    report.vessels, report.trips = tracks["vessel"].n_unique(), trips.height
    report.split = (
        tracks["vessel"].filter(tracks["vessel"].is_duplicated()).unique().sort().to_list()
    )
    report.interval_s = _usual_s(pl.concat(partition.intervals for partition in partitions))
    return tracks, trips


def _usual_s(intervals: pl.DataFrame) -> float | None:
    """The median."""
    if intervals.is_empty():
        return None
    intervals = intervals.sort("seconds")
    passed = intervals["count"].cast(pl.Int64).cum_sum().to_numpy()
    middle = np.searchsorted(passed, [(passed[-1] - 1) // 2, passed[-1] // 2], side="right")
    return round(float(intervals["seconds"].to_numpy()[middle].mean()), 2)
