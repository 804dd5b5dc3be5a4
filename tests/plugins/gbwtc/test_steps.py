"""The paper's steps, each on a case small enough to work by hand."""

from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from tests.simulated import along, passages, random_ways, track
from wakeline.plugin import Context
from wakeline_plugins.gbwtc.centres import densities, roulette
from wakeline_plugins.gbwtc.clustering import comparer_for
from wakeline_plugins.gbwtc.distance_cache import DistanceCache
from wakeline_plugins.gbwtc.grid import serialise, to_sequences
from wakeline_plugins.gbwtc.outliers import by_influence
from wakeline_plugins.gbwtc.parameters import RouteParameters
from wakeline_plugins.gbwtc.regions import find_regions

PAPER, DEFAULT = RouteParameters(preset="paper"), RouteParameters()


def cells(columns, params):
    positions = np.array([(x + 0.5, 0.5) for x in columns])
    return to_sequences(np.zeros(len(columns), int), positions, params).cells[:, 0].tolist()


def grid_of(fleet, cell_m, params=DEFAULT):
    return serialise(fleet, find_regions(fleet.trips), cell_m, params, Context())


@pytest.mark.parametrize(
    ("columns", "params", "expected"),
    [
        ([0, 0, 1, 1, 1, 2], PAPER, [0, 1, 2]),
        ([0, 1, 7, 1, 2], PAPER, [0, 1, 2]),
        ([0, 3, 6, 9], PAPER, [0, 9]),
        ([0, 1, 2, 1, 2, 1, 2, 3], DEFAULT, [0, 1, 2, 3]),
        ([0, 1, 2, 1, 2, 1, 0], DEFAULT, [0, 1, 0]),
        ([0, 1, 2, 1, 0], DEFAULT, [0, 1, 2, 1, 0]),
        ([0, 1, 2, 1, 0], PAPER, [0, 1, 0]),
        (range(10), RouteParameters(most_cells=4), [0, 3, 6, 9]),
    ],
    ids=[
        "redundant",
        "abnormal",
        "sparse",
        "stranded",
        "stranded back",
        "turn",
        "paper's turn",
        "thinned",
    ],
)
def test_the_cell_rules(columns, params, expected):
    assert cells(columns, params) == expected


def test_the_rules_never_reach_from_one_trip_into_the_next():
    positions = np.array([(x + 0.5, 0.5) for x in (0, 1, 1, 0, 1)])
    sequences = to_sequences(np.array([0, 0, 1, 1, 2]), positions, PAPER)
    assert sequences.cells[:, 0].tolist() == [0, 1, 1, 0, 1]


@given(
    st.lists(
        st.tuples(st.integers(0, 2), st.floats(0, 2), st.floats(0, 2)), min_size=1, max_size=30
    )
)
def test_fixes_in_one_cell_join_as_a_plain_loop_joins_them(fixes):
    fixes = sorted(fixes, key=lambda fix: fix[0])
    visits = [list(run) for _, run in groupby(fixes, lambda fix: np.floor(fix).tolist())]
    trip, positions = np.array(fixes)[:, 0].astype(int), np.array(fixes)[:, 1:]
    found = to_sequences(trip, positions, RouteParameters(stranded_run=100))
    assert found.fixes.tolist() == [len(visit) for visit in visits]
    assert np.allclose(found.total, [np.sum(visit, axis=0)[1:] for visit in visits])


def test_the_default_drops_a_spike_and_fills_between_fixes(read):
    xy = along([(30, 0), (2030, 0)], 11)
    xy[5, 1] = 1500
    visits = grid_of(read(track(xy, trip=1)), 90).visits
    assert np.ptp(visits[:, 1]) <= 1
    assert set(visits[:, 0]) == set(range(-12, 12))


def test_cells_are_true_metres_all_over_one_file(read):
    origins = [(-30, 0), (10, 80), (179.99, -50), (-150, 60)]
    fleet = read(*(track(along([(0, 0), (3000, 0)], 11), vessel=str(o), origin=o) for o in origins))
    grid = grid_of(fleet, 100)
    spans = [np.ptp(visits[:, 0]) for visits in np.split(grid.visits, grid.offsets[1:-1])]
    assert spans == pytest.approx([30] * 4, abs=1)


def test_density_counts_fixes_or_visits(read):
    waits = track([(50, 50), (55, 50), (60, 50), (1050, 50)], trip=1)
    passes = track([(50, 50), (1050, 1050)], trip=2, vessel="b")
    grid = grid_of(read(waits, passes), 400, PAPER)
    assert densities(grid, count_fixes=True).tolist() == [2.5, 2.5]
    assert densities(grid, count_fixes=False).tolist() == [1.5, 1.5]


def test_the_roulette_starts_at_the_densest_and_draws_by_both_shares():
    places = np.array([[0.0], [1], [3]])
    density, rng = np.array([9.0, 3, 1]), np.random.default_rng(0)
    draws = np.array([roulette(cdist(places, places), density, 2, False, rng) for _ in range(2000)])
    assert (draws[:, 0] == 0).all()
    assert (draws[:, 1] == 1).mean() == pytest.approx((3 / 4 + 1 / 4) / 2, abs=0.04)


def test_the_papers_outlier_function():
    nearest, distance = np.array([0, 0, 0, 1, 1]), np.array([1.0, 3, 7.1, 0, 5])
    assert np.flatnonzero(by_influence(nearest, distance, centre_gap=5)).tolist() == [2]


@pytest.mark.parametrize("either_way", [False, True])
def test_the_search_by_sketch_finds_the_true_nearest_centre(read, either_way):
    fleet = read(passages(random_ways(40, 15_000), each=5))
    params = RouteParameters(ignore_direction=either_way)
    comparer = comparer_for(grid_of(fleet, 120), params, Context())
    trips = np.arange(200)
    centres = fleet.trips["label"].is_first_distinct().arg_true().to_numpy().astype(int)
    square = comparer.matrix(trips, centres)
    places, distances = comparer.nearest(trips, centres, 1)
    assert np.array_equal(places[:, 0], square.argmin(axis=1))
    assert distances[:, 0] == pytest.approx(square.min(axis=1))


@pytest.mark.parametrize("either_way", [False, True])
def test_half_a_square_gives_the_whole(read, either_way):
    grid = grid_of(read(passages(random_ways(30, 5000), each=5)), 250)
    comparer = comparer_for(grid, RouteParameters(ignore_direction=either_way), Context())
    trips = comparer.shuffled
    assert comparer.square(trips) == pytest.approx(comparer.matrix(trips, trips), rel=1e-5)


def test_a_routes_kept_distances_are_those_worked_out_anew(read):
    grid = grid_of(read(passages(random_ways(10, 5000), each=5)), 250)
    comparer = comparer_for(grid, DEFAULT, Context())
    squares, rng = DistanceCache(comparer), np.random.default_rng(0)
    for _ in range(4):
        members = np.split(rng.permutation(50)[:40], [5, 25])
        for trips, square in zip(members, squares.of(members), strict=True):
            assert square == pytest.approx(comparer.matrix(trips, trips), rel=1e-5)


def test_batches_change_no_trips_cells(read, monkeypatch):
    fleet = read(passages())
    whole = grid_of(fleet, 100)
    monkeypatch.setattr("wakeline_plugins.gbwtc.batches._PLACES", 700)
    batched = grid_of(fleet, 100)
    assert np.array_equal(batched.offsets, whole.offsets)
    assert np.allclose(batched.visits, whole.visits, atol=1e-4)
