"""The layers as one KML file, in the map's colours, for Google Earth."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import polars.selectors as cs
import shapely
from numpy.typing import NDArray

from wakeline.export.features import Features, features_of, layers_of
from wakeline.export.markup import escaped, name_of, xml
from wakeline.export.subject import Subject
from wakeline.export.tables import TIME_FORMAT
from wakeline.progress import Progress
from wakeline.render import palette
from wakeline.render.map.legend import colours_by_cluster, legend_of
from wakeline.results.outputs import VectorLayer

_BATCHES = 8
# For each role: its colour outside a cluster, and its line width.
_LOOKS = {
    role: (style.colour, round(1.5 * style.width_px)) for role, style in palette.ROLE_STYLES.items()
}


def write(subject: Subject, folder: Path, progress: Progress) -> None:
    result = subject.findings
    colours = colours_by_cluster(legend_of(result))
    with (folder / "layers.kml").open("w", encoding="utf-8") as file:
        file.write(
            '<?xml version="1.0" encoding="UTF-8"?>\n<kml xmlns="http://www.opengis.net/kml/2.2">'
            f"<Document><name>{xml(subject.heading)}</name>\n"
        )
        known = {*colours.values(), *(colour for colour, _ in _LOOKS.values())}
        widths = sorted({width for _, width in _LOOKS.values()})
        file.writelines(_style(colour, width) for colour in sorted(known) for width in widths)
        for layer, step in layers_of(subject, progress):
            plain, width = _LOOKS[layer.role if isinstance(layer, VectorLayer) else "density"]
            shown = f"<visibility>{layer.visible:d}</visibility>"
            file.write(f"<Folder><name>{xml(layer.title)}</name>{shown}\n")
            for rows, shapes in _joined(features_of(layer, subject, step)):
                name, colour = pl.lit(layer.title), pl.lit(plain)
                if isinstance(layer, VectorLayer):
                    name = name_of(rows, layer, result)
                if "cluster" in rows.columns:
                    colour = pl.col("cluster").replace_strict(
                        colours, default=plain, return_dtype=pl.String
                    )
                marks = pl.concat_str(
                    pl.format("<Placemark><name>{}</name>" + shown, escaped(name)),
                    pl.format("<description>{}</description>", escaped(_balloon(rows))),
                    pl.format(f"<styleUrl>#c{{}}-{width}</styleUrl>", colour.str.slice(1)),
                    _data(rows),
                    pl.lit(_geometries(shapes)),
                    pl.lit("</Placemark>\n"),
                )
                file.writelines(rows.select(marks).to_series())
            file.write("</Folder>\n")
        file.write("</Document></kml>\n")


def _joined(batches: Iterator[Features]) -> Iterator[Features]:
    """Planning the query below costs as much as running it on one batch."""
    while some := list(islice(batches, _BATCHES)):
        yield Features(pl.concat([rows for rows, _ in some]), np.concatenate([s for _, s in some]))


def _style(colour: str, width: int) -> str:
    bgr = bytes(palette.rgb(colour)[::-1]).hex()
    return (
        f'<Style id="c{colour[1:]}-{width}"><IconStyle><color>ff{bgr}</color></IconStyle>'
        f"<LineStyle><color>ff{bgr}</color><width>{width}</width></LineStyle>"
        f"<PolyStyle><color>55{bgr}</color><outline>{min(width, 1)}</outline></PolyStyle>"
        "<BalloonStyle><text>$[description]</text></BalloonStyle></Style>\n"
    )


def _values(rows: pl.DataFrame) -> dict[str, pl.Expr]:
    times = rows.select(cs.datetime()).columns
    return {
        name: escaped(pl.nth(n).dt.to_string(TIME_FORMAT) if name in times else pl.nth(n))
        for n, name in enumerate(rows.columns)
    }


def _each(rows: pl.DataFrame, before: str, between: str, after: str) -> pl.Expr:
    """Each column that has a value, as its name and that value."""
    pairs = [
        pl.lit(before + xml(name) + between) + value + pl.lit(after)
        for name, value in _values(rows).items()
    ]
    return pl.concat_str(pl.lit(""), *pairs, ignore_nulls=True)


def _balloon(rows: pl.DataFrame) -> pl.Expr:
    """HTML, which is escaped once more as XML. A viewer's own balloon would run users' markup."""
    return _each(rows, "", ": ", "<br>")


def _data(rows: pl.DataFrame) -> pl.Expr:
    pairs = _each(rows, '<Data name="', '"><value>', "</value></Data>")
    return pl.format("<ExtendedData>{}</ExtendedData>", pairs)


def _geometries(shapes: NDArray[Any]) -> pl.Series:
    parts, owners = shapely.get_parts(shapes, return_index=True)
    texts: list[list[str]] = [[] for _ in shapes]
    rings, polygons = shapely.get_rings(parts, return_index=True)
    boundaries: dict[int, str] = {}
    for polygon, places in zip(polygons, _coordinates(rings), strict=True):
        side = "innerBoundaryIs" if polygon in boundaries else "outerBoundaryIs"
        ring = f"<{side}><LinearRing>{places}</LinearRing></{side}>"
        boundaries[polygon] = boundaries.get(polygon, "") + ring
    dimensions = shapely.get_dimensions(parts)
    paths = _coordinates(np.where(dimensions < 2, parts, np.array(None)))
    for n in np.flatnonzero(~shapely.is_empty(parts)).tolist():
        tag = ("Point", "LineString", "Polygon")[dimensions[n]]
        clamped = "<tessellate>1</tessellate>" if dimensions[n] else ""
        texts[owners[n]].append(f"<{tag}>{clamped}{boundaries.get(n) or paths[n]}</{tag}>")
    return pl.Series(
        [f"<MultiGeometry>{''.join(t)}</MultiGeometry>" if t[1:] else "".join(t) for t in texts],
        dtype=pl.String,
    )


def _coordinates(paths: NDArray[Any]) -> list[str]:
    xy, path = shapely.get_coordinates(paths, return_index=True)
    points = pl.DataFrame({"path": path, "lon": xy[:, 0], "lat": xy[:, 1]})
    place = pl.format("{},{}", pl.col("lon").round(7), pl.col("lat").round(7))
    joined = dict(
        points.select("path", place=place)
        .group_by("path")
        .agg(pl.col("place").str.join(" "))
        .rows()
    )
    return [f"<coordinates>{joined.get(n, '')}</coordinates>" for n in range(len(paths))]
