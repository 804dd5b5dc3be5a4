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

from wakeline.arrays import offsets_of, runs_of
from wakeline.chart.features import lines_of, span_pieces
from wakeline.chart.mercator import unwrap
from wakeline.export.sampling import likely_fixes
from wakeline.export.tables import plain_columns
from wakeline.plugin.outputs import RasterLayer, VectorLayer
from wakeline.plugin.result import Result
from wakeline.progress import Progress, within
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.model import Tracks
from wakeline.wkb import shapes_of

Layer = VectorLayer | RasterLayer
MULTIPLE = (shapely.multipoints, shapely.multilinestrings, shapely.multipolygons)

_ROWS = 500
_POINTS = 20_000
_CELLS = 20_000
_SORTED_FIXES = 1_000_000
_PLACE = "place in the layer"


class Features(NamedTuple):
    rows: pl.DataFrame
    shapes: NDArray[Any]


def layers_of(result: Result, progress: Progress) -> Iterator[tuple[Layer, Progress]]:
    """The trips and the result's own layers, each with its share of the progress."""
    layers: dict[str, Layer] = {}
    if not (result.members and result.trips is None):
        layers["trips"] = VectorLayer("trips", "Trips", result.all_trips, "muted")
    layers |= {layer.name: layer for layer in result.layers}
    sizes = [
        x.features.height if isinstance(x, VectorLayer) else x.values.size // 20
        for x in layers.values()
    ]
    shares = offsets_of(np.array(sizes) + 1) / (sum(sizes) + len(sizes))
    for layer, (start, end) in zip(layers.values(), pairwise(shares), strict=True):
        yield layer, within(progress, start, end)


def features_of(layer: Layer, fleet: Fleet, progress: Progress) -> Iterator[Features]:
    """At least one batch, which may be empty. Shapes may run on past 180 degrees."""
    some = False
    for done, (rows, shapes) in _batches(layer, fleet):
        progress(done, layer.title)
        if len(shapes) or not some:
            yield Features(_plain(rows), shapes)
            some = True


def _batches(layer: Layer, fleet: Fleet) -> Iterator[tuple[float, Features]]:
    if isinstance(layer, RasterLayer):
        yield from _squares(layer)
    elif layer.features.is_empty():
        yield 0, Features(layer.features, np.empty(0, object))
    elif "geometry" in layer.features.columns:
        points = layer.features["geometry"].bin.size().fill_null(0).to_numpy() // 16
        for start, stop in _cuts(points):
            rows = layer.features[start:stop]
            yield start / len(points), Features(rows, shapes_of(rows))
    elif likely_fixes(layer.features, fleet) > _SORTED_FIXES:
        yield from _lines(layer.features, fleet)
    else:  # few enough to put back in the layer's order, such as the most unusual first
        lines = np.full(layer.features.height, None)
        for done, (rows, shapes) in _lines(layer.features.with_row_index(_PLACE), fleet):
            lines[rows[_PLACE].to_numpy()] = shapes
            yield done / 2, Features(layer.features.clear(), shapes[:0])
        for start, stop in _cuts(shapely.get_num_coordinates(lines)):
            yield (
                0.5 + start / len(lines) / 2,
                Features(layer.features[start:stop], lines[start:stop]),
            )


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


def _lines(spans: pl.DataFrame, fleet: Fleet) -> Iterator[tuple[float, Features]]:
    """Spans as lines, with one part of the fleet in memory at a time."""
    spans = spans.sort("track", maintain_order=True)
    track, begun = spans["track"].to_numpy(), 0
    for n, part in enumerate(fleet.parts, 1):
        if begun == len(track):
            return
        tracks = part.load()
        last = np.inf if n == len(fleet.parts) else tracks.tracks["track"][-1]
        own = spans[begun : int(np.searchsorted(track, last, side="right"))]
        begun += own.height
        for start, stop in _cuts(tracks.rows(own)[1] + 2) if own.height else ():
            batch = own[start:stop]
            yield n / len(fleet.parts), Features(batch, _lines_in(batch, tracks))
        del tracks  # before the next is loaded: a long log's part is large


def _lines_in(spans: pl.DataFrame, tracks: Tracks) -> NDArray[Any]:
    pieces = span_pieces(spans, tracks)
    xy = np.column_stack((unwrap(pieces.lon, pieces.offsets, 0), pieces.lat))
    lines = np.full(spans.height, None)
    lines[pieces.feature] = lines_of(xy, pieces.offsets)
    return lines


def _cuts(points: NDArray[Any]) -> Iterator[tuple[int, int]]:
    return pairwise(runs_of(offsets_of(points + _POINTS // _ROWS)[:-1] // _POINTS).tolist())


def _plain(rows: pl.DataFrame) -> pl.DataFrame:
    """Columns of the types that every GIS format has."""
    return plain_columns(rows.drop(cs.nested(), cs.by_name("geometry", require_all=False)))


def cut_at_180(shapes: NDArray[Any]) -> NDArray[Any]:
    """Split the shapes that run on past 180 degrees, which a GIS would draw off its map."""
    west, _, east, _ = shapely.bounds(shapes).reshape(-1, 4).T
    for n in np.flatnonzero((west < -180) | (east > 180)):
        turns = range(int((west[n] + 180) // 360), int((east[n] + 180) // 360) + 1)
        moved = [shapely.affinity.translate(shapes[n], -360 * turn) for turn in turns]
        parts = shapely.get_parts(shapely.clip_by_rect(moved, -180, -91, 180, 91))
        shapes[n] = MULTIPLE[shapely.get_dimensions(shapes[n])](parts)
    return shapes
