"""Whether a new import has a store's ships on another clock, and moving its times if so."""

from dataclasses import dataclass, replace
from datetime import timedelta

import polars as pl

from wakeline.clean.overlaps import Overlaps, find_overlaps
from wakeline.store.track_store import (
    TrackStore,
    overlapping,
)
from wakeline.tracks.fleet import Fleet, Part
from wakeline.tracks.model import (
    Tracks,
    among,
)

_COMPARED_VESSELS = 5
_first, _last, _start, _end = map(pl.col, ("first", "last", "start", "end"))


def compare_clocks(store: TrackStore, fleet: Fleet, extents: pl.DataFrame) -> Overlaps:
    """Whether the store, as source 0, and the fleet, as source 1, have the same ships at once."""
    periods = extents.group_by("vessel").agg(start=_first.min(), end=_last.max())
    shared = store.index.join(periods, "vessel").filter(_first < _end, _last > _start)
    sailing = overlapping(
        fleet.trips.select("vessel", "length_nm", first="start", last="end"),
        shared.group_by("vessel").agg(start=_first.min(), end=_last.max()),
    )
    sailed = sailing.group_by("vessel").agg(pl.col("length_nm").sum())
    vessels = shared.select("vessel").unique().join(sailed, "vessel", "left").fill_null(0)
    vessels = vessels.sort("length_nm", "vessel", descending=True).head(_COMPARED_VESSELS)
    if vessels.is_empty():
        return Overlaps()
    shared, own = (rows.join(vessels, "vessel", "semi") for rows in (shared, fleet.tracks))
    old = (store.chunks[name].load() for name in shared["chunk"].unique().sort())
    new = fleet.map(lambda tracks: among(tracks.fixes, "track", own["track"]))
    rows = pl.concat(
        piece.select("track", "time", "lon", "lat")
        .join(owners.select("track", "vessel").unique(), "track")
        .with_columns(pl.col("vessel").cast(pl.Categorical), source=pl.lit(source, pl.UInt32))
        for source, pieces, owners in ((0, old, shared), (1, new, own))
        for piece in pieces
    )
    return find_overlaps(lambda columns: iter([rows.select(columns)]), fleet.report.sources[:1] * 2)


@dataclass(frozen=True, eq=False)
class _SetBack:
    part: Part
    lag: timedelta

    def load(self) -> Tracks:
        tracks = self.part.load()
        fixes, trips = (_earlier(table, self.lag) for table in (tracks.fixes, tracks.trips))
        return Tracks(fixes, tracks.tracks, trips)


def _earlier(table: pl.DataFrame, lag: timedelta) -> pl.DataFrame:
    return table.with_columns(pl.selectors.datetime() - lag)


def set_back(fleet: Fleet, seconds: int) -> Fleet:
    lag, report = timedelta(seconds=seconds), fleet.report
    report = replace(
        report,
        period=report.period and (report.period[0] - lag, report.period[1] - lag),
        clocks={s.name: report.clocks.get(s.name, 0) + seconds for s in report.sources},
        _listed=[_earlier(rows, lag) for rows in report.dropped_pieces()],
        stored=[],
    )
    parts = tuple(_SetBack(part, lag) for part in fleet.parts)
    return replace(fleet, trips=_earlier(fleet.trips, lag), parts=parts, report=report, whole=None)
