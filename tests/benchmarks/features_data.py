"""Writes the simulated inputs of the `features` benchmark: `small` and `large` in every format."""

import json
import sys
from pathlib import Path

import numpy as np
import polars as pl

import wakeline
from tests.benchmarks.reading_data import write_nmea
from tests.benchmarks.scale_data import daily_traffic, write_tugs
from tests.core.io import writers
from tests.simulated import place
from wakeline.export.fixes import write_fixes

SEED = 2027  # used nowhere else
VESSELS = {"small": 60, "large": 600}  # each has 2,880 fixes
EXTENT_M = 60_000

_NAMES = {
    "MMSI": "mmsi",
    "BaseDateTime": "time",
    "LON": "lon",
    "LAT": "lat",
    "SOG": "sog",
    "COG": "cog",
    "VesselName": "name",
    "VesselType": "ship_type",
}
_SLOW_TO_WRITE = {
    "xlsx": writers.workbook,
    "gpkg": writers.gis,
    "geojson": writers.gis,
    "gpx": lambda rows, path: path.write_text(writers.gpx_text(*rows.partition_by("mmsi"))),
}


def shapes(path, kind, places):
    corners = [np.column_stack(place(some)).tolist() for some in places]
    geometries = [
        {"type": kind, "coordinates": c if kind == "LineString" else [c]} for c in corners
    ]
    features = [{"type": "Feature", "properties": {}, "geometry": g} for g in geometries]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))


def write(folder):
    for size, vessels in VESSELS.items():
        rows = daily_traffic(0, vessels, ways=20, extent_m=EXTENT_M, scale=1, seed=SEED)
        writers.csv(rows, folder / f"{size}.csv")
        writers.packed_csv(rows, folder / f"{size}.csv.gz")
        rows.write_parquet(folder / f"{size}.parquet")
        write_fixes(wakeline.read(folder / f"{size}.parquet"), folder / f"{size}.wakeline")
        write_tugs(folder / f"{size}.tugs.csv", rows.height, 6)
        tenth = rows.head(rows.height // 10).select(pl.col(a).alias(b) for a, b in _NAMES.items())
        for suffix, writer in _SLOW_TO_WRITE.items():
            writer(tenth, folder / f"{size}.{suffix}")
        write_nmea(tenth.height, folder / f"{size}.nmea")
    steps = range(0, EXTENT_M, 10_000)
    shapes(folder / "lines.geojson", "LineString", [[(x, 0), (x, EXTENT_M)] for x in steps])
    square = np.array([(0, 0), (9000, 0), (9000, 9000), (0, 9000), (0, 0)])
    shapes(
        folder / "zones.geojson", "Polygon", [np.add(square, (x, y)) for x in steps for y in steps]
    )


if __name__ == "__main__":
    write(Path(sys.argv[1]))
