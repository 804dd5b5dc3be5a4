"""Tiles whose pixels say where they are, from a file and from a server on this machine."""

import io
import math
import os
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pyproj import Transformer

from tests.tiles import write_mbtiles
from wakeline import Cancelled, WakelineError
from wakeline.geo.mercator import View, to_lat
from wakeline.render.tiles import MbTiles, mosaic

TO_METRES = Transformer.from_crs(4326, 3857, always_xy=True)
WORLD_M = 2 * math.pi * 6378137
FOUR_TILES, SIZE = View(0, 0, 90, 90), (512, 512)


def everywhere(*zooms):
    return [(z, x, y) for z in zooms for x in range(2**z) for y in range(2**z)]


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    name = (
        "a #1%20.mbtiles" if os.name == "nt" else "a #1?.mbtiles"
    )  # these mean something in a URI
    return MbTiles(write_mbtiles(tmp_path_factory.mktemp("w") / name, everywhere(1, 3)))


@given(st.floats(-400, 400), st.floats(-100, 60), st.floats(0.01, 45))
def test_each_pixel_comes_from_the_tile_that_pyproj_names(world, left, bottom, side):
    pixels = mosaic(world, View(left, bottom, left + side, bottom + side), (300, 200))
    for row, column in ((0, 0), (77, 150), (199, 299)):
        lon, y = left + side * (column + 0.5) / 300, bottom + side * (1 - (row + 0.5) / 200)
        east, north = TO_METRES.transform((lon + 180) % 360 - 180, to_lat(y))
        place = np.array([east / WORLD_M + 0.5, 0.5 - north / WORLD_M]) * 8
        if np.abs(place - place.round()).min() > 1e-6:
            assert pixels[row, column].tolist() == [3, *place.astype(int), 255]


def test_a_tile_is_the_right_way_up_when_enlarged(tmp_path):
    ramp = np.dstack([*np.meshgrid(range(256), range(256)), np.zeros((256, 256))])
    Image.fromarray(ramp.astype(np.uint8)).save(content := io.BytesIO(), "PNG")
    chart = MbTiles(write_mbtiles(tmp_path / "a", [(2, 2, 1)], lambda *_: content.getvalue()))
    pixels = mosaic(chart, View(45, 0, 67.5, 22.5), SIZE)
    assert np.abs(pixels[[0, -1], [0, -1], :2] - np.array([[128, 192], [191, 255]])).max() <= 1


def test_a_coarser_tile_stands_in_and_elsewhere_it_is_clear(tmp_path):
    facts = {"name": "Approach", "attribution": "<a href='x'>&copy; Surveyor</a>"}
    path = write_mbtiles(tmp_path / "a.mbtiles", [(2, 2, 1), (3, 4, 2)], **facts)
    chart, before = MbTiles(path), path.read_bytes()
    assert (chart.title, chart.credit, chart.bounds) == ("Approach", "© Surveyor", FOUR_TILES)
    pixels = mosaic(chart, View(0, 0, 180, 90), (1024, 512))
    assert pixels[100, [100, 300, 700]].tolist() == [[3, 4, 2, 255], [2, 2, 1, 255], [0, 0, 0, 0]]
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


def test_a_small_chart_across_180_degrees_shows_from_afar(tmp_path):
    tiles = [(9, 511, 255), (9, 0, 255)]
    chart = MbTiles(write_mbtiles(tmp_path / "a", tiles, bounds="179.3,0,-179.3,0.7"))
    rows, columns = np.nonzero(mosaic(chart, View(-270, -45, -90, 45), (1800, 900))[..., 3])
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == (443, 449, 893, 906)


