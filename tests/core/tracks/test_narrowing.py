from datetime import timedelta
from itertools import groupby

import numpy as np
import polars as pl
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

import wakeline
from tests.simulated import START, along, passages, place, track
from wakeline import Filter, Fleet, WakelineError
from wakeline.arrays import offsets_of
from wakeline.tracks.filtering import stretches_of
from wakeline.tracks.filters import parse_clusters, parse_range, spell_clusters
from wakeline.tracks.fleet import filter_fleet
from wakeline.tracks.model import reported

THERE_AND_BACK = along([(0, 0), (6000, 0), (0, 200)], 41)


def outline(corners, origin):
    return list(zip(*place(corners, origin), strict=True))


@given(st.lists(st.lists(st.booleans(), max_size=6), max_size=6))
def test_stretches_are_the_runs_within_each_sequence(sequences):
    expected, at = [], 0
    for n, sequence in enumerate(sequences):
        for kept, run in groupby(sequence):
            count = len(list(run))
            expected += [(at, count, n)] * kept
            at += count
    kept = np.array([flag for sequence in sequences for flag in sequence], bool)
    found = stretches_of(kept, offsets_of(np.array(list(map(len, sequences)), int)))
    assert list(zip(*found, strict=True)) == expected


@given(st.integers(0, 900), st.integers(1, 900), st.floats(0, 9), st.integers(1000, 8000))
def test_the_fixes_left_are_those_that_pass(harbour, begin, minutes, least_kn, east_m):
    start, corners = START + timedelta(minutes=begin), [(-900, -900), (east_m, 0), (0, 7000)]
    corners = outline(corners, (-30, 45))
    keep = Filter(
        start, start + timedelta(minutes=minutes), outline=corners, speed_kn=(least_kn, 99)
    )
    area, fixes = shapely.Polygon(corners), harbour.load().fixes
    expected = [
        (row["track"], row["time"])
        for row in fixes.iter_rows(named=True)
        if keep.start <= row["time"] <= keep.end
        and row["sog"] >= least_kn
        and area.intersects(shapely.Point(row["lon"], row["lat"]))
    ]
    try:
        fleet = filter_fleet(Fleet.of(harbour.load(), harbour.report, part_fixes=300), keep)
    except WakelineError:
        assert not expected
        return
    left = fleet.load()
    assert reported(left.fixes).select("track", "time").rows() == expected
    assert left.fixes["time"].is_between(keep.start, keep.end).all()
    assert shapely.intersects_xy(area.buffer(1e-9), left.fixes["lon", "lat"].to_numpy()).all()
    assert left.rows(fleet.trips)[1].tolist() == fleet.trips["fixes"].to_list()
    assert fleet.trips["trip"].is_unique().all()
    assert fleet.report.rows_read == len(expected) + fleet.report.dropped.total()


@pytest.mark.parametrize("origin", [(-30, 45), (179.99, -17)])
@pytest.mark.parametrize(("trip", "later"), [(7, 8), ("a", "a (part 2)")])
def test_a_trip_that_leaves_and_returns_is_two_trips(read, origin, trip, later):
    fleet = read(track(THERE_AND_BACK, origin=origin, trip=trip, label="ferry"))
    corners = outline([(-100, -500), (2000, -500), (2000, 500), (-100, 500)], origin)
    left = filter_fleet(fleet, Filter(outline=corners))
    assert left.trips.select("trip", "fixes", "label").rows() == [
        (trip, 8, "ferry"),
        (later, 8, "ferry"),
    ]
    assert left.trips["length_nm"].to_list() == pytest.approx([2000 / 1852] * 2, abs=0.002)


def test_vessels_and_types_keep_whole_trips(read):
    rows = passages().with_columns(
        ship_type=pl.when(vessel="v1").then(pl.lit("tug")).otherwise(pl.lit("cargo"))
    )
    fleet = read(rows)
    for keep in (Filter(vessels=["v1"]), Filter(ship_types=["tug"])):
        assert filter_fleet(fleet, keep).trips.equals(fleet.trips.filter(vessel="v1"))


def test_a_run_records_its_filter(harbour_file):
    fleet = wakeline.read(harbour_file, keep=Filter(vessels=["v1", "v2"], speed_kn=(7, np.inf)))
    assert fleet.load().fixes["sog"].min() >= 7
    assert wakeline.run("gbwtc", fleet).record.filter == "vessels v1, v2; speed 7 kn or more"


@given(st.sets(st.integers(-1, 12), min_size=1))
def test_clusters_are_read_as_they_are_spelt(clusters):
    listed, run = parse_clusters(f"3:{spell_clusters(sorted(clusters))}")
    assert (set(listed), run) == (clusters, 3)


def test_a_range_of_clusters_may_be_typed_backwards():
    assert parse_clusters("2:5-3") == ([3, 4, 5], 2)


def test_speeds_as_typed():
    assert [*map(parse_range, ["5-12", "20-", " - 3.5"])] == [(5, 12), (20, np.inf), (0, 3.5)]
    with pytest.raises(WakelineError, match="5-12"):
        parse_range("fast")
