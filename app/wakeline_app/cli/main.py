"""The `wakeline` command and its subcommands."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from wakeline import WakelineError
from wakeline.allocator import tune_allocators
from wakeline.plugin.registry import discover, installed, using
from wakeline_app import ROUTES_DEMO, TUGS_DEMO
from wakeline_app.cli.options import (
    files_argument,
    reading_options,
    scale_options,
    take_reading_options,
    take_scale_options,
)
from wakeline_app.cli.run import AlgorithmCommands
from wakeline_app.cli.terminal import say

DEMO_FOLDER = Path("wakeline-demo")
BAD_INPUT = 2
_GARBAGE_OBJECTS = 200_000


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="wakeline")
@click.option(
    "--plugin",
    "paths",
    multiple=True,
    type=Path,
    metavar="PATH",
    help="Load a plugin from a .py file or a folder. It runs with your rights.",
)
@click.option("--no-plugins", is_flag=True, help="Load no installed plugins but Wakeline's own.")
@click.pass_context
def cli(context: click.Context, paths: Sequence[Path], no_plugins: bool) -> None:
    """Wakeline: a desktop GIS for vessel tracks.

    `wakeline` alone, or followed by files or folders, opens the desktop.
    """
    # The desktop runs the other plugins itself, since it knows which the user switched off.
    registry = discover(others=not no_plugins and context.invoked_subcommand != "open")
    registry.own_only = no_plugins
    for path in paths:
        context.call_on_close(partial(registry.remove, path))
        for plugin in registry.load(path):
            if plugin.error and context.invoked_subcommand != "plugins":
                raise WakelineError(f"{path}: the plugin failed to load. {plugin.error}")
    context.with_resource(using(registry))


cli.add_command(
    AlgorithmCommands(
        "run",
        help="Run an algorithm, and write its maps and tables.",
        subcommand_metavar="ALGORITHM FILE... -o DIR",
    )
)


@cli.command("open", params=[files_argument(required=False), *reading_options()])
def open_files(files: Sequence[str], **values: Any) -> None:
    """Open files in the desktop."""
    if not _has_display():
        raise WakelineError(
            "There is no display to open the desktop on. "
            "Try `wakeline demo`, or see `wakeline --help` for the commands that need none."
        )
    _desktop([Path(file) for file in files], take_reading_options(values))


@cli.command()
@click.option("-o", "--output", type=Path, metavar="DIR", help="Write files there instead.")
@click.option("--tugs", is_flag=True, help="Build a simulated tug fleet's profile instead.")
def demo(output: Path | None, tugs: bool) -> None:
    """Find the routes in a week of New York Harbor."""
    file, algorithm = TUGS_DEMO if tugs else ROUTES_DEMO
    if output is None and _has_display():
        _desktop([file], {}, algorithm)
    else:
        from wakeline_app.cli.work import run_to_folder

        run_to_folder(algorithm, [file], output or DEMO_FOLDER, {})


_dropped_option = click.option(
    "--dropped", type=Path, metavar="FILE.csv", help="Also write the dropped rows, with reasons."
)


@cli.command(params=[files_argument(), *reading_options(), *scale_options()])
@_dropped_option
def info(files: Sequence[str], dropped: Path | None, **values: Any) -> None:
    """Say what files hold, and what cleaning did to them."""
    from wakeline_app.cli.work import read_and_write

    say(str(read_and_write(files, None, dropped, values)))


@cli.command(params=[files_argument(), *reading_options(), *scale_options()])
@click.option(
    "-o",
    "--output",
    required=True,
    type=Path,
    help="A .csv, .parquet, .gpkg or .geojson file, or a .wakeline project.",
)
@_dropped_option
def convert(files: Sequence[str], output: Path, dropped: Path | None, **values: Any) -> None:
    """Write the cleaned fixes, with their trips."""
    from wakeline_app.cli.work import read_and_write, say_losses

    report = read_and_write(files, output, dropped, values)
    say_losses(report, "`wakeline info` says why")
    say(f"Wrote {report.rows_kept:,} of {report.rows_read:,} rows to {output}.")


def _project_argument() -> click.Argument:
    return click.Argument(["project"], type=Path)


@cli.command(
    params=[
        _project_argument(),
        files_argument(required=False),
        *reading_options(),
        *scale_options(),
    ]
)
@click.option(
    "--follow", type=Path, metavar="DIR", help="Take its new files now, and at each update."
)
def add(project: Path, files: Sequence[str], follow: Path | None, **values: Any) -> None:
    """Add files to a project, which is made if need be."""
    from wakeline_app.cli import projects

    projects.add(project, files, follow, take_reading_options(values) | take_scale_options(values))


@cli.command(params=[_project_argument()])
@click.option(
    "--import", "number", type=int, required=True, help="Its number; see `wakeline list`."
)
def remove(project: Path, number: int) -> None:
    """Take an import out of a project."""
    from wakeline_app.cli import projects

    projects.remove(project, number)


@cli.command(params=[_project_argument(), *scale_options()])
def update(project: Path, **values: Any) -> None:
    """Take the followed folder's new files, and repeat the runs that are out of date."""
    from wakeline_app.cli import projects

    projects.update(project, **take_scale_options(values))


