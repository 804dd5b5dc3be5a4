"""Checks that a plugin's result keeps the contract, before any view relies on it."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from types import UnionType

import numpy as np
import polars as pl

from wakeline.results.model import Model
from wakeline.results.outputs import Chart, Panels, RasterLayer, Table, VectorLayer
from wakeline.results.result import Result
from wakeline.tracks.fleet import Fleet

_KINDS: dict[str, type | UnionType] = {
    "summary": str,
    **dict.fromkeys(("metrics", "parameters", "files", "links", "names"), Mapping),
    **dict.fromkeys(("trips", "clusters", "fix_values"), pl.DataFrame | None),
    **dict.fromkeys(("tables", "layers", "charts"), Sequence),
    "vectors": np.ndarray | None,
    "model": Model | None,
    "along": str | None,
}


def check_result(result: object, fleet: Fleet) -> Result:
    """The result itself, or a `TypeError` or `ValueError` that says what is wrong with it."""
    if not isinstance(result, Result):
        raise TypeError(f"it returned {type(result).__name__} in place of a Result")
    for name, kind in _KINDS.items():
        if not isinstance(value := getattr(result, name), kind):
            raise TypeError(f"its {name} cannot be of the type {type(value).__name__}")
    texts = (*result.metrics, *result.parameters, *result.links, *result.links.values())
    if not all(isinstance(text, str) for text in texts):
        raise TypeError("the names of its metrics, parameters and links must be text")
    if not all(isinstance(content, bytes) for content in result.files.values()):
        raise TypeError("its files must hold bytes")
    for outputs, kinds in (
        (result.tables, Table),
        (result.layers, VectorLayer | RasterLayer),
        (result.charts, Chart | Panels),
    ):
        if not all(isinstance(output, kinds) for output in outputs):
            raise TypeError("its tables, layers or charts hold something of another kind")
        if not all(isinstance(output.title, str) for output in outputs):
            raise TypeError("the titles of its tables, layers and charts must be text")
        if len({output.name for output in outputs}) < len(outputs):
            raise ValueError("two of its tables, layers or charts have one name")
    for name, value in result.metrics.items():
        if not math.isfinite(value):
            raise ValueError(f"its metric '{name}' is {value}")
    for name in result.files:
        if not re.fullmatch(r"\w[\w.-]*", name):
            raise ValueError(f"'{name}' is not a plain file name")
    json.dumps(dict(result.parameters), allow_nan=False)

    _need(result.clusters, "clusters", "cluster", "name")
    _need(result.fix_values, "fix_values", "track", "time")
    if result.along and not (
        result.fix_values is not None
        and result.fix_values.schema.get(result.along, pl.Null()).is_numeric()
    ):
        raise ValueError(f"its fix_values have no numeric column '{result.along}'")
    _need(result.trips, "trips", "trip", *result.links.values())
    for layer in result.layers:
        counted = layer.members if isinstance(layer, VectorLayer) else None
        if counted not in (None, "trips", *(table.name for table in result.tables)):
            raise ValueError(f"its layer '{layer.name}' counts a table '{counted}' that it lacks")
    if result.links and result.trips is None:
        raise ValueError("its links need a trips table")
    if result.trips is not None:
        if not result.trips["trip"].sort().equals(fleet.trips["trip"].sort()):
            raise ValueError("its trips table must have one row for every trip")
        if "cluster" in result.trips.columns:
            _need(result.trips, "trips", "nearest_cluster")
            if not (result.trips["nearest_cluster"] >= 0).fill_null(False).all():
                raise ValueError("every trip needs a nearest_cluster")
    if result.vectors is not None and result.vectors.shape[:-1] != (fleet.trips.height,):
        raise ValueError("its vectors must have one row for every trip")
    return result


def _need(table: pl.DataFrame | None, name: str, *columns: str) -> None:
    if table is not None and (missing := set(columns) - set(table.columns)):
        raise ValueError(f"its {name} table lacks the column '{min(missing)}'")
