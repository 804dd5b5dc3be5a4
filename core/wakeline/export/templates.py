"""What the pages and the map figures share."""

from functools import cache
from typing import Any

import polars as pl
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from wakeline.export.subject import Subject
from wakeline.formatting import counted
from wakeline.geo.land import CREDIT
from wakeline.project.notes import NOTES
from wakeline.results.result import Result
from wakeline_resources import SAMPLE, SAMPLE_CREDIT, TEMPLATES


@cache
def _environment() -> Environment:
    return Environment(
        loader=FileSystemLoader(TEMPLATES), autoescape=True, undefined=StrictUndefined
    )


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def credits_of(subject: Subject, with_tiles: bool = False) -> str:
    sample = (
        [SAMPLE_CREDIT]
        if (any(s.path.resolve() == SAMPLE.resolve() for s in subject.fleet.report.sources))
        else []
    )
    tiles = [source.credit for source, _ in subject.underlay if with_tiles and source.credit]
    return ". ".join([*(credit.rstrip(".") for credit in (*sample, *tiles)), CREDIT])


def scope_of(subject: Subject) -> str:
    """Whose tracks are shown, and of when."""
    fleet = subject.fleet
    vessels = counted(fleet.tracks["vessel"].n_unique(), "vessel")
    text = f"{counted(fleet.trips.height, 'trip')} of {vessels}"
    if fleet.report.period:
        text += ", {:%Y-%m-%d %H:%M} to {:%Y-%m-%d %H:%M} UTC".format(*fleet.report.period)
    return text + (f". Filter: {fleet.report.filter}" if fleet.report.filter else "")


def notes_of(result: Result) -> list[str]:
    """What the user noted, each with the vessel and trip that it concerns."""
    rows = next((table.rows for table in result.tables if table.name == NOTES), pl.DataFrame())
    if not {"note", "trip", "vessel", "name"} <= set(rows.columns):
        return []
    return [
        f"{name or vessel}{'' if trip is None else f', trip {trip}'}: {note}"
        for name, vessel, trip, note in rows.select("name", "vessel", "trip", "note").rows()
    ]
