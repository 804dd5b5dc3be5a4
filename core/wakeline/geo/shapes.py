"""Lines and polygons for parameters, from a GIS file or from Python."""

import ast
import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
import shapely
from shapely.errors import ShapelyError

from wakeline.errors import WakelineError, about, cause_of

Kind = Literal["lines", "polygons"]

_DIMENSION = {"lines": 1, "polygons": 2}
_KIND = ("a point", "a line", "a polygon")
_FORMATS = {b"SQLite format 3\0": "GeoPackage", b"\0\0\x27\x0a": "Shapefile"}
_WKT = r"(?i)\s*(MULTI)?(POINT|LINESTRING|POLYGON)\s*(Z?M?\s*\(|EMPTY)"


def as_wkt(value: Any, kind: Kind) -> dict[str, str]:
    """Named shapes in WGS84, from a file's name, a GeoDataFrame, or geometries or WKT: one, a
    list or a mapping."""
    # Names and WKT, as the window copies them.
    if isinstance(value, str) and value.startswith(('{"', "{'")):
        try:
            value = json.loads(value) if value[1] == '"' else ast.literal_eval(value)
        except (ValueError, SyntaxError):
            raise WakelineError(
                "The shapes are cut short or misquoted. Give them as a file."
            ) from None
    if isinstance(value, str) and not re.match(_WKT, value):
        named = shapes_in(Path(value), _DIMENSION[kind])
        try:
            return _checked(named, kind)
        except WakelineError as error:
            raise about(value, error) from None
    if hasattr(value, "to_crs"):
        return _checked(_named([value]), kind)
    if isinstance(value, Mapping):
        return _checked(value, kind)
    listed = isinstance(value, Iterable) and not isinstance(value, str)
    return _checked(dict(enumerate(value if listed else [value], 1)), kind)


def places_in(path: Path) -> dict[str, str]:
    """A GIS file's lines and polygons, by name, as WKT."""
    named, places = shapes_in(path), dict[str, str]()
    for kind in get_args(Kind):
        own = {n: s for n, s in named.items() if shapely.get_dimensions(s) == _DIMENSION[kind]}
        places |= _checked(own, kind)
    if not places:
        raise WakelineError(f"{path}: it holds no lines or polygons. Choose another file.")
    return places


def _checked(named: Mapping[Any, Any], kind: Kind) -> dict[str, str]:
    shapes = {}
    for name, given in named.items():
        shape = shapely.from_wkt(given, on_invalid="fix") if isinstance(given, str) else given
        if not shapely.is_geometry(shape) or shape.is_empty:
            raise WakelineError(f"The shape '{name}' is empty or unreadable. Give {kind}.")
        if (dimension := shapely.get_dimensions(shape)) != _DIMENSION[kind]:
            raise WakelineError(f"The shape '{name}' is {_KIND[dimension]}. Give {kind}.")
        if not is_in_degrees(shape):
            raise WakelineError(
                f"The shape '{name}' is not in degrees of longitude, then latitude. "
                "Give its file a CRS."
            )
        shapes[str(name)] = shapely.force_2d(shape).wkt
    return shapes


def is_in_degrees(shapes: Any) -> bool:
    return bool((np.abs(shapely.get_coordinates(shapes)) <= (360, 90)).all())


def shapes_in(path: Path, dimension: int | None = None) -> dict[Any, Any]:
    """A GIS file's shapes in WGS84, by name or number.

    Of several layers, those that hold shapes of this `dimension` are taken, if any do.
    """
    if not path.is_file():
        raise WakelineError(f"{path}: there is no such file. Check its name.")
    try:
        layers = _layers(path)
        wanted = [
            layer for layer in layers if dimension in shapely.get_dimensions(layer.geometry.array)
        ]
        shapes = _named(wanted or layers)
    except WakelineError as error:
        raise about(path, error) from None
    except (RuntimeError, ValueError, AttributeError, KeyError, TypeError, ShapelyError) as error:
        raise WakelineError(
            f"{path}: it cannot be read as GeoJSON, a GeoPackage or a Shapefile "
            f"({cause_of(error)}). Save it again as one of those."
        ) from error
    if not shapes:
        raise WakelineError(f"{path}: it holds no shapes. Choose a file that has some.")
    return shapes


def kind_of(path: Path) -> str | None:
    """Ask this before GDAL, which goes by content, and some of whose formats fetch URLs."""
    with path.open("rb") as file:
        start = file.read(16)
    return next((kind for magic, kind in _FORMATS.items() if start.startswith(magic)), None)


def crs_of(whole: object) -> str | None:
    match whole:
        case {"crs": {"properties": {"name": str(name)}}} if "=" not in name:
            return name
        case {"crs": {"properties": {"code": code}}} if str(code).isdecimal():
            return f"EPSG:{code}"
        case {"crs": crs} if crs:
            raise WakelineError("it does not name its CRS by a code. Save it in WGS 84.")
    return None


def _layers(path: Path) -> list[Any]:
    import geopandas

    if kind_of(path):
        names = geopandas.list_layers(path).dropna()["name"]
        return [geopandas.read_file(path, layer=name) for name in names]
    whole = json.loads(path.read_bytes())
    listed = whole.get("features", [whole if "geometry" in whole else {"geometry": whole}])
    features = [{"properties": {}} | feature for feature in listed]  # which geopandas 1.1 needs
    return [geopandas.GeoDataFrame.from_features(features, crs_of(whole))]


def _named(layers: Iterable[Any]) -> dict[Any, Any]:
    """A shape with no name goes by its number, and a name that repeats gains one."""
    shapes: dict[Any, Any] = {}
    repeats: Counter[str] = Counter()
    for layer in layers:
        column = next((c for c in getattr(layer, "columns", ()) if str(c).lower() == "name"), None)
        names = layer[column].astype("string").fillna("") if column else [""] * len(layer)
        placed = layer.to_crs(4326) if layer.crs else layer
        for given, shape in zip(names, placed.geometry, strict=True):
            name = stem = given.strip() or str(len(shapes) + 1)
            while name in shapes:
                repeats[stem] += 1
                name = f"{stem} ({repeats[stem] + 1})"
            shapes[name] = shape
    return shapes
