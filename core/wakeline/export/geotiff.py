"""Each raster layer as a GeoTIFF, for QGIS."""

from pathlib import Path

import numpy as np
import tifffile

from wakeline.results.outputs import RasterLayer
from wakeline.results.result import Result

_PIXEL_SCALE, _TIE_POINT, _GEO_KEYS, _NO_DATA = 33550, 33922, 34735, 42113
# A header, then three keys: a geographic model, pixels that are areas, and EPSG 4326.
_WGS84 = (1, 1, 0, 3, *(1024, 0, 1, 2), *(1025, 0, 1, 1), *(2048, 0, 1, 4326))


def write(result: Result, folder: Path) -> None:
    for layer in result.layers:
        if isinstance(layer, RasterLayer):
            _write_layer(layer, folder / f"{layer.name}.tif")


def _write_layer(layer: RasterLayer, path: Path) -> None:
    """A grid across 180 degrees runs on to the east of it."""
    west, _, _, north = layer.bounds
    tifffile.imwrite(
        path,
        layer.values.astype(np.float32),
        photometric="minisblack",
        compression="zlib",
        metadata=None,
        software="Wakeline",
        extratags=[
            (_PIXEL_SCALE, "d", 3, (*layer.cell_deg, 0.0), True),
            (_TIE_POINT, "d", 6, (0.0, 0.0, 0.0, west, north, 0.0), True),
            (_GEO_KEYS, "H", len(_WGS84), _WGS84, True),
            (_NO_DATA, "s", 0, "nan", True),
        ],
    )
