"""Times, positions and speeds that a vessel's other reports show to be false."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.simulated import KNOT, START, along, track


def steady(knots, step_s, fixes, **columns):
    return track(
        along([(0, 0), (knots * KNOT * step_s * (fixes - 1), 0)], fixes), step_s, **columns
    )


def times(fleet):
    return fleet.load().fixes["time"].to_list()


@given(st.integers(6, 40), st.sampled_from([2, 10, 20]), st.sampled_from([1, -1]))
def test_without_seconds_each_minutes_first_fix_stays(read, knots, step_s, order):
    rows = steady(knots, step_s, 900 // step_s)
    fleet = read(rows.with_columns(pl.col("time").dt.truncate("1m"))[::order])
    assert (fleet.tracks.height, fleet.trips.height) == (1, 1)
    on_the_minute = rows.filter(pl.col("time").dt.second() == 0)
    assert fleet.load().fixes["lon"][2:].to_list() == on_the_minute["lon"][2:].to_list()


@pytest.mark.parametrize("speeds", [{"sog": 12.0}, {}])
@pytest.mark.parametrize("frozen", [1, 4, 20])
def test_a_frozen_position_is_no_stop_and_no_second_ship(read, speeds, frozen):
    rows = steady(12, 60, 50, **speeds).with_row_index()
    is_true = ~pl.col("index").is_between(11, 10 + frozen)
    fleet = read(rows.with_columns(pl.when(is_true).then(pl.col("lon", "lat")).forward_fill()))
    assert times(fleet) == rows.filter(is_true)["time"].to_list()
    assert (fleet.tracks.height, fleet.trips.height) == (1, 1)


def test_a_real_stop_stays_though_the_speed_is_stuck(read):
    out = along([(0, 0), (7400, 0)], 21)
    fleet = read(track([*out, *[out[-1]] * 15, *(out + out[-1])[1:]], sog=12.0))
    assert (fleet.report.rows_kept, fleet.trips.height) == (56, 2)
    assert fleet.load().fixes["sog"][28] == 0


@pytest.mark.parametrize("course", [{"cog": 90.0}, {}])
def test_reports_that_come_again_late_in_one_file_are_dropped(read, course):
    rows = steady(12, 10, 60, sog=12.0, **course)
    fleet = read(rows, rows.with_columns(pl.col("time") + timedelta(seconds=93))[:50])
    assert times(fleet) == rows["time"].to_list()


def test_a_ship_that_is_jammed_twice_stays_one_ship_but_a_radar_target_may_be_another(read):
    rows = steady(12, 60, 90, sog=12.0).with_row_index()
    jammed = pl.col("index").is_between(20, 34) | pl.col("index").is_between(50, 64)
    rows = rows.with_columns(lat=pl.col("lat") + jammed * (2 + pl.col("index").sin() / 100))
    assert times(read(rows)) == rows.filter(~jammed)["time"].to_list()
    assert read(rows.with_columns(vessel=17)).report.rows_kept == 90


@pytest.mark.parametrize("stuck_kn", [0.0, 6.0, 25.0])
def test_a_stuck_speed_gives_way_to_the_positions(read, stuck_kn):
    said = 12 + np.sin(np.arange(60)) / 5
    said[20:40] = stuck_kn
    fleet = read(steady(12, 30, 60, sog=said))
    assert fleet.load().fixes["sog"].to_list() == pytest.approx([12] * 60, abs=0.21)


@pytest.mark.parametrize("reported", [True, False])
def test_one_early_time_stamp_makes_no_high_speed(read, reported):
    rows = steady(10, 10, 40, **({"sog": [10.0] * 20 + [None] + [10.1] * 19} if reported else {}))
    early = pl.duration(seconds=7 * (pl.int_range(40) == 20))
    speeds = read(rows.with_columns(pl.col("time") - early)).load().fixes["sog"]
    assert speeds.max() < 11.3


@pytest.mark.parametrize("days", [-3000, -90, 365])
def test_a_stray_date_does_not_set_the_period(read, days):
    rows = steady(12, 60, 30)
    fleet = read(
        rows.with_columns(pl.col("time") + pl.duration(days=days * (pl.int_range(30) == 9)))
    )
    assert fleet.report.period == (START, START + timedelta(minutes=29))


def test_a_week_rollover_in_a_table_is_undone(read):
    rows = steady(12, 60, 30)
    behind = pl.duration(weeks=1024 * (pl.int_range(30) >= 9))
    assert times(read(rows.with_columns(pl.col("time") - behind))) == rows["time"].to_list()


def test_a_boat_with_a_stations_number_is_kept_if_it_moves(read):
    boat, buoy = steady(8, 60, 20, vessel="992570001"), steady(0, 60, 20, vessel="992570002")
    assert read(boat, buoy).tracks["vessel"].to_list() == ["992570001"]


def test_without_seconds_a_late_fix_before_an_early_one_is_no_stop(read):
    """The fix at 10:58 is the only one of its minute, and the next is at 11:00."""
    rows = steady(12, 2, 600, sog=12.0)
    rows = rows.filter(~pl.int_range(600).is_between(300, 328))
    assert read(rows.with_columns(pl.col("time").dt.truncate("1m"))).trips.height == 1
