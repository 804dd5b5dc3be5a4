"""What every source of tiles has, and the tile grid of Web Mercator."""

import io
from collections.abc import Collection
from typing import TYPE_CHECKING, NamedTuple, Protocol

from wakeline.geo.mercator import View
from wakeline.progress import Progress

if TYPE_CHECKING:
    from PIL.Image import Image

_LARGEST_PX = 4096


class Tile(NamedTuple):
    """Columns count from 180 degrees west, and rows from the north."""

    zoom: int
    column: int
    row: int

    @property
    def view(self) -> View:
        side = 360 / 2**self.zoom
        left, top = self.column * side - 180, 180 - self.row * side
        return View(left, top - side, left + side, top)

    def above(self, levels: int) -> "Tile":
        return Tile(self.zoom - levels, self.column >> levels, self.row >> levels)


class TileSource(Protocol):
    title: str
    credit: str
    """Plain text, to be shown wherever the tiles are."""
    bounds: View | None
    zooms: range

    def fetch(self, tiles: Collection[Tile], progress: Progress) -> dict[Tile, bytes]:
        """The images of those tiles that can be had. Empty bytes say that a tile is blank."""

    def at_hand(self, tiles: Collection[Tile]) -> dict[Tile, bytes]:
        """The same, of those that need no network."""


def decoded(content: bytes) -> "Image | None":
    """A tile as an RGBA image, or None if it is none."""
    from PIL import Image

    try:
        image = Image.open(io.BytesIO(content), formats=("PNG", "JPEG", "WEBP"))
        return image.convert("RGBA") if max(image.size) <= _LARGEST_PX else None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
