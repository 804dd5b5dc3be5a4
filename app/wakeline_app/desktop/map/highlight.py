"""What the map draws of the selection, over its picture."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from wakeline.arrays import Floats, Ints
from wakeline.formatting import cell, heading
from wakeline.plugin import Table
from wakeline.render import palette
from wakeline.render.palette import Scheme
from wakeline.tracks.geometries import Geometries, span_geometries
from wakeline_app.desktop.model.run_view import RunView
from wakeline_app.desktop.model.selection import Selection

_MAX_DOTS = 3000
_MAX_HALOS = 60
_PAPER = "paper"


@dataclass(frozen=True, eq=False)
class Stroke:
    xy: Floats
    offsets: Ints
    colour: str
    width: float | Floats
    opacity: float = 1.0

    def styles(self, scale: float, scheme: Scheme) -> Floats:
        own = {_PAPER: scheme.paper, palette.INK: scheme.ink}
        if scheme.night:  # a bright halo would dazzle, and hide the light line on it
            own[palette.HIGHLIGHT] = "#8a6d00"
        styles = np.empty((len(self.offsets) - 1, 5))
        styles[:, :4] = [*palette.rgb(own.get(self.colour, self.colour)), self.opacity]
        styles[:, 4] = self.width * scale
        return styles


@dataclass(frozen=True, eq=False)
class Highlight:
    selection: Selection
    path: Floats
    strokes: list[Stroke]
    """From the bottom up."""
    note: str

    @staticmethod
    def of(run_view: RunView, selection: Selection, similar: Table | None) -> "Highlight":
        def lines(spans: pl.DataFrame) -> tuple[Floats, Ints]:
            pieces = span_geometries(spans, run_view.tracks)
            return run_view.scene.project(pieces), pieces.offsets

        path, offsets = lines(selection.spans)
        strokes = [Stroke(*lines(similar.rows), palette.INK, 1.5)] if similar else []
        if selection.link:
            return _of_link(run_view, selection, Stroke(path, offsets, palette.INK, 1, 0.35))
        if selection.spans.height > _MAX_HALOS:
            return Highlight(selection, path, [Stroke(path, offsets, palette.INK, 1, 0.5)], "")
        strokes += [
            Stroke(path, offsets, palette.HIGHLIGHT, 5 if selection.several else 8),
            Stroke(path, offsets, palette.INK, 1.2 if selection.several else 2),
        ]
        for layer in run_view.scene.layers if selection.trip is not None else ():
            of_trips = {"vessel", "trip"} <= set(layer.rows.columns)
            if layer.role == "main" and layer.kind == "lines" and of_trips:
                own = layer.rows["trip"].eq_missing(selection.trip).to_numpy()
                strokes.append(Stroke(*layer.paths(own), palette.ALERT, 4))
        dots, note = _along(run_view, selection)
        strokes += dots
        starts = path[offsets[:-1]]
        strokes += [_dots(starts, palette.INK, 11), _dots(starts, _PAPER, 7)]
        if selection.place:
            place = _points(run_view, *np.array([selection.place]).T)
            strokes += [_dots(place, palette.ALERT, 26, 0.3), _dots(place, palette.ALERT, 7)]
            path = np.vstack((path, place))
        return Highlight(selection, path, strokes, note)


def _of_link(run_view: RunView, selection: Selection, trips: Stroke) -> Highlight:
    """The chosen feature, such as a fairway, over its trips, with what its layer says of it."""
    path, strokes, note = trips.xy, [trips], ""
    for layer in run_view.scene.layers:
        if layer.kind != "points" and (row := selection.row_in(layer.rows)) is not None:
            path, offsets = layer.paths(np.arange(layer.rows.height) == row)
            strokes += [
                Stroke(path, offsets, palette.HIGHLIGHT, 8),
                Stroke(path, offsets, palette.INK, 2),
            ]
            note = layer.rows["about"][row] or ""
    return Highlight(selection, path, strokes, note)


def _dots(xy: Floats, colour: str, width: float | Floats, opacity: float = 1.0) -> Stroke:
    return Stroke(xy, np.arange(len(xy) + 1), colour, width, opacity)


def _points(run_view: RunView, lon: Floats, lat: Floats) -> Floats:
    each = np.arange(len(lon) + 1)
    return run_view.scene.project(Geometries("points", lon, lat, each, each[:-1]))


def _along(run_view: RunView, selection: Selection) -> tuple[list[Stroke], str]:
    """A dot at each fix of the selection, whose size shows the result's value there."""
    if selection.span is None or not run_view.result or not (name := run_view.result.along):
        return [], ""
    fixes = run_view.tracks.gather(selection.span)[0]
    values = run_view.values_at(fixes).get_column(name, default=None)
    dots = fixes.select("lon", "lat", value=values).drop_nulls().cast(pl.Float64)
    dots = dots.filter(pl.col("value").is_finite()).with_row_index()
    if dots.is_empty():
        return [], ""
    _, lon, lat, value = dots.top_k(_MAX_DOTS, by="value").sort("index").to_numpy().T
    xy, sizes = _points(run_view, lon, lat), 4 + 10 * (value - value.min()) / (np.ptp(value) or 1)
    note = f"{heading(name)}: {cell(value.min(), 3)} (small dots) to {cell(value.max(), 3)} (large)"
    return [_dots(xy, _PAPER, sizes + 1.5), _dots(xy, palette.ALERT, sizes, 0.75)], note
