"""Zones, against shapely and against scenes whose answers are known."""

import numpy as np
import polars as pl
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

import wakeline
from tests import traffic_scenes as scenes
from tests.traffic_scenes import (
    DOVER,
    ORIGINS,
    calling,
    degrees,
    minutes,
    passing,
    seconds,
    silent,
    voyage,
)
from wakeline import Fleet, WakelineError

TAVEUNI = (179.998, -16.975)  # by its south shore, at 180 degrees


def square(x, y, side_m=1000):
    return shapely.Polygon(
        degrees(np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * side_m / 2 + (x, y))
    )


def star(rng, radius_m, origin):
    angles = np.linspace(0, 2 * np.pi, 9)[:-1] * rng.choice([-1, 1])
    corners = rng.uniform(0.4, 1, 8) * radius_m * np.exp(1j * angles)
    return degrees(np.column_stack((corners.real, corners.imag)), origin)


def stays(fleet, zone, origin):
    """Each leg clipped to the zone, and joined to the piece before where the two meet."""
    found = []
    for vessel, leg, began, ended in scenes.legs_of(fleet, origin):
        pieces = [piece for piece in shapely.get_parts(leg & zone) if piece.length]
        shares = [shapely.line_locate_point(leg, p.boundary.geoms, normalized=True) for p in pieces]
        for entry, left in sorted(sorted(began + share * (ended - began)) for share in shares):
            if found and found[-1][0] == vessel and abs(found[-1][2] - entry) < 1e-4:
                found[-1][2] = left
            else:
                found.append([vessel, entry, left])
    return found


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.sampled_from(ORIGINS))
def test_visits_and_occupancy_agree_with_shapely(read, seed, origin):
    rng = np.random.default_rng(seed)
    fleet = read(scenes.random_walks(rng, origin))
    rings = {
        "holed": [star(rng, 3000, origin), star(rng, 800, origin)],
        "small": [star(rng, 1500, origin)],
    }
    zones = {name: shapely.Polygon(shell, holes) for name, (shell, *holes) in rings.items()}
    in_parts = Fleet.of(fleet.load(), fleet.report, part_fixes=50)
    result = wakeline.run(
        "zones", in_parts, zones=zones, silence_h=0, step_min=10, longest_leg_min=30
    )
    for name, drawn in rings.items():
        shell, *holes = (scenes.unwrapped(ring, origin) for ring in drawn)
        expected = stays(fleet, shapely.Polygon(shell, holes), origin)
        times = np.array([stay[1:] for stay in expected]).reshape(-1, 2)
        visits = result.table("visits").filter(pl.col("entry") < pl.col("exit"), zone=name)
        visits = visits.sort("vessel", "entry")
        assert visits["vessel"].to_list() == [stay[0] for stay in expected]
        found = np.column_stack((seconds(visits["entry"]), seconds(visits["exit"])))
        assert found == pytest.approx(times, abs=0.002, rel=0)

        for _, time, mean, most in result.table("occupancy").filter(zone=name).rows()[1:-1]:
            within = np.clip(times - time.timestamp(), 0, 600)
            present = [((within[:, 0] <= t) & (t < within[:, 1])).sum() for t in within[:, 0]]
            assert (mean, most) == (
                pytest.approx(np.diff(within).sum() / 600, abs=1e-3),
                max(present, default=0),
            )


def test_a_zone_in_two_pieces_at_180_gives_one_visit(read):
    halves = shapely.MultiPolygon(
        [shapely.box(179.99, -1, 180, 1), shapely.box(-180, -1, -179.99, 1)]
    )
    fleet = read(passing("a", 0, (0, 0), 90, origin=(180, 0)))
    zones = {"split": halves, "world": shapely.box(-180, -90, 180, 90)}
    visits = wakeline.run("zones", fleet, zones=zones).table("visits")
    assert visits["zone"].to_list() == ["world", "split"]
    assert visits["dwell_min"].to_list() == pytest.approx([40, 2226.4 / 308.67], abs=0.01)


