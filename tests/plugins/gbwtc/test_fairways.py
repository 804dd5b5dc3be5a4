"""Fairways and unusual trips, on simulated traffic whose answers are known."""

import numpy as np
import polars as pl
import pytest
import shapely

import wakeline
from tests.simulated import GEOD, HOME, KNOT
from tests.traffic_scenes import degrees, voyage
from wakeline import Fleet
from wakeline_plugins.gbwtc import traffic

LANE_M = 2500  # from the middle of the scheme to the middle of each lane


def sailing(vessel, minute, *places, speed_kn=12, ship_type="cargo", **rest):
    sailed_m = np.append(0, np.cumsum(np.hypot(*np.diff(places, axis=0).T)))
    way = np.column_stack((minute + sailed_m / (speed_kn * KNOT * 60), places))
    return voyage(vessel, *way, ship_type=ship_type, noise_m=3, **rest)


def scheme(each=20, origin=HOME, **rest):
    """Two one-way lanes, 60 km long. Each ship is heard on its own part of one."""
    rng, ships = np.random.default_rng(0), []
    for side, name in ((1, "east"), (-1, "west")):
        for n in range(each):
            y, ends = -side * LANE_M + rng.normal(0, 200), rng.uniform(18_000, 30_000, 2)
            way = (-side * ends[0], y), (side * ends[1], y)
            speed_kn = rng.uniform(11, 14)
            ships.append(
                sailing(f"{name} {n}", 25 * n, *way, speed_kn=speed_kn, origin=origin, **rest)
            )
    return ships


def features(result, name):
    return next(layer.features for layer in result.layers if layer.name == name)


def at(result, xy, origin=HOME, layer="lanes"):
    """The rows of a layer of areas that hold a place."""
    rows, (lon, lat) = features(result, layer), degrees([xy], origin)[0]
    turns = lon + np.array([[-360], [0], [360]])
    return rows.filter(shapely.contains_xy(shapely.from_wkb(rows["geometry"]), turns, lat).any(0))


@pytest.mark.parametrize("origin", [HOME, (179.99, -25.0)], ids=str)
def test_a_separation_scheme_is_two_one_way_lanes(read, origin):
    ships = scheme(origin=origin, length=120)
    result = wakeline.run("gbwtc", read(*ships))
    for side, direction in ((1, "E"), (-1, "W")):
        (number,) = at(result, (500, -side * LANE_M), origin)["fairway"]
        (lane,) = result.table("fairways").filter(fairway=number).to_dicts()
        assert (lane["direction"], lane["one_way"]) == (direction, True)
        assert lane["passages"] == lane["cargo"] == lane["length_100_to_200m"] == 20
        assert 11 < lane["speed_p10_kn"] < lane["speed_p90_kn"] < 14
        assert (lane["offset_m"], lane["spread_m"]) == pytest.approx((0, 200), abs=60)
        assert 800 < lane["width_m"] < 1600
        own = result.trips.filter(pl.col("vessel").str.starts_with("east" if side > 0 else "west"))
        assert own["fairways"].str.split(" ").list.contains(str(number)).all()
    assert at(result, (500, 0), origin).is_empty()
    assert result.trips["fairway_pct"].median() > 95
    assert result.metrics["unusual"] == 0


def test_lines_meet_where_the_traffic_divides(read):
    rng, ships = np.random.default_rng(1), []
    for n in range(32):
        way = np.array([(-30_000, 0), (0, 0), (25_000, 18_000 * (-1) ** n)]) + rng.normal(0, 150, 2)
        ships.append(sailing(f"v{n}", 30 * n, *way[:: 1 if n % 4 < 2 else -1]))
    lines = features(wakeline.run("gbwtc", read(*ships)), "fairways")
    assert not lines["one_way"].any()
    assert lines["length_nm"].sum() * 1852 == pytest.approx(30_000 + 2 * 30_800, rel=0.1)
    shapes = shapely.from_wkb(lines["geometry"])
    ends = shapely.get_coordinates([shapely.get_point(shapes, end) for end in (0, -1)]).round(6)
    places, meeting = np.unique(ends, axis=0, return_counts=True)
    (junction,) = places[meeting == 3]
    assert GEOD.inv(*junction, *HOME)[2] < 4000


