import csv
import hashlib
import json
import re
import zipfile
from pathlib import Path

import fastexcel
import geopandas
import polars as pl
import pytest

import wakeline
from tests import kitchen_sink
from tests.browser import needs_chromium, seen_in_browser
from tests.simulated import passages
from wakeline import Result, WakelineError
from wakeline.export import webmap_data, workbook
from wakeline.export.folder import export
from wakeline.export.subject import Subject
from wakeline.plugin import Model, Table
from wakeline.plugin.registry import Registry, installed
from wakeline.progress import silent

NAMES = ["<script>alert(1)</script>", "=1+1", "{{ 7 * 191 }}", "`${x}`\\", "$x^$", "</title>"]
TABLES_ONLY = Registry(exporters={"tables": installed().exporters["tables"]})


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def exported(routes, tmp_path_factory):
    return routes.export(tmp_path_factory.mktemp("exported"))[0].parent


@pytest.fixture(scope="module")
def hostile(harbour_file, save, tmp_path_factory):
    rows = pl.read_csv(harbour_file).with_columns(
        pl.lit("@SUM(A1)").alias("=cmd"),
        name=pl.col("trip").add(1).mod(6).replace_strict(dict(enumerate(NAMES))),
    )
    fleet = wakeline.read(save(rows, name="{{ 7 + 1330 }}.csv"))
    return wakeline.run("gbwtc", fleet).export(tmp_path_factory.mktemp("hostile"))[0].parent


def test_the_record_of_a_run(exported, harbour_file):
    record = json.loads((exported / "run.json").read_text())
    assert (record["algorithm"], record["seed"], record["parameters"]["k"]) == ("gbwtc", 0, 3)
    assert record["inputs"][0]["sha256"] == hashlib.sha256(harbour_file.read_bytes()).hexdigest()
    assert all(
        isinstance(n, int | float)
        for n in [*record["metrics"].values(), *record["seconds"].values()]
    )
    assert {*record["files"], "run.json"} == set(contents(exported))
    assert {"trips.csv", "map.html", "layers.gpkg", "report.html", "map.png", "map.svg"} <= set(
        record["files"]
    )


def test_the_geopackage_holds_the_layers_where_the_trips_were(exported, harbour_file):
    assert set(geopandas.list_layers(exported / "layers.gpkg")["name"]) >= {
        "trips",
        "routes",
        "corridors",
        "lanes",
        "off_lane",
    }
    stray = geopandas.read_file(exported / "layers.gpkg", layer="off_lane")
    fixes = pl.read_csv(harbour_file).filter(trip=1001).select("lon", "lat")
    assert (stray.crs, list(stray.geometry[0].coords)) == ("EPSG:4326", fixes.rows())


def test_shapes_are_cut_at_180_degrees(read, tmp_path):
    wakeline.run("gbwtc", read(passages(origin=(179.97, -20)))).export(tmp_path)
    for layer in ("trips", "routes", "corridors", "lanes"):
        west, _, east, _ = (
            geopandas.read_file(tmp_path / "layers.gpkg", layer=layer).explode().bounds.to_numpy().T
        )
        assert (west.min(), east.max()) == pytest.approx((-180, 180))
        assert (east - west).max() < 0.1


