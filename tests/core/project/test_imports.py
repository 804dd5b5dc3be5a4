"""A project that grows holds what one import of all its files gives."""

from dataclasses import replace
from datetime import timedelta
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import wakeline
from tests.simulated import START, passages, place
from tests.traffic_scenes import voyage
from wakeline import Filter, WakelineError
from wakeline.project import (
    NothingNewError,
    Project,
    add_files,
    new_files,
    open_project,
    remove_import,
    save_project,
    take_new_files,
)
from wakeline.store import merging, track_store


@pytest.fixture(params=["whole", "windows", "on disk"])
def size(request, monkeypatch):
    """Makes small data take the way of a small project, a large one, and a very large one."""
    if request.param != "whole":
        monkeypatch.setattr(track_store, "RECLEANED_ROWS", 0)
        monkeypatch.setattr(track_store, "CHUNK_ROWS", 500)
    if request.param == "on disk":
        monkeypatch.setattr(track_store, "WHOLE_FIXES", 0)
        monkeypatch.setattr(track_store, "PART_FIXES", 100)
        monkeypatch.setattr(merging, "PARTITION_ROWS", 2000)


def minute(count):
    return START + timedelta(minutes=count)


def ferry(vessel, first=0, last=2400, north_m=0, **columns):
    """To and fro for an hour each way, with 20 minutes at each end."""
    ends = [
        (t + wait, 12_000 * (n % 2), north_m)
        for n, t in enumerate(range(first, last, 80))
        for wait in (0, 20)
    ]
    return voyage(vessel, *ends, step_s=120, **columns)


@pytest.fixture(scope="module")
def traffic():
    """Simulated and dirty: vessels that come late, a spike, duplicates and a shared id."""
    spiked = ferry("m", 7, north_m=500)
    spiked = spiked.with_columns(lat=pl.col("lat") + (pl.int_range(pl.len()) % 197 == 50))
    rows = [
        ferry("x"),
        ferry("a", 900, north_m=900),
        spiked,
        ferry("k", 0, 1000, 1500),
        ferry("x")[::9],
    ]
    rows += [ferry("twins", 1, north_m=-900), ferry("twins", 2, north_m=90_000)]
    return pl.concat(rows).sort("time", maintain_order=True)


def fixes_of(fleet):
    tracks = fleet.load()
    assert tracks.fixes.equals(tracks.fixes.sort("track", "time", maintain_order=True))
    rows = tracks.fixes.join(tracks.tracks.select("track", "vessel"), "track").drop("track")
    return rows.sort("vessel", "time", "lat")


def trips_of(fleet):
    assert fleet.trips["trip"].is_unique().all()
    return fleet.trips.drop("trip", "track").sort("vessel", "start", "start_lat")


def assert_holds(project, fleet):
    assert_frame_equal(fixes_of(project.fleet), fixes_of(fleet))
    assert_frame_equal(trips_of(project.fleet), trips_of(fleet))
    report = project.fleet.report
    assert report.rows_read == report.rows_kept + report.dropped.total()
    assert (report.rows_kept, report.period) == (fleet.report.rows_kept, fleet.report.period)


def between(rows, first, last):
    return rows.filter(pl.col("time").is_between(minute(first), minute(last), "left"))


def grown(files, **options):
    project = Project(wakeline.read(files[0], **options))
    for file in files[1:]:
        project = add_files(project, file)
    return project


@settings(max_examples=8)
@given(
    st.lists(st.integers(1, 23), min_size=1, max_size=3, unique=True),
    st.sampled_from([0, 0, 45, 400]),
    st.randoms(),
)
def test_files_in_any_order_give_what_one_import_gives(size, traffic, save, cuts, overlap, random):
    edges = [0, *sorted(100 * cut + 3 for cut in cuts), 2500]
    files = [save(between(traffic, a - overlap, b)) for a, b in pairwise(edges)]
    files = list({file.read_bytes(): file for file in files}.values())
    random.shuffle(files)
    project = grown(files)
    assert_holds(project, wakeline.read(files))
    if len(files) > 1:
        gone = random.randrange(len(files))
        assert_holds(
            remove_import(project, gone + 1), wakeline.read(files[:gone] + files[gone + 1 :])
        )


