"""Progress and findings in a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from wakeline.progress import Progress, silent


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
