"""The tiles of a view as one image."""

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from wakeline.geo.mercator import View
from wakeline.progress import Progress, silent, within
from wakeline.render.tiles.source import Tile, TileSource, decoded

if TYPE_CHECKING:
    from PIL.Image import Image

_TILE_PX = 256
_MAX_TILES = 1024  # beyond this the view is too wide for a chart's coarsest level
_SHARPER = 0.15  # of a level: a tile that is shrunk looks better than one that is stretched


def mosaic(
    source: TileSource, view: View, size: tuple[int, int], progress: Progress = silent
) -> NDArray[np.uint8]:
    """RGBA, with row 0 at the top. A coarser tile stands in for a missing one, or else nothing."""
    width, height = size
    pixels = np.zeros((height, width, 4), np.uint8)
    if min(width, height, view.width, view.height) <= 0:
        return pixels
    fitting = round(math.log2(360 / view.width * width / _TILE_PX) + _SHARPER)
    zoom = min(max(fitting, source.zooms[0]), source.zooms[-1])
    # A place is a tile whose column may run on past 180 degrees.
    places = {
        place: place._replace(column=place.column % 2**zoom)
        for area in _covered(view, source.bounds)
        for place in _places(area, zoom)
    }
    found = source.fetch(list(dict.fromkeys(places.values())), within(progress, 0, 0.8))
    images: dict[Tile, Image | None] = {}
    for levels in range(zoom - source.zooms[0] + 1):
        if levels:
            found = source.at_hand({tile.above(levels) for tile in places.values()})
        for n, (place, tile) in enumerate(waiting := list(places.items())):
            progress(0.8 + 0.2 * n / len(waiting), source.title)
            if (tile := tile.above(levels)) in found:
                if tile not in images:
                    images[tile] = decoded(found[tile])
                if image := images[tile]:
                    _paste(pixels, view, image, place.above(levels).view, place.view)
                if image or not found[tile]:
                    del places[place]
    return pixels


def _covered(view: View, bounds: View | None) -> list[View]:
    """The parts of the view that the source covers, on each turn round the globe."""
    if bounds is None:
        return [view]
    turns = range(
        math.ceil((view.left - bounds.right) / 360),
        math.floor((view.right - bounds.left) / 360) + 1,
    )
    bottom, top = max(view.bottom, bounds.bottom), min(view.top, bounds.top)
    return [
        View(
            max(view.left, bounds.left + 360 * n),
            bottom,
            min(view.right, bounds.right + 360 * n),
            top,
        )
        for n in turns
        if bottom < top
    ]


def _places(area: View, zoom: int) -> list[Tile]:
    """From the middle outwards, the order in which they are wanted."""
    side = 360 / 2**zoom
    columns = range(math.floor((area.left + 180) / side), math.ceil((area.right + 180) / side))
    rows = range(
        max(math.floor((180 - area.top) / side), 0),
        min(math.ceil((180 - area.bottom) / side), 2**zoom),
    )
    if len(columns) * len(rows) > _MAX_TILES:
        return []
    middle = (columns.start + columns.stop - 1) / 2, (rows.start + rows.stop - 1) / 2
    tiles = [Tile(zoom, column, row) for column in columns for row in rows]
    return sorted(tiles, key=lambda tile: math.dist(tile[1:], middle))


def _paste(pixels: NDArray[np.uint8], view: View, image: "Image", whole: View, part: View) -> None:
    """Draw the `part` of an image that shows `whole`. Neighbours round to the same pixel edge."""
    from PIL.Image import Resampling

    scale = np.array([pixels.shape[1] / view.width, -pixels.shape[0] / view.height])
    corner = np.array([view.left, view.top])
    corners = np.array([[part.left, part.top], [part.right, part.bottom]])
    edges = np.rint((corners - corner) * scale).clip(0, pixels.shape[1::-1]).astype(int)
    (left, top), (right, bottom) = edges.tolist()
    if left < right and top < bottom:
        shares = (edges / scale + corner - [whole.left, whole.top]) / [whole.width, -whole.height]
        box = tuple((shares.clip(0, 1) * image.size).ravel().tolist())
        piece = image.resize((right - left, bottom - top), Resampling.BILINEAR, box)
        pixels[top:bottom, left:right] = np.asarray(piece)
