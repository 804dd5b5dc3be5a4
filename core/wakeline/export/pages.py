"""What the HTML exports share."""

from functools import cache
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from wakeline.chart.coastline import CREDIT
from wakeline.plugin.result import Result
from wakeline_resources import SAMPLE, SAMPLE_CREDIT, TEMPLATES


@cache
def _environment() -> Environment:
    return Environment(
        loader=FileSystemLoader(TEMPLATES), autoescape=True, undefined=StrictUndefined
    )


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def credits_of(result: Result) -> str:
    uses_sample = any(source.path == SAMPLE for source in result.source().report.sources)
    return f"{SAMPLE_CREDIT}. {CREDIT}" if uses_sample else CREDIT
