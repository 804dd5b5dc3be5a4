"""Routes for a chart plotter, each with few enough waypoints for an old one."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import shapely

from wakeline.arrays import Floats
from wakeline.export.markup import name_of, xml
from wakeline.export.subject import Subject
from wakeline.geo.geodesy import DEGREE_M, wrap_deg
from wakeline.geo.mercator import to_y
from wakeline.progress import Progress
from wakeline.project.notes import NOTES
from wakeline.results.lines import with_lines
from wakeline.results.outputs import VectorLayer, has_spans
from wakeline.wkb import shapes_of

MAX_WAYPOINTS = 50

_FINEST_M = 20.0


def write(subject: Subject, folder: Path, progress: Progress) -> None:
    result, number = subject.findings, 0
    with (folder / "routes.gpx").open("w", encoding="utf-8") as file:
        file.write(
            '<?xml version="1.0" encoding="UTF-8"?>\n'
            '<gpx version="1.1" creator="Wakeline" xmlns="http://www.topografix.com/GPX/1/1">\n'
            f"<metadata><name>{xml(subject.heading)}</name></metadata>\n"
        )
        file.writelines(_notes(subject))
        layers = subject.routes
        if "geometry" not in layers[0].features.columns:
            layers = with_lines(layers, subject.findings.source(), progress, subject.workers)
        for layer in layers:
            rows = layer.features
            names = rows.with_columns(name_of(rows, layer, result).alias("name"))["name"]
            parts = shapely.get_parts(shapes_of(rows), return_index=True)
            for line, owner in zip(*parts, strict=True):
                number += 1
                file.write(_route(number, names[int(owner)], shapely.get_coordinates(line)))
        file.write("</gpx>\n")


def _route(number: int, name: str, points: Floats) -> str:
    waypoints, tolerance_m = _waypoints(points)
    about = f"Within {tolerance_m:.0f} m of a sailed track. Check it on the chart before use."
    # A plotter merges waypoints that have one name, and may keep only six letters of it.
    turns = (
        f"<rtept {_place(place)}><name>R{number:02}-{n:02}</name></rtept>\n"
        for n, place in enumerate(waypoints, 1)
    )
    return f"<rte><name>{xml(name)}</name><desc>{about}</desc>\n{''.join(turns)}</rte>\n"


def _waypoints(points: Floats) -> tuple[Floats, float]:
    """Douglas-Peucker in Mercator, where a straight leg is the rhumb line that a plotter steers."""
    x, y = np.unwrap(points[:, 0], period=360), to_y(points[:, 1])
    metres = DEGREE_M * np.cos(np.radians(points[:, 1])).max()  # never understates a distance
    line = shapely.linestrings(x * metres, y * metres, np.arange(len(points)))
    tolerance_m = _FINEST_M
    while True:
        kept = shapely.simplify(line, tolerance_m, preserve_topology=False)
        rows = shapely.get_coordinates(kept, include_z=True)[:, 2].astype(int)
        if len(rows) <= MAX_WAYPOINTS:
            return points[rows], tolerance_m
        tolerance_m *= 1.25


def _notes(subject: Subject) -> Iterator[str]:
    """The user's notes, as marks where their stretches begin."""
    for table in subject.findings.tables:
        if table.name == NOTES and has_spans(table.rows) and "note" in table.rows.columns:
            (layer,) = with_lines(
                [VectorLayer(NOTES, table.title, table.rows)], subject.findings.source()
            )
            marks = zip(table.rows["note"], shapes_of(layer.features), strict=True)
            for n, (note, line) in enumerate(marks, 1):
                if line:
                    about = f"<name>Note {n}</name><desc>{xml(note)}</desc>"
                    yield f"<wpt {_place(shapely.get_coordinates(line)[0])}>{about}</wpt>\n"


def _place(point: Floats) -> str:
    return f'lat="{point[1]:.6f}" lon="{min(float(wrap_deg(point[0])), 179.999999):.6f}"'
