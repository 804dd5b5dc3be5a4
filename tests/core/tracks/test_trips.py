import pickle
from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

import wakeline
from tests.simulated import START, along, passages, track
from tests.traffic_scenes import passing, silent
from wakeline import Fleet

OUT = along([(0, 0), (3000, 0)], 11)


def test_a_ferrys_short_call_parts_two_trips(read):
    trips = read(track(np.vstack((OUT, OUT + np.array([3020, 0]))))).trips
    assert trips["fixes"].to_list() == [11, 11]
    assert trips["length_nm"].to_list() == pytest.approx([3000 / 1852] * 2, abs=1e-3)
    assert trips["duration_min"].to_list() == [10, 10]


def test_a_call_between_two_fixes_counts_only_at_a_berth_of_that_vessel(read):
    beyond = OUT + np.array([3120, 0])  # 120 m in a minute: slow, but no stop
    through = np.vstack((OUT, beyond))
    assert read(track(through)).trips.height == 1
    shuttles = np.vstack([OUT, OUT[::-1]] * 3)
    assert read(track(np.vstack((shuttles, through)))).trips["fixes"].to_list() == [11] * 8


def test_a_call_that_only_the_reported_speed_shows(read):
    xy = np.column_stack((np.cumsum([0, 300, 300, 300, 150, 170, 300, 300, 300]), np.zeros(9)))
    assert read(track(xy, sog=[9.7] * 4 + [0.1] + [9.7] * 4)).trips.height == 2
    assert read(track(OUT, sog=[9.7] * 5 + [0.0] + [9.7] * 5)).trips.height == 1


def test_gaps_part_trips_and_moored_fixes_stay(read):
    moored = np.random.default_rng(0).normal(0, 5, (30, 2)) + np.array([3000, 0])
    xy = np.vstack((OUT, moored, OUT + np.array([3000, 0]), OUT + np.array([12_000, 0])))
    rows = track(xy, step_s=[60] * 51 + [1900] + [60] * 10)
    fleet = read(rows)
    assert fleet.trips["fixes"].to_list() == [11, 11, 11]
    assert fleet.load().fixes.height == 63
    assert read(rows, gap_min=40).trips["fixes"].to_list() == [11, 22]


def test_noise_at_one_hertz_makes_and_breaks_no_trips(read):
    xy = np.vstack(
        (np.zeros((600, 2)), along([(0, 0), (3000, 0)], 600), np.tile([3000, 0], (600, 1)))
    )
    trips = read(track(xy + np.random.default_rng(0).normal(0, 1.5, xy.shape), step_s=1)).trips
    assert trips["duration_min"].to_list() == pytest.approx([10], abs=0.3)


def test_a_slow_tow_is_a_trip(read):
    assert read(track(along([(0, 0), (3600, 0)], 121))).trips["fixes"].to_list() == [121]


@pytest.mark.parametrize(("speed_kn", "step_s"), [(0.8, 10), (1.3, 2), (1.6, 30)])
def test_a_slow_tow_with_noise_is_one_trip(read, speed_kn, step_s):
    tow = passing("a", 0, (0, 0), 70, speed_kn, minutes=120, step_s=step_s, noise_m=5)
    assert read(tow).trips["duration_min"].to_list() == pytest.approx([240], abs=10)


def test_a_silence_is_judged_by_the_vessels_own_reporting(read):
    def heard(vessel, step_s):
        return passing(vessel, 600, (0, 0), 90, minutes=600, step_s=step_s)

    fleet = read(
        heard("hourly", 3600),
        heard("in bursts", 60).filter(pl.row_index() % 100 < 3),
        silent(heard("hourly, and then dark", 3600), 420, 780),
        silent(heard("by the minute, and then dark", 60), 570, 630),
    )
    assert dict(fleet.trips["vessel"].value_counts().rows()) == {
        "hourly": 1,
        "in bursts": 1,
        "hourly, and then dark": 2,
        "by the minute, and then dark": 2,
    }


def test_regular_passages_through_a_small_area_are_no_bursts(read):
    rounds = [passing("a", 120 * n, (0, 0), 90, minutes=4) for n in range(8)]
    assert read(*rounds).trips.height == 8


