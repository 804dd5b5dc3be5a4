"""Points that the user clicks on the map: a range and bearing, a line, or an area."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import shapely
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPen

from wakeline import Filter
from wakeline.arrays import Floats
from wakeline.geo.geodesy import NAUTICAL_MILE_M, bearing_deg, distance_m, to_ecef, wrap_deg
from wakeline.geo.mercator import to_lat, to_y, unwrap
from wakeline.render import palette
from wakeline_app.desktop.map.screen import Screen
from wakeline_app.desktop.theme import tint

HINTS = {
    "box": "Drag a box around the trips to select. Ctrl adds to the selection.",
    "lasso": "Drag around the trips to select. Ctrl adds to the selection.",
    "measure": "Click each point. Double-click to finish; Esc clears.",
    "lines": "Click each point of the line. Double-click to finish; Esc cancels.",
    "polygons": "Click each corner. Double-click to finish; Esc cancels.",
}

_MAX_CORNERS = 20_000
_MAX_NAMED = 30


def in_degrees(xy: Floats) -> list[tuple[float, float]]:
    degrees = np.column_stack((wrap_deg(xy[:, 0]), to_lat(xy[:, 1]))).round(6)
    return [(lon, lat) for lon, lat in degrees.tolist()]


def range_and_bearing(xy: Floats) -> list[str]:
    """Of the last leg, along the great circle, and the whole length if there are several."""
    points = to_ecef(xy[:, 0], to_lat(xy[:, 1]))
    legs_nm = distance_m(points[:-1], points[1:]) / NAUTICAL_MILE_M
    bearing = round(float(bearing_deg(points[-2], points[-1])), 1) % 360
    lines = [f"{_length(legs_nm[-1])}   {bearing:05.1f}° T"]
    return lines + ([f"In all {_length(legs_nm.sum())}"] if len(legs_nm) > 1 else [])


def _length(nm: float) -> str:
    return f"{nm:,.2f} nm" + (f" ({nm * NAUTICAL_MILE_M:,.0f} m)" if nm < 1 else "")


def draw_shape(screen: Screen, xy: Floats, closed: bool, dashed: bool = False) -> None:
    colour, painter = screen.scheme.line(palette.LIMIT), screen.painter
    style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
    painter.setPen(QPen(QColor(colour), 1 if len(xy) > 200 else 2, style))
    painter.setBrush(Qt.BrushStyle.NoBrush if dashed else tint(colour, 30))
    # Qt dashes a line along all its length, even where that is miles off the screen.
    far = screen.view.resized(40 * screen.view.width, 40 * screen.view.width)
    if dashed and not far.holds(xy[:, 0], xy[:, 1]).all():
        painter.setPen(QPen(QColor(colour), 2))
    (painter.drawPolygon if closed else painter.drawPolyline)(screen.polygon(xy))


def draw_sketch(screen: Screen, xy: Floats, kind: str) -> None:
    draw_shape(screen, xy, kind == "polygons")
    screen.painter.setBrush(QColor(screen.scheme.paper))
    for x, y in screen.pixels(xy):
        screen.painter.drawEllipse(QPointF(x, y), 3, 3)
    if kind == "measure" and len(xy) > 1:
        screen.card(range_and_bearing(xy), screen.point(*xy[-1]) + QPointF(12, 12))


def draw_limits(screen: Screen, keep: Filter, shapes: Mapping[str, str], middle: float) -> None:
    """The filter's area, and the places with their names."""
    if keep.outline:
        draw_shape(screen, _charted(np.array(keep.outline), middle), True, dashed=True)
    for name, (rings, closed) in _rings(tuple(shapes.items()), middle).items():
        for ring in rings:
            draw_shape(screen, ring, closed)
        if len(shapes) <= _MAX_NAMED and screen.view.holds(*rings[0][:1].T)[0]:
            screen.card([name], screen.point(*rings[0][0]) + QPointF(5, 5))


def _charted(degrees: Floats, middle: float) -> Floats:
    lon = unwrap(degrees[:, 0], np.array([0, len(degrees)]), middle)
    return np.column_stack((lon, to_y(degrees[:, 1])))


@lru_cache(1)
def _rings(
    shapes: tuple[tuple[str, str], ...], middle: float
) -> dict[str, tuple[list[Floats], bool]]:
    rings, corners = {}, 0
    for name, text in shapes:
        parts = shapely.get_parts(shape := shapely.from_wkt(text))
        closed = bool(shapely.get_dimensions(shape) == 2)
        if (corners := corners + shapely.count_coordinates(shape)) > _MAX_CORNERS:
            break
        paths = shapely.get_rings(parts) if closed else parts
        rings[name] = [_charted(shapely.get_coordinates(path), middle) for path in paths], closed
    return rings
