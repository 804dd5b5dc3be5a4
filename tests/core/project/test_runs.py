"""Runs in a project: out of date, updated, using each other, and keeping numbers and names."""

from dataclasses import replace
from datetime import timedelta

import geopandas
import polars as pl
import pytest
import shapely

import wakeline
from tests import kitchen_sink
from tests.simulated import WAYS, passages, place
from tests.traffic_scenes import DOVER, calling, voyage
from wakeline import Filter, WakelineError
from wakeline.project import (
    Note,
    Project,
    add_files,
    add_run,
    open_project,
    outdated_runs,
    remove_import,
    save_project,
    update_runs,
)
from wakeline.project.runs import with_place_renamed

GATE = {"Gate": shapely.LineString(zip(*place([(6000, -300), (6000, 900)]), strict=True)).wkt}
SOUTH = {"south": [(0, -200), (300, -3000), (-500, -6000)]}


@pytest.fixture(scope="module")
def days(save):
    """On the second day the north route is the busiest, and a south route is new."""
    later = passages(WAYS | SOUTH, each=[6, 6, 80, 90], seed=1, vessels=30).with_columns(
        pl.col("time") + timedelta(days=1), pl.col("trip") + 1000, vessel="a" + pl.col("vessel")
    )
    return save(passages(each=[24, 20, 12], vessels=12)), save(later)


@pytest.fixture(scope="module")
def named(days):
    project = add_run(Project(wakeline.read(days[0])), "gbwtc")
    return project.with_run(project.run(1).renamed(0, "Main ferry").renamed(2, "North boat"))


def routes_of(result):
    found = result.trips.filter(pl.col("cluster") >= 0).select("label", "cluster").unique()
    return {
        label: (n, name)
        for label, n, name in found.join(result.clusters["cluster", "name"], "cluster").rows()
    }


NAMED = {"east": (0, "Main ferry E"), "west": (1, "Main ferry W"), "north": (2, "North boat")}


def test_a_name_is_for_both_directions(named):
    assert routes_of(named.result(1)) == NAMED
    restored = named.with_run(named.run(1).renamed(1, " "))
    assert routes_of(restored.result(1))["east"] == (0, "Route 1 E")


def test_an_update_keeps_the_routes_numbers_and_names(named, days, tmp_path):
    project = add_files(named, days[1])
    assert routes_of(wakeline.run("gbwtc", project.fleet))["north"] == (0, "Route 1 N")
    assert outdated_runs(project) == {1: "data was added"}
    project, messages = update_runs(project)
    assert (outdated_runs(project), messages, len(project.runs)) == ({}, [], 1)
    result = project.result(1)
    assert routes_of(result) == NAMED | {"south": (3, "Route 3 S")}
    assert result.table("routes").filter(route="North boat")["cluster", "pair", "trips"].rows() == [
        (2, 2, 92)
    ]

    result.export(tmp_path)
    applied = wakeline.run("gbwtc", wakeline.read(days[1]), model=tmp_path / "model.safetensors")
    assert routes_of(applied) == routes_of(result)
    project = add_run(project, "gbwtc", {"model": "run:1"}, Filter(start="2024-03-15"))
    assert routes_of(project.result(2)) == routes_of(result)


def test_a_name_that_is_not_found_again_is_reported(named, days, save):
    only_south = pl.read_parquet(days[1]).filter(label="south")
    _, (message,) = update_runs(remove_import(add_files(named, save(only_south)), 1))
    assert message == "Run 1 no longer finds: Main ferry, North boat."


def test_fairways_keep_their_numbers_and_names(days):
    def fairway_of(result, label):
        return result.trips.filter(label=label)["fairways"].drop_nulls().mode()[0]

    project = add_run(Project(wakeline.read(days[0])), "gbwtc")
    number = fairway_of(project.result(1), "east")
    project = project.with_run(project.run(1).renamed(f"Fairway {number}", "The Sound"))
    project = add_files(project, days[1])
    assert fairway_of(wakeline.run("gbwtc", project.fleet), "east") != number
    result = update_runs(project)[0].result(1)
    assert fairway_of(result, "east") == number
    assert set(result.table("fairways").filter(fairway=int(number))["name"]) == {"The Sound"}


def test_berths_keep_their_numbers_and_names(save):
    def calls(east_m, count, first):
        return [
            calling(f"{east_m} {n}", first + 100 * n, (east_m, 0), 30, -1, origin=DOVER)
            for n in range(count)
        ]

    project = add_run(Project(wakeline.read(save(*calls(0, 3, 0)))), "zones")
    project = project.with_run(project.run(1).renamed("Berth 1", "Pier <9>"))
    project, _ = update_runs(add_files(project, save(*calls(0, 1, 2000), *calls(-600, 6, 2000))))
    result = project.result(1)
    assert dict(result.table("zones")["zone", "visits"].rows()) == {"Pier <9>": 4, "Berth 2": 6}
    assert set(result.table("visits")["zone"]) == {"Pier <9>", "Berth 2"}