def test_a_fishing_ground_is_an_area_and_no_tangle(read):
    rng, boats = np.random.default_rng(2), []
    for n in range(14):
        hauls = rng.uniform(-6000, 6000, (14, 2))
        boats.append(sailing(f"v{n}", 0, *hauls, speed_kn=3.5, ship_type="fishing"))
    result = wakeline.run("gbwtc", read(*boats))
    assert result.metrics["fairways"] == result.metrics["off_lane"] == 0
    assert at(result, (0, 0), layer="areas")["kind", "vessels"].rows() == [("fishing ground", 14)]


def odd_ships():
    east, start = np.arange(-15_000, 15_001, 250), (-25_000, -LANE_M)
    weave = np.column_stack((east, -LANE_M + 450 * np.sin(east / 700)))
    detour = start, (-12_000, -LANE_M), (-6000, -8000), (6000, -8000), (12_000, -LANE_M)
    pause = (0, *start), (65, 0, -LANE_M), (125, 0, -LANE_M), (190, 25_000, -LANE_M)
    return {
        "wrong way": (sailing("odd", 99, (20_000, -LANE_M), start), "sailed against the traffic"),
        "weaving": (sailing("odd", 99, *weave), "to either side of its course"),
        "cut across": (sailing("odd", 99, (0, -9000), (3000, 9000)), "cut across the tracks of"),
        "off-lane": (sailing("odd", 99, *detour, (25_000, -LANE_M)), "left the lanes for"),
        "fast": (sailing("odd", 99, start, (20_000, -LANE_M), speed_kn=30), "30.0 kn"),
        "stop": (voyage("odd", *pause, ship_type="cargo"), "stopped for 60 min in a fairway"),
    }


@pytest.mark.parametrize("departure", odd_ships())
def test_what_a_watch_officer_looks_for_is_told_in_a_sentence(read, tmp_path, departure):
    ship, words = odd_ships()[departure]
    wakeline.run("gbwtc", read(*scheme())).model.save(model := tmp_path / "model.safetensors")
    among_others = wakeline.run("gbwtc", read(*scheme(), ship))
    for result in (among_others, wakeline.run("gbwtc", read(ship), model=model)):
        (unusual,) = result.table("departures").to_dicts()
        assert (unusual["vessel"], unusual["departure"]) == ("odd", departure)
        assert words in unusual["reason"]


def test_a_ship_is_unusual_where_only_small_craft_go(read):
    way = (-10_000, 0), (10_000, 0)
    yachts = [sailing(f"v{n}", 9 * n, *way, speed_kn=7, ship_type="pleasure") for n in range(12)]
    result = wakeline.run("gbwtc", read(*yachts, sailing("ship", 0, *way, speed_kn=7)))
    assert result.table("departures")["vessel", "departure"].rows() == [("ship", "large ship")]


def test_a_trip_is_judged_by_its_own_kind(read):
    way = (-25_000, -LANE_M), (20_000, -LANE_M)
    launch = sailing("pilot", 99, *way, speed_kn=30, ship_type="pilot")
    assert wakeline.run("gbwtc", read(*scheme(), launch)).metrics["unusual"] == 0


def test_thin_traffic_is_not_enough_data_and_never_off_lane(read):
    far_out = sailing("far out", 0, (-20_000, 90_000), (20_000, 120_000))
    trips = wakeline.run("gbwtc", read(*scheme(), far_out)).trips
    assert trips.filter(vessel="far out")["status", "reason"].row(0) == ("not enough data", None)


def test_a_sample_of_a_large_fleet_finds_the_same_in_any_parts(read, monkeypatch):
    monkeypatch.setattr(traffic, "MAX_STATIONS", 1200)
    fleet = read(*scheme(40), odd_ships()["wrong way"][0])
    whole = wakeline.run("gbwtc", fleet)
    in_parts = wakeline.run("gbwtc", Fleet.of(fleet.load(), fleet.report, part_fixes=700))
    assert in_parts.table("fairways").equals(whole.table("fairways"))
    assert whole.table("fairways")["passages"].max() > 35  # all are counted, sampled or not
    assert whole.table("departures")["vessel"].to_list() == ["odd"]


def test_one_vessels_to_and_fro_at_work_is_the_last_route(read):
    dredger = [
        sailing("dredger", 100 * n, (0, 9000), (6000, 9000), trip=100 + n) for n in range(20)
    ]
    ships = [sailing(f"v{n}", 0, (0, 20 * n), (9000, 20 * n), trip=n) for n in range(6)]
    routes = wakeline.run("gbwtc", read(*dredger, *ships)).table("routes")
    assert routes["route", "trips", "at_work"].rows() == [
        ("Route 1 E", 6, False),
        ("Route 2 E", 20, True),
    ]
