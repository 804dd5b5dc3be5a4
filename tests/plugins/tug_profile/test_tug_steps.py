"""Each step of the tug profile against a plain twin or a library."""

from itertools import combinations, pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import savgol_filter
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import silhouette_samples

from tests import tug_oracle
from wakeline.analysis.clustering import elbow_of
from wakeline.arrays import offsets_of
from wakeline_plugins.tug_profile import filters, kmeans, woa
from wakeline_plugins.tug_profile.comparison import jaccard
from wakeline_plugins.tug_profile.components import reduce
from wakeline_plugins.tug_profile.conditions import ClusterScorer
from wakeline_plugins.tug_profile.features import features_of, tallies_of
from wakeline_plugins.tug_profile.markov import learn_chain
from wakeline_plugins.tug_profile.parameters import ProfileParameters
from wakeline_plugins.tug_profile.reference_data import ReferenceData
from wakeline_plugins.tug_profile.validation import ProfileStatistics, judge

SPEEDS = st.lists(st.floats(0, 15).map(lambda v: round(v, 2)), min_size=2, max_size=40)
SERIES = st.lists(SPEEDS.map(np.array), min_size=1, max_size=4)
SEEDS = st.integers(0, 10**6)


def joined(series):
    return np.concatenate(series), offsets_of(np.array(list(map(len, series))))


def as_source(series):
    speed, offsets = joined(series)
    tallies = tallies_of(speed, filters.acceleration(speed, offsets), offsets)
    return ReferenceData(speed, None, pl.DataFrame({"seconds": np.diff(offsets)}), tallies)


def wander(random, seconds):
    return np.abs(np.cumsum(random.normal(0, 0.12, seconds))).round(6)


@given(SERIES)
def test_the_limiter_is_the_mean_of_the_two_envelopes_of_each_series_alone(series):
    step = filters.step_kn(0.3)
    expected = []
    for v in series:
        reach = step * abs(np.subtract.outer(range(len(v)), range(len(v))))
        expected.append(((v + reach).min(axis=1) + (v - reach).max(axis=1)) / 2)
        assert abs(np.diff(expected[-1])).max() * tug_oracle.KNOT <= 0.3
    assert filters.limited(*joined(series), 0.3) == pytest.approx(
        np.concatenate(expected), abs=1e-9
    )


@given(SERIES)
def test_the_smoothing_is_scipys_and_stays_within_a_series(series):
    speed, offsets = joined(series)
    smooth = np.split(filters.smoothed(speed, offsets, filters.SAVITZKY_GOLAY), offsets[1:-1])
    for v, ours in zip(series, smooth, strict=True):
        expected = v.copy()
        if len(v) >= 7:
            expected[3:-3] = savgol_filter(v, 7, 2)[3:-3]
        assert ours == pytest.approx(expected, abs=1e-9)


@given(SERIES)
def test_pooled_features_are_those_of_all_the_seconds(series):
    assert features_of(as_source(series).tallies) == pytest.approx(
        tug_oracle.features(series, np.inf), abs=1e-6
    )


@given(SEEDS)
def test_the_score_is_the_plain_one(seed):
    random = np.random.default_rng(seed)
    source, profile = [wander(random, 900) for _ in range(6)], wander(random, 1500)
    ours = judge(profile, ProfileStatistics.of_source(as_source(source), 0.3)).score
    assert ours == pytest.approx(tug_oracle.score(profile, source), abs=1e-6)


def test_a_feature_that_the_source_lacks_gives_no_nan():
    steady = ProfileStatistics.of_source(as_source([np.full(500, 4.0)]), 0.3)
    assert judge(np.full(100, 4.0), steady).score == pytest.approx(100)
    assert 0 < judge(np.linspace(0, 4, 100), steady).error < 1


@given(SEEDS, st.integers(2, 8), st.integers(1, 6), st.integers(20, 1200))
def test_the_kernel_is_one_assignment_and_one_update(seed, k, dimensions, count):
    random = np.random.default_rng(seed)
    points, pod = random.normal(size=(count, dimensions)), random.normal(size=(3, k, dimensions))
    expected, sse = pod.copy(), []
    for centres in expected:
        labels = ((points[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1)
        for label in set(labels):
            centres[label] = points[labels == label].mean(axis=0)
        sse.append(((points - centres[labels]) ** 2).sum())
    assert kmeans.assign_and_update(kmeans.columns_of(points), pod)[0] == pytest.approx(
        sse, rel=1e-3
    )
    assert pod == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_woa_is_no_worse_than_the_best_of_ten_starts(seed):
    points = make_blobs(1500, 3, centers=14, cluster_std=2.5, random_state=seed)[0]
    found = woa.woa_kmeans(points, 6, ProfileParameters(), np.random.default_rng(seed))
    assert found.sse <= KMeans(6, n_init=10, random_state=0).fit(points).inertia_ * (1 + 1e-4)
    assert (np.diff(found.convergence) <= 0).all()


def test_lloyd_leaves_no_cluster_empty():
    points = np.array([[0.0], [1], [5], [6]])
    assert set(kmeans.lloyd(points, np.array([[3.0], [90], [99]])).labels) == {0, 1, 2}


def test_silhouettes_are_scikit_learns():
    points, labels = make_blobs(200, centers=4, cluster_std=3, random_state=1)
    scorer = ClusterScorer(points, 0)
    expected = silhouette_samples(points, labels)[scorer.sample]
    assert scorer.silhouettes(labels) == pytest.approx(expected, abs=1e-5)


def test_the_elbow_is_where_the_curve_bends():
    assert elbow_of(np.array([100.0, 70, 40, 12, 11, 10, 9])) == 4


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=4, max_size=20))
def test_jaccard_counts_pairs(labels):
    pairs = [(a[0] == b[0], a[1] == b[1]) for a, b in combinations(labels, 2)]
    expected = sum(map(all, pairs)) / sum(map(any, pairs))
    assert jaccard(*np.array(labels).T) == pytest.approx(expected)


def test_components_keep_85_percent_and_pass_over_a_feature_with_no_variance():
    random = np.random.default_rng(0)
    series = [1 + wander(random, 200) for _ in range(60)]  # never idle
    found = reduce(as_source(series), 85)
    varying = np.array([tug_oracle.features([v], np.inf)[:-1] for v in series])
    shares = np.linalg.eigvalsh(np.corrcoef(varying.T))[::-1] / 12
    assert shares[: found.kept].sum() >= 0.85 > shares[: found.kept - 1].sum()
    assert found.correlation[:-1, :-1] == pytest.approx(np.corrcoef(varying.T))
    assert abs(found.loadings[0, 0]) == pytest.approx(
        abs(np.corrcoef(varying[:, 0], found.scores[:, 0])[0, 1])
    )
    assert not found.loadings[-1].round(9).any()


@given(st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=12), min_size=1, max_size=6))
def test_baum_welch_gives_the_counts_of_equation_46(sequences):
    rows = [(n // 2, n % 2, c + 1) for n, sequence in enumerate(sequences) for c in sequence]
    segments = pl.DataFrame(rows, ["track", "spell", "cluster"], orient="row")
    chain = learn_chain(ReferenceData(np.empty(0), None, segments, np.empty(0)), 3)
    counts = np.zeros((3, 3))
    for sequence in sequences:
        for before, after in pairwise(sequence):
            counts[before, after] += 1
    for row, ours in zip(counts, chain.transitions, strict=True):
        assert ours == pytest.approx(row / row.sum() if row.any() else chain.initial, abs=1e-5)
    assert chain.viterbi == 1
