"""Simulated tiles, each in the colour (zoom, column, row)."""

import io
import sqlite3
from contextlib import closing

from PIL import Image


def image_of(zoom, column, row):
    Image.new("RGB", (256, 256), (zoom, column % 256, row % 256)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def write_mbtiles(path, tiles, content=image_of, **facts):
    with closing(sqlite3.connect(path)) as chart, chart:
        chart.execute("CREATE TABLE metadata (name, value)")
        chart.execute("CREATE TABLE tiles (zoom_level, tile_column, tile_row, tile_data)")
        chart.executemany("INSERT INTO metadata VALUES (?, ?)", facts.items())
        rows = [(z, x, 2**z - 1 - y, content(z, x, y)) for z, x, y in tiles]
        chart.executemany("INSERT INTO tiles VALUES (?, ?, ?, ?)", rows)
    return path
