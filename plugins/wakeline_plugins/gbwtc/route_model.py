"""What is normal in some waters: the routes and the traffic of one run, saved for other days."""

import hashlib
import io
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wakeline import WakelineError
from wakeline.analysis import Floats
from wakeline.plugin import Model, too_new
from wakeline_plugins.gbwtc.assignment import Standard
from wakeline_plugins.gbwtc.distance import FIELDS
from wakeline_plugins.gbwtc.grid import GridTrips
from wakeline_plugins.gbwtc.migration import from_version_1
from wakeline_plugins.gbwtc.outputs import Findings
from wakeline_plugins.gbwtc.pace import usual_speeds
from wakeline_plugins.gbwtc.parameters import RouteParameters
from wakeline_plugins.gbwtc.traffic import Traffic, anonymous, days_of

PLUGIN = "gbwtc"
VERSION = 2
"""Raise it when the grid, the distance or the stations change meaning, and convert old files."""

_ARRAYS = [one.name for one in fields(GridTrips) if one.name != "cell_m"]
_TABLES = ("routes", "corridors", "speeds", "customs", "fairways")
_TRAFFIC = [one.name for one in fields(Traffic)]
_VALUES = ("relative", "by_berths", "grace_m", "days")
_ROUTE_COLUMNS = (
    *("cluster", "number", "group", "name", "reverse", "trips", "vessels"),
    *("length_nm", "duration_min", "speed_kn", "ship_types", "at_work"),
)


@dataclass(frozen=True, eq=False)
class RouteModel(Standard):
    """It names no vessel. Where no route was found, one centre remains and `routes` is empty."""

    days: float
    planes: Floats
    """The middle of each region's plane."""
    routes: pl.DataFrame
    corridors: pl.DataFrame
    speeds: pl.DataFrame
    traffic: Traffic
    customs: pl.DataFrame
    fairways: pl.DataFrame
    names: Mapping[str, str] = field(default_factory=dict)
    """The user's, which the host adds to a model."""

    def to_model(self) -> Model:
        tensors = {name: getattr(self.centres, name) for name in _ARRAYS}
        tensors |= {"planes": self.planes, "reach": self.reach}
        tables = {name: getattr(self, name) for name in _TABLES} | vars(self.traffic)
        for name, table in tables.items():
            table.write_parquet(buffer := io.BytesIO())
            tensors[name] = np.frombuffer(buffer.getvalue(), np.uint8)
        config = {name: getattr(self, name) for name in _VALUES} | {
            "params": self.params.model_dump(mode="json", exclude={"model", "sweep"}),
            "sha256": _digest(tensors),
        }
        return Model(PLUGIN, VERSION, tensors, config)


def learn(standard: Standard, planes: Floats, findings: Findings) -> RouteModel:
    """The standard's parameters must have the cell sizes that the run chose itself."""
    routes = findings.routes.select(_ROUTE_COLUMNS).join(
        usual_speeds(findings.trips), on="cluster", maintain_order="left"
    )
    return RouteModel(
        **vars(standard),
        days=days_of(findings.trips),
        planes=planes,
        routes=routes,
        corridors=findings.corridors,
        speeds=findings.speeds,
        traffic=anonymous(findings.traffic),
        customs=findings.customs,
        fairways=findings.fairways,
    )


def load(path: Path) -> RouteModel:
    model = Model.load(path, PLUGIN)
    tensors, config = model.tensors, model.config
    try:
        if model.version > VERSION:
            raise too_new(path)
        if config["sha256"] != _digest(tensors):
            raise ValueError("it has changed since it was saved")
        params = RouteParameters.model_validate(config["params"])
        centres = GridTrips(config["params"]["cell_m"], **{name: tensors[name] for name in _ARRAYS})
        # The distance kernel checks no bounds.
        edges = np.diff(centres.offsets, prepend=0)
        if centres.visits.shape != (centres.offsets[-1], FIELDS) or (edges < 0).any():
            raise ValueError("its routes do not fit their cells")
        rest: dict[str, Any] = {name: config[name] for name in _VALUES}
        stored = tensors.keys() - {*_ARRAYS, "planes", "reach"}
        tables = {name: pl.read_parquet(tensors[name].tobytes()) for name in stored}
        if model.version == 1:
            tables = from_version_1(tables, config["params"]["lane_cell_m"])
        rest |= {name: tables[name] for name in _TABLES}
        if "number" not in rest["routes"].columns:
            rest["routes"] = rest["routes"].with_columns(number="cluster")
        rest["names"] = {str(key): str(name) for key, name in dict(config.get("names", {})).items()}
        rest["traffic"] = Traffic(*(tables[name] for name in _TRAFFIC))
        if (
            rest["traffic"]
            .stations["track"]
            .is_between(0, rest["traffic"].stations.height)
            .not_()
            .any()
        ):
            raise ValueError("its vessels are misnumbered, and the search checks no bounds")
        return RouteModel(
            params=params, centres=centres, planes=tensors["planes"], reach=tensors["reach"], **rest
        )
    except (IndexError, KeyError, TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise WakelineError(f"{path}: the model is damaged. Find the routes again.") from error


def _digest(tensors: Mapping[str, NDArray[Any]]) -> str:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(tensors[name].tobytes())
    return digest.hexdigest()
