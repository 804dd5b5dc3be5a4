"""Running an algorithm in a project, and repeating the runs that are out of date.

A setting may refer to the project: `run:2` is that run's result, model or zones, `run:2/NAME` one
of its layers, `place:A;B` some of the project's lines or zones, and `place:` all that suit.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl
import shapely

from wakeline.compute.workers import Scheduler
from wakeline.errors import WakelineError, about
from wakeline.geo.shapes import as_wkt
from wakeline.plugin.context import Plot
from wakeline.plugin.parameters import describe
from wakeline.plugin.registry import Registry, installed
from wakeline.plugin.running import run_algorithm
from wakeline.progress import Progress, silent, within
from wakeline.project.model import PLACE, RUN, Project, Run, is_line
from wakeline.project.notes import follow_notes
from wakeline.results.lines import with_lines
from wakeline.results.names import FEATURE
from wakeline.results.outputs import VectorLayer
from wakeline.results.result import Result
from wakeline.store.track_store import TrackStore
from wakeline.tracks.filters import Filter
from wakeline.wkb import shapes_of

_DIMENSIONS = {"lines": 1, "polygons": 2}
_MAX_EARLIER = 5


def add_run(
    project: Project,
    algorithm: str,
    settings: Mapping[str, Any] | None = None,
    keep: Filter | None = None,
    *,
    replacing: int | None = None,
    device: str = "auto",
    progress: Progress = silent,
    plot: Plot | None = None,
    registry: Registry | None = None,
    scheduler: Scheduler = None,
) -> Project:
    """With one more run, the last of its `runs`. `settings` are the parameters and the `seed`.

    What an earlier run of the algorithm had found keeps its number, name and notes. Lines and zones
    that the settings give become places of the project.
    """
    registry, keep = registry or installed(), keep or Filter()
    kinds = {one.name: one.kind for one in describe(registry.algorithm(algorithm).parameters)}
    project, settings = _with_references(project, settings or {}, kinds)
    earlier = [run for run in project.runs if run.result.record.algorithm == algorithm]
    earlier.sort(key=lambda run: (run.number == replacing, run.finished), reverse=True)
    with _resolved(project, settings, kinds) as parameters:
        seed = parameters.pop("seed", 0)
        known = [replace(run.result, names=run.names) for run in earlier[:_MAX_EARLIER]]
        fleet = project.filtered(keep)
        result = run_algorithm(
            algorithm, fleet, parameters, seed, device, progress, plot, registry, scheduler, known
        )
    number = replacing or max((run.number for run in project.runs), default=0) + 1
    # Later than every other run, even if another machine's clock was ahead.
    times = [datetime.now(UTC), *(run.finished + timedelta(microseconds=1) for run in project.runs)]
    run = Run(number, settings, keep, replace(result, fleet=None), max(times), result.names)
    run = replace(run, imports=project.import_numbers)
    if earlier:
        old = earlier[0]
        unmoved = _shapes_by_label(old.result).items() & _shapes_by_label(result).items()
        names = {key: old.names[key] for key, _ in unmoved if key in old.names}
        if not result.stable_clusters:
            same = _same_clusters(old.result, result)
            names |= {
                str(new): old.names[str(was)] for was, new in same.items() if str(was) in old.names
            }
            project = _with_clusters_followed(project, number, same) if replacing else project
        elif not result.model:  # its clusters are fixed, as the kinds of event are
            names = dict(old.names)
        notes = follow_notes(old.notes, old.result, result)
        run = replace(run, names={**names, **run.names}, notes=notes)
    return project.with_run(run)


def outdated_runs(project: Project) -> dict[int, str]:
    """The runs whose data, places or sources have changed, in order, each with the reason."""
    reasons: dict[int, str] = {}
    for run in sorted(project.runs, key=lambda run: run.number):
        changed = [n for n in run.sources if n in reasons or project.run(n).finished > run.finished]
        if set(run.imports) - set(project.import_numbers):
            reasons[run.number] = "data was taken out"
        elif _has_new_data(project, run):
            reasons[run.number] = "data was added"
        elif changed:
            reasons[run.number] = f"run {changed[0]} has changed"
        elif _has_other_places(project, run):
            reasons[run.number] = "its places have changed"
    return reasons


def update_runs(
    project: Project, progress: Progress = silent, **settings: Any
) -> tuple[Project, list[str]]:
    """Repeat the outdated runs in order. Also returns what the user should know.

    A run that fails stays as it was, as do those that depend on it. `settings` are for `add_run`.
    """
    numbers, failed, messages = list(outdated_runs(project)), set[int](), []
    for done, number in enumerate(numbers):
        old, step = (
            project.run(number),
            within(progress, done / len(numbers), (done + 1) / len(numbers)),
        )
        try:
            if failed.intersection(old.sources):
                raise WakelineError("a run that it uses could not be updated.")
            algorithm = old.result.record.algorithm
            project = add_run(
                project,
                algorithm,
                old.settings,
                old.keep,
                replacing=number,
                progress=step,
                **settings,
            )
        except WakelineError as error:
            failed.add(number)
            messages.append(str(about(f"Run {number} was not updated", error)))
            continue
        if lost := set(old.names.values()) - set(project.run(number).names.values()):
            messages.append(f"Run {number} no longer finds: {', '.join(sorted(lost))}.")
    return project, messages


def places_of_kind(project: Project, kind: str) -> dict[str, str]:
    """The project's "lines" or its "polygons"."""
    return {name: wkt for name, wkt in project.places.items() if is_line(wkt) == (kind == "lines")}


