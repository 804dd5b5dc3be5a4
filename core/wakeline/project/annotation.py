"""The user's names and notes, written into a result so that every view and export has them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime

import polars as pl
import polars.selectors as cs

from wakeline.formatting import CLUSTER_NUMBERS
from wakeline.results.outputs import Chart, Panels, Table, VectorLayer, has_spans
from wakeline.results.result import Result
from wakeline.tracks.model import SPAN, TIME

NOTES = "notes"
"""The name of the table that lists the notes."""

_TEXT = cs.string() | cs.enum() | cs.categorical()


@dataclass(frozen=True)
class Note:
    """Why a trip, an event or another stretch of track is no cause for concern."""

    track: int
    start: datetime
    end: datetime
    text: str


def annotated(result: Result, names: Mapping[str, str], notes: Sequence[Note]) -> Result:
    if names:
        result = _renamed(result, {int(cluster): name for cluster, name in names.items()})
    return _noted(result, notes) if notes else result


def names_of(result: Result, names: Mapping[str, str]) -> dict[int, str]:
    """Each cluster's name: the user's, or else the plugin's."""
    given = result.named_clusters().select("cluster", "name").rows()
    return {cluster: names.get(str(cluster), name) for cluster, name in given}


def _renamed(result: Result, names: Mapping[int, str]) -> Result:
    clusters = result.named_clusters()
    old = names_of(result, {})

    def rename(rows: pl.DataFrame) -> pl.DataFrame:
        """A cluster's name goes wherever it stands, alone or before a colon, in a row about it."""
        keys = [pl.col(key) for key in CLUSTER_NUMBERS if key in rows.columns]
        for column in rows.select(_TEXT).columns if keys else ():
            text = pl.col(column).cast(pl.String)
            # All from the first text, since one cluster may take the name that another had.
            new = pl.coalesce(
                _new_text(text, _name_of(key, old), _name_of(key, names)) for key in keys
            )
            if rows.select(new.count()).item():
                rows = rows.with_columns(new.fill_null(text).alias(column))
        return rows

    result = replace(_with_rows(result, rename), clusters=rename(clusters))
    if result.trips is None or "cluster" not in result.trips.columns:
        return result
    name = _name_of(pl.col("cluster"), {**old, **names})
    return replace(result, trips=result.trips.with_columns(cluster_name=name))


def _name_of(cluster: pl.Expr, names: Mapping[int, str]) -> pl.Expr:
    return cluster.replace_strict(names, default=None, return_dtype=pl.String)


def _new_text(text: pl.Expr, was: pl.Expr, now: pl.Expr) -> pl.Expr:
    """Null where the text does not begin with the name, or the name stays."""
    begins = (text == was) | text.str.starts_with(was + ":")
    return pl.when(begins).then(now + text.str.strip_prefix(was))


def _noted(result: Result, notes: Sequence[Note]) -> Result:
    source = result.source()
    said = pl.DataFrame([asdict(note) for note in notes]).rename({"text": "note"})
    said = said.cast({"start": TIME, "end": TIME})
    said = said.join(source.trips.select("trip", *SPAN), SPAN, "left", maintain_order="left")

    def note(rows: pl.DataFrame) -> pl.DataFrame:
        if not has_spans(rows) or "vessel" not in rows.columns:
            return rows
        spans = rows.select(pl.col("track").cast(pl.Int64), pl.col("start", "end").cast(TIME))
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
    result = _with_rows(result, note)
    own = [replace(t, name="own_notes") if t.name == table.name else t for t in result.tables]
    return replace(result, tables=[*own, table])


def _with_rows(result: Result, change: Callable[[pl.DataFrame], pl.DataFrame]) -> Result:
    def chart(one: Chart) -> Chart:
        return replace(one, rows=change(one.rows))

    return replace(
        result,
        trips=None if result.trips is None else change(result.trips),
        tables=[replace(table, rows=change(table.rows)) for table in result.tables],
        layers=[
            replace(layer, features=change(layer.features))
            if isinstance(layer, VectorLayer)
            else layer
            for layer in result.layers
        ],
        charts=[
            replace(one, charts=list(map(chart, one.charts)))
            if isinstance(one, Panels)
            else chart(one)
            for one in result.charts
        ],
    )
