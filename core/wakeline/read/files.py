"""`wakeline.read`: from files to a `Fleet`."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from wakeline.errors import WakelineError
from wakeline.plugin.registry import Registry, installed
from wakeline.progress import Progress, silent, within
from wakeline.read.options import Answers, checked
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
    """Read, clean and split files, archives or folders. `options` are those of `ReadOptions`."""
    # These import numba and more, which `--help` can do without.
    from wakeline.read.fleet_list import read_fleet_list
    from wakeline.read.intake import Intake
    from wakeline.tracks.assembly import assemble
    from wakeline.tracks.extras import stacked
    from wakeline.tracks.particulars import Register
    from wakeline.tracks.stops import TripRules

    given = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    if not given:
        raise WakelineError("No file was given.")
    chosen, keep, registry = checked(options), keep or Filter(), registry or installed()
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
    return Fleet.of(tracks, report)
