"""A scene as an image, coastline included."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wakeline.arrays import Floats, Ints, runs_of
from wakeline.geo.mercator import View, metres_a_unit, to_lat
from wakeline.render import palette
from wakeline.render.map.coastline import Rivers, land
from wakeline.render.map.layers import OVERLAY, STOPS, TRAFFIC, RenderedLayer
from wakeline.render.map.raster import Canvas
from wakeline.render.palette import DAY, Scheme

_FADED = 0.12
_FOCUSED = 0.25
_RIVER_PX = 0.7  # a narrower river is hidden by its own traffic
_CASING = 1.5
_CROWD_POINTS = 400_000
_OVERLAY_TINT = 0.15
_TILES_AT_NIGHT = 0.35
_RAMP = np.array([palette.rgb(colour) for colour in palette.RAMP])


@dataclass(frozen=True, eq=False)
class Tiles:
    """A mosaic of chart tiles, the size of the picture."""

    image: Ints
    opacity: float


def paint(
    layers: Sequence[RenderedLayer | Tiles],
    view: View,
    size: tuple[int, int],
    scale: float = 1.0,
    focus: int | None = None,
    scheme: Scheme = DAY,
    rivers: Rivers | None = None,
) -> Canvas:
    """`scale` is pixels to a unit of line width. With a `focus` cluster the other lines fade."""
    canvas = Canvas.blank(view, *size, palette.rgb(scheme.water))
    xy, offsets = land(view, view.width / size[0])
    ground = np.array([[*palette.rgb(scheme.land), 1.0, 0]])
    canvas.fill(xy, offsets, np.array([0, len(offsets) - 1]), ground)
    shore = np.tile([*palette.rgb(scheme.shore), 1.0, 0.8 * scale], (len(offsets) - 1, 1))
    canvas.stroke(xy, offsets, shore)
    if rivers:
        _draw_rivers(canvas, rivers, scale, scheme)
    # A whole pixel is one number here, which is far quicker to compare and to copy.
    pixels, dry = canvas.pixels.view(np.uint32), None
    water = np.array([*palette.rgb(scheme.water), 255], np.uint8).view(np.uint32)
    if any(isinstance(layer, RenderedLayer) and layer.on_water for layer in layers):
        dry = pixels != water
    for layer in layers:
        if isinstance(layer, Tiles):
            canvas.cover(layer.image, layer.opacity * (_TILES_AT_NIGHT if scheme.night else 1))
            continue
        before = pixels.copy() if layer.on_water else None
        if not _drawn_as_crowd(canvas, layer, focus, scheme):
            _draw(canvas, layer, _styles(layer, canvas, scale, focus, scheme), scheme)
        if before is not None and dry is not None:
            np.copyto(pixels, before, where=dry)
        elif layer.role == "density":  # its cells overlap the shore, which must still show
            canvas.stroke(xy, offsets, shore)
    return canvas


def _draw_rivers(canvas: Canvas, rivers: Rivers, scale: float, scheme: Scheme) -> None:
    """Their banks first, which the water then covers wherever two lines overlap."""
    view = canvas.view
    unit_m = metres_a_unit(to_lat((view.top + view.bottom) / 2))
    width_px = float(rivers.width_m / unit_m / view.width * canvas.pixels.shape[1])
    if width_px > _RIVER_PX:
        for colour, more_px in ((scheme.shore, 1.4 * scale), (scheme.water, 0)):
            style = [*palette.rgb(colour), 1.0, width_px + more_px]
            canvas.stroke(rivers.xy, rivers.offsets, np.tile(style, (len(rivers.offsets) - 1, 1)))


def lines(canvas: Canvas, xy: Floats, offsets: Ints, styles: Floats) -> None:
    """Smooth lines or, where there are too many to tell apart, hairlines in the first's colour."""
    if len(xy) <= _CROWD_POINTS:
        canvas.stroke(xy, offsets, styles)
    else:
        from wakeline.render.map.dense_lines import hairlines  # small files need not compile it

        paths, first = np.arange(len(styles)), np.zeros(len(styles), np.uint8)
        hairlines(canvas, xy, offsets, paths, styles[:1, :3], first, float(styles[0, 3]))