def test_ids_stay_and_a_trip_across_two_files_is_one(size, traffic, save):
    first = Project(wakeline.read(save(between(traffic, 0, 850))))
    project = add_files(first, save(between(traffic, 850, 2500)))
    was, now = first.fleet, project.fleet
    assert (
        now.tracks.select("track", "vessel")
        .head(was.tracks.height)
        .equals(was.tracks["track", "vessel"])
    )
    assert now.tracks["vessel"][-1] == "a"
    both = was.trips.join(now.trips, "trip", suffix="_now")
    assert both.height == was.trips.height
    assert (
        both.select(pl.col("track", "start")).rows() == both.select("track_now", "start_now").rows()
    )
    crossing = both.filter(pl.col("end") != pl.col("end_now"), vessel="x")
    assert crossing.select("start", "end_now").rows() == [(minute(820), minute(880))]

    again = add_files(remove_import(project, 2), save(between(traffic, 1300, 2500)))
    fresh = set(again.fleet.trips["trip"]) - set(was.trips["trip"])
    assert fresh
    assert not fresh & set(now.trips["trip"])


def test_a_large_project_replaces_only_the_chunks_at_its_end(traffic, save, monkeypatch):
    monkeypatch.setattr(track_store, "RECLEANED_ROWS", 0)
    first = Project(wakeline.read(save(between(traffic, 0, 2000))))
    index, after = first.store().index, add_files(first, save(between(traffic, 2000, 2500))).store()
    replaced = index.filter(~pl.col("chunk").is_in(list(after.chunks)))
    assert 0 < replaced["rows"].sum() < index["rows"].sum() / 4


def test_a_file_that_is_there_already_adds_nothing(traffic, save):
    project = Project(wakeline.read(file := save(traffic)))
    with pytest.raises(NothingNewError):
        add_files(project, save(file.read_bytes(), name="renamed.parquet"))
    project = add_files(project, save(traffic, name="same rows.csv"))
    assert_holds(project, wakeline.read(file))
    assert project.fleet.report.dropped_rows.height == project.fleet.report.dropped.total()
    assert_holds(remove_import(project, 1), wakeline.read(file))
    with pytest.raises(WakelineError, match="only import"):
        remove_import(remove_import(project, 1), 2)


def test_a_fix_that_looked_like_a_spike_is_taken_back(size, save):
    """A second craft under one id is first heard just before the file ends."""
    rows = pl.concat(
        [ferry("twins", heading=90.0), ferry("twins", 1197, north_m=90_000, heading=90.0)]
    )
    files = [
        save(between(rows, 0, 1200)),
        save(between(rows, 1200, 1800)),
        save(between(rows, 1800, 2500)),
    ]
    assert wakeline.read(files[0]).report.dropped["position spike"] == 2
    assert_holds(project := grown(files), wakeline.read(files))
    assert not project.fleet.report.dropped


@pytest.mark.parametrize("late_s", [90, -90, 3600])
def test_another_clock_is_set_to_the_projects(size, save, late_s):
    rows = voyage("a", (0, 0, 0), (300, 90_000, 0), (600, 90_000, 90_000))
    late = rows.with_columns(pl.col("time") + timedelta(seconds=late_s))
    project = grown([file := save(rows), save(late, name="late.csv")])
    assert_frame_equal(fixes_of(project.fleet), fixes_of(wakeline.read(file)))
    assert project.fleet.report.clocks == {"late.csv": late_s}


def test_the_files_own_trips_keep_their_ids_and_labels(size, save):
    rows = passages(each=12)
    files = [save(rows.filter(pl.col("trip").is_between(*ends))) for ends in ((0, 20), (15, 40))]
    project = grown(files)
    assert_holds(project, wakeline.read(save(rows)))
    assert project.fleet.trips.sort("trip")["trip", "label"].equals(
        rows["trip", "label"].unique().sort("trip")
    )