def test_trips_are_numbered_by_vessel_and_start(read):
    later = START + timedelta(hours=2)
    trips = read(track(OUT, vessel="b"), track(OUT, start=later), track(OUT)).trips
    assert trips.select("trip", "vessel", "start").rows() == [
        (1, "a", START),
        (2, "a", later),
        (3, "b", START),
    ]


def test_given_trips_are_kept_whole_with_their_attributes(read):
    with_stop = track(
        np.vstack((OUT, OUT[::-1])), trip="x", label="ferry", wave=range(22), cluster="c"
    )
    single = track(OUT[:1], start=START + timedelta(days=1), trip="007", label="blip")
    overlapping = track(OUT + 50, trip="y", label="twin")
    fleet = read(with_stop, single, overlapping)
    assert sorted(fleet.trips.select("trip", "fixes", "label").rows()) == [
        ("007", 1, "blip"),
        ("x", 22, "ferry"),
        ("y", 11, "twin"),
    ]
    assert fleet.trips.columns[-2:] == ["label", "file_cluster"]
    assert fleet.take(["y"]).fixes["lat"].to_list() == overlapping["lat"].to_list()


def test_padding_and_spellings_of_nothing_do_not_hide_what_a_column_holds(read):
    flag, power = ["NO", " NO ", "N/A", ""] + ["NO"] * 7, [" 5", "6"] + ["NULL", "-", "n/a"] * 3
    fleet = read(track(OUT, flag=flag, power=power, blank="NULL"))
    assert fleet.trips["flag"].to_list() == ["NO"]
    assert fleet.load().fixes["power"].to_list() == [5, 6] + [None] * 9
    assert "blank" not in {*fleet.trips.columns, *fleet.columns}


def test_given_trips_that_share_a_fix_both_keep_it(read):
    back = track(OUT[::-1], start=START + timedelta(minutes=10), trip=2)
    fleet = read(track(OUT, trip=1), back)
    assert [fleet.take([n]).fixes.height for n in (1, 2)] == [11, 11]


def test_ids_that_repeat_across_vessels_or_files_are_replaced(read, save):
    assert read(track(OUT, trip=7), track(OUT, vessel="b", trip=7)).trips["trip"].to_list() == [
        1,
        2,
    ]
    files = [save(track(OUT, trip=7, start=START + timedelta(days=n))) for n in (0, 1)]
    assert wakeline.read(files).trips["trip"].to_list() == [1, 2]


def test_files_with_and_without_trips_mix(save):
    twice = np.vstack((OUT, OUT[::-1]))
    fleet = wakeline.read([save(track(twice, trip=7)), save(track(twice, vessel="b"))])
    assert fleet.trips.select("vessel", "fixes").rows() == [("a", 22), ("b", 11), ("b", 11)]


def test_a_fix_in_no_trip_is_not_drawn_into_one(read):
    rows = track(OUT, trip=[1] * 5 + [None] + [1] * 5)
    fleet = read(rows)
    assert (fleet.report.rows_kept, fleet.take([1]).fixes.height) == (11, 10)


@pytest.mark.parametrize("given", [True, False])
def test_tracks_surveyed_in_batches_give_the_same_fixes_and_trips(read, monkeypatch, given):
    rows = passages() if given else passages().drop("trip")
    whole = read(rows)
    monkeypatch.setattr("wakeline.clean.build_tracks._BATCH_FIXES", 100)
    batched = read(rows)
    assert batched.trips.equals(whole.trips)
    assert batched.load().fixes.equals(whole.load().fixes)


def test_parts_hold_whole_vessels_and_change_nothing(read):
    whole = read(passages())
    fleet = Fleet.of(whole.load(), whole.report, part_fixes=300)
    parts = [pickle.loads(pickle.dumps(part)).load() for part in fleet.parts]
    assert len(parts) == 4
    assert sum(part.tracks["vessel"].n_unique() for part in parts) == 6
    assert replace(fleet, whole=None).load().fixes.equals(whole.load().fixes)
    assert fleet.sample(7, seed=3).fixes.equals(whole.sample(7, seed=3).fixes)
    assert fleet.sample(7).fixes.height == 7 * 20
    expected = passages().filter(pl.col("trip") == 41)
    assert fleet.take([41]).fixes["lon"].to_list() == expected["lon"].to_list()
