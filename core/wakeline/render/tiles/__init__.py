"""Raster charts under the tracks: MBTiles files, and online services once they are asked for."""

from wakeline.render.tiles.mbtiles import MbTiles
from wakeline.render.tiles.online import ONLINE, OnlineTiles
from wakeline.render.tiles.source import TileSource
from wakeline.render.tiles.stitching import mosaic

__all__ = ["ONLINE", "MbTiles", "OnlineTiles", "TileSource", "mosaic"]
