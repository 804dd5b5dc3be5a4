"""Passage lines, against shapely and against scenes whose answers are known."""

import json
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
import shapely
import shapely.ops
from hypothesis import given, settings
from hypothesis import strategies as st

import wakeline
from tests import traffic_scenes as scenes
from tests.simulated import GEOD, START, along, place, track
from tests.traffic_scenes import ORIGINS, degrees, minutes, passing, seconds, silent, voyage
from wakeline import Fleet, WakelineError

GATE = shapely.LineString(degrees([(-1000, 0), (1000, 0)]))
STEP_DEG = 1 / 512  # exact in binary, so that fixes fall exactly on lines


def crossings(fleet, *lines, **values):
    return wakeline.run("passage-lines", fleet, lines=lines, **values).table("crossings")


def on_lattice(steps, lon=0):
    x, y = np.array(steps, float).T * STEP_DEG
    times = [START + timedelta(minutes=n) for n in range(len(x))]
    return pl.DataFrame(
        {"vessel": "a", "time": times, "lon": (lon + x + 180) % 360 - 180, "lat": y}
    )


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.sampled_from(ORIGINS))
def test_crossings_agree_with_shapely(read, seed, origin):
    rng = np.random.default_rng(seed)
    fleet = read(scenes.random_walks(rng, origin))
    drawn = [degrees(rng.uniform(-3000, 3000, (rng.integers(2, 7), 2)), origin) for _ in range(2)]
    expected = []
    for vessel, leg, began, ended in scenes.legs_of(fleet, origin):
        for number, corners in enumerate(drawn, 1):
            line = shapely.LineString(scenes.unwrapped(corners, origin))
            for point in shapely.get_parts(leg & line) if leg.intersects(line) else ():
                time = began + leg.project(point, normalized=True) * (ended - began)
                before = shapely.ops.substring(line, 0, line.project(point))
                expected.append((time, vessel, str(number), GEOD.geometry_length(before)))
    expected = pl.DataFrame(sorted(expected), ["time", "vessel", "line", "along_m"], orient="row")

    in_parts = Fleet.of(fleet.load(), fleet.report, part_fixes=50)
    found = crossings(in_parts, *map(shapely.LineString, drawn), longest_leg_min=30)
    assert found["vessel", "line"].rows() == expected["vessel", "line"].rows()
    assert seconds(found["time"]) == pytest.approx(expected["time"].to_numpy(), abs=0.002, rel=0)
    assert found["along_m"].to_numpy() == pytest.approx(expected["along_m"].to_numpy(), abs=2)


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.sampled_from([0, 180]), st.booleans())
def test_fixes_on_a_line_and_on_its_corners_count_once_for_each_change_of_side(
    read, seed, lon, turned
):
    rng = np.random.default_rng(seed)
    steps = np.cumsum(rng.integers(-1, 2, (60, 2)), axis=0)
    corners = np.column_stack((np.arange(-80, 81), np.cumsum(rng.integers(-1, 2, 161))))
    corners[:, 1] -= corners[80, 1]
    side = np.sign(steps[:, 1] - np.interp(steps[:, 0], *corners.T))
    if turned:
        steps, corners = steps[:, ::-1], corners[:, ::-1]
    line = shapely.LineString(on_lattice(corners, lon)["lon", "lat"].to_numpy())
    off = np.flatnonzero(side)
    within = slice(off[0], off[-1] + 1)
    found = crossings(read(on_lattice(steps[within], lon)), line, steady=False)
    assert found.height == np.count_nonzero(np.diff(side[off]))


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize(
    ("rows", "count"),
    [([-2, -1, 0, 1, 2], 1), ([-2, -1, 0, -1, -2], 0), ([-2, -1, 0], 0), ([0, 1, 2], 0)],
    ids=["through", "touch", "ends on it", "starts on it"],
)
def test_a_fix_exactly_on_a_line(read, rows, count, way):
    fleet = read(on_lattice([(0, way * row) for row in rows]))
    found = crossings(fleet, shapely.LineString([(-1, 0), (1, 0)]))
    assert minutes(found["time"]).tolist() == [2] * count


