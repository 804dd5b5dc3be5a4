"""GeoPackages and Shapefiles: every layer of points."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyogrio

from wakeline.errors import NoTracksError, WakelineError
from wakeline.plugin.contract import Sheet
from wakeline.read.causes import cause_of
from wakeline.read.options import ReadOptions
from wakeline.read.points import Points, from_wkb, point_sheet
from wakeline.tracks.filters import Filter

_KINDS = {b"SQLite format 3\0": "GeoPackage", b"\0\0\x27\x0a": "Shapefile"}


def kind_of(path: Path) -> str | None:
    """Ask this before GDAL, which goes by content, and some of whose formats fetch URLs."""
    with path.open("rb") as file:
        start = file.read(16)
    return next((kind for magic, kind in _KINDS.items() if start.startswith(magic)), None)


def read(path: Path, options: ReadOptions, keep: Filter) -> Iterator[Sheet]:
    if (kind := kind_of(path)) is None:
        raise WakelineError("it is neither a GeoPackage nor a Shapefile. Save it again.")
    if kind == "Shapefile" and not any(path.with_suffix(s).exists() for s in (".dbf", ".DBF")):
        raise WakelineError("its .dbf file, which has the times, is missing. Put it beside it.")
    with _gdal(kind):
        shapes = dict(pyogrio.list_layers(path.resolve()))
    layers = [
        name for name, shape in shapes.items() if shape and ("Point" in shape or shape == "Unknown")
    ]
    if not layers:
        raise NoTracksError("it has no layer of points. Lines carry no time for each position.")
    for layer in layers:
        yield _sheet(path.resolve(), layer, len(layers) > 1, kind, options)


def _sheet(path: Path, layer: str, named: bool, kind: str, options: ReadOptions) -> Sheet:
    source = {"layer": layer, "encoding": options.encoding if kind == "Shapefile" else None}
    with _gdal(kind):
        about = pyogrio.read_info(path, **source)

    def features() -> Iterator[Points]:
        how = {"use_pyarrow": True, "datetime_as_string": True}
        with _gdal(kind), pyogrio.open_arrow(path, **source, **how) as (meta, pieces):
            geometry = meta["geometry_name"] or "wkb_geometry"
            for piece in pieces:
                piece.validate(full=True)
                x, y = from_wkb(pl.Series(piece[geometry].cast(pa.binary())))
                yield pl.DataFrame(piece.drop_columns(geometry)), x, y

    return point_sheet(list(about["fields"]), features, about["crs"], kind, layer * named)


@contextmanager
def _gdal(kind: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            yield
    except (RuntimeError, ValueError, pa.ArrowException) as error:
        raise WakelineError(
            f"it cannot be read as a {kind} ({cause_of(error)}). Save it again."
        ) from error
