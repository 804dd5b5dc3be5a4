"""A scene as an image, coastline included."""

from collections.abc import Collection, Iterable

import numpy as np

from wakeline.arrays import Floats, runs_of
from wakeline.chart import palette
from wakeline.chart.coastline import land
from wakeline.chart.drawing import Drawing
from wakeline.chart.mercator import View
from wakeline.chart.raster import Canvas

_FADED = 0.12
_FOCUSED = 0.25
_CASING = 1.5


def paint(
    drawings: Iterable[Drawing],
    view: View,
    size: tuple[int, int],
    scale: float = 1.0,
    hidden: Collection[int] = (),
    focus: int | None = None,
) -> Canvas:
    """`scale` is pixels to a unit of line width. `hidden` clusters are left out, and with a `focus`
    cluster the other lines fade."""
    canvas = Canvas.blank(view, *size, palette.rgb(palette.WATER))
    xy, offsets = land(view, view.width / size[0])
    canvas.fill(
        xy,
        offsets,
        np.array([0, len(offsets) - 1]),
        np.array([[*palette.rgb(palette.LAND), 1.0, 0]]),
    )
    shore = np.tile([*palette.rgb(palette.SHORE), 1.0, 0.8 * scale], (len(offsets) - 1, 1))
    canvas.stroke(xy, offsets, shore)
    for drawing in drawings:
        cluster = drawing.rows["cluster"].to_numpy()
        opacity = np.where(np.isin(cluster, list(hidden)), 0, drawing.opacity)
        if focus is not None and drawing.role != "density":
            faded = opacity * (_FADED if drawing.kind == "lines" else 0)
            opacity = np.where(cluster == focus, np.maximum(opacity, _FOCUSED), faded)
        styles = np.column_stack((drawing.rgb, opacity, drawing.rows["width"].to_numpy() * scale))
        _draw(canvas, drawing, styles)
        if drawing.role == "density":  # its cells overlap the shore, which must still show
            canvas.stroke(xy, offsets, shore)
    return canvas


def _draw(canvas: Canvas, drawing: Drawing, styles: Floats) -> None:
    xy, offsets, each = drawing.xy, drawing.offsets, styles[drawing.feature]
    if drawing.kind == "areas":
        shapes = runs_of(drawing.feature)
        canvas.fill(xy, offsets, shapes, each[shapes[:-1]])
        if drawing.role == "density":  # a cell smaller than a pixel must still show
            pixel = canvas.view.width / canvas.pixels.shape[1]
            if np.ptp(drawing.piece(0)[:, 0]) < 2 * pixel:
                each[:, :3], each[:, 4] = palette.rgb(palette.DENSITY_AFAR), 1.5
                canvas.stroke(xy, offsets, each)
    elif drawing.role == "main":
        # The heaviest go on top, each on a white casing that parts it from those below.
        for n in np.argsort(each[:, 4], kind="stable"):
            casing = [255, 255, 255, 0.7 * each[n, 3], each[n, 4] * _CASING]
            canvas.stroke(xy, offsets[n : n + 2], np.array([casing]))
            canvas.stroke(xy, offsets[n : n + 2], each[n : n + 1])
    else:
        canvas.stroke(xy, offsets, each, drawing.dashed)
