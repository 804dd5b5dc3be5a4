"""Transits and vessel-hours on a grid, against shapely."""

from itertools import pairwise

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from wakeline.arrays import offsets_of
from wakeline.geo.grid import transits, vessel_hours

SHAPE = (5, 7)


@given(st.integers(0, 10**6))
def test_both_measures_agree_with_clipping_each_leg_to_each_cell(seed):
    rng = np.random.default_rng(seed)
    offsets = offsets_of(rng.integers(0, 6, 5))
    xy = rng.uniform(-3, 10, (offsets[-1], 2))
    seconds = np.cumsum(rng.uniform(1, 900, len(xy)))
    row, column = np.indices(SHAPE)
    cells = shapely.box(column, row, column + 1, row + 1)
    counts, hours = np.zeros(SHAPE), np.zeros(SHAPE)
    for first, stop in pairwise(offsets):
        spent = np.zeros(SHAPE)
        for fix in range(first, stop - 1):
            leg = shapely.linestrings(xy[fix : fix + 2])
            share = shapely.length(shapely.intersection(cells, leg)) / leg.length
            spent += share * (seconds[fix + 1] - seconds[fix]) / 3600
        counts, hours = counts + (spent > 0), hours + spent
    assert (transits(*xy.T, offsets, SHAPE) == counts).all()
    assert vessel_hours(*xy.T, seconds, offsets, SHAPE) == pytest.approx(hours)


def test_edges_corners_rest_and_holes():
    def cells(*points):
        x, y = np.array(points, float).T
        hours = vessel_hours(x, y, 3600.0 * np.arange(len(x)), np.array([0, len(x)]), SHAPE)
        return {(int(r), int(c)): float(hours[r, c]) for r, c in np.argwhere(hours)}

    assert cells((2, 2), (0, 0)) == {(0, 0): 0.5, (1, 1): 0.5}
    assert cells((0, 1), (2, 1)) == {(1, 0): 0.5, (1, 1): 0.5}
    assert cells((3, 4), (3, 4), (3, 4)) == {(4, 3): 2}
    assert cells((0.5, 0.5), (np.nan, np.nan), (7, 2), (7, 2)) == {}
    assert len(cells((-1e12, 0.5), (1e12, 0.5))) == 7