def test_users_text_stays_text(hostile):
    with (hostile / "trips.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert {row["name"] for row in rows} == {"'=1+1", *NAMES} - {"=1+1"}
    assert rows[0]["'=cmd"] == "'@SUM(A1)"
    assert set(geopandas.read_file(hostile / "layers.gpkg", layer="trips")["name"]) == set(NAMES)
    for page in ("map.html", "report.html"):
        text = (hostile / page).read_text("utf-8")
        assert "<script>alert" not in text
        assert "alert(1)" in text
        assert "{{ 7 " in text


def test_a_workbook_holds_text_as_text_and_any_title(harbour, tmp_path):
    texts = [*NAMES, "{=A1}", "http://example.org", "007"]
    rows = pl.DataFrame({"=name": texts, "start": harbour.trips["start"].head(len(texts))})
    titles = ["Summary", "a/b: [c]?", "x" * 50, "x" * 51]
    tables = [Table(f"t{n}", title, rows) for n, title in enumerate(titles)]
    workbook.write(Subject(harbour, Result(tables=tables)), tmp_path, silent)
    book = fastexcel.read_excel(tmp_path / "workbook.xlsx")
    assert len(book.sheet_names) == 5
    sheet = book.load_sheet(2).to_polars()
    assert sheet["=name"].to_list() == texts
    assert sheet["Start (UTC)"][0] == rows["start"][0].replace(tzinfo=None, microsecond=0)
    with zipfile.ZipFile(tmp_path / "workbook.xlsx") as archive:
        assert not any(b"<f" in archive.read(n) for n in archive.namelist() if "/sheet" in n)


def test_pages_name_nothing_to_fetch(exported):
    for page in ("map.html", "report.html"):
        text = (exported / page).read_text("utf-8")
        assert not re.search(r"""(src=|<link[^>]*href=|url\()["']?(https?:)?//""", text)
        assert "default-src 'none'" in text


@needs_chromium
def test_the_map_works_in_a_browser(hostile, tmp_path):
    seen = seen_in_browser(hostile / "map.html", "Route 1", tmp_path)
    assert seen["pixels"][0] > 100
    assert seen["pixels"][1] == 0
    assert {"Route 1 E: 24 trips", "Route 1 W: 20 trips", "Route 2 N: 12 trips"} < set(
        seen["legend"]
    )
    assert all(any(tip.startswith(name) for tip in seen["tips"]) for name in NAMES)


def test_a_thinned_map_says_so(routes, tmp_path, monkeypatch):
    monkeypatch.setattr(webmap_data, "_MAX_FEATURES", 10)
    export(routes, tmp_path, formats=["map"])
    assert re.search("1[0-3] of 56 are shown", (tmp_path / "map.html").read_text("utf-8"))


def test_every_kind_of_output_is_exported(harbour, tmp_path):
    files = wakeline.run("sink", harbour, registry=kitchen_sink.registry()).export(tmp_path)
    charts = {
        f"{kind}.{end}"
        for kind in ("line", "scatter", "bar", "heatmap", "rose")
        for end in ("csv", "png", "svg")
    }
    assert charts | {"longest.csv", "fix_values.parquet", "note.txt"} < {
        file.name for file in files
    }
    assert Model.load(tmp_path / "model.safetensors", "sink").version == 3
    heat = geopandas.read_file(tmp_path / "layers.gpkg", layer="heat")
    assert heat["value"].tolist() == [1, 3, 4]
    assert heat.bounds["miny"][0] > heat.bounds["miny"][1]


def test_a_second_run_replaces_its_own_files_and_no_others(routes, tmp_path):
    export(routes, tmp_path, silent, TABLES_ONLY)
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "outliers.csv").write_text("edited")
    smaller = Result(trips=routes.trips.head(1), record=routes.record, fleet=routes.fleet)
    export(smaller, tmp_path, silent, TABLES_ONLY)
    after = contents(tmp_path)
    assert set(after) == {"run.json", "trips.csv", "notes.txt", "outliers.csv"}
    assert (after["notes.txt"], after["outliers.csv"], after["trips.csv"].count(b"\n")) == (
        b"mine",
        b"edited",
        2,
    )


@pytest.mark.parametrize("name", ["trips.csv", "run.json"])
def test_somebody_elses_file_is_never_replaced(routes, tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(WakelineError, match="will not be replaced"):
        export(routes, tmp_path, silent, TABLES_ONLY)
    assert contents(tmp_path) == {name: b"{}"}


def test_a_failed_export_leaves_the_earlier_one_whole(routes, tmp_path, monkeypatch):
    export(routes, tmp_path, silent, TABLES_ONLY)
    before, replace = contents(tmp_path), Path.replace

    def locked(source, target):
        if source == tmp_path / "trips.csv":
            raise PermissionError(13, "held open by a spreadsheet")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(WakelineError, match="held open"):
        export(routes, tmp_path, silent, TABLES_ONLY)
    assert contents(tmp_path) == before
