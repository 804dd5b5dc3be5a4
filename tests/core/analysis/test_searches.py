"""The search kernels, each against a plain twin that looks at every pair."""

import numpy as np
import polars as pl
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from tests.simulated import place
from wakeline.analysis.fairways.use import FairwayPieces
from wakeline.analysis.nearby_traffic import NearbyTraffic
from wakeline.analysis.neighbours import candidates, tree_of, tree_order
from wakeline.analysis.places import XYZ
from wakeline.analysis.rarity import count_alike
from wakeline.analysis.stations import COURSE
from wakeline.analysis.vessel_kinds import SHIP, VESSEL_KINDS
from wakeline.geo.geodesy import to_ecef

seeds = st.integers(0, 10**6)


def in_space(xy):
    return to_ecef(*place(xy))


def stations(rng, count, vessels):
    """Random places and courses, in the plane and in space, in the order of their tree."""
    xy, angle = rng.uniform(-2000, 2000, (count, 2)), rng.uniform(0, 7, count)
    xy = xy[tree_order(in_space(xy))]
    way = np.column_stack((np.cos(angle), np.sin(angle)))
    rows = pl.DataFrame(np.hstack((in_space(xy), in_space(xy + way) - in_space(xy))), XYZ + COURSE)
    rows = rows.with_columns(
        track=rng.integers(vessels, size=count),
        speed_kn=rng.uniform(5, 20, count),
        kind=pl.lit(SHIP, pl.Enum(VESSEL_KINDS)),
        step_m=300.0,
        scale_m=300.0,
        length_m=100.0,
        passage=0.0,
    )
    return xy, way, rows


@given(seeds, st.integers(0, 200))
def test_a_search_misses_no_point_within_reach(seed, count):
    rng = np.random.default_rng(seed)
    points = rng.normal(0, 1000, (count, 3))
    points, found = points[tree_order(points)], np.zeros(200, np.int32)
    centre, radius = rng.normal(0, 1000, 3), rng.uniform(0, 2000)
    near = found[: candidates(tree_of(points), *centre, radius, found)]
    assert set(np.flatnonzero(np.linalg.norm(points - centre, axis=1) < radius)) <= set(near)
    assert len(set(near)) == len(near)


@given(seeds)
def test_the_company_is_the_other_vessels_whose_tracks_pass_near(seed):
    xy, way, rows = stations(np.random.default_rng(seed), 80, 9)
    found = NearbyTraffic.of(rows).around(rows, np.full(80, 500.0), 30, own=True)
    pieces, track = (
        shapely.linestrings(np.stack((xy - 150 * way, xy + 150 * way), 1)),
        rows["track"],
    )
    for n, counts in enumerate(found["along", "against", "across"].rows()):
        apart_m, cosine = shapely.distance(pieces, shapely.Point(xy[n])), way @ way[n]
        ways = cosine > np.sqrt(0.75), cosine < -np.sqrt(0.75), cosine**2 < 0.75
        for count, on_course in zip(counts, ways, strict=True):
            least, most = (
                len(set(track.filter(on_course & (apart_m < reach_m))) - {track[n]})
                for reach_m in (498, 502)
            )
            assert least <= count <= most


@given(seeds)
def test_a_station_is_on_a_fairway_if_it_lies_within_its_width_on_its_course(seed):
    xy, way, rows = stations(np.random.default_rng(seed), 100, 1)
    line = np.column_stack((np.linspace(-3000, 3000, 13), np.zeros(13)))
    vertices = pl.DataFrame(in_space(line), XYZ).with_columns(fairway=7, width_m=1000.0)
    found = FairwayPieces.of(vertices).match(rows)
    clear = np.abs(np.abs(xy[:, 1]) - 500) > 2
    on = (np.abs(xy[:, 1]) < 500) & (np.abs(way[:, 0]) > np.cos(np.radians(35)))
    assert found["fairway"].is_not_null().filter(clear).to_list() == on[clear].tolist()
    on &= clear
    assert found["forward"].filter(on).to_list() == (way[on, 0] > 0).tolist()
    assert found["offset_m"].filter(on).to_numpy() == pytest.approx(-xy[on, 1], abs=2)


@given(seeds)
def test_alike_cases_share_a_cell_and_are_at_most_one_doubling_lighter(seed):
    rng = np.random.default_rng(seed)
    known = pl.DataFrame({"cell": rng.integers(5, size=30), "weight": rng.normal(0, 3, 30)})
    cells, weights = rng.integers(-1, 7, 20), rng.normal(0, 3, 20)
    expected = [
        known.filter(pl.col("weight") >= weight - 1, cell=cell).height
        for cell, weight in zip(cells, weights, strict=True)
    ]
    assert count_alike(known.sort("cell", "weight"), cells, weights).tolist() == expected
