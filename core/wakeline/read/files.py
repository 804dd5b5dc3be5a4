"""`wakeline.read`: from files to a `Fleet`."""

import codecs
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

from wakeline.errors import WakelineError, about
from wakeline.hashing import sha256_of
from wakeline.plugin.contract import resolve
from wakeline.plugin.parameters import validated
from wakeline.plugin.registry import Registry, installed
from wakeline.progress import Progress, silent, within
from wakeline.read.options import ReadOptions
from wakeline.tracks.filters import Filter
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.model import Tracks
from wakeline.tracks.report import ImportReport, Source
from wakeline.tracks.screening import screen

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def read(
    paths: Paths,
    *,
    keep: Filter | None = None,
    progress: Progress = silent,
    registry: Registry | None = None,
    **options: Any,
) -> Fleet:
    """Read, clean and split one file or several. `options` are those of `ReadOptions`."""
    from wakeline.tracks.assembly import assemble  # imports numba, which `--help` can do without
    from wakeline.tracks.stops import TripRules

    named = [paths] if isinstance(paths, str | os.PathLike) else paths
    files = list({Path(path).resolve(): Path(path) for path in named}.values())
    if not files:
        raise WakelineError("No file was given.")
    chosen = _checked(options)
    report = ImportReport()
    tables: list[pl.DataFrame] = []
    unsure_of_unit = []
    for n, path in enumerate(files):
        step = within(progress, 0.6 * n / len(files), 0.6 * (n + 1) / len(files))
        try:
            rows, unit_known = _read_file(
                path, chosen, keep or Filter(), registry or installed(), report, step
            )
        except OSError as error:
            raise WakelineError(
                f"{path}: it cannot be opened ({error.strerror}). Check its name."
            ) from error
        except WakelineError as error:
            raise about(path, error) from error.__cause__
        tables.append(rows.with_columns(source=pl.lit(n, pl.UInt32)))
        if not unit_known:
            unsure_of_unit.append(n)

    rows = pl.concat(tables, how="diagonal_relaxed")
    if rows.is_empty():
        raise WakelineError("No fix passes the filter. Widen it.")
    rules = TripRules(gap_s=chosen.gap_min * 60, stop_kn=chosen.stop_kn)
    tracks = assemble(rows, rules, report, unsure_of_unit, within(progress, 0.6, 1))
    _refuse_mixed_vessels(tracks, report)
    return Fleet.of(tracks, report)


def _checked(options: dict[str, Any]) -> ReadOptions:
    chosen = validated(ReadOptions, options)
    try:
        ZoneInfo(chosen.timezone or "UTC")
    except (KeyError, ValueError, OSError) as error:
        raise WakelineError(
            f"'{chosen.timezone}' is no time zone. Use a name such as Europe/Oslo."
        ) from error
    try:
        codecs.lookup(chosen.encoding or "utf-8")
    except LookupError as error:
        raise WakelineError(
            f"'{chosen.encoding}' is no encoding. Use a name such as utf-8 or cp1252."
        ) from error
    return chosen


def _read_file(
    path: Path,
    options: ReadOptions,
    keep: Filter,
    registry: Registry,
    report: ImportReport,
    progress: Progress,
) -> tuple[pl.DataFrame, bool]:
    """One file's screened rows, and whether the unit of its speeds is known."""
    progress(0, f"Reading {path.name}")
    digest = sha256_of(path)
    before = report.dropped.copy()
    pieces, rows_read, batch = [], 0, None
    for batch in resolve(registry.reader_for(path).read)(path, options, keep):
        rows_read += batch.fixes.height + sum(batch.dropped.values())
        report.dropped.update(batch.dropped)
        fixes = batch.fixes
        if "vessel" not in fixes.columns:
            fixes = fixes.with_columns(vessel=pl.lit(_stem(path), pl.Categorical))
        pieces.append(screen(fixes, report))
        # A reader does not know how much is left, so the bar nears its end and never gets there.
        progress(rows_read / (rows_read + 2e6), f"Reading {path.name}: {rows_read:,} rows")
    if batch is None or not rows_read:
        raise WakelineError("it has a header but no rows.")
    rows = pl.concat(pieces, how="diagonal_relaxed")
    dropped = report.dropped - before
    if rows.is_empty() and not dropped["outside the filter"]:
        reason, count = dropped.most_common(1)[0]
        hint = " Positions must be in degrees." if "position" in reason else ""
        raise WakelineError(f"it has no usable rows ({reason}: {count:,}).{hint}")
    report.rows_read += rows_read
    report.sources.append(Source(path, digest, batch.layout, batch.columns))
    return rows, batch.speed_unit_known


def _stem(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem


def _refuse_mixed_vessels(tracks: Tracks, report: ImportReport) -> None:
    """A file without a vessel column is one vessel's log, unless its positions say otherwise."""
    for source in report.sources:
        if "vessel" in source.columns or "trip" in source.columns:
            continue
        crafts = tracks.tracks.filter(vessel=_stem(source.path)).height
        if crafts > 2 or report.dropped["position spike"] > 0.25 * report.rows_read:
            raise WakelineError(
                f"{source.path}: it seems to hold several vessels, but no column that names them "
                "was recognised. Name it with --column vessel=NAME_OR_NUMBER."
            )
