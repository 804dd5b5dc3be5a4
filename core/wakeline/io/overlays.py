"""A GIS file's shapes, as layers to lay over the map."""

from pathlib import Path

import numpy as np
import polars as pl
import shapely

from wakeline.errors import WakelineError
from wakeline.geo.shapes import is_in_degrees, shapes_in
from wakeline.hashing import sha256_of
from wakeline.results.outputs import VectorLayer
from wakeline.wkb import wkb_of

_KINDS = {2: "areas", 1: "lines", 0: "points"}


def overlays_in(path: Path) -> list[VectorLayer]:
    """One layer for the areas, one for the lines and one for the points, as far as it has them."""
    named = shapes_in(path)
    parts, owner = shapely.get_parts(list(named.values()), return_index=True)
    parts, inner = shapely.get_parts(parts, return_index=True)  # a collection may hold multi-shapes
    names = np.array(list(named), object)[owner[inner]]
    if not is_in_degrees(parts):
        raise WakelineError(f"{path}: its shapes are not in degrees. Give the file a CRS.")
    dimensions = np.where(shapely.is_empty(parts), -1, shapely.get_dimensions(parts))
    kinds = {dimension: kind for dimension, kind in _KINDS.items() if dimension in dimensions}
    if not kinds:
        raise WakelineError(f"{path}: all its shapes are empty. Choose another file.")
    digest, layers = sha256_of(path)[:12], []
    for dimension, kind in kinds.items():
        own = dimensions == dimension
        features = pl.DataFrame({"name": names[own].tolist(), "geometry": wkb_of(parts[own])})
        title = path.stem + (f" ({kind})" if len(kinds) > 1 else "")
        layers.append(VectorLayer(f"overlay-{digest}-{kind}", title, features, label="name"))
    return layers
