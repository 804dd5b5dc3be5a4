"""`wakeline.read`: from files to a `Fleet`."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wakeline.errors import WakelineError, about
from wakeline.progress import Progress, silent

if TYPE_CHECKING:
    from wakeline.compute.workers import Scheduler
    from wakeline.io.options import Answers, ReadOptions
    from wakeline.plugin.registry import Registry
    from wakeline.tracks.filters import Filter
    from wakeline.tracks.fleet import Fleet

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def read(
    paths: Paths,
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

    `options` are those of `ReadOptions`. With a `scheduler`, or more rows than memory holds, the
    fixes are kept in the folder `scratch` for as long as the fleet lives.
    """
    # These import Polars, numba and more, which `--help` can do without.
    from wakeline.compute.scheduler import connect
    from wakeline.compute.scratch import Scratch
    from wakeline.io.options import checked
    from wakeline.plugin.registry import installed
    from wakeline.project import is_project
    from wakeline.tracks.filters import Filter
    from wakeline.tracks.fleet import Fleet, filter_fleet

    given = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    if not given:
        raise WakelineError("No file was given.")
    chosen, keep, registry = checked(options), keep or Filter(), registry or installed()
    if any(map(is_project, given)):
        return _of_project(given, keep, chosen, progress)
    from wakeline.io.pipeline import import_fleet  # a project needs no numba

    with connect(scheduler, progress) as workers:
        fleet = import_fleet(
            given, chosen, answers or {}, keep, registry, workers, Scratch(scratch), progress
        )
    if keep.has_edges or keep.speed_kn or keep.clusters:  # the other limits take whole vessels
        renumber = bool(keep.start or keep.end or keep.area) and not any(
            source.gives_trips for source in fleet.report.sources
        )
        try:
            narrowed = filter_fleet(fleet, keep, renumber=renumber)
        except WakelineError as error:
            raise about(given[0], error) from None
        fleet = Fleet.of(narrowed.load(), narrowed.report) if fleet.whole else narrowed
    fleet.report.filter = str(keep)
    return fleet


def _of_project(given: list[Path], keep: Filter, chosen: ReadOptions, progress: Progress) -> Fleet:
    from wakeline.project import is_project, open_project

    path = next(filter(is_project, given))
    if len(given) > 1:
        raise WakelineError(
            f"{path}: a project is read alone. To join it with other files, convert it to .parquet."
        )
    if said := chosen.model_dump(exclude_defaults=True):
        raise WakelineError(
            f"{path}: a project is already clean, so {min(said).replace('_', ' ')} cannot be set. "
            "Read its source files instead."
        )
    return open_project(path, progress).narrowed(keep)
