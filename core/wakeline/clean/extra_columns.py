"""What a file's other columns say of each fix or trip.

Such a column holds categories, or floats where it has too many distinct numbers for that.
The categories are as written: tidying them here is cheaper than in every batch.
"""

from collections.abc import Container

import numpy as np
import polars as pl
import polars.selectors as cs

from wakeline.arrays import Ints, expand_ranges
from wakeline.clean.values import category, distinct, holds_numbers, number, text, translated
from wakeline.threads import on_threads
from wakeline.tracks.model import CLEANING_FLAGS, FIX_SCHEMA, TRIP_COLUMNS

# What a clustering adds to the table; a file's column of such a name must not pass for it.
_RESERVED = {*TRIP_COLUMNS, "cluster", "nearest_cluster", "status", "geometry"}
_WORDS = pl.Schema({"column": pl.String(), "word": pl.String()})
_MAX_WORDS = 2000


def stacked(pieces: list[pl.DataFrame]) -> pl.DataFrame:
    """One table, in which a column that any piece holds as floats is floats throughout."""
    floats = {name for p in pieces for name, kind in p.schema.items() if kind == pl.Float64}
    alike = (
        piece.with_columns(
            _numbers(c) for c in piece if c.name in floats and c.dtype == pl.Categorical
        )
        for piece in pieces
    )
    return pl.concat(alike, how="diagonal")


def _numbers(column: pl.Series) -> pl.Series:
    said = distinct(column)
    return translated(column, said, number(said))


def vocabulary(rows: pl.DataFrame, *earlier: pl.DataFrame) -> pl.DataFrame:
    """A sample of each column's distinct categories: the same, however the rows are divided."""
    columns = rows.select(cs.starts_with("extra:") & cs.categorical())
    own = (
        pl.select(column=pl.lit(said.name), word=text(said))
        for said in on_threads(distinct, columns)
    )
    words = pl.concat([pl.DataFrame(schema=_WORDS), *earlier, *own]).drop_nulls().unique()
    return words.filter(pl.col("word").hash().rank("min").over("column") <= _MAX_WORDS)


def numeric_columns(words: pl.DataFrame) -> frozenset[str]:
    """The columns of a `vocabulary` whose categories are mostly numbers."""
    columns = words.partition_by("column")
    return frozenset(said["column"][0] for said in columns if holds_numbers(said["word"]))


def measurements(extras: pl.DataFrame, numeric: frozenset[str]) -> list[pl.Series]:
    """The columns that hold numbers, such as an engine's power, with a value a fix."""
    found = []
    for column in extras.drop("extra:label", strict=False):
        if column.dtype == pl.Categorical:
            if column.name not in numeric:
                continue
            column = _numbers(column)
        found.append(
            column.cast(pl.Float32).alias(_name(column, {*FIX_SCHEMA, CLEANING_FLAGS, "row_key"}))
        )
    return found


def trip_attributes(extras: pl.DataFrame, first: Ints, counts: Ints) -> list[pl.Series]:
    """The columns that are constant within every trip, blanks aside, with a value a trip."""
    if not extras.width:
        return []
    trip = np.repeat(np.arange(len(first), dtype=np.uint32), counts)
    rows, attributes = pl.Series(expand_ranges(first, counts), dtype=pl.UInt32), []
    for column in extras:
        values = column.gather(rows) if column.dtype.is_float() else category(column.gather(rows))
        said = pl.DataFrame({"trip": trip, "value": values}).drop_nulls()
        starts = (said["trip"] != said["trip"].shift()).fill_null(True)
        if (starts | (said["value"] == said["value"].shift())).all():
            said = said.filter(starts)
            values = said["value"].cast(pl.String)
            if column.dtype.is_float():
                values = values.str.strip_suffix(".0")
            of_trips = values.clear(len(first)).scatter(said["trip"], values)
            attributes.append(of_trips.alias(_name(column, _RESERVED)))
    return attributes


def _name(column: pl.Series, taken: Container[str]) -> str:
    name = column.name.removeprefix("extra:")
    return f"file_{name}" if name.lower() in taken else name
