"""GeoPackages and Shapefiles: every layer of points, or of lines whose measure is the time."""

import warnings
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyogrio
import shapely

from wakeline.errors import NoTracksError, WakelineError, cause_of
from wakeline.geo.shapes import kind_of
from wakeline.io.options import ReadOptions
from wakeline.io.points import Points, from_wkb, point_sheet
from wakeline.io.times import MIN_UNIX_S
from wakeline.plugin.contract import Sheet
from wakeline.tracks.filters import Filter

_VERTEX_TIME = "position_time"


def read(path: Path, options: ReadOptions, keep: Filter) -> Iterator[Sheet]:
    if (kind := kind_of(path)) is None:
        raise WakelineError("it is neither a GeoPackage nor a Shapefile. Save it again.")
    if kind == "Shapefile" and not any(path.with_suffix(s).exists() for s in (".dbf", ".DBF")):
        raise WakelineError("its .dbf file, which has the times, is missing. Put it beside it.")
    with _gdal(kind):
        shapes = dict(pyogrio.list_layers(path.resolve()))
    layers = [
        name
        for name, shape in shapes.items()
        if shape and ("Point" in shape or shape == "Unknown" or _has_timed_lines(path, name, kind))
    ]
    if not layers:
        raise NoTracksError("it has no layer of points, or of lines with a time at each vertex.")
    for layer in layers:
        yield _sheet(path.resolve(), layer, len(layers) > 1, kind, options)


def _pieces(
    path: Path, kind: str, **source: object
) -> Generator[tuple[pl.DataFrame, pl.Series], None, None]:
    """The attributes, and the geometries as WKB."""
    how = {"use_pyarrow": True, "datetime_as_string": True}
    with _gdal(kind), pyogrio.open_arrow(path.resolve(), **source, **how) as (meta, pieces):
        geometry = meta["geometry_name"] or "wkb_geometry"
        for piece in pieces:
            piece.validate(full=True)
            shapes = pl.Series(piece[geometry].cast(pa.binary()))
            yield pl.DataFrame(piece.drop_columns(geometry)), shapes


def _has_timed_lines(path: Path, layer: str, kind: str) -> bool:
    with closing(_pieces(path, kind, layer=layer, batch_size=1)) as pieces:
        first = [shapely.from_wkb(wkb[0], on_invalid="ignore") for _, wkb in islice(pieces, 1)]
    measures = shapely.get_coordinates(first, include_m=True)[:, -1]
    return len(measures) > 1 and bool((measures > MIN_UNIX_S).all())


def _sheet(path: Path, layer: str, named: bool, kind: str, options: ReadOptions) -> Sheet:
    source = {"layer": layer, "encoding": options.encoding if kind == "Shapefile" else None}
    with _gdal(kind):
        about = pyogrio.read_info(path, **source)

    is_lines = "Point" not in about["geometry_type"] and _has_timed_lines(path, layer, kind)

    def features() -> Iterator[Points]:
        for attributes, wkb in _pieces(path, kind, **source):
            if not is_lines:
                yield attributes, *from_wkb(wkb)
                continue
            lines = shapely.from_wkb(wkb.to_numpy(), on_invalid="ignore")
            vertices, line = shapely.get_coordinates(lines, include_m=True, return_index=True)
            times = pl.Series(_VERTEX_TIME, vertices[:, 2])
            yield (
                pl.DataFrame([*(c.gather(line) for c in attributes), times]),
                vertices[:, 0],
                vertices[:, 1],
            )

    names = [*about["fields"], *[_VERTEX_TIME] * is_lines]
    return point_sheet(names, features, about["crs"], kind, layer * named)


@contextmanager
def _gdal(kind: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            warnings.filterwarnings("ignore", "Measured")  # pyogrio's Arrow reader does keep them
            yield
    except (RuntimeError, ValueError, pa.ArrowException) as error:
        raise WakelineError(
            f"it cannot be read as a {kind} ({cause_of(error)}). Save it again."
        ) from error
