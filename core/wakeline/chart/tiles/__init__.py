"""Raster charts under the tracks: MBTiles files, and online services once they are asked for."""

from wakeline.chart.tiles.mbtiles import MbTiles
from wakeline.chart.tiles.online import ONLINE, OnlineTiles
from wakeline.chart.tiles.source import TileSource
from wakeline.chart.tiles.stitching import mosaic

__all__ = ["ONLINE", "MbTiles", "OnlineTiles", "TileSource", "mosaic"]
