"""A raster chart in an MBTiles file, which is only ever read."""

import html
import re
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from wakeline.errors import WakelineError
from wakeline.geo.mercator import View, to_y
from wakeline.progress import Progress
from wakeline.render.tiles.source import Tile, decoded

_TILE = "SELECT tile_data FROM tiles WHERE zoom_level = ? AND tile_column = ? AND tile_row = ?"
_EXTENT = (
    "SELECT MIN(tile_column), MIN(tile_row), MAX(tile_column), MAX(tile_row) FROM tiles "
    "WHERE zoom_level = ?"
)
_GZIP = b"\x1f\x8b"
_DEEPEST = 30


class MbTiles:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).resolve()
        with self._opened() as chart:
            rows = chart.execute("SELECT name, value FROM metadata WHERE value IS NOT NULL")
            facts = {name: str(value) for name, value in rows}
            some = [bytes(row[0]) for row in chart.execute("SELECT tile_data FROM tiles LIMIT 5")]
            if facts.get("format") in ("pbf", "mvt") or any(t.startswith(_GZIP) for t in some):
                raise WakelineError(
                    f"{self.path}: it holds vector tiles, and Wakeline draws raster charts. "
                    "Choose a file of PNG, JPEG or WebP tiles."
                )
            if not any(map(decoded, some)):
                raise WakelineError(f"{self.path}: it holds no readable tiles. Get another copy.")
            low, high = (
                chart.execute(f"SELECT {extreme}(zoom_level) FROM tiles").fetchone()[0]
                for extreme in ("MIN", "MAX")  # one at a time, so that the index answers
            )
            if not 0 <= low <= high <= _DEEPEST:
                raise ValueError(f"zoom levels {low} to {high}")
            self.zooms = range(low, high + 1)
            self._from_south = facts.get("scheme") != "xyz"
            self.bounds: View | None = _declared(facts.get("bounds", "")) or self._extent(chart)
        self.title = _plain(facts.get("name", "")) or self.path.stem
        self.credit = _plain(facts.get("attribution", ""))

    def fetch(self, tiles: Collection[Tile], progress: Progress) -> dict[Tile, bytes]:
        progress(0, self.title)
        return self.at_hand(tiles)

    def at_hand(self, tiles: Collection[Tile]) -> dict[Tile, bytes]:
        with self._opened() as chart:
            rows = {tile: chart.execute(_TILE, self._flipped(tile)).fetchone() for tile in tiles}
            return {tile: bytes(row[0]) for tile, row in rows.items() if row and row[0]}

    def _flipped(self, tile: Tile) -> Tile:
        return tile._replace(row=2**tile.zoom - 1 - tile.row) if self._from_south else tile

    def _extent(self, chart: sqlite3.Connection) -> View:
        zoom = self.zooms[0]
        extent = chart.execute(_EXTENT, [zoom]).fetchone()
        a, b = (self._flipped(Tile(zoom, *corner)).view for corner in (extent[:2], extent[2:]))
        return View(a.left, min(a.bottom, b.bottom), b.right, max(a.top, b.top))

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        """A connection for each use, since any thread may ask."""
        if not self.path.is_file():
            raise WakelineError(f"{self.path}: the chart is missing. Was it moved or unplugged?")
        # An empty host keeps a Windows share in the path, and `immutable` leaves no journal files.
        address = re.sub("^file://(?!/)", "file:////", self.path.as_uri()) + "?mode=ro&immutable=1"
        try:
            with closing(sqlite3.connect(address, uri=True)) as chart:
                chart.text_factory = lambda text: text.decode(errors="replace")
                yield chart
        except (sqlite3.Error, TypeError, ValueError) as error:
            raise WakelineError(
                f"{self.path}: it is damaged, or no MBTiles chart ({error}). Get another copy."
            ) from error


def _declared(text: str) -> View | None:
    try:
        west, south, east, north = map(float, text.split(","))
    except ValueError:
        return None
    if not (-90 <= south < north <= 90 and abs(west) <= 360 and abs(east) <= 360 and west != east):
        return None
    return View(west, float(to_y(south)), east + 360 * (east < west), float(to_y(north)))


def _plain(markup: str) -> str:
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())