def test_a_gap_is_bridged_only_where_the_vessel_held_on(read):
    held_on = silent(passing("held on", 60, (0, 0), 0, minutes=60), 40, 80)
    paused = silent(
        voyage("paused", (0, 0, -9000), (25, 0, -1500), (95, 0, 1500), (120, 0, 9000)), 25, 95
    )
    fleet = read(held_on, paused)
    result = wakeline.run("passage-lines", fleet, lines=GATE)
    found = result.table("crossings")
    assert found["vessel", "estimated"].rows() == [("held on", True)]
    assert minutes(found["time"]) == pytest.approx([60], abs=0.1)
    assert (result.metrics["unjudged_vessels"], result.metrics["unjudged_h"]) == (1, 1.2)
    assert "1 vessel could not be judged for 1.2 h" in result.summary
    assert crossings(fleet, GATE, longest_leg_min=90).height == 2
    strict = wakeline.run("passage-lines", fleet, lines={"Gate": GATE}, longest_leg_min=30)
    assert "No vessel crosses 'Gate'" in strict.record.warnings[0]


def test_no_gap_is_bridged_over_land(read):
    """Both hold their course and speed, but Bornholm lies in the way of one."""
    ships = [
        silent(passing(vessel, 200, (0, 0), 90, 12, 150, origin=(14.9, lat)), 110, 290)
        for vessel, lat in (("over the island", 55.13), ("south of it", 54.85))
    ]
    line = shapely.LineString([(14.9, 54.7), (14.9, 55.3)])
    assert crossings(read(*ships), line)["vessel"].to_list() == ["south of it"]


@pytest.mark.parametrize("options", [{}, {"gap_min": 90}], ids=str)
def test_hourly_fixes_are_counted(read, options):
    rows = passing("a", 0, (0, 900), 0, minutes=300, step_s=3600)
    assert crossings(read(rows, **options), GATE)["estimated"].to_list() == [True]


def test_the_longest_leg_is_the_gap_that_the_file_was_read_with(read):
    way = (0, 0, -9000), (25, 0, -1500), (75, 0, 1500), (100, 0, 9000)
    rows = silent(voyage("a", *way), 25, 75)
    for gap_min, trips, count in ((60, 1, 1), (40, 2, 0)):
        fleet = read(rows, gap_min=gap_min)
        assert (fleet.trips.height, crossings(fleet, GATE).height) == (trips, count)


@pytest.mark.parametrize(("leaves_m", "count"), [(3000, 1), (-3000, 0)])
def test_a_vessel_that_lies_on_the_line_is_not_counted_at_every_swing(read, leaves_m, count):
    way = (0, 0, -3000), (10, 0, -12), (11, 0, 0), (200, 0, 0), (210, 0, leaves_m)
    fleet = read(voyage("a", *way, noise_m=3))
    assert crossings(fleet, GATE).height == count
    assert crossings(fleet, GATE, steady=False).height > 50


@pytest.mark.parametrize(
    ("corners", "course", "direction"),
    [
        ([(-900, 0), (900, 0)], 10, "northbound"),
        ([(900, 0), (-900, 0)], 10, "northbound"),
        ([(0, -900), (0, 900)], 250, "westbound"),
        ([(100, 900), (-100, -900)], 120, "eastbound"),
        ([(-900, 0), (900, 0), (0, 30_000), (-900, 0)], 0, "inbound"),
        ([(900, 0), (-900, 0), (0, 30_000), (900, 0)], 180, "outbound"),
    ],
)
def test_directions_do_not_depend_on_how_a_line_was_drawn(read, corners, course, direction):
    found = crossings(read(passing("a", 0, (0, 0), course)), shapely.LineString(degrees(corners)))
    assert found["direction"].to_list() == [direction]


