"""Lines and polygons for parameters."""

import json

import geopandas
import pytest
import shapely

from wakeline import WakelineError
from wakeline.read.shapes import as_wkt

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
        ("", "holds no shapes"),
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
