import json
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import geopandas
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wakeline
from tests import kitchen_sink
from wakeline import Filter, Fleet, WakelineError
from wakeline.project import Note, Project, Run, file, open_project, save_project

SAVED = Path(__file__).parent / "saved"
NAME = '=Ferry <b>"north"</b>'


@pytest.fixture(scope="module")
def project(harbour, routes):
    stray = harbour.trips.filter(trip=1001).select("track", "start", "end").row(0)
    first = Run(1, {}, Filter(), replace(routes, fleet=None))
    first = replace(first, names={"2": NAME}, notes=[Note(*stray, "Survey work")])
    keep = Filter(end="2024-03-15", clusters=[0, 2], run=1)
    fleet = Project(harbour, [first]).narrowed(keep)
    sink = wakeline.run("sink", fleet, registry=kitchen_sink.registry())
    second = Run(2, {"limit_kn": 5.0}, keep, replace(sink, fleet=None))
    return Project(harbour, [first, second], view={"run": 2, "keep": keep})


@pytest.fixture(scope="module")
def saved(project, tmp_path_factory):
    save_project(project, path := tmp_path_factory.mktemp("project") / "harbour.wakeline")
    return path


def test_a_project_opens_as_it_was_saved(project, saved):
    opened = open_project(saved)
    assert opened.fleet.load().fixes.equals(project.fleet.load().fixes)
    assert opened.fleet.report.facts() == project.fleet.report.facts()
    assert opened.view == project.view
    for run, before in zip(opened.runs, project.runs, strict=True):
        assert (run.settings, run.keep, run.finished) == (
            before.settings,
            before.keep,
            before.finished,
        )
        assert opened.result(run.number).trips.equals(project.result(run.number).trips)


def test_a_large_project_stays_in_its_file_until_asked(harbour, tmp_path, monkeypatch):
    monkeypatch.setattr(file, "_WHOLE_FIXES", 10)
    path = tmp_path / "large.wakeline"
    save_project(Project(Fleet.of(harbour.load(), harbour.report, 300)), path)
    opened = open_project(path)
    save_project(replace(opened, view={"marks": pl.DataFrame({"a": [1]})}), path)
    assert (opened.fleet.whole, len(opened.fleet.parts)) == (None, 4)
    assert opened.fleet.load().fixes.equals(harbour.load().fixes)
    assert opened.fleet.load().trips.equals(harbour.trips)

    content = bytearray(path.read_bytes())
    content[content.index(b"PAR1", content.index(b"2.parquet")) + 9] ^= 1
    path.write_bytes(content)
    with pytest.raises(WakelineError, match="damaged"):
        opened.fleet.load()
    save_project(Project(harbour), path)
    with pytest.raises(WakelineError, match="replaced while open"):
        opened.fleet.load()


def test_names_and_notes_reach_the_exports(project, tmp_path):
    project.result(1).export(tmp_path)
    trips = pl.read_csv(tmp_path / "trips.csv")
    assert trips.filter(cluster=2)["cluster_name"].str.ends_with(NAME).all()
    assert trips.filter("explained").select("trip", "note").rows() == [(1001, "Survey work")]
    assert NAME in set(geopandas.read_file(tmp_path / "layers.gpkg", layer="routes")["name"])
    for page in ("map.html", "report.html"):
        text = (tmp_path / page).read_text("utf-8")
        assert ("Ferry" in text, "Survey work" in text, "Route 2 N" in text) == (True, True, False)
        assert '<b>"north' not in text


def test_a_run_whose_clusters_another_used_stays(project):
    with pytest.raises(WakelineError, match="Run 2 was made from"):
        project.without_run(1)
    assert not project.without_run(2).without_run(1).runs


