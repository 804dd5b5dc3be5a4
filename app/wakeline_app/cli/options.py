"""Flags: those for reading, and those that a parameter model yields."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, get_args

import click

from wakeline import WakelineError
from wakeline.hashing import hash_ahead
from wakeline.io.layouts import DateOrder, SpeedUnit
from wakeline.plugin.parameters import Description
from wakeline.tracks.ship_types import SHIP_TYPES

_FILTERS = {
    "start": ("TIME", "Keep the fixes from this UTC date or time, such as 2024-03-14T09:30."),
    "end": ("TIME", "Keep the fixes up to this UTC time, or to the end of this date."),
    "area": ("W,S,E,N", "Keep the fixes in this box, in degrees."),
    "vessel": ("ID,...", "Keep these vessels, by MMSI or the file's own id."),
    "ship_type": ("TYPE,...", f"Keep the vessels of these types: {', '.join(SHIP_TYPES)}."),
    "outline": ("LON,LAT,LON,LAT,…", "Keep the fixes inside these three or more corners."),
    "speed": ("LEAST-MOST", "Keep the fixes at these knots, such as 5-12 or 20-."),
    "length": ("LEAST-MOST", "Keep the vessels of these lengths in metres, such as 100-."),
    "cluster": ("RUN:N,N-N", "Keep these clusters of a project's run, such as 2:0-3,none."),
}

_METAVARS = {
    "column": "COLUMN",
    "measurement": "COLUMN",
    "model": "FILE",
    "lines": "FILE",
    "polygons": "FILE",
    "run": "RUN",
}


def files_argument(required: bool = True) -> click.Argument:
    def begin(context: click.Context, _: click.Parameter, files: Sequence[str]) -> Sequence[str]:
        if required and files and not files[0].lower().endswith(".wakeline"):
            hash_ahead(Path(files[0]))
        return files

    metavar = "FILE..." if required else "[FILE...]"
    return click.Argument(["files"], nargs=-1, required=required, metavar=metavar, callback=begin)


def reading_options(taken: Collection[str] = ()) -> list[click.Option]:
    """Where an algorithm has `taken` a name such as `area`, the filter is `--keep-area`."""
    filters = [
        click.Option(
            [f"--{('keep-' if name in taken else '')}{name.replace('_', '-')}", f"keep_{name}"],
            multiple=form.endswith("..."),
            metavar=form,
            help=text,
        )
        for name, (form, text) in _FILTERS.items()
    ]
    return [
        click.Option(
            ["--column", "columns"],
            multiple=True,
            metavar="FIELD=NAME_OR_NUMBER",
            help="Say which column holds a field, or with FIELD= that none does.",
        ),
        click.Option(
            ["--date-order"],
            type=click.Choice(get_args(DateOrder)),
            help="For dates such as 01/03/2024.",
        ),
        click.Option(
            ["--speed-unit"],
            type=click.Choice(get_args(SpeedUnit)),
            help="The unit of the speeds.",
        ),
        click.Option(
            ["--timezone"], metavar="ZONE", help="The zone of times that name none.  [default: UTC]"
        ),
        click.Option(["--encoding"], metavar="NAME", help="The text's encoding, such as cp1252."),
        click.Option(
            ["--gap-min"],
            type=float,
            help="A longer silence is a gap, and ends a trip (min).  "
            "[default: 30, or more for a vessel that reports seldom]",
        ),
        click.Option(
            ["--stop-kn"],
            type=float,
            help="Half a minute below this speed ends a trip (kn).  [default: 1.5]",
        ),
        click.Option(
            ["--fleet-list"],
            type=Path,
            metavar="FILE",
            help="A table of names, types and sizes, by MMSI or IMO number.",
        ),
        *filters,
    ]


def scale_options(taken: Collection[str] = ()) -> list[click.Option]:
    """Where an algorithm has `taken` the name, the flag is `--dask-scheduler`."""
    helps = {
        "scheduler": ("ADDRESS", "Work on this Dask cluster, or with `local` start one here."),
        "scratch": ("DIR", "Where large data is kept meanwhile. Workers must reach it too."),
    }
    return [
        click.Option(
            [f"--{('dask-' if name in taken else '')}{name}", f"dask_{name}"],
            metavar=form,
            help=text,
        )
        for name, (form, text) in helps.items()
    ]


def take_scale_options(values: dict[str, Any]) -> dict[str, Any]:
    return {name: values.pop(f"dask_{name}") for name in ("scheduler", "scratch")}


def take_reading_options(values: dict[str, Any]) -> dict[str, Any]:
    """Remove the reading flags from `values`, and return the given ones for `wakeline.read`."""
    from wakeline.io.options import ReadOptions
    from wakeline.tracks.filters import (
        Filter,
        parse_area,
        parse_clusters,
        parse_list,
        parse_outline,
        parse_range,
    )

    options = {name: values.pop(name) for name in ReadOptions.model_fields}
    columns = {}
    for choice in options["columns"]:
        field, equals, column = choice.partition("=")
        if not equals:
            raise WakelineError(
                f"--column {choice}: write it as FIELD=NAME_OR_NUMBER, such as lat=3."
            )
        columns[field.strip().lower()] = column
    said = {name: values.pop(f"keep_{name}") for name in _FILTERS}
    clusters = parse_clusters(said["cluster"]) if said["cluster"] else ([], 0)
    keep = Filter(
        said["start"],
        said["end"],
        parse_area(said["area"]) if said["area"] else None,
        parse_list(",".join(said["vessel"])),
        parse_list(",".join(said["ship_type"])),
        parse_outline(said["outline"]) if said["outline"] else (),
        parse_range(said["speed"]) if said["speed"] else None,
        *clusters,
        parse_range(said["length"], "metres") if said["length"] else None,
    )
    return {name: value for name, value in options.items() if value is not None} | {
        "columns": columns,
        "keep": keep,
    }


def parameter_option(about: Description) -> click.Option:
    """A flag that is None unless given, so that the model's defaults and presets decide."""
    flag = "--" + about.name.replace("_", "-")
    default = "automatic" if about.default is None else about.default
    shown = f"  [default: {default}]" if about.optional or about.default is not None else ""
    text = about.help + (f" In {about.unit}." if about.unit else "") + shown
    if about.kind == "bool":
        return click.Option([f"{flag}/--no-{flag[2:]}", about.name], default=None, help=text)
    types: dict[str, Any] = {"int": int, "float": float, "choice": click.Choice(about.choices)}
    metavar = _METAVARS.get(about.kind)
    return click.Option(
        [flag, about.name], type=types.get(about.kind, str), metavar=metavar, help=text
    )
