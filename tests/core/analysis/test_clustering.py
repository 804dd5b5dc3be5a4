import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn import metrics

from wakeline.analysis.clustering import agreement, elbow_of, faster_pam, silhouette

seeds = st.integers(0, 10**6)


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 5)), min_size=2, max_size=40))
def test_agreement_matches_scikit_learn(pairs):
    labels, clusters = np.array(pairs).T
    table = metrics.cluster.contingency_matrix(labels, clusters)
    assert agreement(pl.Series(labels).cast(pl.String), clusters) == pytest.approx(
        {
            "acc": table[linear_sum_assignment(-table)].sum() / len(pairs),
            "nmi": metrics.normalized_mutual_info_score(labels, clusters),
            "ari": metrics.adjusted_rand_score(labels, clusters),
        },
        abs=1e-9,
    )


@given(seeds)
def test_silhouette_matches_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    points, clusters = rng.normal(size=(20, 2)), rng.integers(0, 6, 20)
    assert silhouette(cdist(points, points), clusters) == pytest.approx(
        metrics.silhouette_score(points, clusters)
    )


@given(seeds, st.integers(1, 5))
def test_no_single_swap_improves_on_faster_pam(seed, k):
    points = np.random.default_rng(seed).normal(size=(25, 2))
    distances = cdist(points, points)
    medoids = faster_pam(distances, np.arange(k))
    swaps = [[*np.delete(medoids, slot), other] for slot in range(k) for other in range(25)]
    assert (
        distances[medoids].min(axis=0).sum()
        <= min(distances[s].min(axis=0).sum() for s in swaps) + 1e-5
    )


def test_the_elbow_is_where_the_spread_stops_falling():
    assert elbow_of(np.array([10, 7, 4, 1, 0.9, 0.8, 0.7, 0.6])) == 4