def with_place_renamed(project: Project, old: str, new: str) -> Project:
    """The runs that use it follow, and show the new name once they are updated."""
    new = " ".join(new.replace(";", ",").split())
    if not new or (new in project.places and new != old):
        raise WakelineError("A place needs a name that no other place has.")

    def followed(value: Any) -> Any:
        if not str(value).startswith(PLACE):
            return value
        return PLACE + ";".join(new if name == old else name for name in place_names(value))

    return replace(
        project,
        places={new if name == old else name: wkt for name, wkt in project.places.items()},
        runs=[
            replace(r, settings={k: followed(v) for k, v in r.settings.items()})
            for r in project.runs
        ],
    )


def place_names(setting: str) -> list[str]:
    return [name.strip() for name in setting.removeprefix(PLACE).split(";") if name.strip()]


def _with_references(
    project: Project, settings: Mapping[str, Any], kinds: Mapping[str, str]
) -> tuple[Project, dict[str, Any]]:
    """Settings that can be repeated with no other file, where that is possible."""
    kept = dict(settings)
    for name, value in settings.items():
        kind = kinds.get(name)
        if value is None or re.match(f"{RUN}|{PLACE}", str(value)):
            continue
        if kind == "run":
            kept[name] = f"{RUN}{value}"
        elif kind == "model":
            kept[name] = str(Path(value).absolute())
        elif kind in ("lines", "polygons"):
            given = str(value) if isinstance(value, Path) else value
            kept[name] = shapes = as_wkt(given, "lines" if kind == "lines" else "polygons")
            # A shape that has another place's name stays in the run alone.
            if shapes and all(
                place_names(key) == [key] and project.places.get(key, wkt) == wkt
                for key, wkt in shapes.items()
            ):
                project = replace(project, places={**project.places, **shapes})
                kept[name] = PLACE + ";".join(shapes)
    return project, kept


@contextmanager
def _resolved(
    project: Project, settings: Mapping[str, Any], kinds: Mapping[str, str]
) -> Iterator[dict[str, Any]]:
    parameters = dict(settings)
    with TemporaryDirectory(prefix="wakeline-") as folder:
        for name, value in settings.items():
            kind = kinds.get(name, "")
            if kind in _DIMENSIONS and str(value).startswith(PLACE):
                parameters[name] = _places(project, value, kind)
            elif kind in ("run", "model", *_DIMENSIONS) and str(value).startswith(RUN):
                if not (named := re.fullmatch(rf"{RUN}(\d+)(?:/(.+))?", value)):
                    raise WakelineError(f"'{value.removeprefix(RUN)}' is not the number of a run.")
                result = project.result(int(named[1]))
                if kind == "run":
                    parameters[name] = result
                elif kind != "model":
                    parameters[name] = _shapes_in(result, named[2], kind)
                elif result.model:
                    parameters[name] = Path(folder, f"run {named[1]}")
                    result.model.save(parameters[name])
                else:
                    raise WakelineError(f"Run {named[1]} has no model.")
        yield parameters


def _places(project: Project, setting: str, kind: str) -> dict[str, str]:
    known = places_of_kind(project, kind)
    word = "line" if kind == "lines" else "zone"
    for name in place_names(setting) or ([] if known else [""]):
        if name not in known:
            listed = f"Its {word}s are: {', '.join(known)}." if known else "Draw one first."
            raise WakelineError(f"The project has no {word} '{name}'. {listed}".replace(" ''", ""))
    return {name: known[name] for name in place_names(setting)} or known


