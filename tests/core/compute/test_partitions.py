"""Data larger than memory, on one machine. The same files read whole give the right answers."""

import gc
import os
import re
import sys
import time
from datetime import timedelta
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import wakeline
from tests.alike import assert_same_fleet, same
from tests.simulated import START, along, track
from wakeline import Cancelled, Filter, WakelineError
from wakeline.compute import memory
from wakeline.compute.scratch import Scratch
from wakeline.io import pipeline as importing
from wakeline.project import Project, open_project, save_project
from wakeline.store import external_sort as runs

CASES = sorted((Path(__file__).parents[1] / "io" / "cases").glob("*-*.*"))
LINE = along([(0, 0), (6000, 0)], 21)


@pytest.fixture
def both(monkeypatch):
    """Read files whole and in partitions, and require the same fleet or the same refusal."""

    def read(files, room=1, partition_rows=10, **options):
        def in_partitions():
            with monkeypatch.context() as patch:
                patch.setattr(memory, "import_bytes", lambda: room)
                patch.setattr(importing, "_MIN_PARTITION_ROWS", partition_rows)
                return wakeline.read(files, **options)

        try:
            plain = wakeline.read(files, **options)
        except WakelineError as refusal:
            with pytest.raises(type(refusal), match=f"^{re.escape(str(refusal))}$"):
                in_partitions()
            return str(refusal)
        fleet = in_partitions()
        assert (fleet.whole, plain.whole is None) == (None, False)
        assert_same_fleet(fleet, plain)
        return fleet

    return read


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_every_kind_of_file_reads_the_same(both, case):
    assert both(case)


@pytest.mark.parametrize(("room", "rows"), [(1, 1), (3e6, 7000)])
def test_trips_stay_whole_across_daily_files(both, days, room, rows):
    fleet = both(days, room, rows)
    assert len(fleet.parts) > 5
    assert (fleet.trips["start"].dt.date() < fleet.trips["end"].dt.date()).sum() > 5
    assert fleet.report.dropped["duplicate"] > 200


def test_many_runs_are_merged_in_stages(both, days, monkeypatch):
    monkeypatch.setattr(runs, "MAX_RUNS", 2)
    assert both(days, partition_rows=3000).trips.height > 100


@pytest.mark.parametrize("keep", [Filter(ship_types=["tug"]), Filter(vessels=["1"])])
def test_filters_give_the_same(both, days, keep):
    assert both(days, keep=keep)


FILE = st.fixed_dictionaries(
    {
        "vessels": st.sets(st.sampled_from("abcd"), min_size=1),
        "hour": st.integers(0, 2),
        "trip": st.sampled_from([None, "own", "repeated", "only a's"]),
        "note": st.sampled_from([None, "steady", "varies in d", "numbers in a", "numbers"]),
        "type": st.sampled_from([None, "tug", "cargo"]),
    }
)


@settings(max_examples=25)
@given(st.lists(FILE, min_size=1, max_size=3), st.sampled_from([(), ("tug",)]))
def test_what_depends_on_every_vessel_is_the_same(both, save, files, kinds):
    def rows(n, vessel, hour, trip, note, type, vessels):
        counting = list(map(str, range(21)))
        said = {
            "trip": {
                "own": f"{n}{ord(vessel)}",
                "repeated": "1",
                "only a's": {"a": "x"}.get(vessel),
            },
            "note": {
                "steady": vessel,
                "varies in d": [f"w{i}" for i in counting] if vessel == "d" else "calm",
                "numbers in a": counting if vessel == "a" else vessel,
                "numbers": counting,
            },
        }
        start = START + timedelta(minutes=15 * hour)
        fixes = track(LINE + ord(vessel) * 9, vessel=vessel, start=start)
        extra = {name: said[name][key] for name, key in (("trip", trip), ("note", note)) if key}
        values = {**extra, **({"ship_type": type} if type and vessel < "c" else {})}
        return fixes.with_columns(
            pl.Series(name, v if isinstance(v, list) else [v] * 21, pl.String)
            for name, v in values.items()
        )

    paths = [
        save(*(rows(n, vessel, **file) for vessel in sorted(file["vessels"])))
        for n, file in enumerate(files)
    ]
    assert both(paths, keep=Filter(ship_types=kinds))


def test_a_speed_unit_is_judged_over_all_vessels(both, save):
    """Each vessel has too few legs to be doubted alone."""
    short = [track(LINE[:4], vessel=f"v{n}", speed=18.0) for n in range(8)]
    assert "1.9 times the speed" in both(save(*short), partition_rows=1)


