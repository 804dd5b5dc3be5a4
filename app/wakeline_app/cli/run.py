"""`wakeline run`: a command for each algorithm, made from its description."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from wakeline import WakelineError
from wakeline.plugin.parameters import describe, validated
from wakeline.plugin.registry import installed
from wakeline_app.cli.options import (
    files_argument,
    parameter_option,
    reading_options,
    scale_options,
    take_reading_options,
    take_scale_options,
)


class AlgorithmCommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:

        return list(installed().algorithms)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:

        algorithm = installed().algorithm(cmd_name)
        params: list[click.Parameter] = [
            files_argument(),
            click.Option(
                ["-o", "--output"],
                type=Path,
                metavar="DIR",
                help="The folder to write to.",
            ),
            click.Option(
                [
                    "--save-run" if "save" in algorithm.parameters.model_fields else "--save",
                    "save_run",
                ],
                is_flag=True,
                help="Keep the run in the project. Then -o may be left out.",
            ),
            format_option("format" in algorithm.parameters.model_fields),
            *map(parameter_option, describe(algorithm.parameters)),
            click.Option(
                ["--seed"],
                default=0,
                show_default=True,
                help="The same seed gives the same result.",
            ),
            click.Option(
                ["--device"],
                default="auto",
                show_default=True,
                help="cpu, cuda or mps, for algorithms that use torch.",
            ),
            *reading_options(algorithm.parameters.model_fields),
            *scale_options(algorithm.parameters.model_fields),
        ]
        text = f"{algorithm.title}. {algorithm.description}"
        return click.Command(
            cmd_name, params=params, help=text, callback=partial(_command, cmd_name)
        )


def format_option(taken: bool) -> click.Option:
    from wakeline.export.folder import USUAL

    return click.Option(
        ["--export-format" if taken else "--format", "export_formats"],
        multiple=True,
        metavar="FORMAT,...",
        help=f"Write only these: {', '.join(installed().exporters)}.  [default: {USUAL}]",
    )


def _command(
    algorithm: str,
    /,
    files: Sequence[str],
    output: Path | None,
    seed: int,
    device: str,
    **values: Any,
) -> None:
    from wakeline.project import is_project
    from wakeline.tracks.filters import parse_list
    from wakeline_app.cli.projects import run_in_project
    from wakeline_app.cli.work import run_to_folder

    formats, save = (
        parse_list(",".join(values.pop("export_formats")).lower()),
        values.pop("save_run"),
    )
    reading = take_reading_options(values) | take_scale_options(values)
    parameters = {name: value for name, value in values.items() if value is not None}
    if not (output or save):
        raise WakelineError("Give a folder with -o, or keep the run in a project with --save.")
    if any(is_project(Path(file)) for file in files):
        settings = parameters | ({"seed": seed} if seed else {})
        run_in_project(algorithm, files, output, reading, formats, settings, device, save)
        return
    if save or not output:
        raise WakelineError(
            "Only a project can keep a run. Make one first: wakeline add NAME.wakeline FILE..."
        )
    validated(installed().algorithm(algorithm).parameters, parameters)
    run_to_folder(
        algorithm, files, output, reading, formats, seed=seed, device=device, **parameters
    )
