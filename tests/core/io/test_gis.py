import json

import geopandas
import polars as pl
import pytest
import shapely

import wakeline
from tests.core.io.writers import ISO, gis, gpx_text, points, voyage
from tests.simulated import START
from wakeline import WakelineError

FIXES = voyage()


def test_layers_of_points_are_read_and_the_geometry_beats_stale_columns(tmp_path):
    path = tmp_path / "port.gpkg"
    points(FIXES.select("lon", "lat", "name"), 4326).to_file(path, layer="berths")
    geopandas.GeoSeries([shapely.box(0, 0, 1, 1)], crs=4326).to_file(path, layer="limits")
    points(FIXES.with_columns(X=1.0, LAT_=2.0), 25832).to_file(path, layer="fixes")
    fleet = wakeline.read(path)
    assert fleet.load().fixes["lat"].to_list() == pytest.approx(FIXES["lat"].to_list())
    assert [source.name for source in fleet.report.sources] == ["port.gpkg [fixes]"]


def test_a_shapefile_with_its_names_cut_short_and_its_companions_missing(tmp_path):
    rows = FIXES.select("mmsi", "lon", "lat", BaseDateTi=pl.col("time").dt.to_string(ISO))
    points(rows, 25832).to_file(path := tmp_path / "day.shp")
    assert wakeline.read(path).report.period[0] == START
    path.with_suffix(".prj").unlink()
    with pytest.raises(WakelineError, match="CRS"):
        wakeline.read(path)
    path.with_suffix(".dbf").unlink()
    with pytest.raises(WakelineError, match=r"\.dbf"):
        wakeline.read(path)


def test_a_file_cannot_send_the_reader_elsewhere(tmp_path, save):
    gis(FIXES, other := tmp_path / "other.geojson")
    pointer = f'<OGRVRTDataSource><OGRVRTLayer name="other"><SrcDataSource>{other}'
    with pytest.raises(WakelineError, match="neither a GeoPackage"):
        wakeline.read(
            save(f"{pointer}</SrcDataSource></OGRVRTLayer></OGRVRTDataSource>", name="a.gpkg")
        )
    linked = json.loads(other.read_text()) | {
        "crs": {"type": "link", "properties": {"href": "a.prj"}}
    }
    with pytest.raises(WakelineError, match="CRS"):
        wakeline.read(save(json.dumps(linked), name="a.geojson"))


def test_geojson_features_that_are_no_single_point_are_dropped(save):
    geometries = [
        {"type": "Point", "coordinates": [5, 60, 12]},
        {"type": "MultiPoint", "coordinates": [["5.001", "60"]]},
        {"type": "LineString", "coordinates": [[5, 60], [6, 60]]},
        None,
    ]
    features = [
        {"type": "Feature", "geometry": shape, "properties": {"time": 1710408600 + n, "mmsi": 7}}
        for n, shape in enumerate(geometries)
    ]
    fleet = wakeline.read(save(json.dumps({"features": features}), name="a.geojson"))
    assert fleet.load().fixes["lon"].to_list() == [5, 5.001]
    assert +fleet.report.dropped == {"no valid position": 2}
    assert wakeline.read(save(json.dumps(features[0]), name="a.geojson")).report.rows_kept == 1


def test_gpx_tracks_are_one_vessel_unless_sailed_at_once(save):
    def vessels(*tracks):
        return wakeline.read(save(gpx_text(*tracks), name="race.gpx")).tracks["vessel"].to_list()

    assert vessels(FIXES[:4], FIXES[4:]) == ["race"]
    assert vessels(FIXES, voyage(origin=(5, 60.001), name="SYD")) == ["NORD", "SYD"]


def test_gpx_that_stops_short_keeps_its_whole_points(save):
    report = wakeline.read(save(gpx_text(FIXES)[:-60], name="a.gpx")).report
    assert (report.rows_kept, +report.dropped) == (7, {"last line cut short": 1})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<!DOCTYPE gpx [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><gpx>&b;</gpx>', "XML entities"),
        ('<!DOCTYPE gpx [<!ENTITY a SYSTEM "other.txt">]><gpx>&a;</gpx>', "XML entities"),
        ("<gpx>" + "<a>" * 200, "nested"),
        ('<gpx a="' + "a" * 9_000_000, "over 4 MB"),
        ('<gpx><wpt lat="1" lon="1"/></gpx>', "no track points"),
        ('<gpx><trk><trkpt lat="1" lon="1"/></trk></gpx>', "no times"),
    ],
    ids=range(6),
)
def test_gpx_refusals(save, text, cause):
    with pytest.raises(WakelineError, match=cause):
        wakeline.read(save(text, name="a.gpx"))
