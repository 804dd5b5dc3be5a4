"""The command that gives a run's result without the window."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

from wakeline import Filter, WakelineError
from wakeline.plugin.registry import Registry
from wakeline.project import Run, is_project
from wakeline.project.model import PLACE
from wakeline.tracks.filters import spell_clusters


def command_line(
    run: Run, files: list[Path], reading: Mapping[str, Any], registry: Registry
) -> str:
    """`files` are the project or, for a run with no filter, its sources, with their `reading`."""
    offered = registry.algorithm(algorithm := run.result.record.algorithm)
    words = ["wakeline", "run", algorithm, *(str(file.absolute()) for file in files)]
    for plugin in registry.plugins:
        if plugin.source.path and offered in plugin.offers:
            words += ["--plugin", str(plugin.source.path)]
    taken = offered.parameters.model_fields
    # A stranger's project must not slip in a flag such as --plugin.
    settings = {name: v for name, v in run.settings.items() if name in (*taken, "seed")}
    if not is_project(files[0]):  # the files alone know no places
        settings |= {
            n: run.result.parameters[n] for n, v in settings.items() if str(v).startswith(PLACE)
        }
    limits = _limits(run.keep or reading.get("keep") or Filter())
    limits = {
        f"{('keep_' if name in taken else '')}{name}": value for name, value in limits.items()
    }
    options = {name: value for name, value in reading.items() if name not in ("keep", "columns")}
    words += [f"--column={field}={column}" for field, column in reading.get("columns", {}).items()]
    words += [*_flags({**options, **limits, **settings}), "-o", f"{algorithm}-{run.number}"]
    return " ".join(map(windows_word, words)) if os.name == "nt" else shlex.join(words)


def windows_word(word: str) -> str:
    """Quoted so that both the Command Prompt and PowerShell pass it on as it is."""
    if found := re.search(r"""["“”„`\x00-\x1f]|%.+%|!.+!|\$[^\\ ]""", word):
        raise WakelineError(
            f"The command cannot be copied, since Windows would act on {found[0]} in “{word}”. "
            "Rename that file or value."
        )
    if re.fullmatch(r"[\w\\:=-]+", word):
        return word
    return '"' + re.sub(r"(\\+)$", r"\1\1", word) + '"'


def mapping_text(value: Mapping[str, str]) -> str:
    """A Python literal with single quotes, in which no character means anything to a shell."""

    def literal(text: str) -> str:
        return re.sub(r"[^\w (),.+-]", lambda found: f"\\U{ord(found[0]):08x}", text)

    return "{" + ", ".join(f"'{literal(k)}': '{literal(v)}'" for k, v in value.items()) + "}"


def _flags(values: Mapping[str, Any]) -> Iterator[str]:
    for name, value in values.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            yield f"--{('no-' if not value else '')}{flag}"
        elif value not in (None, ""):
            yield f"--{flag}={mapping_text(value) if isinstance(value, dict) else value}"


def _limits(keep: Filter) -> dict[str, str]:
    def listed(values: Any) -> str:
        return ",".join(map(str, values or ()))

    def between(limits: tuple[float, float] | None) -> str:
        return "{:.9g}-{:.9g}".format(*limits).replace("inf", "") if limits else ""

    def time(value: object) -> str:
        return value.replace(tzinfo=None).isoformat() if isinstance(value, datetime) else ""

    return {
        "start": time(keep.start),
        "end": time(keep.end),
        "area": listed(keep.area),
        "outline": listed(degrees for corner in keep.outline for degrees in corner),
        "vessel": listed(keep.vessels),
        "ship_type": listed(keep.ship_types),
        "speed": between(keep.speed_kn),
        "length": between(keep.length_m),
        "cluster": f"{keep.run}:{spell_clusters(keep.clusters)}" if keep.clusters else "",
    }
