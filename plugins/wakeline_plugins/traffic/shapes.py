"""Users' lines and polygons, made whole. Edges are straight in longitude and latitude, as in a GIS,
and go the short way round, so longitudes here run on across 180 degrees."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import shapely

from wakeline import WakelineError
from wakeline.analysis import Floats
from wakeline.plugin import Context

Shapes = dict[str, Any]


def whole_lines(given: Mapping[str, str]) -> Shapes:
    """Each line with its pieces joined where they meet, and all running one way."""
    lines = {}
    for name, wkt in given.items():
        parts = _parts(wkt, 1)
        middle = shapely.get_coordinates(parts)[0, 0]
        parts = [shapely.linestrings(_continuous(part, middle)) for part in parts]
        parts = [part for part in parts if part.length]
        if not parts:
            raise WakelineError(f"The line '{name}' has no length. Give it two different ends.")
        if len(parts) > 1:
            way = chord_of(parts[0])
            parts = shapely.get_parts(shapely.line_merge(shapely.multilinestrings(parts)))
            parts = [part if chord_of(part) @ way >= 0 else part.reverse() for part in parts]
        lines[name] = shapely.multilinestrings(parts)
    return lines


def chord_of(line: Any) -> Floats:
    """From a line's first point to its last, in degrees of latitude."""
    first, last = shapely.get_coordinates(line)[[0, -1]]
    chord: Floats = (last - first) * (np.cos(np.radians((first[1] + last[1]) / 2)), 1)
    return chord


def whole_polygons(given: Mapping[str, str], context: Context) -> Shapes:
    """Each zone as a valid shape, with its inside to the left of every edge."""
    zones = {}
    for name, wkt in given.items():
        parts = _parts(wkt, 2)
        middle = shapely.get_coordinates(parts)[0, 0]
        parts = [_continuous_polygon(name, part, middle) for part in parts]
        zone = shapely.union_all(
            shapely.make_valid(parts, method="structure", keep_collapsed=False)
        )
        if not zone.area:
            raise WakelineError(f"The zone '{name}' has no area. Give it three corners or more.")
        if not shapely.is_valid(parts).all():
            context.warn(f"The edge of the zone '{name}' crosses itself. All it encloses counts.")
        zones[name] = shapely.orient_polygons(zone)
    return zones


def _parts(wkt: str, dimension: int) -> Any:
    parts = shapely.get_parts(shapely.get_parts(shapely.from_wkt(wkt)))
    return parts[(shapely.get_dimensions(parts) == dimension) & ~shapely.is_empty(parts)]


def _continuous(line: Any, middle: float) -> Floats:
    """A shape with all its corners at -180 and 180 is meant to go round the Earth."""
    xy: Floats = shapely.get_coordinates(line)
    steps = np.diff(xy[:, 0], prepend=xy[0, 0])
    girdles = (np.abs(xy[:, 0]) == 180).all()
    xy[:, 0] -= 0 if girdles else 360 * np.cumsum(np.round(steps / 360))
    xy[:, 0] -= 360 * np.round(((xy[:, 0].min() + xy[:, 0].max()) / 2 - middle) / 360)
    return xy


def _continuous_polygon(name: str, polygon: Any, middle: float) -> Any:
    shell = _continuous(polygon.exterior, middle)
    if abs(shell[0, 0] - shell[-1, 0]) > 180:
        raise WakelineError(
            f"The zone '{name}' goes round a pole, or has an edge of over 180 degrees. Split it."
        )
    middle = (shell[:, 0].min() + shell[:, 0].max()) / 2
    return shapely.Polygon(shell, [_continuous(hole, middle) for hole in polygon.interiors])
