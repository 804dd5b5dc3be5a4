"""`wakeline.run`: one algorithm on one fleet."""

import platform
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from typing import Any

import polars as pl

from wakeline.compute.memory import TAKE_LESS
from wakeline.compute.scheduler import connect
from wakeline.compute.workers import Scheduler
from wakeline.errors import WakelineError
from wakeline.formatting import legible
from wakeline.plugin.conformance import check_result
from wakeline.plugin.context import Context, Plot
from wakeline.plugin.contract import Algorithm, resolve
from wakeline.plugin.parameters import Parameters, describe, validated
from wakeline.plugin.registry import Registry, installed
from wakeline.progress import Progress, silent
from wakeline.results.names import with_names
from wakeline.results.result import Result, RunRecord
from wakeline.tracks.fleet import Fleet

_WORDS = {"lon": "positions", "lat": "positions", "sog": "speeds", "cog": "courses"}


def run(
    algorithm: str,
    fleet: Fleet,
    /,
    *,
    seed: int = 0,
    device: str = "auto",
    progress: Progress = silent,
    plot: Plot | None = None,
    registry: Registry | None = None,
    scheduler: Scheduler = None,
    **parameters: Any,
) -> Result:
    """Run an algorithm. Whatever goes wrong in the plugin comes back as a `WakelineError`."""
    registry = registry or installed()
    if "scheduler" in registry.algorithm(algorithm).parameters.model_fields and isinstance(
        scheduler, str
    ):
        parameters["scheduler"], scheduler = scheduler, None  # the plugin's own, of that name
    result = run_algorithm(
        algorithm, fleet, parameters, seed, device, progress, plot, registry, scheduler
    )
    return with_names(result, result.names) if result.names else result


def run_algorithm(
    algorithm: str,
    fleet: Fleet,
    parameters: Mapping[str, Any],
    seed: int,
    device: str,
    progress: Progress,
    plot: Plot | None,
    registry: Registry,
    scheduler: Scheduler,
    earlier: Sequence[Result] = (),
) -> Result:
    """The result with the plugin's own names, as a project keeps it."""
    chosen = registry.algorithm(algorithm)
    origin = next(plugin.origin for plugin in registry.plugins if chosen in plugin.offers)
    params = validated(chosen.parameters, parameters)
    _check_needs(chosen, params, fleet)
    if seed < 0:
        raise WakelineError("The seed must be 0 or more.")
    with connect(scheduler, progress) as workers:
        context = Context(seed, device, progress, plot, workers, earlier=earlier)
        began = time.perf_counter()
        result = _guarded(chosen, fleet, params, context)

    seconds = {**context.seconds, "run": time.perf_counter() - began}
    versions = {name: version(name) for name in ("wakeline", "polars", "numpy", "numba")}
    record = RunRecord(
        algorithm=chosen.id,
        title=chosen.title,
        seed=seed,
        versions={**versions, "python": platform.python_version(), "plugin": origin},
        inputs=[{"file": legible(s.path.name), "sha256": s.sha256} for s in fleet.report.sources],
        seconds={stage: round(spent, 4) for stage, spent in seconds.items()},
        warnings=context.warnings,
        filter=fleet.report.filter,
    )
    return replace(
        result,
        trips=None if result.trips is None else _with_fleet_columns(result.trips, fleet),
        parameters={**params.model_dump(mode="json"), **result.parameters},
        metrics={name: v if isinstance(v, int) else float(v) for name, v in result.metrics.items()},
        record=record,
        fleet=fleet,
    )


def _guarded(algorithm: Algorithm, fleet: Fleet, params: Parameters, context: Context) -> Result:
    try:
        return check_result(resolve(algorithm.run)(fleet, params, context), fleet)
    except WakelineError:
        raise
    except MemoryError as error:
        raise WakelineError(f"{algorithm.title} ran out of memory. {TAKE_LESS}.") from error
    except (Exception, SystemExit) as error:
        raise WakelineError(
            f"The plugin '{algorithm.id}' failed: {type(error).__name__}: {error}"
        ) from error


def _check_needs(algorithm: Algorithm, params: Parameters, fleet: Fleet) -> None:
    for column in algorithm.needs:
        if column not in fleet.columns:
            what = _WORDS.get(column, f"a {column} column")
            raise WakelineError(f"{algorithm.title} needs {what}, and this data has none.")
    for about in describe(algorithm.parameters):
        name = getattr(params, about.name)
        if about.kind == "column" and name is not None and name not in fleet.trips.columns:
            raise WakelineError(
                f"The trips have no column '{name}'. Choose from: {', '.join(fleet.trips.columns)}."
            )
        if about.kind == "measurement" and name is not None and name not in fleet.measurements:
            known = ", ".join(fleet.measurements)
            raise WakelineError(
                f"The data has no numeric column '{name}'. "
                + (f"Choose from: {known}." if known else "It has none besides the usual ones.")
            )


def _with_fleet_columns(own: pl.DataFrame, fleet: Fleet) -> pl.DataFrame:
    """Who and when, then the plugin's findings, then the rest."""
    clashing = {name: f"file_{name}" for name in own.columns if name != "trip"}
    theirs = fleet.trips.rename(clashing, strict=False)
    joined = theirs.join(own, on="trip", how="left", maintain_order="left")
    return joined.select(list(dict.fromkeys(["trip", "vessel", *own.columns, *theirs.columns])))
