"""A filter changes no count inside it. What it leaves out is neither a leg nor a silence."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

import wakeline
from tests.simulated import START, along, place, track
from wakeline import Filter
from wakeline.project import Project, open_project, save_project
from wakeline.tracks.fleet import filter_fleet


def test_a_stretch_left_out_makes_no_crossing_and_no_gap(read):
    """The vessel sails fast, then slowly across the line for 20 or 50 minutes, then fast again."""
    line = shapely.LineString(zip(*place([(6500, -500), (6500, 500)]), strict=True))
    for minutes in (20, 50):
        legs = [along([(0, 0), (6000, 0)], 13), along([(6000, 0), (7000, 0)], minutes + 1)[1:]]
        xy = [*legs[0], *legs[1], *along([(7000, 0), (13_000, 0)], 13)[1:]]
        whole = read(track(xy, trip=1))
        fast = filter_fleet(whole, Filter(speed_kn=(8, 40)))
        runs = (wakeline.run("passage-lines", fleet, lines=[line]) for fleet in (whole, fast))
        assert [result.table("crossings").height for result in runs] == [1, 0]
        assert wakeline.run("events", fast, routine=True).table("events").is_empty()


@pytest.fixture(scope="module")
def mixed_feed(save):
    """Simulated ships that cross the meridian of the origin: some heard each minute, some each
    hour, some in bursts, and some with one long silence. They sail 200 km."""
    rng, ships = np.random.default_rng(0), []
    minutes = np.arange(600)
    patterns = [minutes, minutes[::60], minutes[minutes % 95 < 6], minutes[abs(minutes - 300) > 70]]
    for n in range(24):
        heard = patterns[n % 4]
        east = (heard * 333.0 - 100_000 + rng.uniform(-9000, 9000)) * (-1) ** (n // 4)
        xy = np.column_stack((east, np.full(len(heard), rng.uniform(-3000, 3000))))
        start = START + timedelta(minutes=int(rng.integers(300)))
        course = {"sog": 10.8, "cog": 90 + 180 * (n // 4 % 2)}
        ships.append(track(xy, 60 * np.diff(heard), f"ship {n}", start, **course))
    return save(*ships)


@settings(max_examples=8)
@given(st.integers(100, 30_000), st.integers(100, 30_000), st.integers(250, 500))
def test_a_count_inside_is_the_same_on_file_project_and_whole(
    mixed_feed, tmp_path_factory, west_m, east_m, minute
):
    line = shapely.LineString(zip(*place([(0, -2000), (0, 2000)]), strict=True))
    (west, east), (south, north) = place([(-west_m, -2500), (east_m, 2500)])
    keep = Filter(START + timedelta(minutes=minute), area=(west, south, east, north))

    def crossings(fleet):
        found = wakeline.run("passage-lines", fleet, lines=[line]).table("crossings")
        return found.select("vessel", "direction", "estimated", "time").sort("vessel")

    whole, filtered = wakeline.read(mixed_feed), wakeline.read(mixed_feed, keep=keep)
    expected = crossings(whole).filter(pl.col("time") >= keep.start)
    assert expected["estimated"].any()
    save_project(Project(filtered), saved := tmp_path_factory.mktemp("saved") / "a.wakeline")
    for fleet in (
        filtered,
        filter_fleet(whole, keep),
        filter_fleet(open_project(saved).fleet, keep),
    ):
        found = crossings(fleet)
        assert found.drop("time").equals(expected.drop("time"))
        assert (found["time"] - expected["time"]).abs().max() < timedelta(seconds=1)
    assert filtered.report.rows_kept == filter_fleet(whole, keep).report.rows_kept


def test_convert_writes_only_reported_fixes(mixed_feed, command, tmp_path):
    area = "--area=-30.1,44.9,-29.9,45.1"
    assert command("convert", mixed_feed, area, "-o", tmp_path / "part.parquet")[0] == 0
    inside = pl.read_parquet(mixed_feed).filter(pl.col("lon").is_between(-30.1, -29.9))
    written = pl.read_parquet(tmp_path / "part.parquet")
    assert sorted(written["vessel", "time"].rows()) == sorted(inside["vessel", "time"].rows())
