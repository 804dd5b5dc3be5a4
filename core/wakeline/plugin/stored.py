"""A result's stored form."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from wakeline.results.model import Model
from wakeline.results.outputs import Chart, Panels, RasterLayer, Table, VectorLayer
from wakeline.results.result import Result, RunRecord
from wakeline.store import serialisation as packing
from wakeline.tracks.fleet import Fleet

FORMAT = 4  # the earlier ones lack only fields that have defaults

TAGS: dict[str, type] = {
    "Result": Result,
    "RunRecord": RunRecord,
    "Table": Table,
    "VectorLayer": VectorLayer,
    "RasterLayer": RasterLayer,
    "Chart": Chart,
    "Panels": Panels,
    "Model": Model,
}
"""Saved files hold these tags. A class may be renamed, but its tag never changes."""


def save_result(result: Result, path: Path) -> None:
    """Store all but the fleet, to which the result's spans refer."""
    packing.write(
        path, "result", FORMAT, partial(packing.pack, replace(result, fleet=None), tags=TAGS)
    )


def load_result(path: Path, fleet: Fleet | None = None) -> Result:
    with packing.reading(path, "result", FORMAT) as (archive, tree):
        result: Result = packing.unpack(tree, archive, TAGS)
        return replace(result, fleet=fleet)
