"""From screened rows, in any order, to the fixes, tracks and trips of their vessels.

Nothing here lets one vessel affect another, so a fleet can be assembled in any number of shares.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
import polars.selectors as cs

from wakeline.arrays import Floats, Ints, runs_of
from wakeline.progress import Progress
from wakeline.threads import helpers
from wakeline.tracks.dates import STRAY, repair_dates
from wakeline.tracks.doubts import check_for_vessel_column, check_one_vessel
from wakeline.tracks.extras import measurements, trip_attributes
from wakeline.tracks.model import (
    FIX_SCHEMA,
    PARTICULARS,
    ROW_SCHEMA,
    TripRules,
    filled_columns,
    period_of,
)
from wakeline.tracks.ordering import on_tracks
from wakeline.tracks.overlaps import Overlaps, reconcile
from wakeline.tracks.particulars import Register
from wakeline.tracks.report import NOT_A_VESSEL, REPEATED, ImportReport, Source
from wakeline.tracks.stations import station_rows
from wakeline.tracks.survey import survey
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
    overlaps: Overlaps


@dataclass(frozen=True, eq=False)
class Share:
    """All but the fixes of some vessels, for `join`. Its tracks are numbered from 0."""

    tracks: pl.DataFrame
    trips: pl.DataFrame
    track_fixes: Ints
    columns: frozenset[str]
    report: ImportReport
    intervals: pl.DataFrame
    speeds: Floats
    """These two are the `Survey`'s."""


def assemble(
    rows: pl.DataFrame, setup: Setup, progress: Progress
) -> tuple[pl.DataFrame, Share] | ImportReport:
    """Sort, drop spikes and duplicates, cut trips, and fill in speed and course.

    `rows` is emptied, so that a large file is never in memory twice. If no row is good, there is
    only the report.
    """
    progress(0.0, "Removing spikes and duplicates")
    register, sources, report = setup.register, setup.sources, ImportReport()
    if setup.ship_types:
        rows = register.surely_of(
            setup.ship_types, pl.DataFrame([rows.drop_in_place(name) for name in rows.columns])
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
        REPEATED: reconcile(rows, sources, setup.overlaps),
    }
    rows = on_tracks(rows, np.array([s.gives_trips for s in sources]), faults, report)
    if rows.is_empty():
        return report
    check_one_vessel(rows, sources, report)
    extras = rows.select(cs.starts_with("extra:"))
    with helpers() as aside:
        coming_tracks = aside.submit(
            register.track_table, rows.select("track", "vessel", *PARTICULARS)
        )
        coming_measurements = aside.submit(measurements, extras, setup.numeric)
        rows = rows.drop("vessel", *PARTICULARS)
        progress(0.6, "Finding the trips")
        found = survey(rows, setup.rules, sources)
        coming_attributes = aside.submit(trip_attributes, extras, found.first, found.counts)

        progress(0.9, "Working out speeds and courses")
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
    fixes = fixes.with_columns(coming_measurements.result()).rechunk()

    report.rows_kept, report.period = fixes.height, period_of(fixes)
    sizes, columns = np.diff(runs_of(fixes["track"].to_numpy())), filled_columns(fixes)
    return fixes, Share(tracks, trips, sizes, columns, report, found.intervals, found.speeds)


def _filled(said: pl.Series, derived: pl.DataFrame) -> pl.Series:
    if not said.has_nulls():
        return said
    if not said.count():
        return derived[said.name].rechunk()
    return said.scatter(derived["row"], said.gather(derived["row"]).fill_null(derived[said.name]))
