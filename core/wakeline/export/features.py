"""A result's layers as shapes, a few at a time.

That bounds the memory, and keeps short the calls into GEOS and GDAL, which hold the GIL.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import polars.selectors as cs
import shapely
import shapely.affinity
from numpy.typing import NDArray

from wakeline.arrays import offsets_of
from wakeline.export.subject import Subject
from wakeline.export.tables import plain_columns
from wakeline.progress import Progress, within
from wakeline.render.map.thinning import likely_fixes
from wakeline.results.lines import cuts_of, lined, with_lines
from wakeline.results.outputs import RasterLayer, VectorLayer
from wakeline.wkb import shapes_of

Layer = VectorLayer | RasterLayer
MULTIPLE = (shapely.multipoints, shapely.multilinestrings, shapely.multipolygons)

_ROWS = 500
_POINTS = 20_000
_CELLS = 20_000
_SORTED_FIXES = 1_000_000


class Features(NamedTuple):
    rows: pl.DataFrame
    shapes: NDArray[Any]


def layers_of(subject: Subject, progress: Progress) -> Iterator[tuple[Layer, Progress]]:
    """The trips and the result's own layers, each with its share of the progress."""
    result, layers = subject.findings, dict[str, Layer]()
    if not (result.members and result.trips is None):
        layers["trips"] = VectorLayer("trips", "Trips", result.all_trips, "muted")
    layers |= {layer.name: layer for layer in result.layers}

    # These keep their order, such as the most unusual first. Larger ones come by track.
    few = [
        layer
        for layer in layers.values()
        if isinstance(layer, VectorLayer)
        and "geometry" not in layer.features.columns
        and likely_fixes(layer.features, result.source()) <= _SORTED_FIXES
    ]
    layers |= {
        x.name: x
        for x in with_lines(
            few, subject.findings.source(), within(progress, 0, 0.2), subject.workers
        )
    }

    sizes = [
        x.features.height if isinstance(x, VectorLayer) else x.values.size // 20
        for x in layers.values()
    ]
    shares = 0.2 + 0.8 * offsets_of(np.array(sizes) + 1) / (sum(sizes) + len(sizes))
    for layer, (start, end) in zip(layers.values(), pairwise(shares), strict=True):
        yield layer, within(progress, start, end)


def features_of(layer: Layer, subject: Subject, progress: Progress) -> Iterator[Features]:
    """At least one batch, which may be empty. Shapes are cut at 180 degrees."""
    batches = (
        _squares(layer) if isinstance(layer, RasterLayer) else _shapes(layer, subject, progress)
    )
    for n, (done, (rows, shapes)) in enumerate(batches):
        progress(done, layer.title)
        if len(shapes) or not n:
            yield Features(rows, _cut_at_180(shapes))


def _shapes(
    layer: VectorLayer, subject: Subject, progress: Progress
) -> Iterator[tuple[float, Features]]:
    table, done = plain_columns(layer.features.drop(cs.nested())), 0
    if layer.features.is_empty():
        yield 0, Features(table, np.empty(0, object))
        return
    if "geometry" in layer.features.columns:
        pieces = iter([table.with_columns(layer.features["geometry"])])
    else:
        pieces = lined(table, subject.findings.source(), progress, subject.workers)
    for piece in pieces:
        points = piece["geometry"].bin.size().fill_null(0).to_numpy() // 16
        for start, stop in cuts_of(points, _POINTS):
            rows = piece[start:stop]
            shapes = shapes_of(rows)
            rows.drop_in_place("geometry")
            yield (done + start) / table.height, Features(rows, shapes)
        done += piece.height


def _squares(layer: RasterLayer) -> Iterator[tuple[float, Features]]:
    """The cells that hold a value, a strip of rows at a time."""
    (west, _, _, north), (width, height) = layer.bounds, layer.cell_deg
    rows, columns = layer.values.shape
    step = max(_CELLS // columns, 1)
    for top in range(0, rows, step):
        values = layer.values[top : top + step]
        row, column = np.nonzero(~np.isnan(values))
        x, y = west + column * width, north - (top + row) * height
        cells = pl.DataFrame({"value": values[row, column]})
        squares = shapely.box(x, y - height, x + width, y)
        for start in range(0, max(len(squares), 1), _ROWS):
            some = slice(start, start + _ROWS)
            yield top / rows, Features(cells[some], squares[some])


def _cut_at_180(shapes: NDArray[Any]) -> NDArray[Any]:
    """Split the shapes that run on past 180 degrees, which a GIS would draw off its map."""
    west, _, east, _ = shapely.bounds(shapes).reshape(-1, 4).T
    for n in np.flatnonzero((west < -180) | (east > 180)):
        turns = range(int((west[n] + 180) // 360), int((east[n] + 180) // 360) + 1)
        moved = [shapely.affinity.translate(shapes[n], -360 * turn) for turn in turns]
        parts = shapely.get_parts(shapely.clip_by_rect(moved, -180, -91, 180, 91))
        shapes[n] = MULTIPLE[shapely.get_dimensions(shapes[n])](parts)
    return shapes
