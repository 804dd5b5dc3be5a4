"""Events: planted ones are found, ordinary traffic is not, and the search equals brute force."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wakeline
from tests import traffic_scenes as scenes
from tests.simulated import GEOD
from tests.traffic_scenes import (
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
from wakeline_plugins.traffic.events import contacts

DOVER = (1.3385, 51.1265)  # by the eastern docks


def events(fleet, **values):
    return wakeline.run("events", fleet, **values).table("events")


def causes(fleet, **values):
    return set(events(fleet, routine=True, **values)["event", "routine"].rows())


@pytest.mark.parametrize("origin", ORIGINS, ids=str)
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
    fleet = read(scenes.random_walks(np.random.default_rng(seed), origin, 5, 25, 1500))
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

    earlier = [calling(f"before {n}", -400 * n, (0, 0), 30) for n in (1, 2, 3, 4)]
    never_move = [voyage(f"v{n}", (0, 80 * n, 0), (180, 80 * n, 0), noise_m=2) for n in (0, 1)]
    assert events(read(*neighbours(120)))["event"].to_list() == ["rendezvous"]
    for scene in (
        neighbours(120, origin=DOVER),
        neighbours(120, status="Moored"),
        neighbours(600),
        neighbours(120) + earlier,
        never_move,
    ):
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
        assert causes(read(*scene), find="rendezvous") == {("rendezvous", "at or near a berth")}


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
    assert events(read(*meetings))["vessel", "distance_m"].rows() == [("down 2", 20)]


def test_a_receivers_outage_is_one_event(read):
    ships = [passing(f"v{n}", 120, (0, 700 * n), 90, minutes=120) for n in range(30)]
    ships[0], ships[1] = silent(ships[0], 170, 220), silent(ships[1], 60, 200)
    result = wakeline.run("events", read(*(silent(ship, 60, 110) for ship in ships)))
    found = result.table("events")
    assert found["event", "vessel"].rows() == [("outage", None), ("gap", "v0")]
    assert found["explanation"][0].startswith("29 vessels fell silent together for about 50 min")
    assert result.table("routine").rows() == [("gap", "in a receiver's outage", 30)]


def test_three_ships_that_go_dark_together_among_others_are_no_outage(read):
    ships = [passing(f"v{n:02}", 120, (0, 2500 * n), 90, 4, minutes=120) for n in range(12)]
    fleet = read(*(silent(ship, 60, 110) if n % 4 == 0 else ship for n, ship in enumerate(ships)))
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
    moored = silent(calling("moored", 0, (0, 0), 600), 30, 500)
    hourly = passing("hourly", 0, (0, 50_000), 90, minutes=300, step_s=3600)
    assert events(read(moored, hourly)).is_empty()


def test_a_vessel_that_loiters_in_one_place_daily_is_listed_once(read):
    fleet = read(*(circling("a", 1440 * day, (0, 0)) for day in range(3)))
    assert minutes(events(fleet, find="loitering")["time"]) == pytest.approx([0], abs=3)
    assert events(fleet, find="loitering", routine=True).height == 3


def test_the_thresholds_are_the_users(read):
    fleet = read(
        circling("a", 0, (0, 0), 40), passing("b", 0, (9000, 0), 0), passing("c", 0, (9400, 0), 180)
    )
    assert events(fleet).is_empty()
    assert events(fleet, loiter_min=30, approach_m=500).height == 2


def test_the_samples_list_is_short():
    result = wakeline.run("events", wakeline.read(wakeline.SAMPLE))
    assert 10 < result.metrics["events"] < 60 < result.metrics["routine_cases"] / 20