@cli.command("list", params=[_project_argument()])
@click.option("--import", "number", type=int, help="Print this import's report instead.")
def list_contents(project: Path, number: int | None) -> None:
    """List a project's imports, runs and places."""
    from wakeline_app.cli import projects

    projects.list_contents(project, number)


@cli.command(params=[_project_argument()])
@click.argument("runs", nargs=-1, type=int, metavar="[RUN...]")
@click.option("-o", "--output", required=True, type=Path, metavar="DIR", help="The folder.")
@click.option("--format", "formats", multiple=True, metavar="FORMAT,...", help="Write only these.")
def export(project: Path, runs: Sequence[int], output: Path, formats: Sequence[str]) -> None:
    """Export a project's last run, or several runs on one map."""
    from wakeline.tracks.filters import parse_list
    from wakeline_app.cli import projects

    projects.export_runs(project, runs, output, parse_list(",".join(formats).lower()))


@cli.command()
def plugins() -> None:
    """List the plugins, and the errors of any that are broken."""
    for plugin in installed().plugins:
        place = f", from {plugin.source.path}" if plugin.source.path else ""
        say(f"{plugin.name} ({plugin.origin}{place}){'' if plugin.on else ': off'}")
        if plugin.error:
            say(f"  broken: {plugin.error}")
        for offer in plugin.offers:
            say(f"  {type(offer).__name__.lower():<10} {offer.id:<12} {offer.title}")


def _has_display() -> bool:
    names = ("DISPLAY", "WAYLAND_DISPLAY")
    return sys.platform in ("win32", "darwin") or any(map(os.environ.get, names))


def _desktop(files: list[Path], reading: dict[str, Any], algorithm: str | None = None) -> None:
    try:
        from wakeline_app.desktop.launch import launch
    except ImportError as error:
        raise WakelineError(
            f"The desktop cannot start ({error}). Run `python start.py` to set up Qt."
        ) from error
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # Qt's loop would not hear Python's handler
    launch(files, reading, algorithm, registry=installed())


def command() -> None:
    """`main`, in a process of its own, where garbage collection can be spared."""
    tune_allocators()
    gc.set_threshold(_GARBAGE_OBJECTS)  # imports and figures make millions of lasting objects
    atexit.register(gc.freeze)
    # As Ctrl-C does, so that scratch files and workers do not outlive the command.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):  # piped, they may be in a code page such as cp1252
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    main()


def main(arguments: Sequence[str] | None = None) -> None:
    plugin_flags, given = _plugin_flags_apart(sys.argv[1:] if arguments is None else arguments)
    if not given or given[0] not in (*cli.commands, "-h", "--help", "--version"):
        if given and given[0].isalpha() and not os.path.lexists(given[0]):
            _refuse(
                f"'{given[0]}' is no file, and none of the commands: {', '.join(cli.commands)}."
            )
        given.insert(0, "open")
    try:
        cli.main([*plugin_flags, *given], "wakeline", standalone_mode=False)
    except WakelineError as error:
        _refuse(str(error))
    except click.ClickException as error:
        _refuse(error.format_message())
    except OSError as error:
        _refuse(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except MemoryError:
        _refuse("There is not enough memory for this. Take a part with --area, --start or --end.")
    except click.Abort:
        sys.exit(130)


def _plugin_flags_apart(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """They may stand anywhere, but must be read first: plugins add commands and flags."""
    flags: list[str] = []
    rest: list[str] = []
    words = iter(arguments)
    for word in words:
        if word == "--":
            rest += [word, *words]
        elif word == "--plugin":
            if (path := next(words, None)) is None:
                _refuse("--plugin needs a .py file or a folder.")
            flags.append(f"--plugin={path}")
        else:
            (flags if word == "--no-plugins" or word.startswith("--plugin=") else rest).append(word)
    return flags, rest


def _refuse(message: str) -> None:
    say(f"wakeline: {message}", err=True)
    sys.exit(BAD_INPUT)
