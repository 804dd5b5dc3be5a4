"""A user's own list of vessels, which gives their names and types."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import polars as pl

from wakeline.clean import values
from wakeline.errors import AmbiguityError, WakelineError
from wakeline.io.columns import MMSI_NAMES, key_of, recognise
from wakeline.io.dispatch import FileSection, sections_of
from wakeline.io.inputs import concerning, inputs_of
from wakeline.io.options import ReadOptions
from wakeline.plugin.contract import Sheet
from wakeline.plugin.registry import Registry
from wakeline.tracks.filters import Filter
from wakeline.tracks.model import PARTICULARS, VESSEL_SCHEMA

# In a list of ships these are plain enough, though in a file of tracks they are not.
_SHORT_NAMES = {"name": ("vessel", "ship", "boat"), "ship_type": ("type", "kind", "category")}


def read_fleet_list(path: Path, registry: Registry) -> pl.DataFrame:
    """`vessel`, and whichever of the particulars the list has."""
    tables: list[pl.DataFrame] = []
    for file in inputs_of(path, registry):
        with concerning(file.place):
            try:
                tables += _tables(sections_of(file, ReadOptions(), {}, Filter(), registry))
            except AmbiguityError as error:
                raise WakelineError(
                    f"{error.cause} Save it as UTF-8 CSV, or as a workbook."
                ) from error
    if not tables:
        raise WakelineError(
            f"{path}: a fleet list needs rows under a column headed MMSI or IMO, "
            "and one such as Name, Type or Length."
        )
    return pl.concat(tables, how="diagonal_relaxed")


def _tables(parts: Iterable[FileSection]) -> Iterator[pl.DataFrame]:
    for part in parts:
        if isinstance(sheet := part.content, Sheet) and (found := _columns(sheet.header)):
            for rows in sheet.rows():
                yield pl.DataFrame({field: _read(field, rows[:, n]) for field, n in found.items()})


def _columns(header: Sequence[str]) -> dict[str, int]:
    found = recognise(header, {})
    if "vessel" in found and not MMSI_NAMES.search(header[found["vessel"]]):
        del found["vessel"]
    for n, name in enumerate(header):
        for field, names in _SHORT_NAMES.items():
            if key_of(name) in names:
                found.setdefault(field, n)
    is_list = found.keys() & {"vessel", "imo"} and found.keys() & (set(PARTICULARS) - {"imo"})
    return {f: n for f, n in found.items() if is_list and f in ("vessel", *PARTICULARS)}


def _read(field: str, column: pl.Series) -> pl.Series:
    if field in ("vessel", "imo"):
        return values.identifier(column, is_mmsi=field == "vessel")
    return values.number(column) if VESSEL_SCHEMA[field].is_float() else values.category(column)