def shape_layers(result: Result, kind: str) -> list[VectorLayer]:
    """The layers that can be a parameter of "lines" or "polygons". Those that name their features
    come first."""

    def suits(layer: VectorLayer) -> bool:
        if "geometry" not in layer.features.columns:
            return kind == "lines" and bool(layer.key)
        return _DIMENSIONS[kind] in shapely.get_dimensions(shapes_of(layer.features.head(1)))

    layers = (one for one in result.layers if isinstance(one, VectorLayer) and one.features.height)
    return sorted(filter(suits, layers), key=lambda layer: not layer.key)


def _shapes_in(result: Result, name: str | None, kind: str) -> dict[str, Any]:
    layers = shape_layers(result, kind)
    layer = next((layer for layer in layers if name in (None, layer.name)), None)
    if layer is None:
        known = f" Choose from: {', '.join(one.name for one in layers)}." if layers else ""
        raise WakelineError(f"Run {result.record.number} has no such layer of {kind}.{known}")
    if "geometry" not in layer.features.columns:
        (layer,) = with_lines([layer], result.source())
    rows = layer.features.drop_nulls("geometry")
    column = layer.key or next((c for c in ("name", "zone", "line") if c in rows.columns), None)
    label = pl.col(column).cast(pl.String) if column else pl.lit(layer.title)
    numbered = pl.format("{} {}", label, pl.int_range(1, pl.len() + 1))
    labels = rows.with_columns(label=label)
    labels = labels.select(pl.when(pl.col("label").is_unique()).then("label").otherwise(numbered))
    return dict(zip(labels.to_series(), shapes_of(rows), strict=True))


def _has_new_data(project: Project, run: Run) -> bool:
    """Data that lies well outside the period of the run's filter does not count."""
    if not isinstance(store := project.data, TrackStore):
        return False
    margin, start, end = timedelta(seconds=store.margin_s), run.keep.start, run.keep.end
    return any(
        not (isinstance(start, datetime) and period[1] + margin < start)
        and not (isinstance(end, datetime) and period[0] - margin > end)
        for one in store.imports
        if one.number not in run.imports and (period := one.summary.period)
    )


def _has_other_places(project: Project, run: Run) -> bool:
    for name, value in run.settings.items():
        used = run.result.parameters.get(name)
        if str(value).startswith(PLACE) and isinstance(used, Mapping) and used:
            kind = "lines" if is_line(next(iter(used.values()))) else "polygons"
            known = places_of_kind(project, kind)
            now = {key: known.get(key) for key in place_names(value)} or known
            if _parsed(used) != _parsed(now):
                return True
    return False


def _parsed(places: Mapping[str, str | None]) -> dict[str, Any]:
    """One shape can be written as WKT in several ways."""
    return {
        name: shapely.force_2d(shapely.from_wkt(wkt, on_invalid="fix"))
        for name, wkt in places.items()
    }


def _shapes_by_label(result: Result) -> dict[str, bytes]:
    """By the keys of their names. The user's own lines and zones are the same in every run."""
    return {
        f"{FEATURE}{label}": shape
        for layer in result.layers
        if isinstance(layer, VectorLayer) and layer.key and "geometry" in layer.features.columns
        for label, shape in layer.features.select(layer.key, "geometry").rows()
    }


def _same_clusters(old: Result, new: Result) -> dict[int, int]:
    """The new number of each cluster that has kept most of its members, and gained few others'."""
    if old.clustered is None or new.clustered is None:
        return {}
    before, now = (
        rows.select("track", "start", "cluster") for rows in (old.clustered, new.clustered)
    )
    pairs = (
        before.join(now, ["track", "start"], suffix="_now").group_by("cluster", "cluster_now").len()
    )
    shared = pl.col("len")
    most = [2 * shared > shared.sum().over(side) for side in ("cluster", "cluster_now")]
    return dict(pairs.filter(*most).select("cluster", "cluster_now").rows())


def _with_clusters_followed(project: Project, number: int, same: Mapping[int, int]) -> Project:
    """The runs that are filtered by this one's clusters keep meaning the same clusters."""
    for run in project.runs:
        if run.keep.clusters and run.keep.run == number:
            if any(cluster >= 0 and cluster not in same for cluster in run.keep.clusters):
                raise WakelineError(
                    f"run {run.number} is filtered by clusters that it no longer finds. "
                    f"Remove run {run.number}, or run this one afresh."
                )
            clusters = [same.get(cluster, cluster) for cluster in run.keep.clusters]
            project = project.with_run(replace(run, keep=replace(run.keep, clusters=clusters)))
    return project
