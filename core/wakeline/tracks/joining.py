"""What needs every vessel in view: numbering the tracks and trips, and the report's totals."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from wakeline.arrays import offsets_of
from wakeline.tracks.assembly import Share
from wakeline.tracks.doubts import check_speed_units
from wakeline.tracks.model import TRIP_COLUMNS
from wakeline.tracks.report import ImportReport
from wakeline.tracks.trips import trip_ids


def join(shares: Sequence[Share], report: ImportReport) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The track table and the trip table of shares that are in vessel order."""
    check_speed_units([share.speeds for share in shares], report.sources)
    firsts = offsets_of(np.array([share.tracks.height for share in shares])).tolist()
    steady = set.intersection(*(set(share.trips.columns) for share in shares))
    names = [name for name in shares[0].trips.columns if name in steady]

    def renumbered(tables: Sequence[pl.DataFrame]) -> pl.DataFrame:
        pairs = zip(tables, firsts, strict=False)
        return pl.concat(t.with_columns(pl.col("track") + first) for t, first in pairs).rechunk()

    tracks = renumbered([share.tracks for share in shares])
    trips = renumbered([share.trips.select(names) for share in shares])
    unsaid = [c.name for c in trips if c.name not in TRIP_COLUMNS and not c.count()]
    trips = trips.drop(unsaid).with_columns(trip=trip_ids(trips))

    for share in shares:
        report.take_over(share.report)
    report.vessels, report.trips = tracks["vessel"].n_unique(), trips.height
    report.split = (
        tracks["vessel"].filter(tracks["vessel"].is_duplicated()).unique().sort().to_list()
    )
    report.interval_s = _usual_s(pl.concat(share.intervals for share in shares))
    return tracks, trips


def _usual_s(intervals: pl.DataFrame) -> float | None:
    """The median."""
    if intervals.is_empty():
        return None
    intervals = intervals.sort("seconds")
    passed = intervals["count"].cast(pl.Int64).cum_sum().to_numpy()
    middle = np.searchsorted(passed, [(passed[-1] - 1) // 2, passed[-1] // 2], side="right")
    return round(float(intervals["seconds"].to_numpy()[middle].mean()), 2)
