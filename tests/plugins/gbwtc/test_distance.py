"""The kernel against a plain twin, written from the paper's prose."""

from functools import cache

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from wakeline.arrays import offsets_of
from wakeline_plugins.gbwtc.distance import LANES, edit_distances, paired_edit_distances, visits_of

# A visit is a cell and its fixes. Sixteenths are exact in float32, so ties fall alike.
inside = st.integers(0, 15).map(lambda n: n / 16)
visits = st.tuples(
    st.tuples(st.integers(-2, 2), st.integers(-2, 2)),
    st.lists(st.tuples(inside, inside), min_size=1, max_size=2),
)
trips = st.lists(st.lists(visits, min_size=1, max_size=7), min_size=1, max_size=5)


def cost(a, b):
    cell_a, cell_b = a[0], b[0]
    apart = abs(cell_a[0] - cell_b[0]) + abs(cell_a[1] - cell_b[1])
    if apart != 1:
        return apart
    axis = int(cell_a[0] == cell_b[0])
    edge = max(cell_a[axis], cell_b[axis])
    to_edge = sum(abs(cell[axis] + fix[axis] - edge) for cell, fixes in (a, b) for fix in fixes)
    return 0 if to_edge <= 1 else 1


def plain(a, b):
    @cache
    def table(i, j):
        if i < 0 or j < 0:
            return 0 if i == j else np.inf
        return cost(a[i], b[j]) + min(table(i - 1, j), table(i, j - 1), table(i - 1, j - 1))

    return table(len(a) - 1, len(b) - 1)


def kernel(sequences, queries, others, distances=edit_distances):
    flat = [visit for trip in sequences for visit in trip]
    packed = visits_of(
        np.array([cell for cell, _ in flat], float),
        np.array([np.mean(fixes, axis=0) - 0.5 for _, fixes in flat]),
        np.array([len(fixes) for _, fixes in flat], float),
    )
    offsets = offsets_of(np.array([len(trip) for trip in sequences]))
    return distances(packed, offsets, np.array(queries), np.array(others))


@given(trips)
def test_the_kernel_agrees_with_its_twin_in_both_directions(sequences):
    everyone = np.arange(len(sequences))
    others = np.resize(everyone, LANES + 7)
    for queries, step in ((everyone, 1), (~everyone, -1)):
        expected = np.array([[plain(a[::step], b) for b in sequences] for a in sequences])
        assert np.array_equal(kernel(sequences, queries, others), expected[:, others])
        pairs = np.repeat(queries, len(others)), np.tile(others, len(queries))
        paired = kernel(sequences, *pairs, paired_edit_distances)
        assert np.array_equal(paired, expected[:, others].ravel())


def test_trips_either_side_of_an_edge_merge():
    def row(y, within):
        return [((x, y), [(0.5, within)]) for x in range(4)]

    sequences = [row(0, 0.875), row(1, 0.125), row(1, 0.9375), row(3, 0.5)]
    assert kernel(sequences, [0], [0, 1, 2, 3]).tolist() == [[0, 0, 4, 12]]