def test_files_that_are_no_raster_charts(tmp_path):
    whole = write_mbtiles(tmp_path / "whole", everywhere(3)).read_bytes()
    (tmp_path / "cut").write_bytes(whole[:5000])
    (tmp_path / "text").write_text("not a database" * 20)
    write_mbtiles(tmp_path / "vector", [(0, 0, 0)], lambda *_: b"\x1f\x8b\x08")
    write_mbtiles(tmp_path / "empty", [])
    with closing(sqlite3.connect(tmp_path / "other")) as other:
        other.execute("CREATE TABLE t (a)")
    causes = {"vector": "vector tiles", "empty": "no readable tiles", "gone": "missing"}
    for name, cause in (causes | dict.fromkeys(("cut", "text", "other"), "damaged")).items():
        with pytest.raises(WakelineError, match=cause):
            MbTiles(tmp_path / name)


def test_only_the_tiles_in_view_are_fetched_and_only_once(service):
    source = service.source()
    assert service.asked == []
    pixels = mosaic(source, View(135, 0, 225, 90), SIZE)
    assert sorted(path for path, _ in service.asked) == ["/3/0/2", "/3/0/3", "/3/7/2", "/3/7/3"]
    assert all(headers["User-Agent"].startswith("Wakeline/") for _, headers in service.asked)
    assert pixels[0, [0, -1], 1].tolist() == [7, 0]
    assert (mosaic(service.source(), View(135, 0, 225, 90), SIZE) == pixels).all()
    mosaic(source, View(0, 0, 90, 90), (1024, 1024))
    assert (len(service.asked), len(service.ports) <= 2) == (20, True)


@pytest.mark.parametrize(
    ("headers", "kept_s"), [({}, 7 * 86_400), ({"Cache-Control": "max-age=900", "Age": "100"}, 800)]
)
def test_a_tile_is_kept_as_long_as_its_headers_say(service, headers, kept_s):
    service.headers = headers | {"ETag": '"v1"'}
    first = mosaic(source := service.source(), FOUR_TILES, SIZE)
    service.status = 304
    for service.later_s, asked in ((kept_s - 60, 4), (kept_s + 60, 8), (kept_s + 120, 8)):
        assert (mosaic(source, FOUR_TILES, SIZE) == first).all()
        assert len(service.asked) == asked
    assert service.asked[-1][1]["If-None-Match"] == '"v1"'


@pytest.mark.parametrize(
    ("status", "headers", "body", "pause_s"),
    [(403, {}, None, 900), (429, {"Retry-After": "5000"}, None, 5000), (200, {}, b"<html>", 15)],
)
def test_a_refusal_brings_a_pause_and_is_not_kept(service, status, headers, body, pause_s):
    service.status, service.headers, service.body = status, headers, body
    source = service.source()
    for service.later_s in (0, pause_s - 10):
        assert not mosaic(source, FOUR_TILES, SIZE).any()
    assert (len(service.asked) <= 2, "Test" in source.trouble) == (True, True)
    service.status, service.body, service.later_s = 200, None, pause_s + 10
    assert (mosaic(source, FOUR_TILES, SIZE)[..., 3].all(), source.trouble) == (True, "")


def test_offline_the_saved_tiles_serve_however_old_or_coarse(service):
    first = mosaic(service.source(), FOUR_TILES, SIZE)
    service.stop()
    service.later_s = 10**8
    source = service.source()
    assert (mosaic(source, FOUR_TILES, SIZE) == first).all()
    assert (mosaic(source, View(1, 1, 2, 2), SIZE) == first[-1, 0]).all()
    assert "cannot be reached" in source.trouble


def test_cancelling_drops_the_downloads_that_wait(service):
    def progress(fraction, text):
        if service.asked:
            raise Cancelled

    service.gate.clear()
    with pytest.raises(Cancelled):
        mosaic(source := service.source(), FOUR_TILES, (2048, 2048), progress)
    service.gate.set()
    mosaic(source, View(-45, 0, 0, 45), (256, 256))
    assert len(service.asked) <= 3


def test_the_cache_keeps_to_its_size(service, tmp_path):
    (tmp_path / "cache").mkdir()
    (mine := tmp_path / "cache" / "mine.txt").write_text("mine")
    assert mosaic(service.source(cache_bytes=40_960), FOUR_TILES, (1024, 1024))[..., 3].all()
    assert 0 < len(list(mine.parent.glob("*.tile"))) <= 10
    assert mine.exists()
