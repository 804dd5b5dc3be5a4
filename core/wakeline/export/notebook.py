"""A fleet or a result for Python's own tools: GeoPandas, Matplotlib, folium and notebooks."""

from collections.abc import Iterable
from html import escape
from io import BytesIO
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from wakeline.errors import WakelineError
from wakeline.export.subject import Subject
from wakeline.formatting import cell, for_people, heading
from wakeline.progress import silent
from wakeline.results.outputs import VectorLayer
from wakeline.results.result import Result
from wakeline.tracks.fleet import Fleet

if TYPE_CHECKING:
    from folium import Map
    from geopandas import GeoDataFrame
    from matplotlib.figure import Figure

_SHOWN_ROWS, _SHOWN_COLUMNS = 5, 9


def to_geopandas(fleet: Fleet, result: Result | None, name: str) -> "GeoDataFrame":
    import geopandas

    from wakeline.export.features import features_of
    from wakeline.results.lines import with_lines

    subject = Subject(fleet, result)
    layers = {layer.name: layer for layer in subject.findings.layers}
    layers["trips"] = VectorLayer("trips", "Trips", subject.findings.all_trips)
    layer = _named(layers, name, "layer")
    if isinstance(layer, VectorLayer) and "geometry" not in layer.features.columns:
        (layer,) = with_lines([layer], fleet)
    rows, shapes = zip(*features_of(layer, subject, silent), strict=True)
    return geopandas.GeoDataFrame(
        pl.concat(rows).to_pandas(), geometry=np.concatenate(shapes), crs=4326
    )


def plot(fleet: Fleet, result: Result | None, chart: str | None) -> "Figure":
    from matplotlib.figure import Figure

    from wakeline.export.figures import charts_drawn, maps_drawn, styled

    subject = Subject(fleet, result)
    if chart is None:
        _require_positions(subject)
        drawn = maps_drawn(subject, silent)[-1]._replace(title=subject.heading)
    else:
        drawn = _named({one.name: one for one in charts_drawn(subject)}, chart, "chart")
    with styled():
        made = drawn.figure()
    figure = made if isinstance(made, Figure) else made.figure

    def png() -> bytes:
        with styled():
            figure.savefig(image := BytesIO(), format="png", dpi=100)
        return image.getvalue()

    vars(figure)["_repr_png_"] = png  # a notebook shows it with no need of pyplot
    return figure


def explore(fleet: Fleet, result: Result | None) -> "Map":
    from wakeline.export.webmap import web_map

    _require_positions(subject := Subject(fleet, result))
    return web_map(subject, silent)


def fleet_html(fleet: Fleet) -> str:
    facts = [(name, value) for name, value in fleet.report.facts() if name != "Columns"]
    return _table([], facts) + _first_rows("Trips", fleet.trips)


def result_html(result: Result) -> str:
    texts = "".join(f"<p>{escape(text)}</p>" for text in (result.summary, *result.record.warnings))
    tables = (_first_rows(t.title, t.rows) for t in result.tables if t.look != "data")
    return f"<h4>{escape(result.record.title)}</h4>{texts}{''.join(tables)}"


def _first_rows(title: str, rows: pl.DataFrame) -> str:
    shown = for_people(rows, True)[:_SHOWN_ROWS, :_SHOWN_COLUMNS]
    about = f"<p><b>{escape(title)}</b>: the first {shown.height} of {rows.height:,}</p>"
    return about + _table(map(heading, shown.columns), shown.rows()) if rows.height else ""


def _table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    def line(tag: str, values: Iterable[object]) -> str:
        cells = (f"<{tag} style='text-align:left'>{escape(cell(v))}</{tag}>" for v in values)
        return f"<tr>{''.join(cells)}</tr>"

    return f"<table>{line('th', header)}{''.join(line('td', row) for row in rows)}</table>"


def _named(known: dict[str, Any], name: str, what: str) -> Any:
    if name not in known:
        raise WakelineError(
            f"There is no {what} '{name}'. Choose from: {', '.join(known) or 'none'}."
        )
    return known[name]


def _require_positions(subject: Subject) -> None:
    if lack := subject.lack(["positions"]):
        raise WakelineError(f"There is no map to draw. {lack}")
