"""Lines and polygons for parameters."""

import json

import geopandas
import pytest
import shapely

from wakeline import WakelineError
from wakeline.geo.shapes import as_wkt

GATE = shapely.LineString([(3, 51), (3.1, 51)])
BOX = shapely.box(3, 51, 3.1, 51.1)


def collection(*shapes):
    features = [{"type": "Feature", "properties": {}, "geometry": shape} for shape in shapes]
    return json.dumps({"type": "FeatureCollection", "features": features})


@pytest.mark.parametrize(
    "given",
    [GATE, GATE.wkt, [GATE], shapely.force_3d(GATE), geopandas.GeoSeries([GATE], crs=4326)],
    ids=range(5),
)
def test_one_shape_in_any_form(given):
    assert as_wkt(given, "lines") == {"1": GATE.wkt}


def test_a_geopackage_gives_its_layers_of_the_kind_asked_for(tmp_path):
    path = tmp_path / "port.gpkg"
    zones = geopandas.GeoDataFrame({"NAME": ["Pier", "Pier", None]}, geometry=[BOX] * 3, crs=4326)
    zones.to_crs(32631).to_file(path, layer="zones")
    geopandas.GeoDataFrame({"name": ["Gate"]}, geometry=[GATE], crs=4326).to_file(path, layer="g")
    assert as_wkt(str(path), "lines") == {"Gate": GATE.wkt}
    polygons = as_wkt(str(path), "polygons")
    assert list(polygons) == ["Pier", "Pier (2)", "3"]
    assert shapely.from_wkt(polygons["3"]).bounds == pytest.approx(BOX.bounds)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "cannot be read as GeoJSON"),
        (collection(), "holds no shapes"),
        (collection(None), "'1' is empty"),
        (collection({"type": "LineString", "coordinates": []}), "'1' is empty"),
        (collection(GATE.__geo_interface__, BOX.__geo_interface__), "'2' is a polygon. Give lines"),
        (collection({"type": "LineString", "coordinates": [[5e5, 6e6], [0, 0]]}), "not in degrees"),
    ],
    ids=range(6),
)
def test_a_bad_file_is_named_with_its_fault(save, text, message):
    with pytest.raises(WakelineError, match=rf"gate\.geojson: .*{message}"):
        as_wkt(str(save(text, name="gate.geojson")), "lines")


@pytest.mark.parametrize("given", [5, ["LINESTRING (0 0"], ["LINESTRING (0 0, inf 1)"]], ids=str)
def test_what_is_no_shape_is_refused(given):
    with pytest.raises(WakelineError, match="The shape '1'"):
        as_wkt(given, "lines")


def test_broken_json_is_refused_with_the_place_of_the_fault(save):
    path = save('{"type": "LineString",\n"coordinates": [[0, 0], [1, 1]],}', name="gate.geojson")
    with pytest.raises(WakelineError, match=r"gate\.geojson: it cannot be read.*line 2"):
        as_wkt(str(path), "lines")


def test_a_crs_may_be_given_as_a_number(save):
    crs = '"crs": {"type": "EPSG", "properties": {"code": 32631}}'
    line = '"type": "LineString", "coordinates": [[500000, 0], [500000, 1000]]'
    (wkt,) = as_wkt(str(save(f"{{{crs}, {line}}}", name="gate.geojson")), "lines").values()
    assert shapely.from_wkt(wkt).bounds == pytest.approx((3, 0, 3, 0.009), abs=1e-4)
