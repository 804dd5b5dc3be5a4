from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.simulated import KNOT, START, along, track
from wakeline import WakelineError

LINE = along([(0, 0), (9000, 0)], 31)  # 300 m a minute


@given(st.sets(st.sampled_from(range(0, 31, 3)), min_size=1, max_size=4), st.floats(6000, 2e6))
def test_exactly_the_spikes_go(read, spikes, metres):
    xy = LINE.copy()
    for n, row in enumerate(sorted(spikes)):
        xy[row] += metres * np.array([np.cos(1.5 * n + 1), np.sin(1.5 * n + 1)])
    rows = track(xy)
    fleet = read(rows)
    assert fleet.load().fixes["time"].to_list() == [
        t for n, t in enumerate(rows["time"]) if n not in spikes
    ]
    assert fleet.report.dropped["position spike"] == len(spikes)
    assert fleet.trips.height == 1


def test_a_spike_after_a_long_silence_goes(read):
    xy = LINE.copy()
    xy[15, 1] = 50_000
    fleet = read(track(xy, step_s=[60] * 14 + [7200] + [60] * 15))
    assert (fleet.report.rows_kept, fleet.tracks.height) == (30, 1)


def test_of_two_fixes_in_one_second_the_good_one_stays(read):
    good = track(LINE)
    fleet = read(good[10].with_columns(pl.col("lat") + 1), good, good[20])
    assert fleet.load().fixes["lat"].to_list() == good["lat"].to_list()
    assert +fleet.report.dropped == {"position spike": 1, "duplicate": 1}


@pytest.mark.parametrize("knots", [45, 160])
def test_speed_alone_loses_no_fixes(read, knots):
    xy = np.vstack(([(0, 0)], along([(0, 0), (knots * KNOT * 1800, 0)], 31)))
    assert read(track(xy)).report.rows_kept == 32


def test_two_ships_under_one_mmsi_are_two_tracks(read):
    fleet = read(track(LINE), track(LINE, origin=(-25, 45), start=START + timedelta(seconds=20)))
    assert fleet.tracks["vessel"].to_list() == ["a", "a"]
    assert fleet.trips["fixes"].to_list() == [31, 31]
    assert fleet.load().fixes["sog"].to_numpy() == pytest.approx(5 / KNOT, abs=0.01)


def test_values_that_are_not_available_are_derived(read):
    fixes = (
        read(track(LINE, sog=[102.3] + [9.7] * 30, cog=[360.0, -184.6] + [90.0] * 29, heading=511))
        .load()
        .fixes
    )
    assert fixes["sog"][0] == pytest.approx(5 / KNOT, abs=0.01)
    assert fixes["cog"][:2].to_list() == [90.0, 225.0]
    assert fixes["heading"].null_count() == 31


def test_a_course_west_of_north_is_not_taken_for_noaas(read):
    assert read(track(LINE[::-1], cog=-90.0)).load().fixes["cog"].median() == pytest.approx(
        270, abs=0.1
    )


def test_a_vessel_has_one_fix_an_instant_unless_that_would_lose_a_ship(read):
    here, there = track(LINE), track(LINE, origin=(-25, 45))
    assert read(here[0], there[0]).report.rows_kept == 1
    assert read(here, track(LINE, step_s=61, origin=(-25, 45))).trips["fixes"].sum() == 61
    assert read(here, there).trips["fixes"].to_list() == [31, 31]


def test_vessels_in_one_harbour_under_an_unknown_heading_are_queried(read):
    boats = [
        track(LINE / 3 + (0, 900 * n), vessel=f"b{n}", depth=np.arange(31) % 3) for n in (0, 1)
    ]
    rows = pl.concat(boats).rename({"vessel": "Einheit"})
    with pytest.raises(WakelineError, match="'vessel': 'Einheit'"):
        read(rows)
    assert read(rows[:31]).report.vessels == read(rows, columns={"vessel": ""}).report.vessels == 1


def test_every_row_is_accounted_for(read):
    rows = track(LINE)
    broken = [
        rows[1].with_columns(lon=181.0, lat=91.0),
        rows[2].with_columns(lon=0.0, lat=0.0),
        rows[3].with_columns(time=pl.lit(None, rows["time"].dtype)),
        rows[4].with_columns(vessel=pl.lit("")),
    ]
    report = read(rows, *broken).report
    assert (report.rows_read, report.rows_kept) == (35, 31)
    assert +report.dropped == {"no valid position": 2, "no readable time": 1, "no vessel": 1}


def test_speeds_in_an_unnamed_unit_are_queried(read):
    rows = track(LINE, speed=18.0)
    with pytest.raises(WakelineError, match="`speed_unit`"):
        read(rows)
    assert read(rows, speed_unit="km/h").load().fixes["sog"][0] == pytest.approx(5 / KNOT)


def test_a_coarse_files_speed_unit_is_judged_by_its_usual_legs(read):
    steps_s = np.where(np.arange(30) % 5, 600, 120)  # now and then a report is stamped early
    way = along([(0, 0), (45_000, 0)], 31)  # 2.5 m/s
    assert read(track(way, steps_s, speed=2.5 / KNOT)).load().fixes["sog"][0] == 2.5 / KNOT
    with pytest.raises(WakelineError, match="`speed_unit`"):
        read(track(way, 600, speed=9.0))


@pytest.mark.parametrize(
    ("said", "kind"),
    [
        ("52", "tug"),
        ("70.0", "cargo"),
        ("1017", "tanker"),
        ("1,001", "fishing"),
        ("Sailing Vessel", "sailing"),
        ("0", "unknown"),
        ("99", "other"),
    ],
)
def test_ship_types(read, said, kind):
    rows = track(LINE, ship_type=[said] + ["Undefined"] * 30)
    assert read(rows).trips["ship_type"].to_list() == [kind]
