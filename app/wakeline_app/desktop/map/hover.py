"""What the pointer means on the map: a vessel's details, and what a click or a lasso selects."""

from datetime import tzinfo
from textwrap import wrap
from typing import TYPE_CHECKING, Any

import polars as pl

from wakeline.arrays import Floats
from wakeline.render.map.layers import STOPS, RenderedLayer, lists_clusters
from wakeline.results.outputs import has_spans
from wakeline.tracks.model import SPAN
from wakeline.tracks.ship_types import UNKNOWN
from wakeline_app.desktop.model.run_view import RunView
from wakeline_app.desktop.model.selection import Selection

if TYPE_CHECKING:
    from wakeline.render.map.picking import Hit

_LINE_LETTERS = 60


def details_of(run_view: RunView, hit: "Hit", zone: tzinfo) -> list[str]:
    row = hit.layer.rows.row(hit.row, named=True)
    lines = wrap(row["about"] or "", _LINE_LETTERS, max_lines=6, placeholder="…")
    if hit.fix is None or lists_clusters(hit.layer.rows):
        return lines
    fix = run_view.tracks.fixes.row(hit.fix, named=True)
    craft = run_view.tracks.tracks.filter(track=fix["track"]).row(0, named=True)
    who: list[Any] = [
        craft["name"] and craft["vessel"],
        craft["ship_type"] != UNKNOWN and craft["ship_type"],
        craft["length"] and f"{craft['length']:g} m",
        *run_view.scene.legend.filter(pl.col("cluster").eq_missing(row["cluster"]))["name"],
    ]
    motion: list[Any] = [
        f"{fix['time'].astimezone(zone):%Y-%m-%d %H:%M:%S %Z}",
        fix["sog"] is not None and f"{fix['sog']:.1f} kn",
        fix["cog"] is not None and f"{fix['cog'] % 360:03.0f}°",
        fix["status"],
    ]
    return lines + [text for parts in (who, motion) if (text := " · ".join(filter(None, parts)))]


def selection_within(layers: list[RenderedLayer], outline: Floats, origin: object) -> Selection:
    """The trips, or events, that have any part inside an outline."""
    from wakeline.render.map.picking import lassoed

    choosable = [
        layer
        for layer in layers
        if has_spans(layer.rows) and layer.role != STOPS and not lists_clusters(layer.rows)
    ]
    found = [rows for d in choosable if (rows := d.rows[lassoed(d, outline)]).height]
    if len(found) == 1:
        return Selection.of_rows(found[0], origin)
    spans = [Selection().spans, *(rows.select(SPAN) for rows in found)]
    return Selection.of_rows(pl.concat(spans, how="vertical_relaxed"), origin)
