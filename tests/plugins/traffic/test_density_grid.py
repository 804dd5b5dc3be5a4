"""The density grid, and its GeoTIFF."""

import json
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

import wakeline
from tests.traffic_scenes import ORIGINS, calling, degrees, passing, silent, voyage
from wakeline import Fleet, WakelineError


def value_at(layer, lon, lat):
    (west, _, _, north), (width, height) = layer.bounds, layer.cell_deg
    return layer.values[int((north - lat) / height), int((lon - west) % 360 / width)]


@pytest.mark.parametrize("origin", ORIGINS, ids=str)
@pytest.mark.parametrize("step_s", [5, 240])
def test_transits_and_hours_do_not_depend_on_the_reporting_rate(read, origin, step_s):
    at = {"origin": origin, "step_s": step_s}
    fleet = read(
        *(passing(f"v{n}", 0, (0, 30), 90, **at) for n in range(3)),
        passing("n", 0, (30, 0), 0, **at),
    )
    fleet = Fleet.of(fleet.load(), fleet.report, part_fixes=10)
    transits, hours = (
        wakeline.run("density", fleet, cell_m=200, measure=measure).layers[0]
        for measure in ("transits", "hours")
    )
    places = degrees([(30, 30), (3000, 30), (30, -3000), (3000, 3000)], origin)
    counts = [value_at(transits, *place) for place in places]
    assert counts == pytest.approx([4, 3, 1, np.nan], nan_ok=True)
    assert np.nansum(hours.values) == pytest.approx(4 * 40 / 60)
    assert value_at(hours, *places[1]) == pytest.approx(3 * 200 / 18_520, rel=0.01)
    assert max(transits.values.shape) < 70


@pytest.mark.parametrize("measure", ["transits", "hours"])
def test_a_gap_leaves_the_water_empty_even_within_a_files_own_trip(read, measure):
    way = (0, -18_000, 0), (40, -6000, 0), (200, 6000, 0), (240, 18_000, 0)
    rows = silent(voyage("a", *way, trip=1), 40, 200)
    layer = wakeline.run("density", read(rows), measure=measure, cell_m=500).layers[0]
    empty = [np.isnan(value_at(layer, *p)) for p in degrees([(-9000, 0), (0, 0), (9000, 0)])]
    assert empty == [False, True, False]


def test_a_stop_adds_hours_and_no_transits(read):
    fleet = read(calling("a", 0, (0, 0), 600, noise_m=3))
    assert wakeline.run("density", fleet).metrics["busiest_cell"] == 2
    assert wakeline.run("density", fleet, measure="hours", cell_m=5000).metrics["busiest_cell"] > 10


def test_traffic_all_round_the_earth(read):
    fleet = read(
        *(passing(f"v{lon}", 0, (0, 0), 90, origin=(lon, 0)) for lon in range(-180, 180, 20))
    )
    layer = wakeline.run("density", fleet, measure="hours").layers[0]
    assert np.nansum(layer.values) == pytest.approx(18 * 40 / 60, rel=0.01)


def test_too_fine_a_grid_is_refused(harbour):
    with pytest.raises(WakelineError, match="the limit is"):
        wakeline.run("density", harbour, cell_m=1)


@pytest.fixture(scope="module")
def exported(read, tmp_path_factory):
    fleet = read(passing("a", 0, (0, 0), 60, origin=(179.99, -20)))
    result = wakeline.run("density", fleet, measure="hours", cell_m=500)
    result.export(folder := tmp_path_factory.mktemp("density"))
    return result.layers[0], folder / "density.tif"


def test_the_geotiff_holds_the_values_and_their_place(exported):
    layer, path = exported
    with Image.open(path) as image:
        assert np.array_equal(np.asarray(image), layer.values, equal_nan=True)
        (width, height, _), (*_, west, north, _) = image.tag_v2[33550], image.tag_v2[33922]
        corner = (west + width * image.width, north - height * image.height)
    assert (west, corner[1], corner[0], north) == pytest.approx(layer.bounds)


@pytest.mark.skipif(not shutil.which("gdalinfo"), reason="GDAL's programs are not installed")
def test_gdal_places_the_geotiff(exported):
    layer, path = exported
    info = json.loads(subprocess.check_output(["gdalinfo", "-json", path]))
    corners = info["cornerCoordinates"]
    assert corners["lowerLeft"] + corners["upperRight"] == pytest.approx(layer.bounds)
    assert 'ID["EPSG",4326]' in info["coordinateSystem"]["wkt"]
