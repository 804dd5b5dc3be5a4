"""The three hooks, and the descriptions that they return."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any

import pluggy
import polars as pl

from wakeline.plugin.parameters import Parameters

CONTRACT = 1

hook = pluggy.HookimplMarker("wakeline")
_spec = pluggy.HookspecMarker("wakeline")


def resolve(name: str) -> Callable[..., Any]:
    """Import `"module:function"`. Descriptions hold names, so listing them imports nothing."""
    function: Callable[..., Any] = resolve_name(name)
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
    """Names `read(path, options, keep) -> Iterator[Batch]`."""
    contract: int = CONTRACT


@dataclass(frozen=True, eq=False)
class Batch:
    """Some rows of a file that passed the filter, in any order, before cleaning.

    `fixes` needs `time` (UTC) and either `lon` and `lat` or `sog` (knots). It may have `vessel`,
    `trip`, the other columns of `FIX_SCHEMA`, the `PARTICULARS`, and `extra:NAME` columns.
    """

    fixes: pl.DataFrame
    layout: str
    columns: Mapping[str, str] = field(default_factory=dict)
    """What the file calls each field."""
    dropped: Mapping[str, int] = field(default_factory=dict)
    """Rows that the reader left out, by reason."""
    speed_unit_known: bool = True


@dataclass(frozen=True)
class Exporter:
    id: str
    title: str
    write: str
    """Names `write(result, folder)`. The folder is a scratch one; the host moves the files."""
    contract: int = CONTRACT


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
    """What this plugin adds to every export."""
    return ()
