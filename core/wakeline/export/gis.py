"""Layers as a GeoPackage, for QGIS."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyogrio
import shapely
from numpy.typing import NDArray

from wakeline.export.features import MULTIPLE, Features, features_of, layers_of
from wakeline.export.subject import Subject
from wakeline.progress import Progress
from wakeline.results.outputs import VectorLayer

_KINDS = {
    (0,): "Point",
    (1,): "LineString",
    (3,): "Polygon",
    (4,): "MultiPoint",
    (5,): "MultiLineString",
    (6,): "MultiPolygon",
    (0, 4): "MultiPoint",
    (1, 5): "MultiLineString",
    (3, 6): "MultiPolygon",
}
_MAX_INDEXED_IN_A_WINDOW = 50_000  # GDAL saves an index in one call, at 1 ms for 1,000 shapes

# It also holds the GIL while it waits for the disk, which a scratch file has no need of.
pyogrio.set_gdal_config_options({"OGR_SQLITE_SYNCHRONOUS": "OFF"})


class _OtherKindError(Exception):
    """A shape came that the layer's declared kind does not admit."""


def write(subject: Subject, folder: Path, progress: Progress) -> None:
    for layer, step in layers_of(subject, progress):
        batches = partial(features_of, layer, subject, step)
        size = (
            layer.features.height
            if isinstance(layer, VectorLayer)
            else np.isfinite(layer.values).sum()
        )
        indexed = not subject.scene or size <= _MAX_INDEXED_IN_A_WINDOW
        write_batches(batches, folder / "layers.gpkg", layer.name, bool(indexed))


def write_batches(
    batches: Callable[[], Iterable[Features]], path: Path, name: str, indexed: bool = True
) -> None:
    """A layer declares its kind of shape first, so a later shape of another kind starts it anew."""
    kinds: set[int] = set()
    while True:
        try:
            return _write(iter(batches()), kinds, path, name, indexed)
        except _OtherKindError:
            continue


def _write(
    batches: Iterator[Features], kinds: set[int], path: Path, name: str, indexed: bool
) -> None:
    first = next(batches)
    first = first if len(first.shapes) else next(batches, first)
    kinds |= _kinds_of(first.shapes)
    kind, raised = _kind(kinds), list[BaseException]()

    def stream() -> Iterator[pa.RecordBatch]:
        try:
            for rows, shapes in chain([first], batches):
                kinds.update(_kinds_of(shapes))
                if _kind(kinds) != kind:
                    raise _OtherKindError
                yield from _table(rows, shapes, kind).to_batches()
        except GeneratorExit:
            raise
        except BaseException as error:  # GDAL would make it an error of its own, even a cancel
            raised.append(error)

    reader = pa.RecordBatchReader.from_batches(_table(*first, kind).schema, stream())
    try:
        pyogrio.write_arrow(
            reader,
            path,
            layer=name,
            geometry_name="geometry",
            geometry_type=kind,
            crs="EPSG:4326",
            layer_options=None if indexed else {"SPATIAL_INDEX": "NO"},
        )
    except RuntimeError as error:  # GDAL's word for a full disk
        raise OSError(str(error)) from error
    if raised:
        raise raised[0]


def _kinds_of(shapes: NDArray[Any]) -> set[int]:
    return set(np.unique(shapely.get_type_id(shapes)).tolist()) - {-1}


def _kind(kinds: set[int]) -> str:
    return _KINDS.get(tuple(sorted(kinds)), "Unknown")


def _table(rows: pl.DataFrame, shapes: NDArray[Any], kind: str) -> pa.Table:
    # A GeoPackage's column names ignore letter case, and it keeps some for itself.
    taken, names = {"fid", "geom", "geometry"}, []
    for column in rows.columns:
        while column.lower() in taken:
            column += "_"
        taken.add(column.lower())
        names.append(column)
    single = np.isin(shapely.get_type_id(shapes), (0, 1, 3))
    if kind.startswith("Multi") and single.any():
        join, shapes = MULTIPLE[shapely.get_dimensions(shapes[single][0])], shapes.copy()
        shapes[single] = join(shapes[single][:, None])
    columns = [column.to_arrow(compat_level=pl.CompatLevel.oldest()) for column in rows]
    return pa.table([*columns, pa.array(shapely.to_wkb(shapes), pa.binary())], [*names, "geometry"])
