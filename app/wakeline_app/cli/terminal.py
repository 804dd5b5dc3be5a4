"""Progress and findings in a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from wakeline.errors import reword_arguments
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
    text = reword_arguments(text, _flag)
    click.echo("".join(c if c.isprintable() or c == "\n" else "?" for c in text), err=err)


def _flag(argument: str, value: object) -> str:
    """The flag that stands for one of the library's arguments."""
    name = {"columns": "column", "ship_types": "ship-type"}.get(
        argument, argument.replace("_", "-")
    )
    if isinstance(value, dict):
        return " ".join(f"--{name} {field}={_quoted(said)}" for field, said in value.items())
    if value is False:
        return f"--no-{name}"
    return f"--{name}" if value is None else f"--{name} {value}"


def _quoted(column: str) -> str:
    return (
        column if not column or (column.isupper() and column.startswith("NAME")) else f'"{column}"'
    )
