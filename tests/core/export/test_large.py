"""Fleets that do not fit in memory, and pages that must stay small."""

import re

import geopandas
import numpy as np
import polars as pl
import pytest

from tests.browser import needs_chromium, seen_in_browser
from tests.large_fleet import by_label, repeated
from tests.simulated import along, passages, track
from wakeline import Cancelled, Fleet, Result
from wakeline.export import features, webmap
from wakeline.export.folder import export, export_formats
from wakeline.export.subject import Subject
from wakeline.geo.mercator import to_y
from wakeline.plugin import RasterLayer, VectorLayer
from wakeline.progress import silent
from wakeline.render.map import thinning as sampling
from wakeline.render.map.scene import compose


@pytest.fixture(scope="module")
def ways(read):
    return read(passages(each=[50, 30, 20], noise_m=60))


@pytest.fixture
def tight(monkeypatch):
    """As if 3,000 fixes were all that memory holds."""
    monkeypatch.setattr(sampling, "MAX_FIXES", 3000)
    monkeypatch.setattr(features, "_SORTED_FIXES", 1000)
    return lambda: monkeypatch.setattr(Fleet, "load", lambda _: pytest.fail("loaded whole"))


def test_a_large_fleet_is_exported_whole_and_drawn_as_a_sample(ways, tight, tmp_path, monkeypatch):
    result = by_label(repeated(ways, 10))
    fixes, scenes = result.fleet.load().fixes, []
    tight()
    monkeypatch.setattr(sampling, "compose", lambda *of: scenes.append(compose(*of)) or scenes[0])
    export(result, tmp_path)
    lines = geopandas.read_file(tmp_path / "layers.gpkg", layer="trips")
    assert lines["trip"].tolist() == result.trips["trip"].to_list()
    assert np.array_equal(lines.get_coordinates(), fixes.select("lon", "lat"))
    assert len(scenes) == 1
    for name in ("map.html", "map.svg"):
        assert re.search(r"Trips: 1\d\d of 1,000 are drawn", (tmp_path / name).read_text("utf-8"))


@pytest.mark.parametrize("sorted_fixes", [0, 10**6])
def test_a_span_of_no_known_track_keeps_its_row(ways, sorted_fixes, tmp_path, monkeypatch):
    monkeypatch.setattr(features, "_SORTED_FIXES", sorted_fixes)
    fleet = repeated(ways, 3)
    spans = fleet.trips[[250, 0, 1, 2, 130]].with_columns(track=pl.Series([0, None, -1, 99, 0]))
    spans = spans.update(fleet.trips[[250, 130]].select("trip", "track"), on="trip")
    export_formats(
        Subject(fleet, Result(layers=[VectorLayer("a", "A", spans)])), tmp_path, ["layers"]
    )
    rows = geopandas.read_file(tmp_path / "layers.gpkg", layer="a").set_index("trip")
    lines = rows.geometry[spans["trip"].to_list()]
    assert lines.isna().tolist() == [False, True, True, True, False]
    starts = [line.coords[0] for line in lines.dropna()]
    assert starts == spans[[0, 4]].select("start_lon", "start_lat").rows()


def test_a_sample_has_the_lines_and_colours_of_the_whole(ways, tight):
    result = by_label(repeated(ways, 10))
    whole = compose(result.fleet.load(), result)
    tight()
    sample, _ = sampling.bounded_scene(result.fleet, result, silent)
    assert sample.legend.equals(whole.legend)
    assert sum(len(layer.xy) for layer in sample.layers) < 4000
    for few, many in zip(sample.layers, whole.layers, strict=True):
        for n, row in enumerate(few.rows[few.feature].iter_rows(named=True)):
            place = many.rows["trip"].index_of(row["trip"])
            assert row["colour"] == many.rows["colour"][place]
            assert np.array_equal(few.piece(n), many.piece(place))
    assert sample.layers[-1].rows.height == 3


def test_a_log_of_one_fix_a_second_is_thinned_along_its_lines(read, tight):
    fleet = repeated(read(track(along([(0, 0), (9000, 0)], 2000), step_s=1)), 5)
    tight()
    scene, notes = sampling.bounded_scene(fleet, None, silent)
    (trips,) = scene.layers
    assert (len(trips.feature), notes) == (5, ["Lines pass through one fix in 4."])
    assert np.allclose(
        trips.piece(0)[-1], [fleet.trips["end_lon"][0], to_y(fleet.trips["end_lat"][0])]
    )


@pytest.mark.parametrize("format", ["layers", "kml", "trips-excel", "fixes"])
def test_a_cancelled_export_leaves_nothing(ways, format, tight, tmp_path):
    def progress(fraction, text):
        if fraction > 0.1:
            raise Cancelled

    with pytest.raises(Cancelled):
        export_formats(Subject(repeated(ways, 30)), tmp_path, [format], progress)
    assert list(tmp_path.iterdir()) == []


def test_a_page_is_thinned_until_it_fits(ways, tmp_path, monkeypatch):
    result = by_label(repeated(ways, 30))
    chequered = 1 + 99.0 * (np.indices((150, 150)).sum(axis=0) % 2)  # like neighbours would merge
    grid = RasterLayer("grid", "Grid", chequered, (-30, 45, -29.9, 45.1))
    result = Result(trips=result.trips, layers=[*result.layers, grid], fleet=result.fleet)
    monkeypatch.setattr(webmap, "_MAX_BYTES", 150_000)
    (page,) = export_formats(Subject(result.fleet, result), tmp_path, ["map"])
    text = page.read_text("utf-8")
    assert len(re.search('id="data">(.*?)</script>', text)[1]) < 150_100
    assert "of 2,700 are shown" in text
    assert "Grid: its cells are drawn as a picture" in text


@needs_chromium
def test_the_page_of_100_000_trips(ways, tmp_path):
    result = by_label(repeated(ways, 1000))
    assert result.trips.select(pl.len(), pl.col("fixes").sum()).row(0) == (100_000, 2_000_000)
    (page,) = export_formats(Subject(result.fleet, result), tmp_path, ["map"])
    assert page.stat().st_size < 15_000_000
    seen = seen_in_browser(page, "Cluster 1", tmp_path)
    assert re.search(r"Clustered trips: 20,00\d of 90,000 are shown", seen["about"])
    assert "Cluster 1: 18,000 trips" in seen["legend"]
    shown, hidden, again = seen["pixels"]
    assert (shown > 500, hidden, again > 500) == (True, 0, True)
