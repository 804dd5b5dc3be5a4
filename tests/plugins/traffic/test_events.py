"""Events: planted ones are found, ordinary traffic is not, and the search equals brute force."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

import wakeline
from tests import traffic_scenes as scenes
from tests.simulated import GEOD, KNOT, track
from tests.traffic_scenes import (
    DOVER,
    ORIGINS,
    calling,
    circling,
    degrees,
    minutes,
    passing,
    seconds,
    silent,
    voyage,
)
from wakeline import Fleet
from wakeline_plugins.traffic.events import encounters as contacts


def events(fleet, **values):
    return wakeline.run("events", fleet, **values).table("events")


def causes(fleet, **values):
    return set(events(fleet, routine=True, **values)["event", "routine"].rows())


@pytest.mark.parametrize("origin", [*ORIGINS[:2], (-180.0, 58.0), (0.0, 0.0)], ids=str)
def test_planted_events_are_found_with_their_places_and_times(read, origin):
    at = {"origin": origin, "noise_m": 3}
    lane = [passing(f"lane {n}", 40 * n, (0, 20_000), 90, minutes=90, **at) for n in range(6)]
    fleet = read(
        *lane,
        silent(passing("dark", 100, (0, 21_000), 270, minutes=90, **at), 70, 130),
        circling("loiterer", 200, (-9000, 0), **at),
        passing("near 1", 300.5, (0, 0), 0, **at),
        passing("near 2", 300.5, (80, 0), 180, 14, step_s=47, **at),
        calling("meets 1", 400, (9000, 0), 90, drift_m=500, **at),
        calling("meets 2", 400, (9000, -60), 90, -1, drift_m=500, **at),
    )
    found = events(Fleet.of(fleet.load(), fleet.report, part_fixes=200))
    assert found["rank"].to_list() == [1, 2, 3, 4]
    assert found["score"].is_sorted(descending=True)
    found = found.sort("time")
    assert found["severity"].to_list() == ["low", "low", "high", "high"]
    assert found["event", "vessel", "other_vessel"].rows() == [
        ("gap", "dark", None),
        ("loitering", "loiterer", None),
        ("close approach", "near 1", "near 2"),
        ("rendezvous", "meets 1", "meets 2"),
    ]
    assert minutes(found["time"]) == pytest.approx([70, 200, 300.5, 400], abs=3)
    assert found["duration_min"].to_list() == pytest.approx([60, 120, 0.5, 90], abs=5)
    places = degrees([(9260, 21_000), (-9000, 0), (40, 0), (9250, -30)], origin)
    assert GEOD.inv(*places.T, *found["lon", "lat"].to_numpy().T)[2].max() < 300
    assert found["distance_m"][2] == pytest.approx(80, abs=8)
    assert (
        found["explanation"][0]
        == "dark fell silent at 10 kn for 60 min, and was next heard 10.0 nm away."
    )
    assert (found["start"] <= found["time"]).all()


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.sampled_from(ORIGINS), st.sampled_from([100, 400, 2000]))
def test_close_approaches_agree_with_measuring_every_second(read, monkeypatch, seed, origin, reach):
    monkeypatch.setattr(contacts, "_CHUNK_LEGS", 17)
    monkeypatch.setattr(contacts, "_SAMPLED", 2)
    fleet = read(scenes.random_walks(np.random.default_rng(seed), origin, 5, 25, 1500), gap_min=30)
    paths = {}
    for vessel, leg, began, ended in scenes.legs_of(fleet, origin):
        times = np.arange(began, ended + 1)
        places = [np.interp(times, (began, ended), axis) for axis in leg.xy]
        paths.setdefault(vessel, []).append(np.column_stack((times, *places)))
    paths = {vessel: np.vstack(legs) for vessel, legs in paths.items()}

    found = events(fleet, find="approaches", routine=True, approach_m=reach)
    for one, other in combinations(paths, 2):
        times, a, b = np.intersect1d(paths[one][:, 0], paths[other][:, 0], return_indices=True)
        apart_m = GEOD.inv(*paths[one][a, 1:].T, *paths[other][b, 1:].T)[2]
        pair = found.filter(vessel=one, other_vessel=other)
        listed = np.zeros(len(times), bool)
        for start, end, time, distance_m in zip(
            *map(seconds, pair["start", "end", "time"]), pair["distance_m"], strict=True
        ):
            during = (times >= start + 179) & (times <= end - 179)
            assert distance_m == pytest.approx(apart_m[during].min(), abs=7)
            assert distance_m == pytest.approx(np.interp(time, times, apart_m), abs=7)
            listed |= during
        assert listed[apart_m < reach - 2].all()


def test_ships_at_neighbouring_berths_are_no_rendezvous(read):
    def neighbours(stay_min, **rest):
        return [calling(f"v{n}", 20 * n, (80 * n, 0), stay_min, noise_m=2, **rest) for n in (0, 1)]

    never_move = [voyage(f"v{n}", (0, 80 * n, 0), (180, 80 * n, 0), noise_m=2) for n in (0, 1)]
    for at_sea in (neighbours(120), neighbours(600), neighbours(120, status="Moored")):
        assert events(read(*at_sea))["event", "severity"].rows() == [("rendezvous", "high")]
    for scene in (neighbours(120, origin=DOVER), neighbours(600, origin=DOVER), never_move):
        assert events(read(*scene)).is_empty()


def test_by_the_shore_only_vessels_that_drift_together_have_a_rendezvous(read):
    at = {"origin": DOVER, "noise_m": 3}

    def pair(drift_m):
        return [calling(f"v{side}", 0, (0, 25 * side), 90, side, drift_m, **at) for side in (-1, 1)]

    def shifting(side):
        quay = [(minute, x, 25 * side) for minute, x in ((0, 0), (40, 0), (50, 120), (90, 120))]
        return voyage(f"v{side}", (-15, 0, 4500 * side), *quay, (105, 0, 4500 * side), **at)

    assert events(read(*pair(120)))["event"].to_list() == ["rendezvous"]
    for scene in (pair(0), map(shifting, (-1, 1))):
        assert events(read(*scene), find="rendezvous").is_empty()


def test_a_pause_by_the_shore_excuses_a_ferry_and_no_loiterer(read):
    def to_and_fro(crossing_min, pause_min):
        turns = np.cumsum([0, *[crossing_min, pause_min] * (100 // crossing_min)])
        way = [(minute, 0, -900 * ((n + 1) // 2 % 2)) for n, minute in enumerate(turns)]
        return read(voyage("a", *way, origin=DOVER))

    assert causes(to_and_fro(12, 2)) == {("loitering", None)}
    for calls in (to_and_fro(4, 2), to_and_fro(12, 8)):
        assert causes(calls) == {("loitering", "at or near a berth")}


def test_ships_in_an_anchorage_neither_loiter_nor_meet_unless_alongside(read):
    ships = [calling(f"v{n}", 30 * n, (280 * n, 0), 200, drift_m=100) for n in range(5)]
    assert events(read(*ships)).is_empty()
    barge = calling("barge", 60, (30, -40), 60, -1, drift_m=30)
    assert events(read(*ships, barge))["event", "vessel", "other_vessel"].rows() == [
        ("rendezvous", "barge", "v0")
    ]


@pytest.mark.parametrize(
    ("kind", "cause"), [("tug", "a tug or pilot at work"), ("unknown", "sailing in company")]
)
def test_a_tug_at_work_is_no_near_miss(read, kind, cause):
    ship = voyage("ship", (0, 0, 0), (120, 20_000, 0), ship_type="tanker")
    meets_and_escorts = (
        (0, 9000, 40),
        (22, 3400, 40),
        (30, 5000, 40),
        (90, 15_000, 40),
        (110, 15_000, 5000),
    )
    fleet = read(ship, voyage("tug", *meets_and_escorts, ship_type=kind))
    assert events(fleet).is_empty()
    assert causes(fleet) == {("close approach", cause)}


def test_a_tug_on_passage_can_be_in_a_near_miss(read):
    fleet = read(
        passing("tug", 0, (0, 0), 0, ship_type="tug"), passing("ferry", 0, (30, 0), 90, 20)
    )
    assert events(fleet)["event"].to_list() == ["close approach"]


def test_in_a_narrow_channel_only_the_closest_passing_stands_out(read):
    meetings = [
        passing(f"{way} {n}", 90 * n, (x, 0), course)
        for n, apart_m in enumerate([120, 140, 20, 110, 90, 150, 130])
        for way, x, course in (("up", 0, 0), ("down", apart_m, 180))
    ]
    found = events(read(*meetings)).filter(pl.col("severity") != "low")
    assert found["vessel", "distance_m"].rows() == [("down 2", 20)]


def test_a_receivers_outage_is_one_event(read):
    ships = [passing(f"v{n}", 120, (0, 700 * n), 90, minutes=120) for n in range(30)]
    ships[0], ships[1] = silent(ships[0], 170, 220), silent(ships[1], 60, 200)
    result = wakeline.run("events", read(*(silent(ship, 60, 110) for ship in ships)))
    found = result.table("events")
    assert found["event", "vessel"].rows() == [("outage", None), ("gap", "v0")]
    assert found["explanation"][0].startswith("29 vessels fell silent together for about 50 min")
    assert result.table("routine").rows() == [("gap", "in a receiver's outage", 30)]


def test_three_ships_that_go_dark_together_among_others_are_no_outage(read):
    ships = [passing(f"v{n:02}", 120, (0, 1000 * n), 90, minutes=120) for n in range(12)]
    fleet = read(*(silent(ship, 60, 110) if n % 4 == 2 else ship for n, ship in enumerate(ships)))
    assert events(fleet)["event"].to_list() == ["gap"] * 3


@pytest.mark.parametrize("vessels", [1, 5])
def test_sailing_out_of_range_and_back_is_no_gap(read, vessels):
    fleet = read(
        *(
            silent(
                voyage(f"v{n}", (t, 0, 0), (t + 100, 30_000, 0), (t + 200, 0, 300)), t + 50, t + 150
            )
            for n, t in enumerate(range(0, 300 * vessels, 300))
        )
    )
    assert causes(fleet) == {("gap", "at the edge of coverage")}


def test_silence_at_rest_and_slow_reporting_are_no_gaps(read):
    moored = silent(calling("moored", 0, (0, 0), 600, -1, origin=DOVER), 30, 500)
    hourly = passing("hourly", 0, (0, 50_000), 90, minutes=300, step_s=3600)
    assert events(read(moored, hourly)).is_empty()


def test_a_vessel_that_loiters_in_one_place_daily_is_listed_once(read):
    fleet = read(*(circling("a", 1440 * day, (0, 0), ship_type="cargo") for day in range(3)))
    assert minutes(events(fleet, find="loitering")["time"]) == pytest.approx([0], abs=3)
    assert events(fleet, find="loitering", routine=True).height == 3


def test_the_thresholds_are_the_users(read):
    fleet = read(
        circling("a", 0, (0, 0), 40), passing("b", 0, (9000, 0), 0), passing("c", 0, (9400, 0), 180)
    )
    assert events(fleet).is_empty()
    assert events(fleet, loiter_min=30, approach_m=500).height == 2


def test_a_gap_counts_only_while_others_are_heard(read):
    dark = silent(passing("dark", 2000, (0, 0), 90, minutes=90), 1970, 2030)
    lane = [passing(f"v{n}", 100 * n, (0, 500), 270, minutes=90) for n in range(6)]
    witness = passing("witness", 2000, (0, 1500), 270, minutes=90)
    assert causes(read(dark, *lane)) == {("gap", "nobody else was heard there then")}
    assert causes(read(dark, *lane, witness)) == {("gap", None)}


def test_the_reception_is_learnt_from_where_vessels_are_lost(read):
    ships = [passing(f"v{n}", 300 * n, (0, 300 * n), 90, minutes=120) for n in range(8)]
    unheard_in_the_east = [silent(s, 300 * n + 30, 300 * n + 90) for n, s in enumerate(ships)]
    result = wakeline.run("events", read(*unheard_in_the_east))
    (areas,) = (layer.features for layer in result.layers if layer.name == "reception")
    shapes = shapely.from_wkb(areas["geometry"])
    for east_m, expected in ((-15_000, "good"), (18_000, "patchy")):
        there = shapely.contains_xy(shapes, *degrees([(east_m, 1000)])[0])
        assert areas["reception"].filter(there).to_list() == [expected]
    assert result.table("events").is_empty()


def test_going_dark_at_a_berth_and_coming_back_at_sea(read):
    way = (-15, 0, -4500), (0, 0, 0), (120, 0, 0), (300, 0, -15_000), (330, 0, -20_000)
    ship = silent(voyage("a", *way, origin=DOVER, ship_type="cargo"), 120, 300)
    (told,) = events(read(ship))["explanation"]
    assert told == "a fell silent at a berth for 3.0 h, and was next heard 8.1 nm away, at sea."


@pytest.mark.parametrize("heading", [True, False])
def test_a_drifting_ship_is_high(read, heading):
    rows = scenes.drifting("a", 60, 1.8, ship_type="tanker", noise_m=3)
    found = events(read(rows if heading else rows.drop("heading")))
    assert found["event", "severity"].rows() == [("drifting", "high")]
    assert "min, at 1.8 kn" in found["explanation"][0]


@pytest.mark.parametrize(("slowing_min", "count"), [(0.5, 1), (8, 0)])
def test_a_sudden_stop_is_told_from_slowing_down(read, slowing_min, count):
    at = np.arange(0, 1800, 10)
    speed_kn = np.interp(at / 60, (15, 15 + slowing_min), (14, 0))
    north_m = np.cumsum(speed_kn) * KNOT * 10
    rows = track(np.column_stack((0 * at, north_m)), 10, sog=speed_kn, ship_type="cargo")
    assert events(read(rows), find="sudden-stops").height == count


def test_passing_close_to_a_ship_at_rest(read):
    at_anchor = calling("anchored", 0, (0, 0), 300, ship_type="tanker")
    (told,) = events(read(at_anchor, passing("b", 150, (0, -40), 90, 14)), find="approaches")[
        "explanation"
    ]
    assert told.startswith("anchored at rest and b at 14 kn passed 40 m apart")


def test_two_ships_that_meet_at_speed_and_then_lie_still(read):
    ships = [voyage(f"v{s}", (0, 7400 * s, 0), (20, 10 * s, 0), (80, 10 * s, 0)) for s in (-1, 1)]
    first = events(read(*ships)).row(0, named=True)
    assert first["severity"] == "high"
    assert first["explanation"].endswith("as after a collision.")


def test_severity_grows_with_size_speed_and_rarity(read):
    def score(kind="cargo", speed_kn=12, others=0):
        pairs = [
            passing(f"{name} {n}", 100 * n, (x, 0), course, speed_kn, ship_type=kind)
            for n in range(1 + others)
            for name, x, course in (("a", 0, 0), ("b", 60, 90))
        ]
        return events(read(*pairs), routine=True).filter(vessel="a 0")["score"].item()

    assert score() > max(score(kind="pleasure"), score(speed_kn=5), score(others=6))


def test_a_pilot_boat_with_no_type_is_known_by_its_work(read):
    ships = [passing(f"ship {n}", 100 * n + 30, (0, 0), 90, 8, 30) for n in range(4)]
    trips = [
        [(t, -900, 3000), (t + 26, -990, 30), (t + 34, 990, 30), (t + 50, 900, 3000)]
        for t in range(0, 400, 100)
    ]
    boat = voyage("boat", *np.concatenate(trips))
    assert causes(read(*ships, boat), find="approaches") == {
        ("close approach", "a tug or pilot at work")
    }


def test_boats_that_swing_in_a_crowded_anchorage_have_no_events(read):
    assert events(read(scenes.swinging(200, 300, 240))).is_empty()


def test_the_samples_list_is_short():
    result = wakeline.run("events", wakeline.read(wakeline.SAMPLE))
    assert 10 < result.metrics["events"] < 60 < result.metrics["routine_cases"] / 20
