"""`wakeline.read`: from files, a table or a project to a `Fleet`."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from wakeline.compute.scheduler import connect
from wakeline.compute.scratch import Scratch
from wakeline.compute.workers import Scheduler
from wakeline.errors import WakelineError
from wakeline.io import frames
from wakeline.io.options import Answers, ReadOptions, checked
from wakeline.plugin.registry import Registry, installed
from wakeline.progress import Progress, silent
from wakeline.project import is_project
from wakeline.tracks.filters import Filter
from wakeline.tracks.fleet import Fleet

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def read(
    paths: Paths | Any,
    *,
    keep: Filter | None = None,
    answers: Answers | None = None,
    progress: Progress = silent,
    registry: Registry | None = None,
    scheduler: Scheduler = None,
    scratch: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Fleet:
    """Read, clean and split files, archives or folders, or open a project's fixes.

    In place of paths it takes a pandas, Polars or GeoPandas frame, or MovingPandas' trajectories.
    `options` are those of `ReadOptions`. With a `scheduler`, or more rows than memory holds, the
    fixes are kept in the folder `scratch` for as long as the fleet lives.
    """
    chosen, keep, registry = checked(options), keep or Filter(), registry or installed()

    def imported(given: list[Path]) -> Fleet:
        from wakeline.io.pipeline import import_fleet  # a project needs no numba

        with connect(scheduler, progress) as workers:
            return import_fleet(
                given, chosen, answers or {}, keep, registry, workers, Scratch(scratch), progress
            )

    if frames.is_frame(paths):
        path = (folder := Scratch(scratch)).path(frames.NAME)
        try:
            frames.write_frame(paths, path)
            fleet = imported([path])
        except WakelineError as error:
            error.args = (str(error).replace(str(path), frames.NAME),)
            raise
        finally:
            folder.remove()
        sources = fleet.report.sources
        sources[:] = [replace(one, path=Path(frames.NAME), place=frames.NAME) for one in sources]
        return fleet
    given = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    if not given:
        raise WakelineError("No file was given.")
    if any(map(is_project, given)):
        from wakeline.project import open_project

        return open_project(project_among(given, chosen), progress).filtered(keep)
    return imported(given)


def project_among(given: list[Path], chosen: ReadOptions) -> Path:
    """The project's path, once it is sure that nothing else was asked for."""
    path = next(filter(is_project, given))
    if len(given) > 1:
        raise WakelineError(
            f"{path}: a project is read alone. Add the other files to it with `wakeline add`."
        )
    if said := chosen.model_dump(exclude_defaults=True):
        raise WakelineError(
            f"{path}: a project is already clean, so `{min(said)}` cannot be set. "
            "Read its source files instead."
        )
    return path