def test_a_projects_filter_holds_for_the_next_file(size, traffic, save):
    (west, east), (south, north) = place([(3000, -2000), (9000, 3000)])
    keep = Filter(area=(west, south, east, north))
    files = [save(between(traffic, *ends)) for ends in ((0, 850), (850, 1625), (1625, 2500))]
    project, whole = grown(files, keep=keep), wakeline.read(files, keep=keep)
    assert_frame_equal(trips_of(project.fleet), trips_of(whole))
    line = {"line": f"LINESTRING ({(west + east) / 2} {south}, {(west + east) / 2} {north})"}
    ours, theirs = (
        wakeline.run("passage-lines", fleet, lines=line) for fleet in (project.fleet, whole)
    )
    assert ours.metrics == theirs.metrics


def test_a_later_file_is_read_as_the_first_was(save):
    def day(number):
        rows = ferry("a", 0, 400).with_columns(
            pl.col("time").dt.strftime(f"0{number}/03/2024 %H:%M")
        )
        return save(rows.rename({"lat": "north"}), name=f"{number}.csv")

    project = grown([day(1), day(2)], date_order="dmy", columns={"lat": "north"}, gap_min=45)
    assert [f"{time:%d %b}" for time in project.fleet.report.period] == ["01 Mar", "02 Mar"]
    with pytest.raises(WakelineError, match="`gap_min` cannot change"):
        add_files(project, day(3), gap_min=10)


def test_logs_of_one_name_stay_separate_vessels(save):
    files = [save(ferry("", north_m=north).drop("vessel"), name="log.csv") for north in (0, 700)]
    assert set(grown(files).fleet.tracks["vessel"]) == set(wakeline.read(files).tracks["vessel"])


def test_the_latest_particulars_hold_until_their_import_is_taken_out(save):
    early = save(ferry("257000001", 0, 400, name="Old", length=40.0, ship_type="ferry"))
    late = save(ferry("257000001", 800, 1200, name="New", Destination="OSLO"))
    for files in ([early, late], [late, early]):
        project = grown(files)
        about = "name", "length", "ship_type", "destination", "flag"
        assert project.fleet.tracks[about].rows() == [("New", 40, "passenger", "OSLO", "NO")]
        assert set(project.fleet.trips["name", "length"].rows()) == {("New", 40)}
        without = remove_import(project, files.index(late) + 1)
        assert without.fleet.tracks[about].rows() == [("Old", 40, "passenger", None, "NO")]


def test_a_grown_project_is_saved_opened_and_converted(size, traffic, save, command, tmp_path):
    files = [save(between(traffic, *ends)) for ends in ((0, 850), (850, 2500))]
    path = tmp_path / "a.wakeline"
    for file in files:
        assert command("add", path, file)[0] == 0
    assert_holds(open_project(path), wakeline.read(files))
    command("convert", path, "-o", tmp_path / "a.csv")
    command("convert", *files, "-o", tmp_path / "b.csv")
    ours, theirs = (pl.read_csv(tmp_path / name).drop("trip") for name in ("a.csv", "b.csv"))
    assert_frame_equal(ours, theirs)
    assert "Import 2: tracks.parquet, 2024-03-14 22:10" in command("list", path)[1]
    assert command("remove", path, "--import", 1)[0] == 0
    assert_holds(open_project(path), wakeline.read(files[1]))


def test_a_followed_folder_gives_each_file_once(traffic, tmp_path):
    def arrive(name, first, last):
        between(traffic, first, last).write_csv(tmp_path / name)

    def take(project):
        return take_new_files(project, new_files(project))

    arrive("1.csv", 0, 800)
    project = replace(Project(wakeline.read(tmp_path)), folder=tmp_path)
    save_project(project, tmp_path / "beside.wakeline")
    project, errors = take(project)
    assert (project.import_numbers, errors, new_files(project)) == ([1], [], {})

    arrive("2.csv", 800, 1500)
    (tmp_path / "readme.txt").write_text("Daily files")
    (tmp_path / "bad.csv").write_text("mmsi,time,lat,lon\n1,01/02/2024 10:00,45,-30\n")
    project, (error,) = take(project)
    assert (project.import_numbers, "bad.csv" in error) == ([1, 2], True)

    (tmp_path / "bad.csv").unlink()
    arrive("2.csv", 800, 2500)  # it has grown
    project, _ = take(project)
    assert np.array_equal(
        fixes_of(project.fleet)["time"], fixes_of(wakeline.read(tmp_path))["time"]
    )
    assert take(remove_import(project, 3))[0].import_numbers == [1, 2]
