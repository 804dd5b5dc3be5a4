"""A scene's layers as the JSON that `map.js` reads. Polars writes it, without the GIL."""

import base64
import io
import json
import math
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
import shapely
from PIL import Image

from wakeline.arrays import Floats, Ints, expand_ranges, group_ids, offsets_of, runs_of
from wakeline.geo.geodesy import DEGREE_M
from wakeline.geo.mercator import View, to_lat
from wakeline.render import palette
from wakeline.render.map import coastline
from wakeline.render.map.layers import TRAFFIC, RenderedLayer
from wakeline.render.map.raster import Canvas
from wakeline.render.map.scene import Scene
from wakeline.render.map.thinning import spread
from wakeline.tracks.geometries import lines_of

UNITS_A_DEGREE = 1e5

_MAX_POINTS = 250_000  # in one layer
_MAX_FEATURES = 20_000
_MAX_SHORE_POINTS = 250_000
_MAX_RIVER_POINTS = 90_000
_FINEST = 3e-5  # degrees: about three metres
_PICTURE_PX = 3000
_BATCH_POINTS = 200_000


def corners(view: View) -> list[list[float]]:
    return [[float(to_lat(view.bottom)), view.left], [float(to_lat(view.top)), view.right]]


def shores_json(scene: Scene) -> str:
    """The coast in detail near the traffic, and roughly for some way around."""
    reach = min(4 * max(scene.view.width, scene.view.height), 360)
    view = scene.view.resized(reach, reach)
    focus = np.vstack(
        [d.xy[:: len(d.xy) // 100_000 + 1] for d in scene.layers] or [np.empty((0, 2))]
    )
    detail = _FINEST
    while True:
        xy, offsets = coastline.land(view, max(reach / 1500, detail), focus, detail)
        if len(xy) <= _MAX_SHORE_POINTS:
            return _columns_json(pl.DataFrame({"paths": _packed(xy, offsets)}))
        detail *= max(len(xy) / _MAX_SHORE_POINTS, 3)


def rivers_json(scene: Scene) -> str:
    xy, offsets, width_m = scene.rivers
    if len(offsets) > _MAX_RIVER_POINTS / 3:  # the shortest lines add the least
        counts = np.diff(offsets)
        longest = np.sort(np.argsort(-counts, kind="stable")[: _MAX_RIVER_POINTS // 3])
        xy, offsets = (
            xy[expand_ranges(offsets[longest], counts[longest])],
            offsets_of(counts[longest]),
        )
    xy, offsets, _ = _simplified(xy, offsets, _MAX_RIVER_POINTS)
    paths = _columns_json(pl.DataFrame({"paths": _packed(xy, offsets)}))
    return f'{{"width":{width_m},{paths[1:]}'


def layer_json(layer: RenderedLayer, style: dict[str, Any], share: float, notes: list[str]) -> str:
    """With a `share` of a layer's usual room. What is thinned is added to `notes`."""
    style = style | {
        name: getattr(layer, name) for name in ("kind", "role", "opacity", "dashed", "on_water")
    }
    most = math.ceil(_MAX_FEATURES * share)
    is_grid = layer.role in ("density", TRAFFIC) and layer.kind == "areas"
    if is_grid and len(layer.feature) > most:
        notes.append(f"{layer.title}: its cells are drawn as a picture.")
        return json.dumps(style | _picture(layer, round(_PICTURE_PX * share**0.5)))
    layer = _sampled(layer, most, notes)
    xy, offsets = layer.xy, layer.offsets
    pieces = layer.rows.select("cluster", "colour", "width", "about", "arrow")[layer.feature]
    pieces = pieces.with_columns(feature=layer.feature)
    if not pieces["arrow"].any():
        pieces = pieces.drop("arrow")
    if layer.shades is not None:
        xy, offsets, pieces = _by_shade(layer, layer.shades, pieces)
    if is_grid and not layer.on_water and not pieces["about"].count():
        pieces = pieces.with_columns(feature=pl.col("colour").rank("dense"))  # one shape a colour
    room = max(_MAX_POINTS * share, 5 * pieces.height)
    if layer.kind == "lines" or (layer.kind == "areas" and len(xy) > room):
        xy, offsets, tolerance = _simplified(xy, offsets, room)
        if tolerance > _FINEST:
            notes.append(
                f"{layer.title}: lines are simplified by up to {tolerance * DEGREE_M:,.0f} m."
            )
    columns = _columns_json(pieces.with_columns(paths=_packed(xy, offsets)))
    return f"{json.dumps(style)[:-1]},{columns[1:]}"


def _sampled(layer: RenderedLayer, most: int, notes: list[str]) -> RenderedLayer:
    """Whole features, except that each point counts alone."""
    counts, pieces = np.diff(layer.offsets), len(layer.feature)
    units = np.arange(pieces + 1) if layer.kind == "points" else runs_of(layer.feature)
    rows = layer.rows.select(pl.col("^(cluster|explained)$"))[layer.feature[units[:-1]]]
    if layer.shades is not None:  # each change of colour starts another piece
        changes = np.count_nonzero(layer.shades[1:] != layer.shades[:-1])
        most = math.ceil(most * min(3 * rows.height / (rows.height + changes), 1))
    kept = spread(rows, most)
    if not kept.all():
        notes.append(
            f"{layer.title}: {kept.sum():,} of {len(kept):,} are shown; the GIS files have all."
        )
    chosen = np.flatnonzero(np.repeat(kept, np.diff(units)) & (counts > 0))
    points = expand_ranges(layer.offsets[chosen], counts[chosen])
    return replace(
        layer,
        xy=layer.xy.take(points, axis=0),
        offsets=offsets_of(counts[chosen]),
        feature=layer.feature[chosen],
        shades=None if layer.shades is None else layer.shades[points],
    )


def _by_shade(
    layer: RenderedLayer, shades: Ints, pieces: pl.DataFrame
) -> tuple[Floats, Ints, pl.DataFrame]:
    """Lines cut where their colour changes. A leg has the shade of the point that it ends on."""
    key = group_ids(layer.offsets) * len(palette.RAMP) + shades
    runs = runs_of(key)
    piece, shade = np.divmod(key[runs[:-1]], len(palette.RAMP))
    first = np.maximum(runs[:-1] - 1, layer.offsets[piece])
    counts = runs[1:] - first
    pieces = pieces[piece].with_columns(
        colour=pl.Series(palette.RAMP).gather(shade),
        feature=pl.col("feature") * len(palette.RAMP) + shade,
    )
    return layer.xy.take(expand_ranges(first, counts), axis=0), offsets_of(counts), pieces


def _picture(layer: RenderedLayer, longer_px: int) -> dict[str, Any]:
    """A sample of a grid's cells would leave holes in it."""
    west, south, east, north = layer.bounds
    view = View(*map(float, (west.min(), south.min(), east.max(), north.max())))
    pixel = max(view.width, view.height) / longer_px
    size = math.ceil(view.width / pixel), math.ceil(view.height / pixel)
    canvas = Canvas.blank(view, *size, (0, 0, 0))
    styles = np.ones((len(layer.feature), 5))
    colours, colour_of = layer.colour_codes
    styles[:, :3] = colours[colour_of]
    shapes = runs_of(layer.feature)
    canvas.fill(layer.xy, layer.offsets, shapes, styles[shapes[:-1]])
    pixels = canvas.pixels
    # A cell that is smaller than a pixel must still show.
    row = ((view.top - (south + north) / 2) / view.height * size[1]).astype(int)
    column = (((west + east) / 2 - view.left) / view.width * size[0]).astype(int)
    pixels[row.clip(0, size[1] - 1), column.clip(0, size[0] - 1), :3] = styles[:, :3]
    pixels[..., 3] = np.uint8(255) * ((pixels[..., 0] | pixels[..., 1] | pixels[..., 2]) > 0)
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    address = "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
    return {"picture": address, "bounds": corners(view)}


def _simplified(xy: Floats, offsets: Ints, most: float) -> tuple[Floats, Ints, float]:
    """The lines with as little taken out as keeps the page small, and that tolerance."""
    cuts = runs_of(offsets[:-1] // _BATCH_POINTS)
    batches = [
        lines_of(xy[offsets[a] : offsets[b]], offsets[a : b + 1] - offsets[a])
        for a, b in pairwise(cuts)
    ]
    lines, tolerance = np.concatenate([np.empty(0, object), *batches]), _FINEST
    while True:
        lines = shapely.simplify(lines, tolerance, preserve_topology=False)
        counts = shapely.get_num_coordinates(lines)
        if counts.sum() <= most:
            return shapely.get_coordinates(lines), offsets_of(counts), tolerance
        tolerance *= 3


def _packed(xy: Floats, offsets: Ints) -> pl.Series:
    """Each path as whole-number steps of latitude and longitude, which are short in JSON."""
    places = np.rint(np.column_stack((to_lat(xy[:, 1]), xy[:, 0])) * UNITS_A_DEGREE).astype(
        np.int64
    )
    steps = np.diff(places, axis=0, prepend=0)
    starts = offsets[:-1][np.diff(offsets) > 0]
    steps[starts] = places[starts]
    numbers = pl.DataFrame({"path": group_ids(2 * offsets), "step": steps.ravel()})
    return numbers.group_by("path", maintain_order=True).agg("step")["step"]


def _columns_json(rows: pl.DataFrame) -> str:
    return str(rows.select(pl.struct(pl.all().implode()).struct.json_encode()).item())