def test_a_note_follows_its_trip_across_midnight(save):
    rows = voyage("b", (0, 0, 0), (200, 60_000, 0))
    registry = kitchen_sink.registry()
    project = add_run(Project(wakeline.read(save(rows[:100]))), "sink", registry=registry)
    note = Note(*project.fleet.trips["track", "start", "end"].row(0), "Survey")
    project = project.with_run(replace(project.run(1), notes=[note]).renamed(1, "Fast"))
    project = add_files(project, save(rows[100:], voyage("a", (0, 0, 900), (200, 60_000, 900))))
    for one in (project, update_runs(project, registry=registry)[0]):
        noted = one.result(1).trips.filter("explained")
        assert noted["vessel", "trip", "note", "cluster_name"].rows() == [
            ("b", 1, "Survey", "Fast")
        ]
    assert noted["fixes"][0] == rows.height


@pytest.mark.parametrize("algorithm", ["gbwtc", "events", "zones", "density"])
@pytest.mark.parametrize("gone", [None, 1, 2])
def test_a_run_that_is_out_of_date_still_exports(days, save, tmp_path, algorithm, gone):
    project = add_run(add_files(Project(wakeline.read(days[0])), days[1]), algorithm)
    more = pl.read_parquet(days[0]).with_columns(pl.col("time") + timedelta(days=3))
    project = add_files(project, save(more))
    project = remove_import(project, gone) if gone else project
    project.result(1).export(tmp_path, formats=["map", "tables", "layers", "kml"])
    trips = geopandas.read_file(tmp_path / "layers.gpkg", layer="trips")
    assert (len(trips), trips.geometry.isna().sum()) == ({None: 238, 1: 182, 2: 56}[gone], 0)


def test_a_run_of_an_earlier_period_stays_up_to_date(days):
    project = add_run(Project(wakeline.read(days[0])), "gbwtc", keep=Filter(end="2024-03-14T20:00"))
    grown = add_files(project, days[1])
    assert not outdated_runs(grown)
    assert grown.result(1).trips.equals(project.result(1).trips)


def test_a_place_has_changed_only_if_its_shape_has(days):
    places = {"Gate": "linestring(1.50 51.0,1.50 51.10)"}
    project = replace(Project(wakeline.read(days[0])), places=places)
    project = add_run(project, "passage-lines", {"lines": "place:"})
    assert not outdated_runs(project)
    moved = replace(project, places={"Gate": "LINESTRING (1.5 51, 1.5 51.2)"})
    assert outdated_runs(moved) == {1: "its places have changed"}


def test_a_line_that_was_renamed_in_a_run_keeps_that_name(days):
    project = add_run(Project(wakeline.read(days[0])), "passage-lines", {"lines": GATE})
    project = project.with_run(project.run(1).renamed("Gate", "Narrows"))
    project, messages = update_runs(add_files(project, days[1]))
    assert (set(project.result(1).table("lines")["line"]), messages) == ({"Narrows"}, [])


def test_lines_become_places_that_any_run_can_take(days):
    project = add_run(Project(wakeline.read(days[0])), "passage-lines", {"lines": GATE})
    assert (project.places, project.run(1).settings) == (GATE, {"lines": "place:Gate"})
    project = add_run(project, "passage-lines", {"lines": "place:"}, Filter(vessels=["v0"]))
    assert ([run.result.metrics["crossings"] for run in project.runs], outdated_runs(project)) == (
        [44, 4],
        {},
    )
    project = with_place_renamed(project, "Gate", "Narrows")
    assert set(outdated_runs(project).values()) == {"its places have changed"}
    assert set(update_runs(project)[0].result(1).table("crossings")["line"]) == {"Narrows"}
    with pytest.raises(WakelineError, match=r"no line 'Gate'. Its lines are: Narrows"):
        add_run(project, "passage-lines", {"lines": "place:Gate"})


def test_a_run_takes_another_runs_output_and_is_updated_after_it(named, days):
    project = add_run(named, "zones", {"zones": "run:1/corridors"})
    project = add_run(project, "density", keep=Filter(clusters=[2], run=1))
    assert set(project.result(2).table("zones")["zone"]) == {name for _, name in NAMED.values()}
    with pytest.raises(WakelineError, match="Run 2 was made from"):
        project.without_run(1)
    project, _ = update_runs(add_files(project, days[1]))
    assert "Route 3 S" in project.result(2).table("zones")["zone"]
    assert set(project.result(3).fleet.trips["label"]) == {"north"}
    assert outdated_runs(add_run(project, "gbwtc", replacing=1)) == dict.fromkeys(
        [2, 3], "run 1 has changed"
    )


