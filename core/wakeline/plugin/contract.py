"""The three hooks, and the descriptions that they return."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from operator import attrgetter
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import pluggy

from wakeline.plugin.parameters import Parameters

if TYPE_CHECKING:
    import polars as pl

CONTRACT = 1

hook = pluggy.HookimplMarker("wakeline")
_spec = pluggy.HookspecMarker("wakeline")


def resolve(name: str) -> Callable[..., Any]:
    """Import `"module:function"`. Descriptions hold names, so listing them imports nothing."""
    module, _, inner = name.partition(":")  # a file's name may hold hyphens and spaces
    function: Callable[..., Any] = (
        attrgetter(inner)(import_module(module)) if inner else resolve_name(name)
    )
    return function


@dataclass(frozen=True)
class Algorithm:
    id: str
    title: str
    run: str
    """Names `run(fleet, params, context) -> Result`."""
    parameters: type[Parameters] = Parameters
    needs: tuple[str, ...] = ("lon", "lat")
    """Columns of the fixes that must hold values."""
    description: str = ""
    contract: int = CONTRACT


@dataclass(frozen=True)
class Reader:
    id: str
    title: str
    suffixes: tuple[str, ...]
    read: str
    """Names `read(path, options, keep)`, which yields either `Batch`es or `Sheet`s."""
    contract: int = CONTRACT
    signature: bytes = b""
    """A regular expression that the start of such a file matches, whatever its name."""
    streams: bool = False
    """Whether `read` needs only `path.open("rb")`, so that an archive need not be unpacked."""


@dataclass(frozen=True, eq=False)
class Sheet:
    """A table as its file has it. The host recognises the columns, and asks where it cannot."""

    header: Sequence[str]
    rows: Callable[[], Iterable[pl.DataFrame]]
    """The rows from the top, in pieces. A column beyond the header's gives reasons to drop them."""
    kind: str
    header_row: int = 0
    """The header's place in the file, from which the rows are numbered on."""
    name: str = ""
    """What tells it from the file's other sheets or layers, if there are any."""
    speed_unit: str = "kn"
    """That of its format, where the header names none. The positions must bear it out."""
    assumed: Sequence[str] = ()
    """What the reader had to assume, for the import report."""


@dataclass(frozen=True, eq=False)
class Batch:
    """Some rows of a file, in any order, before cleaning.

    `fixes` needs `time` (UTC) and either `lon` and `lat` or `sog` (knots). It may have `vessel`,
    `trip`, the other columns of `FIX_SCHEMA`, the `PARTICULARS`, `extra:NAME` columns, and
    `coarse`, which is true for a rounded position that gives way to precise ones.
    For the list of dropped rows it may have each one's `row` in the file, a `fault` for which it
    must go, and the `text` of a faulty one. A row with no position still gives its particulars.
    """

    fixes: pl.DataFrame
    layout: str
    columns: Mapping[str, str] = field(default_factory=dict)
    """What the file calls each field."""
    dropped: Mapping[str, int] = field(default_factory=dict)
    """Rows that the reader left out, by reason."""
    speed_unit_known: bool = True
    wraps: bool = False
    """Whether large speeds and courses come out negative, as NOAA's do."""
    assumed: Sequence[str] = ()
    marks_stations: bool = False
    """Whether the file tells stations and aircraft from vessels. If not, the MMSI must."""


@dataclass(frozen=True)
class Exporter:
    id: str
    title: str
    write: str
    """Names `write(result, folder)`. The folder is a scratch one; the host moves the files."""
    contract: int = CONTRACT
    aside: bool = False
    """It may run on another thread, beside the other exporters."""
    description: str = ""
    usual: bool = True
    """It is part of an export that names no formats."""
    needs: tuple[str, ...] = ("result",)
    """Any of result, positions, trips, tables, charts, rasters, routes, model and files."""
    takes_subject: bool = False
    """`write(subject, folder, progress)` in place of that, with the map as it is shown."""


@_spec
def wakeline_algorithms() -> Sequence[Algorithm]:
    """The algorithms that this plugin offers."""
    return ()


@_spec
def wakeline_readers() -> Sequence[Reader]:
    """The file formats that this plugin reads."""
    return ()


@_spec
def wakeline_exporters() -> Sequence[Exporter]:
    """The formats that this plugin writes."""
    return ()
