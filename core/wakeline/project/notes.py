"""The user's notes on trips and events: joined to a result, and carried over to the next one."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime

import polars as pl

from wakeline.results.outputs import Table, has_spans
from wakeline.results.result import Result
from wakeline.tracks.model import SPAN, TIME

NOTES = "notes"
"""The name of the table that lists the notes."""
_SPAN_TYPES = pl.Schema({"track": pl.Int64(), "start": TIME, "end": TIME})
_SAME_THING = ("vessel", "other_vessel", "event", "zone", "line")


@dataclass(frozen=True)
class Note:
    """Why a trip, an event or another stretch of track is no cause for concern."""

    track: int
    start: datetime
    end: datetime
    text: str


def with_notes(result: Result, notes: Sequence[Note]) -> Result:
    if not notes:
        return result
    source = result.source()
    said = pl.DataFrame([asdict(note) for note in notes]).rename({"text": "note"})
    said = said.cast(_SPAN_TYPES).unique(SPAN, keep="last", maintain_order=True)
    said = said.join(source.trips.select("trip", *SPAN), SPAN, "left", maintain_order="left")

    def note(rows: pl.DataFrame) -> pl.DataFrame:
        if not _lists_spans(rows):
            return rows
        spans = rows.select(SPAN).cast(_SPAN_TYPES)
        text = spans.join(said, SPAN, "left", maintain_order="left")["note"]
        if "trip" in rows.columns:  # a trip's note holds for its stretches too
            of_trips = said.drop_nulls("trip")
            text = text.fill_null(
                rows["trip"].replace_strict(of_trips["trip"], of_trips["note"], default=None)
            )
        if not text.count():
            return rows
        rows = rows.rename({"note": "own_note", "explained": "own_explained"}, strict=False)
        return rows.with_columns(explained=text.is_not_null(), note=text)

    listed = said.join(source.tracks, "track", "left", maintain_order="left")
    table = Table(NOTES, "Notes", listed.select("note", "trip", "vessel", "name", *SPAN))
    result = result.with_rows(note)
    own = [replace(t, name="own_notes") if t.name == table.name else t for t in result.tables]
    return replace(result, tables=[*own, table])


def follow_notes(notes: Sequence[Note], old: Result, new: Result) -> list[Note]:
    """Each note on the span that its trip or event now has, which new data may have changed."""
    tables = {table.name: table.rows for table in new.tables if _lists_spans(table.rows)}
    pairs = [(old.trips, new.all_trips)]
    pairs += [(table.rows, tables[table.name]) for table in old.tables if table.name in tables]
    return [_followed(note, pairs, new.all_trips) for note in notes]


def _followed(
    note: Note, pairs: Sequence[tuple[pl.DataFrame | None, pl.DataFrame]], trips: pl.DataFrame
) -> Note:
    # A note that no table has was written on one of the fleet's trips.
    tests, among = [pl.col("track") == note.track], trips
    for before, now in pairs:
        if before is not None and _lists_spans(before):
            own = before.filter(track=note.track, start=note.start, end=note.end)
            if own.height:
                shared = (name for name in _SAME_THING if name in own and name in now)
                tests, among = [pl.col(name).eq_missing(own[name][0]) for name in shared], now
                break
    else:
        tests += [pl.col("start") <= note.start, pl.col("end") >= note.end]
    start, end = pl.col("start"), pl.col("end")
    overlap = pl.min_horizontal(end, note.end) - pl.max_horizontal(start, note.start)
    shorter = pl.min_horizontal(end - start, note.end - note.start)
    found = among.filter(*tests, overlap * 2 >= shorter).top_k(1, by=overlap)
    return replace(note, **found.select(SPAN).row(0, named=True)) if found.height else note


def _lists_spans(rows: pl.DataFrame) -> bool:
    return has_spans(rows) and "vessel" in rows.columns