def _drawn_as_crowd(
    canvas: Canvas, layer: RenderedLayer, focus: int | None, scheme: Scheme
) -> bool:
    if len(layer.xy) <= _CROWD_POINTS or layer.kind == "areas" or layer.role == "main":
        return False
    shown = layer.in_view(canvas.view)
    if np.diff(layer.offsets) @ shown <= _CROWD_POINTS:
        return False
    from wakeline.render.map.dense_lines import hairlines

    colours, colour_of = layer.colour_codes
    if layer.shades is not None:
        colours, colour_of = _RAMP, layer.shades
    adapted = _adapted(layer, colours, scheme)
    layers = [(shown, layer.opacity)]
    if focus is not None and layer.role != OVERLAY:
        own = (layer.rows["cluster"].to_numpy() == focus)[layer.feature]
        faded = [(shown & ~own, layer.opacity * _FADED)] if layer.kind == "lines" else []
        layers = [*faded, (shown & own, max(layer.opacity, _FOCUSED))]
    for chosen, opacity in layers:
        paths = np.flatnonzero(chosen)
        hairlines(canvas, layer.xy, layer.offsets, paths, adapted, colour_of, opacity)
    return True


def _adapted(layer: RenderedLayer, colours: Ints, scheme: Scheme) -> Floats:
    if layer.role == STOPS:
        return np.full(colours.shape, palette.rgb(scheme.ink), float)
    return (scheme.washes if layer.role in ("density", TRAFFIC) else scheme.lines)(colours)


def _styles(
    layer: RenderedLayer, canvas: Canvas, scale: float, focus: int | None, scheme: Scheme
) -> Floats:
    """A row for each piece."""
    opacity = np.full(layer.rows.height, layer.opacity)
    if focus is not None and layer.role not in ("density", TRAFFIC, OVERLAY):
        faded = opacity * (_FADED if layer.kind == "lines" else 0)
        own = layer.rows["cluster"].to_numpy() == focus
        opacity = np.where(own, np.maximum(opacity, _FOCUSED), faded)
    colours, colour_of = layer.colour_codes
    width = layer.rows["width"].to_numpy() * scale
    own_styles = np.column_stack((opacity, width)).take(layer.feature, axis=0)
    each: Floats = np.hstack((_adapted(layer, colours, scheme)[colour_of], own_styles))
    if layer.kind != "areas":
        each[:, 3] *= layer.in_view(canvas.view, canvas.view.width / 100)
    return each


def _draw(canvas: Canvas, layer: RenderedLayer, each: Floats, scheme: Scheme) -> None:
    xy, offsets = layer.xy, layer.offsets
    if layer.kind == "areas":
        if layer.role in (OVERLAY, "outline"):
            canvas.stroke(xy, offsets, each)
            each[:, 3] *= _OVERLAY_TINT
        shapes = runs_of(layer.feature)
        canvas.fill(xy, offsets, shapes, each[shapes[:-1]])
        pixel = canvas.view.width / canvas.pixels.shape[1]
        is_grid = layer.role in ("density", TRAFFIC) and not layer.on_water
        if is_grid and np.ptp(layer.piece(0)[:, 1]) < 1.5 * pixel:
            each[:, 4] = 1.2  # a cell of about a pixel must still show
            if layer.role == "density":
                each[:, :3] = palette.rgb(palette.DENSITY_AFAR)
            canvas.stroke(xy, offsets, each)
    elif layer.role == "main":
        # The heaviest go on top, each on a casing that parts it from those below.
        paper = palette.rgb(scheme.paper)
        shown = np.flatnonzero(each[:, 3])
        for n in shown[np.argsort(each[shown, 4], kind="stable")]:
            casing = [*paper, 0.7 * each[n, 3], each[n, 4] * _CASING]
            canvas.stroke(xy, offsets[n : n + 2], np.array([casing]))
            canvas.stroke(xy, offsets[n : n + 2], each[n : n + 1])
    elif layer.shades is None:
        canvas.stroke(xy, offsets, each, layer.dashed)
    else:
        canvas.stroke(xy, offsets, each, shading=(layer.shades, scheme.lines(_RAMP)))