def test_every_command_reads_a_project(command, harbour_file, saved, project, tmp_path):
    made = tmp_path / "made.wakeline"
    assert command("convert", harbour_file, "-o", made)[0] == 0
    assert command("info", made)[1] == command("info", harbour_file)[1]
    for source, name in ((made, "a.csv"), (harbour_file, "b.csv")):
        command("convert", source, "-o", tmp_path / name)
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()
    assert command("run", "gbwtc", saved, "--cluster", "1:2", "-o", tmp_path / "out")[0] == 0
    north = project.result(1).trips.filter(cluster=2)["trip"]
    assert pl.read_csv(tmp_path / "out" / "trips.csv")["trip"].equals(north)
    assert json.loads((tmp_path / "out" / "run.json").read_bytes())["filter"].endswith("of run 1")


def test_what_a_project_cannot_do_is_refused(command, harbour_file, saved):
    before = saved.read_bytes()
    for arguments, cause in (
        (("convert", harbour_file, "-o", saved), "would be lost"),
        (("info", saved, "--gap-min", 5), "already clean"),
        (("info", saved, harbour_file), "read alone"),
        (("info", saved, "--cluster", "9:1"), "no run 9"),
        (("info", harbour_file, "--cluster", "1:1"), "Only a project"),
    ):
        status, _, message = command(*arguments)
        assert (status, cause in message) == (2, True), message
    assert saved.read_bytes() == before


def test_a_project_beside_its_sources_is_passed_over(harbour_file, saved, tmp_path):
    for path in (harbour_file, saved):
        (tmp_path / path.name).write_bytes(path.read_bytes())
    assert [source.name for source in wakeline.read(tmp_path).report.sources] == ["harbour.csv"]


@given(st.floats(0, 1), st.booleans())
def test_a_damaged_project_is_refused_or_whole(saved, project, save, place, cut):
    content = bytearray(saved.read_bytes())
    at = int(place * (len(content) - 1))
    content[at] ^= 0xFF
    try:
        opened = open_project(save(bytes(content[:at] if cut else content), name="a.wakeline"))
    except WakelineError:
        return
    assert opened.fleet.load().fixes.equals(project.fleet.load().fixes)


def test_a_project_names_only_plain_data(saved, tmp_path, monkeypatch):
    with zipfile.ZipFile(path := tmp_path / "odd.wakeline", "w") as archive:
        tree = {"runs": [{"Popen": {"args": "true"}}], "overlays": [], "view": None}
        archive.writestr("project.json", json.dumps({"format": 1, "project": tree}))
    with pytest.raises(WakelineError, match="no Wakeline project"):
        open_project(path)
    monkeypatch.setattr(file, "FORMAT", 0)
    with pytest.raises(WakelineError, match="newer"):
        open_project(saved)


def test_a_process_killed_while_saving_leaves_the_old_project(saved, tmp_path):
    (path := tmp_path / saved.name).write_bytes(saved.read_bytes())
    script = (
        "import sys, time; from wakeline.project import *\n"
        "def hang(*_): print('saving', flush=True); time.sleep(60)\n"
        "save_project(Project(open_project(sys.argv[1]).fleet), sys.argv[1], hang)"
    )
    with subprocess.Popen([sys.executable, "-c", script, path], stdout=subprocess.PIPE) as process:
        assert process.stdout.readline().strip() == b"saving"
        process.kill()
    assert path.read_bytes() == saved.read_bytes()


@pytest.mark.parametrize("version", range(1, file.FORMAT + 1))
def test_a_project_of_every_format_opens_whole(version, tmp_path):
    project = open_project(SAVED / f"project-{version}.wakeline")
    report = project.fleet.report
    assert (project.fleet.load().fixes.height, project.fleet.trips.height) == (17 * 12, 17)
    assert report.dropped_rows.select("file", "reason").rows() == [("simulated.csv", "duplicate")]
    first, second = project.result(1), project.result(2)
    assert set(first.trips.filter(label="north")["cluster_name"]) == {"North ferry"}
    assert first.table("notes").select("trip", "note").rows() == [(3, "Survey work")]
    assert set(second.trips["label"]) == {"east", "north"}
    assert second.trips["trip"].equals(second.fleet.trips["trip"])
    assert (project.run(2).settings, project.overlays[0].title) == ({"limit_kn": 12}, "Zone")
    assert second.export(tmp_path, formats=["tables", "layers"])
