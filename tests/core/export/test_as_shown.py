"""Maps show what the window does: its colours with their key, and its charts beneath."""

import json
import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from tests.simulated import track
from tests.tiles import write_mbtiles
from wakeline.export import webmap_data
from wakeline.export.folder import export_formats
from wakeline.export.subject import Subject
from wakeline.render.map.colouring import coloured
from wakeline.render.map.density import density_of
from wakeline.render.map.scene import compose
from wakeline.render.tiles import MbTiles


def words_of(svg):
    return " ".join(ElementTree.parse(svg).getroot().itertext())


@pytest.mark.parametrize(("by", "title"), [("speed", "Speed (kn)"), ("ship type", "Ship type")])
def test_the_key_takes_the_place_of_the_clusters(routes, by, title, tmp_path):
    tracks = routes.fleet.load()
    scene = coloured(compose(tracks, routes), tracks, by)
    page, svg = export_formats(Subject(routes.fleet, routes, scene), tmp_path, ["map", "svg"])
    for text in (page.read_text("utf-8"), words_of(svg)):
        assert title in text
        assert all(label in text for label, _ in scene.key[0].entries)
        assert not re.search(r"Route \d[^:<]*: \d+ trips", text)


def test_a_line_on_the_page_changes_colour_where_its_speed_does(read, tmp_path):
    speeds = np.repeat([4.0, 14.0], [11, 10])
    fleet = read(track(np.outer(np.cumsum(speeds * 1852 / 60), (1, 0)), sog=speeds))
    scene = coloured(compose(fleet.load()), fleet.load(), "speed")
    (page,) = export_formats(Subject(fleet, scene=scene), tmp_path, ["map"])
    (trips,) = json.loads(re.search('id="data">(.*?)</script>', page.read_text("utf-8"))[1])[
        "drawings"
    ]
    labels = {colour: label for label, colour in scene.key[0].entries}
    assert [labels[colour] for colour in trips["colour"]] == ["3 to 6", "12 to 15"]
    assert trips["paths"][1][1] / 1e5 == pytest.approx(fleet.load().fixes["lon"][10], abs=1e-5)


def test_a_chart_lies_beneath_the_printed_map_with_its_credit(harbour, tmp_path):
    chart = MbTiles(write_mbtiles(tmp_path / "chart", [(2, 1, 1)], attribution="Simulated survey"))
    png, svg = export_formats(Subject(harbour, underlay=[(chart, 1.0)]), tmp_path, ["png", "svg"])
    with Image.open(png) as image:
        assert (np.asarray(image) == (2, 1, 1)).all(axis=2).mean() > 0.4
    assert "Simulated survey" in words_of(svg)


def test_the_windows_density_keeps_its_key_and_every_cell(harbour, tmp_path, monkeypatch):
    scene = compose(harbour.load())
    cells = density_of(scene.layers[:1], harbour.load(), scene.view, 800, "transits")
    scene = replace(scene, layers=[cells])
    key = cells.key
    monkeypatch.setattr(webmap_data, "_MAX_FEATURES", 100)
    subject = Subject(harbour, scene=scene, thinned=["One fix in nine."])
    page, svg = export_formats(subject, tmp_path, ["map", "svg"])
    assert "its cells are drawn as a picture" in page.read_text("utf-8")
    for text in (page.read_text("utf-8"), words_of(svg)):
        assert all(words in text for words in (key.title, key.entries[-1][0], "One fix in nine."))