def test_a_line_in_pieces_either_side_of_180_is_one_line(read):
    halves = shapely.MultiLineString([[(179.99, -20), (180, -20)], [(-179.99, -20), (-180, -20)]])
    fleet = read(*(passing(f"v{x}", 0, (x, 0), 0, origin=(180, -20)) for x in (-500, 0, 500)))
    found = crossings(fleet, halves).sort("along_m")
    assert found["direction"].to_list() == ["northbound"] * 3
    assert np.diff(found["along_m"]) == pytest.approx([500, 500], abs=1)


def test_the_counts(read):
    north = [
        passing(f"n{n}", 60 * n + 5, (300 + n, 0), 0, 12, ship_type="tanker") for n in range(3)
    ]
    south = passing("s", 24 * 60 + 5, (-450, 0), 180, 8, ship_type="tug")
    result = wakeline.run("passage-lines", read(*north, south), lines=GATE, local_time="Asia/Tokyo")

    def used(table, column):
        return result.table(table).filter(pl.col("crossings") > 0)[column, "crossings"].rows()

    figures = result.table("lines")["direction", "crossings", "median_speed_kn", "mean_along_m"]
    assert figures.rows() == [("northbound", 3, 12, 1301), ("southbound", 1, 8, 550)]
    assert used("by_ship_type", "ship_type") == [("tanker", 3), ("tug", 1)]
    assert used("by_hour", "hour") == [(17, 1), (18, 1), (19, 1), (17, 1)]
    assert used("by_weekday", "weekday") == [("Thu", 3), ("Fri", 1)]
    assert used("lateral", "along_m") == [(1350, 3), (550, 1)]
    assert result.table("crossings")["trip"].to_list() == [1, 2, 3, 4]


def test_the_command_writes_the_crossings(save, command, tmp_path):
    feature = {
        "type": "Feature",
        "properties": {"name": "=Gate"},
        "geometry": GATE.__geo_interface__,
    }
    lines = save(json.dumps(feature), name="gate.geojson")
    tracks = save(passing("a", 0.51, (0, 0), 0))
    assert command("run", "passage-lines", tracks, "--lines", lines, "-o", tmp_path)[0] == 0
    row = pl.read_csv(tmp_path / "crossings.csv").row(0, named=True)
    assert (row["line"], row["vessel"], row["time"][:19]) == ("'=Gate", "a", "2024-03-14T08:00:30")


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({}, "no line"),
        ({"lines": []}, "no line"),
        ({"lines": "LINESTRING (1 1, 1 1)"}, "no length"),
        ({"lines": shapely.box(0, 0, 1, 1)}, "is a polygon"),
        ({"lines": GATE, "local_time": "Mars"}, "no time zone"),
    ],
)
def test_what_cannot_be_counted_is_refused(harbour, values, message):
    with pytest.raises(WakelineError, match=message):
        wakeline.run("passage-lines", harbour, **values)


def test_three_mondays_do_not_outweigh_two_tuesdays(read):
    """One crossing a day, from a Monday to the Monday two weeks on. One Tuesday has no data."""
    monday, way = START.replace(day=4, hour=0), along([(-1000, 0), (1000, 0)], 11)
    days = [monday + timedelta(days=n) for n in range(15) if n != 8]
    last = track(way[:3], vessel="b", start=monday + timedelta(days=14, hours=23, minutes=50))
    fleet = read(*(track(way, start=day) for day in days), last)
    line = shapely.LineString(zip(*place([(0, -500), (0, 500)]), strict=True))
    rows = wakeline.run("passage-lines", fleet, lines=[line]).table("by_weekday")
    rows = rows.filter(direction="eastbound")
    assert rows["crossings"].to_list() == [3, 1, 2, 2, 2, 2, 2]
    assert rows["crossings_a_day"].to_list() == [1] * 7
