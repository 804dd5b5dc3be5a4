import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import geopandas
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wakeline
from tests import kitchen_sink
from tests.simulated import passages
from wakeline import Filter, WakelineError
from wakeline.errors import ChangedFileError
from wakeline.progress import silent
from wakeline.project import (
    Note,
    Project,
    Run,
    add_files,
    add_run,
    file,
    open_project,
    save_project,
)
from wakeline.store import database, merging, track_store

SAVED = Path(__file__).parent / "saved"
NAME = '=Ferry <b>"north"</b>'


@pytest.fixture(scope="module")
def project(harbour, routes):
    stray = harbour.trips.filter(trip=1001).select("track", "start", "end").row(0)
    first = Run(1, {}, Filter(), replace(routes, fleet=None))
    first = replace(first, names={"2": NAME}, notes=[Note(*stray, "Survey work")])
    keep = Filter(end="2024-03-15", clusters=[0, 2], run=1)
    fleet = Project(harbour, [first]).filtered(keep)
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
    for module in (file, track_store):
        monkeypatch.setattr(module, "WHOLE_FIXES", 10)
    monkeypatch.setattr(track_store, "PART_FIXES", 300)
    save_project(Project(harbour), path := tmp_path / "large.wakeline")
    opened = open_project(path)
    save_project(replace(opened, view={"marks": pl.DataFrame({"a": [1]})}), path)
    assert (opened.fleet.whole, len(opened.fleet.parts)) == (None, 4)
    assert opened.fleet.load().fixes.equals(harbour.load().fixes)
    assert opened.fleet.load().trips.equals(harbour.trips)
    save_project(Project(harbour.filter(vessels=["v0"])), path)
    with pytest.raises(WakelineError, match="changed while open"):
        opened.fleet.load()


def members_of(path):
    with closing(sqlite3.connect(path)) as connection:
        return set(connection.execute("SELECT rowid, name FROM members"))


def test_a_save_writes_only_what_changed_and_keeps_nothing_that_was_removed(saved, tmp_path):
    (path := tmp_path / saved.name).write_bytes(saved.read_bytes())
    opened = open_project(path)
    save_project(opened.with_run(replace(opened.run(1), notes=[])), path)
    assert members_of(path) == members_of(saved)
    assert (b"Survey work" in saved.read_bytes(), b"Survey work" in path.read_bytes()) == (
        True,
        False,
    )
    save_project(opened.without_run(2), path)
    assert members_of(path) < members_of(saved)


def test_a_second_writer_is_stopped_and_can_save_elsewhere(saved, save, tmp_path):
    (path := tmp_path / saved.name).write_bytes(saved.read_bytes())
    first, second = open_project(path), open_project(path)
    save_project(
        add_files(first, save(passages(seed=5).with_columns(vessel="new" + pl.col("vessel")))), path
    )
    with pytest.raises(ChangedFileError):
        save_project(second.without_run(2), path)
    assert open_project(path).import_numbers == [1, 2]
    save_project(second.without_run(2), tmp_path / "mine.wakeline")
    assert (
        open_project(tmp_path / "mine.wakeline")
        .fleet.load()
        .fixes.equals(second.fleet.load().fixes)
    )


def test_an_add_is_made_again_if_another_writer_came_first(
    saved, save, command, tmp_path, monkeypatch
):
    (path := tmp_path / saved.name).write_bytes(saved.read_bytes())
    add_fleet, others = merging.add_fleet, [open_project(path).without_run(2)]

    def slow(*arguments):
        while others:
            save_project(others.pop(), path)
        return add_fleet(*arguments)

    monkeypatch.setattr(merging, "add_fleet", slow)
    assert (
        command("add", path, save(passages(seed=5).with_columns(vessel="new" + pl.col("vessel"))))[
            0
        ]
        == 0
    )
    assert (open_project(path).import_numbers, len(open_project(path).runs)) == ([1, 2], 1)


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
    with database.created(path := tmp_path / "odd.wakeline") as made:
        made.write({"format": 3, "project": {"Popen": {"args": "true"}}}, {}, silent)
    (other := tmp_path / "trigger.wakeline").write_bytes(saved.read_bytes())
    with closing(sqlite3.connect(other)) as connection:
        connection.execute("CREATE TRIGGER t AFTER INSERT ON head BEGIN DELETE FROM members; END")
    for odd in (path, other):
        with pytest.raises(WakelineError, match="no Wakeline project"):
            open_project(odd)
    monkeypatch.setattr(file, "FORMAT", 0)
    with pytest.raises(WakelineError, match="newer"):
        open_project(saved)


# It saves far more than SQLite keeps in memory, so the file is half written when it stops.
LARGE_SAVE = """
import dataclasses, os, sys, time
from wakeline.project import *
project = open_project(sys.argv[1])
project = dataclasses.replace(project, runs=[], view={n: os.urandom(2**21) for n in "abcdef"})
def hang(done, _):
    if done > 0.9:
        print("saving", flush=True)
        time.sleep(60)
if sys.argv[2] == "full":
    import resource, signal
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**22, 2**22))
    save_project(project, sys.argv[1])
save_project(project, sys.argv[1], hang)
"""


def test_a_process_killed_while_saving_leaves_the_old_project(saved, tmp_path):
    (path := tmp_path / saved.name).write_bytes(saved.read_bytes())
    with subprocess.Popen(
        [sys.executable, "-c", LARGE_SAVE, path, "kill"], stdout=subprocess.PIPE
    ) as process:
        assert process.stdout.readline().strip() == b"saving"
        process.kill()
    assert path.stat().st_size > saved.stat().st_size
    assert len(open_project(path).runs) == 2
    assert (members_of(path), list(tmp_path.iterdir())) == (members_of(saved), [path])


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a limit on the size of files")
def test_a_full_disk_leaves_the_old_project(saved, tmp_path):
    (path := tmp_path / saved.name).write_bytes(saved.read_bytes())
    ended = subprocess.run([sys.executable, "-c", LARGE_SAVE, path, "full"], capture_output=True)
    assert b"cannot be saved" in ended.stderr
    assert len(open_project(path).runs) == 2


@pytest.mark.parametrize("is_large", [False, True])
def test_an_old_project_grows_and_its_file_is_kept(is_large, save, tmp_path, monkeypatch):
    monkeypatch.setattr(track_store, "WHOLE_FIXES", 0 if is_large else 10**6)
    old = (SAVED / "project-1.wakeline").read_bytes()
    (path := tmp_path / "old.wakeline").write_bytes(old)
    before = open_project(path)
    save_project(
        add_files(before, save(passages(each=3).with_columns(vessel="new" + pl.col("vessel")))),
        path,
    )
    assert (tmp_path / "old (before upgrade).wakeline").read_bytes() == old
    after = open_project(path)
    assert after.fleet.take(before.fleet.trips["trip"]).fixes.equals(before.fleet.load().fixes)
    assert after.result(1).trips.equals(before.result(1).trips)
    updated = add_run(after, "gbwtc", {"least_trips": 3}, replacing=1).result(1)
    assert set(updated.trips.filter(label="north")["cluster_name"]) == {"North ferry"}
    assert updated.trips.filter("explained")["trip", "note"].rows() == [(3, "Survey work")]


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
