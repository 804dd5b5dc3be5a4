"""The formats beyond the usual ones, each read back by another library."""

import json
import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import fastexcel
import geopandas
import numpy as np
import polars as pl
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import wakeline
from tests import kitchen_sink
from tests.simulated import along, passages, track
from wakeline import Result, WakelineError
from wakeline.export.folder import export, export_formats
from wakeline.export.subject import Subject
from wakeline.plugin import Table, VectorLayer
from wakeline.plugin.registry import installed
from wakeline.project.notes import Note, with_notes
from wakeline.results.names import with_names

NAME, NOTE = '<b>"Ferry" & $x$ {0}', "=1+1 <script>]]>\x07 Ø"
GPX, KML = "{http://www.topografix.com/GPX/1/1}", "{http://www.opengis.net/kml/2.2}"


@pytest.fixture(scope="module")
def noted(routes):
    stray = routes.trips.filter(trip=1001).select("track", "start", "end").row(0)
    return with_notes(with_names(routes, {"2": NAME}), [Note(*stray, NOTE)])


@pytest.fixture(scope="module")
def everything(noted, tmp_path_factory):
    subject = Subject(noted.fleet, noted, title="Approaches <1>")
    formats = [e.id for e in installed().exporters.values() if not subject.lack(e.needs)]
    return export_formats(subject, tmp_path_factory.mktemp("all"), formats)[0].parent


@pytest.mark.parametrize(("file", "layer"), [("trips.geojson", None), ("layers.kml", "Trips")])
def test_gis_files_hold_every_trip_where_it_was(everything, file, layer, harbour_file):
    lines = geopandas.read_file(everything / file, layer=layer)
    assert len(lines) == 58
    for trip, line in zip(lines["trip"], lines.geometry, strict=True):
        fixes = pl.read_csv(harbour_file).filter(trip=int(trip)).select("lon", "lat").to_numpy()
        assert np.abs(shapely.get_coordinates(line) - fixes).max() < 1e-7
    assert (lines["cluster_name"] == NAME).sum() == 12


def test_names_and_notes_are_text_in_every_format(everything):
    plain = NOTE.replace("\x07", " ")
    trips = json.loads((everything / "trips.geojson").read_text("utf-8"))["features"]
    assert [t["properties"]["note"] for t in trips if t["properties"]["explained"]] == [NOTE]
    gpx = ElementTree.parse(everything / "routes.gpx")
    assert (gpx.findall(f"{GPX}rte/{GPX}name")[2].text, gpx.findtext(f"{GPX}wpt/{GPX}desc")) == (
        NAME,
        plain,
    )
    kml = ElementTree.parse(everything / "layers.kml")
    assert {NAME, plain} < {element.text for element in kml.iter()}
    balloons = "".join(element.text for element in kml.iter(f"{KML}description"))
    assert set(re.findall("<[^>]*>", balloons)) == {"<br>"}
    words = "".join(ElementTree.parse(everything / "map_A4.svg").getroot().itertext())
    assert all(text in words for text in (NAME, "=1+1", "Approaches <1>", "GSHHG", " nm"))
    sheet = fastexcel.read_excel(everything / "trips.xlsx").load_sheet(0).to_polars()
    assert (sheet["Note"].drop_nulls()[0][:13], NAME in sheet["Cluster name"]) == (NOTE[:13], True)
    book = fastexcel.read_excel(everything / "workbook.xlsx")
    assert NAME in book.load_sheet("Routes").to_polars()["Route"]
    assert book.load_sheet("Notes").height == 1


def test_two_routes_can_swap_their_names(routes):
    there, back, other = routes.clusters["name"]
    swapped = with_names(routes, {"0": back, "1": there})
    assert swapped.table("routes")["route"].to_list() == [back, there, other]


def test_a_duration_is_in_seconds_in_csv_as_in_gis_files(harbour, tmp_path):
    rows = harbour.trips.with_columns(took=pl.col("end") - pl.col("start"))
    result = Result(tables=[Table("took", "Took", rows)], layers=[VectorLayer("took", "T", rows)])
    export_formats(Subject(harbour, result), tmp_path, ["tables", "geojson"])
    seconds = pl.read_csv(tmp_path / "took.csv")["took"]
    assert seconds.to_numpy() == pytest.approx(60 * rows["duration_min"].to_numpy(), abs=1.5)
    assert seconds.to_list() == geopandas.read_file(tmp_path / "took.geojson")["took"].tolist()


def test_the_printed_map_is_a_sheet_of_a4_at_300_dpi(everything):
    with Image.open(everything / "map_A4.png") as image:
        assert sorted(image.size) == pytest.approx([2480, 3508], abs=2)
        assert image.info["dpi"] == pytest.approx((300, 300), abs=0.1)
    pdf = (everything / "map_A4.pdf").read_bytes()
    box = re.search(rb"/MediaBox \[ 0 0 (\S+) (\S+) \]", pdf).groups()
    assert sorted(map(float, box)) == pytest.approx([595, 842], abs=1)


