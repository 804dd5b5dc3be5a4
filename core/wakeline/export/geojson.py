"""Each layer as a GeoJSON file, by RFC 7946."""

from pathlib import Path

import polars as pl
import polars.selectors as cs
import shapely

from wakeline.export.features import features_of, layers_of
from wakeline.export.subject import Subject
from wakeline.export.tables import TIME_FORMAT
from wakeline.progress import Progress


def write(subject: Subject, folder: Path, progress: Progress) -> None:
    for layer, step in layers_of(subject, progress):
        with (folder / f"{layer.name}.geojson").open("w", encoding="utf-8") as file:
            file.write(f'{{"type":"FeatureCollection","name":"{layer.name}","features":[')
            comma = "\n"
            for rows, shapes in features_of(layer, subject, step):
                shapes = shapely.transform(shapes, lambda xy: xy.round(7))
                geometries = shapely.to_geojson(shapely.orient_polygons(shapes))
                for own, geometry in zip(_properties(rows, len(shapes)), geometries, strict=True):
                    file.write(
                        f'{comma}{{"type":"Feature","properties":{own},'
                        f'"geometry":{geometry or "null"}}}'
                    )
                    comma = ",\n"
            file.write("\n]}\n")


def _properties(rows: pl.DataFrame, count: int) -> list[str]:
    if not rows.width:
        return ["{}"] * count
    rows = rows.with_columns(cs.datetime().dt.to_string(TIME_FORMAT))
    return rows.select(pl.struct(pl.all()).struct.json_encode()).to_series().to_list()
