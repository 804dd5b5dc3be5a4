"""From fixes to spans, series, their augmented copies and their statistics."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.plugins.erl_dtc.craft import craft
from tests.simulated import KNOT, START, along, track
from wakeline import Fleet
from wakeline.geo.geodesy import to_degrees
from wakeline.plugin import Context
from wakeline_plugins.erl_dtc.augmentation import crop, distort, down_sample
from wakeline_plugins.erl_dtc.histograms import circular_bins, histogram, soft_bins
from wakeline_plugins.erl_dtc.parameters import Design
from wakeline_plugins.erl_dtc.reading import draw, load
from wakeline_plugins.erl_dtc.series import MAX_FIXES
from wakeline_plugins.erl_dtc.spans import find_spans
from wakeline_plugins.erl_dtc.statistics import blocks_of, motion_blocks

LINE = along([(0, 0), (6000, 0)], 20)


def series_in(fleet, **settings):
    design = Design(least_fixes=2, **settings)
    spans = find_spans(fleet, design)
    return load(fleet, spans, np.arange(len(spans)), design, Context())


@pytest.fixture(scope="module")
def long_ones(read):
    return series_in(read(craft(each=2, fixes=1000)))


def test_distortion_has_the_papers_deviations(long_ones):
    noisy = distort(long_ones, np.random.default_rng(0))
    shifts = np.subtract(to_degrees(noisy.points), to_degrees(long_ones.points))
    assert shifts.std(axis=1) == pytest.approx([0.0005, 0.0005], rel=0.05)
    assert (noisy.speed_kn - long_ones.speed_kn).std() == pytest.approx(0.5, rel=0.05)
    swing = (noisy.course_deg - long_ones.course_deg + 180) % 360 - 180
    assert swing.std() == pytest.approx(2, rel=0.05)


@given(st.integers(0, 1000))
def test_down_sampling_drops_a_quarter_and_never_four_in_a_row(long_ones, seed):
    fewer = down_sample(long_ones, np.random.default_rng(seed))
    assert fewer.counts.sum() / long_ones.counts.sum() == pytest.approx(0.75, abs=0.03)
    assert np.diff(fewer.elapsed_s).max() <= 4 * 60


def test_a_crop_keeps_its_place_in_the_series(long_ones):
    piece = crop(long_ones, np.array([4]), 50, np.random.default_rng(0))
    assert np.array_equal(piece.points, long_ones.points[4000 + piece.order[0] :][:50])
    assert np.array_equal(piece.elapsed_s, piece.order * 60)


def test_long_gaps_are_filled_along_the_leg_across_180_degrees(read):
    rows = track([(0, 0), (1000, 0), (4000, 0)], [601, 1800], origin=(179.98, 0), trip=1)
    series = series_in(read(rows), fill_gaps_s=600)
    assert series.elapsed_s == pytest.approx([0, 601, 1201, 1801, 2401])
    assert series.leg_m == pytest.approx([0, 1000, 1000, 1000, 1000], rel=0.001)


def test_a_fast_reporter_shows_the_same_turns_as_a_slow_one(read):
    seconds = np.arange(1201)
    circle = 5 * KNOT * 1200 / (2 * np.pi) * np.exp(2j * np.pi * seconds / 1200)
    places = np.column_stack((circle.real, circle.imag))
    for step_s in (1, 30):
        series = series_in(read(track(places[::step_s], step_s, trip=1)))
        assert series.turn_deg[1:-1] == pytest.approx(np.full(39, 9), abs=0.05)


def test_a_huge_trip_is_thinned_from_end_to_end(read):
    series = series_in(read(craft({"liner": (10, 1)}, each=1, fixes=10_000)))
    assert (series.counts[0], series.elapsed_s[-1]) == (MAX_FIXES, pytest.approx(9_999 * 60))


def test_motion_statistics_ignore_place_and_heading(read):
    dog_leg = along([(0, 0), (3000, 0), (5000, 2500)], 30)
    here = track(dog_leg, trip=1)
    there = track(dog_leg @ [[0, 1], [-1, 0]], vessel="b", origin=(179.99, -60), trip=2)
    values = np.hstack([block.values for block in motion_blocks(series_in(read(here, there)))])
    assert values[0] == pytest.approx(values[1], abs=0.02)


def test_the_papers_statistics_take_course_as_an_angle(read):
    north = along([(0, 0), (0, 6000)], 20)
    rows = track(north, trip=1, sog=[9.0, 11.0] * 10, cog=[359.0, 1.0] * 10)
    blocks = blocks_of(series_in(read(rows)), None, Design(features="paper"))
    speed_and_course, extent = [10, 1, 0, 1, np.radians(1)], [20, 1140, 0, 0.054, 6000]
    found = [block.values.item() for block in blocks]
    assert found == pytest.approx(speed_and_course + extent, rel=0.01, abs=0.001)


def test_a_day_holds_its_short_stops_and_not_its_long_ones(read):
    def stay(place, minutes):
        return np.tile(place, (minutes, 1))

    day = np.vstack([LINE, stay(LINE[-1], 5), LINE[::-1], stay(LINE[0], 90), LINE])
    fleet = read(track(day), track(LINE[::-1], start=START + timedelta(days=1)))
    assert find_spans(fleet, Design()).of_trip.tolist() == [0, 0, 0, 1]
    assert series_in(fleet).counts.tolist() == [65, 20]


def test_a_day_of_few_fixes_joins_another_of_its_vessel(read):
    days = [track(LINE[:n], start=START + timedelta(days=d)) for d, n in enumerate((4, 20, 4, 20))]
    spans = find_spans(read(*days, track(LINE[:4], vessel="b")), Design())
    assert spans.of_trip.tolist() == [0, 0, 0, 1, 2]
    assert spans.judged.tolist() == [True, True, False]


def test_the_series_do_not_depend_on_the_parts(mixed):
    parted = Fleet.of(mixed.load(), mixed.report, part_fixes=100)
    assert len(parted.parts) > 5
    assert np.array_equal(series_in(parted).points, series_in(mixed).points)


def test_the_training_sample_is_bounded_in_spans_and_in_fixes(mixed):
    spans = find_spans(mixed, Design())
    for fixes, drawn in ((20, 3000), (1000, 1500), (10**6, 1_500_000 // MAX_FIXES)):
        many = replace(spans, table=pl.DataFrame({"fixes": [fixes] * 10_000}))
        assert len(draw(many, np.arange(10_000), 0)) == drawn


@given(st.integers(0, 1000), st.integers(2, 7))
def test_a_histogram_shares_each_fix_among_the_bins_beside_it(long_ones, seed, count):
    weight, turns, scale = np.random.default_rng(seed).uniform(0, 1.2, (3, len(long_ones.order)))
    around = np.abs((turns[:, None] * 6 - np.arange(6) + 3) % 6 - 3)
    across = np.abs(np.minimum(scale, 1)[:, None] * (count - 1) - np.arange(count))
    each = np.einsum("f,fa,fb->fab", weight + 0.001, (1 - around).clip(0), (1 - across).clip(0))
    sums = each.reshape(len(long_ones), 1000, -1).sum(axis=1)
    found = histogram(long_ones, weight, circular_bins(turns, 6), soft_bins(scale, count))
    assert np.allclose(found**2, sums / sums.sum(axis=1, keepdims=True))
