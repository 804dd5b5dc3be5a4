"""Layers as a GeoPackage, for QGIS."""

from pathlib import Path
from typing import Any

import geopandas
import numpy as np
import polars as pl
import shapely
import shapely.affinity
from numpy.typing import NDArray

from wakeline.chart.features import as_vector, lines_of, shapes_of, span_pieces
from wakeline.chart.mercator import unwrap
from wakeline.plugin.result import Result
from wakeline.tracks.model import Tracks


def write(result: Result, folder: Path) -> None:
    fleet = result.source()
    if "lon" not in fleet.columns:
        return
    tracks = fleet.load()
    trips = fleet.trips if result.trips is None else result.trips
    layers = {} if result.members and result.trips is None else {"trips": trips}
    layers |= {layer.name: as_vector(layer).features for layer in result.layers}
    for name, features in layers.items():
        shapes = shapes_of(features) if "geometry" in features.columns else _lines(features, tracks)
        write_layer(
            features.drop("geometry", strict=False),
            _cut_at_180(shapes),
            folder / "layers.gpkg",
            name,
        )


def write_layer(rows: pl.DataFrame, shapes: NDArray[Any], path: Path, name: str) -> None:
    # A GeoPackage's column names ignore letter case, and it keeps two for itself.
    taken, names = {"fid", "geom"}, []
    for column in rows.columns:
        while column.lower() in taken:
            column += "_"
        taken.add(column.lower())
        names.append(column)
    table = rows.to_pandas(use_pyarrow_extension_array=True).set_axis(names, axis=1)
    try:
        geopandas.GeoDataFrame(table, geometry=shapes, crs=4326).to_file(
            path, layer=name, use_arrow=True
        )
    except RuntimeError as error:  # GDAL's word for a full disk
        raise OSError(str(error)) from error


def _lines(spans: pl.DataFrame, tracks: Tracks) -> NDArray[Any]:
    pieces = span_pieces(spans, tracks)
    xy = np.column_stack((unwrap(pieces.lon, pieces.offsets, 0), pieces.lat))
    lines = np.full(spans.height, None)
    lines[pieces.feature] = lines_of(xy, pieces.offsets)
    return lines


def _cut_at_180(shapes: NDArray[Any]) -> NDArray[Any]:
    """Split the shapes that run on past 180 degrees, which a GIS would draw off its map."""
    west, _, east, _ = shapely.bounds(shapes).reshape(-1, 4).T
    for n in np.flatnonzero((west < -180) | (east > 180)):
        turns = range(int((west[n] + 180) // 360), int((east[n] + 180) // 360) + 1)
        moved = [shapely.affinity.translate(shapes[n], -360 * turn) for turn in turns]
        parts = shapely.get_parts(shapely.clip_by_rect(moved, -180, -91, 180, 91))
        join = (shapely.multipoints, shapely.multilinestrings, shapely.multipolygons)
        shapes[n] = join[shapely.get_dimensions(shapes[n])](parts)
    return shapes
