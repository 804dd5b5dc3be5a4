"""`report.html`, one printable file, and its figures as PNG and SVG."""

import base64
from pathlib import Path
from typing import Any

import matplotlib
import polars as pl
from matplotlib.figure import Figure

from wakeline.chart.scene import colours_of, compose, legend_of
from wakeline.export.chart_figure import chart_figure
from wakeline.export.map_figure import map_figure
from wakeline.export.pages import credits_of, render
from wakeline.plugin.outputs import Table, charts_of
from wakeline.plugin.result import Result
from wakeline.wording import card_lines, cell, for_people, heading

_MOST_ROWS = 50
_MOST_COLUMNS = 12
# Users' text is never mathematics, and the same result gives the same files.
_STYLE: Any = {"text.parse_math": False, "svg.hashsalt": "wakeline", "svg.fonttype": "none"}


def write(result: Result, folder: Path) -> None:
    fleet, legend = result.source(), legend_of(result)
    pictures = []
    with matplotlib.rc_context(_STYLE):
        if "lon" in fleet.columns:
            scene = compose(fleet.load(), result)
            maps = [("map", result.record.title, scene.view)]
            if scene.busy_view != scene.view:
                maps.append(("map_detail", "The busiest waters", scene.busy_view))
            for name, title, view in maps:
                figure = map_figure(scene, view, title, credits_of(result))
                pictures.append((title, _save(figure, folder / name)))
        charts = [
            (output.title, _save(chart_figure(output, legend), folder / output.name))
            for output in result.charts
            if all(chart.rows.height for chart in charts_of(output))
        ]
    page = render(
        "report.html",
        result=result,
        metrics=[(heading(name), cell(value, 3)) for name, value in result.metrics.items()],
        pictures=charts + pictures if result.charts_lead else pictures + charts,
        cards=[_cards(table, legend) for table in result.tables if table.look == "cards"],
        tables=[_table(t, result.clusters is not None) for t in result.tables if t.look == "table"],
        data=fleet.report.facts(),
        parameters=[(heading(name), cell(value)) for name, value in result.parameters.items()],
        credits=credits_of(result),
    )
    (folder / "report.html").write_text(page, encoding="utf-8")


def _save(figure: Figure, stem: Path) -> str:
    """Write both formats, and return the PNG as base64."""
    figure.savefig(stem.with_suffix(".svg"), metadata={"Date": None})
    figure.savefig(stem.with_suffix(".png"), pil_kwargs={"compress_level": 3})
    return base64.b64encode(stem.with_suffix(".png").read_bytes()).decode()


def _table(table: Table, named: bool) -> dict[str, Any]:
    rows = for_people(table.rows, named)[:_MOST_ROWS, :_MOST_COLUMNS]
    return {
        "table": table,
        "headings": [heading(name) for name in rows.columns],
        "numeric": [dtype.is_numeric() for dtype in rows.dtypes],
        "rows": [[cell(value) for value in row] for row in rows.rows()],
    }


def _cards(table: Table, legend: pl.DataFrame) -> dict[str, Any]:
    rows = table.rows[:_MOST_ROWS]
    cards = zip(rows["name"], colours_of(rows, legend), card_lines(rows), strict=True)
    return {"table": table, "cards": list(cards)}