def test_a_fleet_on_disk_can_be_sampled_thinned_saved_and_opened(both, days, tmp_path):
    fleet, plain = both(days, partition_rows=5000), wakeline.read(days)
    same(fleet.sample(9, seed=2).fixes, plain.sample(9, seed=2).fixes)
    view = fleet.overview(2000)
    assert 2000 < view.fixes.height < 2000 + 2 * (fleet.trips.height + fleet.tracks.height)
    first, counts = view.rows(fleet.trips)
    assert view.fixes["lon"][first].equals(fleet.trips["start_lon"])
    assert view.fixes["lat"][first + counts - 1].equals(fleet.trips["end_lat"])
    save_project(Project(fleet), tmp_path / "saved.wakeline")
    assert_same_fleet(open_project(tmp_path / "saved.wakeline").fleet, plain)


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".gpkg"])
def test_converting_in_parts_keeps_every_fix(days, cramp, command, tmp_path, suffix):
    columns = ["time", "lon", "lat", "sog"]
    fixes = wakeline.read(days).load().fixes[columns]
    cramp()
    out = tmp_path / f"all{suffix}"
    assert command("convert", days, "-o", out)[0] == 0
    assert_frame_equal(wakeline.read(out).load().fixes[columns], fixes)


def test_scratch_files_last_as_long_as_the_fleet(days, cramp, scratch):
    wakeline.read(days)
    assert not scratch.exists()
    cramp()
    part = wakeline.read(days).parts[0]
    gc.collect()
    assert part.load().fixes.height
    del part
    gc.collect()
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("moment", [0.3, 0.7])
def test_a_cancelled_import_leaves_nothing(days, cramp, scratch, moment):
    def progress(fraction, text):
        if fraction > moment:
            assert list(scratch.rglob("*.parquet"))
            raise Cancelled

    cramp()
    with pytest.raises(Cancelled):
        wakeline.read(days, progress=progress)
    assert not list(scratch.iterdir())


def test_only_what_a_killed_process_left_is_swept(scratch):
    living = Scratch()
    kept = living.path(living.write(pl.DataFrame({"a": [1]}))).parent
    left, users = kept.with_name(kept.name + "x"), scratch / "notes"
    for folder in (kept, left, users):
        folder.mkdir(exist_ok=True)
        os.utime(folder, (time.time() - 1000,) * 2)
    Scratch().path("")
    assert (kept.exists(), left.exists(), users.exists()) == (True, False, True)


def test_an_unusable_scratch_folder_is_named(days, cramp, save):
    cramp()
    with pytest.raises(WakelineError, match=r"scratch folder .* cannot be written .*`scratch`"):
        wakeline.read(days, scratch=save("a file") / "below")


def test_what_cannot_fit_is_refused_with_advice(days, cramp, monkeypatch):
    cramp()
    fleet = wakeline.read(days)
    monkeypatch.setattr(memory, "free_bytes", lambda: 1e4)
    with pytest.raises(
        WakelineError, match=r"rows of vessel \d+ needs about .* `Filter.start` and"
    ):
        wakeline.read(days)
    monkeypatch.setattr("wakeline.tracks.fleet.OVERVIEW_FIXES", 1000)
    with pytest.raises(WakelineError, match=r"fixes at once needs about 3 MB .* `Filter.area`"):
        fleet.load()
    for algorithm in ("gbwtc", "tug-profile", "erl-dtc", "identify"):
        with pytest.raises(WakelineError, match=r"needs about .* is free\. (Take|Give) "):
            wakeline.run(algorithm, fleet, device="cpu")


@pytest.mark.skipif(sys.platform != "linux", reason="cgroups are Linux's")
@pytest.mark.parametrize(
    ("line", "folder", "limit", "used"),
    [
        ("0::/a/b", "a", "memory.max", "anon"),
        ("4:memory:/a", "memory", "memory.limit_in_bytes", "total_rss"),
    ],
)
def test_a_containers_limit_is_respected(tmp_path, monkeypatch, line, folder, limit, used):
    (tmp_path / "cgroup").write_text(f"1:cpu:/\n{line}\n")
    (tmp_path / folder).mkdir()
    (tmp_path / folder / limit).write_text("90000000\n")
    (tmp_path / folder / "memory.stat").write_text(f"file 50000000\n{used} 20000000\n")
    monkeypatch.setattr(memory, "_MEMBERSHIP", tmp_path / "cgroup")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    assert memory.free_bytes() == 70_000_000


def test_the_user_can_set_the_memory(days, monkeypatch):
    monkeypatch.setenv("WAKELINE_MEMORY_GB", "0.001")
    assert memory.free_bytes() == 0
    monkeypatch.setenv("WAKELINE_MEMORY_GB", "lots")
    with pytest.raises(WakelineError, match="number of gigabytes"):
        wakeline.read(days)
