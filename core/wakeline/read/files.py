"""`wakeline.read`: from files to a `Fleet`."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from wakeline.errors import WakelineError
from wakeline.plugin.registry import Registry, installed
from wakeline.progress import Progress, silent, within
from wakeline.read.options import Answers, ReadOptions, checked
from wakeline.tracks.filters import Filter
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.report import FILTERED

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def read(
    paths: Paths,
    *,
    keep: Filter | None = None,
    answers: Answers | None = None,
    progress: Progress = silent,
    registry: Registry | None = None,
    **options: Any,
) -> Fleet:
    """Read, clean and split files, archives or folders, or open a project's fixes.

    `options` are those of `ReadOptions`."""
    # These import numba and more, which `--help` can do without.
    from wakeline.project import is_project
    from wakeline.read.fleet_list import read_fleet_list
    from wakeline.read.intake import Intake
    from wakeline.tracks.assembly import assemble
    from wakeline.tracks.extras import stacked
    from wakeline.tracks.narrowing import narrow
    from wakeline.tracks.particulars import Register
    from wakeline.tracks.stops import TripRules

    given = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    if not given:
        raise WakelineError("No file was given.")
    chosen, keep, registry = checked(options), keep or Filter(), registry or installed()
    if any(map(is_project, given)):
        return _of_project(given, keep, chosen, progress)
    register = Register(read_fleet_list(chosen.fleet_list, registry) if chosen.fleet_list else None)
    intake = Intake(chosen, answers or {}, keep, registry, register)
    for n, path in enumerate(given):
        intake.take(path, within(progress, 0.6 * n / len(given), 0.6 * (n + 1) / len(given)))

    report, rows = intake.report, stacked(intake.pieces)
    intake.pieces.clear()
    screened, rows = rows.height, register.surely_of(keep.ship_types, rows)
    report.dropped[FILTERED] += screened - rows.height
    if rows.is_empty():
        raise WakelineError(f"{given[0]}: no usable fix passes the filter ({keep}). Widen it.")
    report.filter = str(keep)
    rules = TripRules(gap_s=chosen.gap_min * 60, stop_kn=chosen.stop_kn)
    tracks = assemble(rows, rules, register, report, within(progress, 0.6, 1))
    if chosen.fleet_list:
        report.fleet_list = chosen.fleet_list, register.listed(tracks.tracks)
    narrowed = narrow(Fleet.of(tracks, report), keep.after_cleaning())
    narrowed.report.filter = str(keep)
    return narrowed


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
