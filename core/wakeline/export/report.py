"""`report.html`: the summary, figures, tables and settings in one printable file."""

import base64
from pathlib import Path
from typing import Any

import polars as pl

from wakeline.export.figures import charts_drawn, maps_drawn, rendered
from wakeline.export.subject import Subject
from wakeline.export.templates import credits_of, render, scope_of
from wakeline.formatting import card_lines, cell, for_people, heading
from wakeline.progress import Progress, within
from wakeline.project.notes import NOTES
from wakeline.render.map.legend import colours_of, legend_of
from wakeline.results.outputs import Table

_MAX_ROWS = 50
_MAX_NOTES = 2_000
_MAX_COLUMNS = 12


def write(subject: Subject, folder: Path, progress: Progress) -> None:
    result = subject.findings
    legend = legend_of(result)
    maps, charts = maps_drawn(subject, within(progress, 0, 0.3)), charts_drawn(subject)
    pictures = []
    for n, drawn in enumerate(figures := charts + maps if result.charts_lead else maps + charts):
        progress(n / len(figures), drawn.title)
        pictures.append((drawn.title, base64.b64encode(rendered(subject, drawn, "png")).decode()))
    settings = [(heading(name), cell(value)) for name, value in result.parameters.items()]
    page = render(
        "report.html",
        title=subject.heading,
        result=result,
        summary=result.summary or f"{scope_of(subject)}.",
        metrics=[(heading(name), cell(value, 3)) for name, value in result.metrics.items()],
        pictures=pictures,
        cards=[_cards(table, legend) for table in result.tables if table.look == "cards"],
        tables=[_table(t, result.clusters is not None) for t in result.tables if t.look == "table"],
        data=result.source().report.facts(),
        parameters=[*settings, ("Seed", result.record.seed)] if subject.result else [],
        credits=credits_of(subject, with_tiles=True),
    )
    (folder / "report.html").write_text(page, encoding="utf-8")


def _table(table: Table, named: bool) -> dict[str, Any]:
    rows = for_people(table.rows, named)[: _MAX_NOTES if table.name == NOTES else _MAX_ROWS]
    noted = ["note"] if "note" in rows.columns[_MAX_COLUMNS:] else []
    rows = rows.select(pl.nth(range(min(rows.width, _MAX_COLUMNS - len(noted)))), *noted)
    return {
        "table": table,
        "headings": [heading(name) for name in rows.columns],
        "numeric": [dtype.is_numeric() for dtype in rows.dtypes],
        "rows": [[cell(value) for value in row] for row in rows.rows()],
    }


def _cards(table: Table, legend: pl.DataFrame) -> dict[str, Any]:
    rows = table.rows[:_MAX_ROWS]
    cards = zip(rows["name"], colours_of(rows, legend), card_lines(rows), strict=True)
    return {"table": table, "cards": list(cards)}
