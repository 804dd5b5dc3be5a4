"""Lines and polygons for parameters, from a GIS file or from Python."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import shapely
from shapely.errors import ShapelyError

from wakeline.errors import WakelineError

_DIMENSION = {"lines": 1, "polygons": 2}


def as_wkt(value: Any, kind: Literal["lines", "polygons"]) -> dict[str, str]:
    """Named shapes in WGS84, from a file's name, or a list or mapping of geometries or WKT."""
    if isinstance(value, str):
        named = shapes_in(Path(value))
    else:
        named = dict(value if isinstance(value, Mapping) else enumerate(value, 1))
    shapes = {}
    for name, shape in named.items():
        if isinstance(shape, str):
            shape = shapely.from_wkt(shape, on_invalid="ignore")
        if shape is None or shape.is_empty or shapely.get_dimensions(shape) != _DIMENSION[kind]:
            raise WakelineError(f"The shape '{name}' is empty or of another kind. Give {kind}.")
        west, south, east, north = shape.bounds
        if max(-west, east) > 360 or max(-south, north) > 90:
            raise WakelineError(f"The shape '{name}' is not in degrees. Give its file a CRS.")
        shapes[str(name)] = shape.wkt
    return shapes


def shapes_in(path: Path) -> dict[Any, Any]:
    """A GIS file's shapes in WGS84, by name or number."""
    import geopandas

    from wakeline.read.geojson import crs_of
    from wakeline.read.gis import kind_of

    if not path.is_file():
        raise WakelineError(f"{path}: there is no such file. Check its name.")
    try:
        if kind_of(path):
            features = geopandas.read_file(path)
        else:
            whole = json.loads(path.read_bytes())
            listed = whole.get("features") or [
                whole if "geometry" in whole else {"geometry": whole}
            ]
            features = geopandas.GeoDataFrame.from_features(listed, crs_of(whole))
        features = features.to_crs(4326) if features.crs else features
    except (RuntimeError, ValueError, AttributeError, KeyError, TypeError, ShapelyError) as error:
        raise WakelineError(
            f"{path}: it holds no shapes. Use GeoJSON, a GeoPackage or a Shapefile."
        ) from error
    names = features.rename(columns=str.lower).get("name")
    usable = names is not None and names.is_unique and names.notna().all()
    return dict(
        zip(names if usable else range(1, len(features) + 1), features.geometry, strict=True)
    )
