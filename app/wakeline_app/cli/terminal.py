"""Progress and findings in a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from wakeline import Result
from wakeline.progress import Progress, silent
from wakeline.wording import cell, counted


@contextmanager
def progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import console, progress

    columns = (progress.BarColumn(), progress.TextColumn("{task.description}", markup=False))
    with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda fraction, text: bar.update(task, completed=fraction, description=text)


def say(text: str, err: bool = False) -> None:
    """Print text, with any control character from a user's file made harmless."""
    click.echo("".join(c if c.isprintable() or c == "\n" else "?" for c in text), err=err)


def show_result(result: Result, folder: Path, written: list[Path]) -> None:
    say(result.summary)
    for warning in result.record.warnings:
        say(f"Note: {warning}")
    say(", ".join(f"{name} {cell(value, 3)}" for name, value in result.metrics.items()))
    pages = [path.name for path in written if path.suffix == ".html"]
    pages.sort(reverse=result.charts_lead)
    advice = f" Start with {' or '.join(pages)}." if pages else ""
    say(f"Wrote {counted(len(written), 'file')} to {folder.resolve()}.{advice}")