def test_a_run_that_fails_stays_and_the_others_are_updated(named, days):
    project = add_run(named, "sink", registry=kitchen_sink.registry())
    project, (message,) = update_runs(add_files(add_run(project, "density"), days[1]))
    assert (list(outdated_runs(project)), message[:21]) == ([2], "Run 2 was not updated")


def test_runs_are_exported_together(named, command, tmp_path):
    save_project(add_run(named, "passage-lines", {"lines": GATE}), path := tmp_path / "a.wakeline")
    assert command("export", path, 2, 1, "-o", tmp_path / "out")[0] == 0
    routes = geopandas.read_file(tmp_path / "out" / "layers.gpkg", layer="run1_routes")
    assert set(routes["name"]) == {name for _, name in NAMED.values()}
    assert pl.read_csv(tmp_path / "out" / "crossings.csv").height == 44
    page = (tmp_path / "out" / "map.html").read_text("utf-8")
    assert ("Routes (run 1)" in page, "Passage lines" in page) == (True, True)


def test_a_day_on_the_command_line(days, command, tmp_path):
    (folder := tmp_path / "daily").mkdir()
    (folder / "1.parquet").write_bytes(days[0].read_bytes())
    path = tmp_path / "a.wakeline"
    assert "Added import 1" in command("add", path, "--follow", folder)[1]
    assert "Kept as run 1" in command("run", "gbwtc", path, "--save", "--least-trips", 8)[1]
    assert command("run", "density", path, "-o", tmp_path / "out", "--format", "geotiff")[0] == 0
    assert command("update", path)[1].strip() == "All is up to date."
    (folder / "2.parquet").write_bytes(days[1].read_bytes())
    assert "Added import 2" in command("update", path)[1]
    (run,) = open_project(path).runs
    assert (run.result.trips.height, run.settings) == (238, {"least_trips": 8})
    for arguments, cause in (
        (("run", "gbwtc", days[0], "--save"), "Only a project can keep a run"),
        (("run", "gbwtc", path), "-o"),
        (("add", days[0], days[1]), "the project comes first"),
        (("add", path, tmp_path / "missing.csv"), "missing.csv"),
        (("run", "compare", path, "--before", 7, "--save"), "no run 7"),
    ):
        status, _, message = command(*arguments)
        assert (status, cause in message) == (2, True), message


def test_two_runs_are_compared(days):
    project = add_files(Project(wakeline.read(days[0])), days[1])
    for keep in (Filter(end="2024-03-14"), Filter(start="2024-03-15")):
        project = add_run(project, "gbwtc", {"least_trips": 8}, keep)
    changes = add_run(project, "compare", {"before": 1, "after": 2}).result(3).table("changes")
    assert set(changes.filter(layer="Routes")["name", "change", "before", "after"].rows()) == {
        ("Route 1 E", "gone", 24, 0),
        ("Route 1 W", "gone", 20, 0),
        ("Route 2 N", "busier", 12, 80),
        ("Route 3 S", "new", 0, 90),
    }


def test_runs_that_share_no_numbers_are_compared_by_their_shapes(days):
    before, after = (wakeline.run("gbwtc", wakeline.read(day)) for day in days)
    result = wakeline.run("compare", after.fleet, before=before, after=after)
    routes = result.table("changes").filter(layer="Routes")
    assert {name[-1]: change for name, change in routes["name", "change"].rows()} == {
        "E": "quieter", "W": "quieter", "N": "busier", "S": "new"
    }  # fmt: skip
    assert len(result.to_geopandas("routes_changes").geometry.dropna()) == 4


def test_one_run_is_compared_over_two_periods(save):
    """Equal traffic is the same, even where the periods differ in length."""
    steady = [voyage(f"s{n}", (60 * n, 5000, 0), (60 * n + 10, 7000, 0)) for n in range(72)]
    late = [
        voyage(f"l{n}", (2900 + 60 * n, 5000, 5000), (2910 + 60 * n, 7000, 5000)) for n in range(20)
    ]
    north = shapely.LineString(zip(*place([(6000, 4000), (6000, 6000)]), strict=True))
    counted = wakeline.run(
        "passage-lines", fleet := wakeline.read(save(*steady, *late)), lines=GATE | {"North": north}
    )
    changes = wakeline.run("compare", fleet, before=counted, split="2024-03-16T08:00").table(
        "changes"
    )
    assert changes["name", "change", "before", "after"].rows() == [
        ("North", "new", 0, 20),
        ("Gate", "about the same", 48, 24),
    ]
    with pytest.raises(WakelineError, match="must lie between"):
        wakeline.run("compare", fleet, before=counted, split="2025-01-01")
