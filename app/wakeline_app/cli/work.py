"""What the commands do with the data. Importing it loads Polars, which `--help` does without."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import wakeline
from wakeline import Result, WakelineError
from wakeline.errors import about
from wakeline.export.fixes import check_target, write_dropped, write_fixes
from wakeline.export.folder import check_writable, export, exporters_of
from wakeline.formatting import cell, counted
from wakeline.progress import within
from wakeline.tracks.report import FILTERED, ImportReport
from wakeline_app.cli.options import take_reading_options, take_scale_options
from wakeline_app.cli.terminal import progress_bar, say


def read_and_write(
    files: Sequence[str], output: Path | None, dropped: Path | None, values: dict[str, Any]
) -> ImportReport:
    inputs = [Path(file) for file in files]
    if output:
        check_target(output, inputs)
    if dropped:
        check_target(dropped, inputs, (".csv",))
        if output and output.resolve() == dropped.resolve():
            raise WakelineError(f"{output}: give the dropped rows a file of their own.")
    with progress_bar() as progress:
        reading = take_reading_options(values) | take_scale_options(values)
        fleet = wakeline.read(files, progress=within(progress, 0, 0.7 if output else 1), **reading)
        if output:
            check_target(output, fleet.report.files)  # a folder's files are known only now
        if dropped:
            write_dropped(fleet.report, dropped)
        if output:
            write_fixes(fleet, output, within(progress, 0.7, 1))
    return fleet.report


def run_to_folder(
    algorithm: str,
    files: Sequence[str | Path],
    folder: Path,
    reading: Mapping[str, Any],
    formats: Sequence[str] = (),
    /,
    **settings: Any,
) -> None:
    check_writable(folder)
    exporters_of(formats)  # a misspelt one is refused before the run
    with (
        progress_bar() as progress,
        wakeline.connect(reading.get("scheduler"), progress) as workers,
    ):
        reading = {**reading, "scheduler": workers}
        fleet = wakeline.read(files, progress=within(progress, 0, 0.25), **reading)
        try:
            settings = {"scheduler": workers, **settings}
            result = wakeline.run(
                algorithm, fleet, progress=within(progress, 0.25, 0.7), **settings
            )
        except wakeline.WakelineError as error:
            more = f" and {len(files) - 1} more" if len(files) > 1 else ""
            raise about(f"{files[0]}{more}", error) from error.__cause__
        written = export(
            result, folder, within(progress, 0.7, 1), formats=formats, scheduler=workers
        )
    say_losses(fleet.report, "see the report")
    show_result(result, folder, written)


def say_losses(report: ImportReport, where: str) -> None:
    if dropped := report.dropped.total() - report.dropped[FILTERED]:
        say(f"Cleaning dropped {dropped:,} of {report.rows_read:,} rows; {where}.")
    if notes := report.notes():
        say(f"{notes}.")


def show_result(result: Result, folder: Path | None, written: list[Path]) -> None:
    say(result.summary)
    for warning in result.record.warnings:
        say(f"Note: {warning}")
    if result.metrics:
        say(", ".join(f"{name} {cell(value, 3)}" for name, value in result.metrics.items()))
    pages = [path.name for path in written if path.suffix == ".html"]
    pages.sort(reverse=result.charts_lead)
    advice = f" Start with {' or '.join(pages)}." if pages else ""
    if folder:
        say(f"Wrote {counted(len(written), 'file')} to {folder.resolve()}.{advice}")