def test_a_track_along_a_shared_edge_is_in_one_zone(read):
    rows = passing("a", 0, (0, 0), 0, origin=(0, 0)).with_columns(lon=0.0)
    zones = [shapely.box(-1, -1, 0, 1), shapely.box(0, -1, 1, 1)]
    assert wakeline.run("zones", read(rows), zones=zones).table("visits")[
        "dwell_min"
    ].to_list() == [40]


@pytest.mark.parametrize("way", [1, -1])
def test_a_visit_from_a_fix_on_one_edge_to_a_fix_on_the_other(read, way):
    rows = voyage("a", (0, 0, 0), (5, 0, 0)).with_columns(lon=way * (pl.row_index() / 256), lat=0.0)
    zone = shapely.box(way * 2 / 256, -1, way * 3 / 256, 1)
    visits = wakeline.run("zones", read(rows), zones=zone).table("visits")
    assert (*minutes(visits["entry"]), *minutes(visits["exit"])) == (2, 3)


def test_a_self_crossing_zone_is_all_that_it_encloses(read):
    bow_tie = shapely.Polygon(degrees([(-1000, -1000), (1000, 1000), (1000, -1000), (-1000, 1000)]))
    result = wakeline.run("zones", read(passing("a", 0, (0, 500), 90)), zones=[bow_tie])
    assert result.table("visits")["dwell_min"].to_list() == pytest.approx(
        [500 / 308.67] * 2, abs=0.01
    )
    assert "crosses itself" in result.record.warnings[0]


def test_a_gap_ends_a_visit_unless_the_vessel_lay_still(read):
    moored = silent(calling("moored", 0, (0, 0), 600), 30, 500)
    away = silent(
        voyage("away", (0, -9000, 0), (40, -3000, 0), (80, -3000, 2000), (120, 9000, 2000)), 40, 80
    )
    visits = wakeline.run("zones", read(moored, away), zones=square(0, 0, 9000)).table("visits")
    assert visits["vessel", "entry_seen", "exit_seen", "silent_min"].rows()[1:] == [
        ("away", True, False, 0),
        ("away", False, True, 0),
    ]
    assert visits["vessel", "silent_min"].row(0) == ("moored", 470)


def test_ships_heard_in_bursts_make_one_visit_each(read):
    ships = [passing(f"v{n}", 7 * n, (0, 900 * n), 90, 12, minutes=600) for n in range(8)]
    bursts = [rows.filter(pl.row_index() % 95 < 4) for rows in ships]
    visits = wakeline.run("zones", read(*bursts), zones=square(0, 0, 100_000)).table("visits")
    assert visits["dwell_min"].to_list() == pytest.approx([100_000 / 1852 / 12 * 60] * 8, abs=1)


def test_a_vessel_that_lies_on_an_edge_makes_one_visit(read):
    fleet = read(calling("a", 0, (0, 500), 200, noise_m=3))
    visits = wakeline.run("zones", fleet, zones=square(0, 0)).table("visits")
    assert visits["dwell_min"].to_list() == pytest.approx([200], abs=8)
    assert wakeline.run("zones", fleet, zones=square(0, 0), steady=False).metrics["visits"] > 30


def test_breaches_of_a_speed_limit(read):
    fleet = read(
        passing("fast", 0, (0, 0), 90, 12),
        passing("between two fixes", 100, (0, 0), 90, 20, minutes=21, step_s=360),
        passing("slow", 200, (0, 0), 90, 5),
        voyage("slows in time", (300, -5490, 0), (310, -490, 0), (320, 490, 0), (330, 5490, 0)),
    )
    result = wakeline.run("zones", fleet, zones=square(0, 0), speed_limit_kn=6)
    breaches = result.table("breaches")
    assert breaches["vessel", "top_speed_kn"].rows() == [("between two fixes", 20), ("fast", 12)]
    assert breaches["over_min"].to_list() == pytest.approx([1.62, 2.7], abs=0.01)
    assert minutes(breaches["time"])[0] == pytest.approx(100)
    assert result.table("zones")["visits", "breaches"].row(0) == (4, 2)