@settings(max_examples=8)
@given(
    st.sampled_from([(-30, 45), (179.99, -20), (10, 75)]), st.integers(0, 9), st.integers(3, 150)
)
def test_a_plotter_route_is_short_and_as_near_as_it_says(
    read, tmp_path_factory, origin, seed, legs
):
    steps = np.random.default_rng(seed).normal((300, 0), 150, (legs, 2))
    fleet = read(track(along(np.cumsum(steps, 0), 3 * legs), origin=origin, trip=1))
    (file,) = export_formats(Subject(fleet), tmp_path_factory.mktemp("gpx"), ["gpx"])
    route = geopandas.read_file(file, layer="routes")
    assert 2 <= len(geopandas.read_file(file, layer="route_points")) <= 50
    fixes = geopandas.points_from_xy(*fleet.load().fixes.select("lon", "lat"), crs=4326)
    plane = f"+proj=aeqd +lon_0={origin[0]} +lat_0={origin[1]}"
    off_m = fixes.to_crs(plane).distance(route.to_crs(plane).geometry[0])
    assert off_m.max() <= 1.02 * int(re.search(r"\d+", route["desc"][0])[0]) + 1
    assert max(off_m[0], off_m[-1]) < 0.2


def test_shapes_of_every_kind_and_across_180_degrees(read, tmp_path):
    fleet = read(passages(each=1, origin=(179.97, -20)))
    holed = shapely.box(1, 1, 4, 4).difference(shapely.box(2, 2, 3, 3))
    shapes = [
        *[shapely.box(0, 0, 1, 1)] * 600,
        shapely.MultiPolygon([holed, shapely.box(5, 5, 6, 6)]),
    ]
    rows = pl.DataFrame({"geometry": [shape.wkb for shape in shapes]})
    layers = [
        VectorLayer("zones", "zones", rows, "area"),
        VectorLayer("none", "none", rows.clear()),
    ]
    subject = Subject(fleet, Result(layers=layers))
    export_formats(subject, tmp_path, ["layers", "geojson", "kml"])
    for file, layer in (("layers.gpkg", "zones"), ("zones.geojson", None), ("layers.kml", "zones")):
        assert shapely.equals(
            geopandas.read_file(tmp_path / file, layer=layer).geometry, shapes
        ).all()
    for file, layer in (("layers.gpkg", "trips"), ("trips.geojson", None), ("layers.kml", "Trips")):
        bounds = geopandas.read_file(tmp_path / file, layer=layer).explode().bounds
        assert (len(bounds), (bounds["maxx"] - bounds["minx"]).max() < 0.1) == (5, True)
    kinds = dict(geopandas.list_layers(tmp_path / "layers.gpkg").to_numpy())
    assert kinds == {"trips": "MultiLineString", "zones": "MultiPolygon", "none": "Unknown"}


def test_tracks_with_no_result(harbour, tmp_path):
    subject = Subject(harbour)
    formats = ["map", "report", "tables", "layers", "fixes", "fixes-parquet"]
    assert len(export_formats(subject, tmp_path, formats)) == 6
    assert pl.read_csv(tmp_path / "trips.csv").height == 58
    assert pl.read_csv(tmp_path / "fixes.csv").height == 1160
    assert "58 trips of 8 vessels" in (tmp_path / "report.html").read_text("utf-8")
    with pytest.raises(WakelineError, match="Run an analysis first"):
        export_formats(subject, tmp_path, ["charts"])


def test_one_chart_of_several(harbour, tmp_path):
    result = wakeline.run("sink", harbour, registry=kitchen_sink.registry())
    files = export_formats(
        Subject(harbour, result, charts=["rose"]), tmp_path, ["charts-pdf", "kml"]
    )
    assert [file.name for file in files] == ["layers.kml", "rose.pdf"]
    assert geopandas.read_file(files[0], layer="Heat")["value"].astype(float).tolist() == [1, 3, 4]


def test_chosen_formats_never_replace_or_remove(routes, tmp_path):
    export(routes, tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    subject = Subject(routes.fleet, replace(routes, trips=routes.trips.head(1)))
    names = {
        path.name for path in export_formats(subject, tmp_path, ["tables", "gpx"], record=True)
    }
    assert {"trips (2).csv", "routes (2).gpx", "run (2).json", "routes.csv"} < names
    assert all(path.read_bytes() == content for path, content in before.items())
    export(routes, tmp_path)
    assert names < {path.name for path in tmp_path.iterdir()}


def test_formats_on_the_command_line(command, harbour_file, tmp_path):
    words = ("run", "gbwtc", harbour_file, "-o", tmp_path)
    assert command(*words, "--format", "GPX,kml")[0] == 0
    first = {path.name for path in tmp_path.iterdir()}
    assert first == {"routes.gpx", "layers.kml", "run.json"}
    assert command(*words, "--format", "usual", "--format", "fixes")[0] == 0
    assert first | {"run (2).json", "map.html", "fixes.csv"} < {p.name for p in tmp_path.iterdir()}
    status, _, err = command(*words, "--format", "docx")
    assert (status, "Choose from: usual, pdf" in err) == (2, True)


def test_the_manual_lists_every_format_and_its_code_runs(routes, tmp_path, monkeypatch):
    manual = (Path(__file__).parents[3] / "docs" / "export.md").read_text("utf-8")
    assert [id for id in installed().exporters if f"`{id}`" not in manual] == []
    monkeypatch.chdir(tmp_path)
    exec(
        re.search(r"```python\n(.*?)```", manual, re.S)[1],
        {"fleet": routes.fleet, "result": routes},
    )
    assert {path.name for path in Path("out").iterdir()} == {
        "map_A3.pdf",
        "routes.gpx",
        "layers.kml",
    }
