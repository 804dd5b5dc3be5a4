"""Checks that a plugin keeps the contract: what it declares, and the results that it returns."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from types import UnionType

import numpy as np
import pluggy
import polars as pl

from wakeline.plugin import contract
from wakeline.plugin.contract import CONTRACT, Algorithm, Exporter, Reader
from wakeline.plugin.parameters import Parameters, describe
from wakeline.results.model import Model
from wakeline.results.outputs import Chart, Panels, RasterLayer, Table, VectorLayer
from wakeline.results.result import Result
from wakeline.tracks.fleet import Fleet

Contribution = Algorithm | Reader | Exporter


def contributions_of(plugin: object, taken: Sequence[Contribution]) -> tuple[Contribution, ...]:
    """Raises if anything is wrong, such as an id that is `taken`."""
    # A manager for each plugin, since one failing hook loses every plugin's answer.
    manager = pluggy.PluginManager("wakeline")
    manager.add_hookspecs(contract)
    manager.register(plugin)
    manager.check_pending()
    hooks: list[tuple[pluggy.HookCaller, type[Contribution]]] = [
        (manager.hook.wakeline_algorithms, Algorithm),
        (manager.hook.wakeline_readers, Reader),
        (manager.hook.wakeline_exporters, Exporter),
    ]
    offers: list[Contribution] = []
    for call, kind in hooks:
        for offer in (offer for answer in call() for offer in answer):
            if not isinstance(offer, kind):
                raise TypeError(f"{call.name} must return a list of {kind.__name__}")
            _check(offer)
            if any(isinstance(other, kind) and other.id == offer.id for other in (*taken, *offers)):
                raise ValueError(f"another plugin has the id '{offer.id}'")
            offers.append(offer)
    if not offers:
        raise TypeError("it offers nothing: mark its functions with @wakeline.plugin.hook")
    return tuple(offers)


def _check(offer: Contribution) -> None:
    if offer.contract != CONTRACT:
        raise ValueError(f"it needs plugin contract {offer.contract}, and this is {CONTRACT}")
    if not re.fullmatch(r"[a-z][a-z0-9-]*", offer.id):
        raise ValueError(f"the id '{offer.id}' must be lower-case letters, digits and hyphens")
    if isinstance(offer, Algorithm):
        function, texts, names = offer.run, [offer.description], offer.needs
        if not issubclass(offer.parameters, Parameters):
            raise TypeError(f"the parameters of '{offer.id}' must be a subclass of Parameters")
        describe(offer.parameters)
    elif isinstance(offer, Reader):
        function, texts, names = offer.read, [], offer.suffixes
        re.match(offer.signature, b"")
    else:
        function, texts, names = offer.write, [offer.description], offer.needs
        hash(offer)  # exports look it up, so it may hold no list
    if isinstance(names, str) or not all(isinstance(t, str) for t in (offer.title, *texts, *names)):
        raise TypeError(f"'{offer.id}' needs text for its title, and a tuple of text for its lists")
    if not isinstance(function, str):
        raise TypeError(f"'{offer.id}' must name its function as text: \"module:function\"")


_KINDS: dict[str, type | UnionType] = {
    "summary": str,
    **dict.fromkeys(("metrics", "parameters", "files", "links"), Mapping),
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
