"""Simulated tiles, each in the colour (zoom, column, row)."""

import io
import sqlite3
import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from PIL import Image

from wakeline.render.tiles import OnlineTiles, online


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


def tile_service(tmp_path, monkeypatch):
    """A tile server on loopback, a clock to move, and `source()` for a client of both."""
    state = SimpleNamespace(asked=[], status=200, headers={}, body=None, later_s=0, ports=set())
    state.gate = threading.Event()
    state.gate.set()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            state.asked.append((self.path, self.headers))
            state.ports.add(self.client_address[1])
            state.gate.wait(10)
            tile = map(int, self.path.strip("/").split("/"))
            body = (state.body or image_of(*tile)) * (state.status == 200)
            self.send_response(state.status)
            for name, value in {**state.headers, "Content-Length": len(body)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            """Keep the test's output clean."""

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(online, "time", SimpleNamespace(time=lambda: time.time() + state.later_s))
    state.url = url = f"http://127.0.0.1:{server.server_port}/{{z}}/{{x}}/{{y}}"
    state.source = lambda **more: OnlineTiles("Test", url, "credit", tmp_path / "cache", **more)
    state.stop = lambda: (server.shutdown(), server.server_close())
    yield state
    state.stop()