def test_origins_and_destinations(read):
    there_and_back = (0, 0, 0), (20, 6000, 0), (40, 6000, 0), (60, 0, 0), (80, 0, 0), (100, 6000, 0)
    fleet = read(voyage("ferry", *there_and_back), passing("other", 0, (3000, 0), 90))
    zones = {"A": square(0, 0), "mid": square(3000, 0), "B": square(6000, 0)}
    zones["port"] = square(3000, 0, 50_000)
    flows = wakeline.run("zones", fleet, zones=zones).table("origin_destination")
    assert flows["origin", "destination", "moves", "vessels"].rows() == [
        ("A", "mid", 3, 2),
        ("mid", "B", 3, 2),
        ("B", "mid", 1, 1),
        ("mid", "A", 1, 1),
    ]
    stays_only = wakeline.run("zones", fleet, zones=zones, least_dwell_min=10)
    assert stays_only.table("origin_destination")["origin", "destination"].rows() == [("B", "A")]


@pytest.mark.parametrize("origin", [DOVER, TAVEUNI], ids=str)
def test_berths_and_anchorages_are_found_from_the_stops(read, origin):
    calls = [
        calling(f"{pier} {n}", 100 * n, (x, 0), 20, origin=origin, noise_m=3)
        for pier, x, count in (("west", 0, 7), ("east", 400, 6))
        for n in range(count)
    ]
    anchored = [
        calling(f"ship {n}", 0, (400 * n, -8000), 400, drift_m=150, origin=origin) for n in range(4)
    ]
    pause = calling("pause", 0, (9000, -9000), 5, origin=origin)
    result = wakeline.run("zones", read(*calls, *anchored, pause))
    zones = result.table("zones")
    assert zones["zone", "visits"].rows() == [("Berth 1", 7), ("Berth 2", 6), ("Anchorage 1", 4)]
    assert zones["median_dwell_min"].to_list() == [20, 20, 400]
    assert zones["lon", "lat"].to_numpy()[:2] == pytest.approx(
        degrees([(0, 0), (400, 0)], origin), abs=1e-4
    )
    assert result.table("stops").filter(vessel="pause")["zone", "dwell_min"].row(0) == (None, 5)


def test_nothing_is_a_berth_in_open_sea(read):
    calls = [calling(f"v{n}", 100 * n, (0, 0), 20, noise_m=3) for n in range(7)]
    result = wakeline.run("zones", read(*calls))
    assert (result.table("stops").height, result.table("zones").filter(kind="berth").height) == (
        7,
        0,
    )


def test_the_sample_shows_the_staten_island_ferrys_terminals():
    zones = wakeline.run("zones", wakeline.read(wakeline.SAMPLE)).table("zones")
    for lon, lat in ((-74.072, 40.644), (-74.013, 40.700)):
        there = zones.filter(
            (pl.col("lon") - lon).abs() < 0.002, (pl.col("lat") - lat).abs() < 0.002
        )
        assert there.filter(kind="berth")["visits"].max() > 100


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"zones": "POLYGON ((0 0, 1 1, 2 2, 0 0))"}, "no area"),
        ({"zones": "LINESTRING (0 0, 1 1)"}, "is a line"),
        ({"zones": "POLYGON EMPTY"}, "empty"),
        ({"zones": "POLYGON ((0 80, 120 80, -120 80, 0 80))"}, "round a pole"),
        ({"zones": shapely.box(5e5, 6e6, 6e5, 7e6)}, "not in degrees"),
        ({"speed_limit_kn": 5}, "needs zones"),
        ({"zones": [square(0, 0)] * 900, "step_min": 0.1}, "rows of occupancy"),
    ],
)
def test_what_cannot_be_used_is_refused(harbour, values, message):
    with pytest.raises(WakelineError, match=message):
        wakeline.run("zones", harbour, **values)
