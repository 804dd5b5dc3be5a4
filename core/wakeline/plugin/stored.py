"""A result's stored form."""

from dataclasses import replace
from pathlib import Path

from wakeline.results.model import Model
from wakeline.results.outputs import Chart, Panels, RasterLayer, Table, VectorLayer
from wakeline.results.result import Result, RunRecord
from wakeline.store.serialisation import opened_zip, unpack, write_zip
from wakeline.tracks.fleet import Fleet

FORMAT = 5  # the earlier ones lack only fields that have defaults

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
    write_zip(path, "result", FORMAT, replace(result, fleet=None), TAGS)


def load_result(path: Path, fleet: Fleet | None = None) -> Result:
    with opened_zip(path, "result", FORMAT) as (archive, tree):
        result: Result = unpack(tree, archive.read, TAGS)
        return replace(result, fleet=fleet)
