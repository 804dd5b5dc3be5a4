"""k-means in the embedding (equation 4), and its spread for each k."""

import warnings
from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from wakeline.analysis import Floats, Ints

MAX_K = 12


def k_means(embeddings: Floats, k: int, seed: int) -> tuple[Ints, float]:
    """Each embedding's cluster, and the mean squared distance to the centres."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # identical trips
        found = KMeans(k, n_init=10, random_state=seed % 2**32).fit(embeddings)
    return found.labels_.astype(np.int64), found.inertia_ / len(embeddings)


def centres_of(embeddings: Floats, clusters: Ints) -> Floats:
    """The mean of each cluster that has members."""
    return np.stack([embeddings[clusters == c].mean(axis=0) for c in np.unique(clusters)])


def assign(embeddings: Floats, centres: Floats) -> Ints:
    """Each embedding's nearest centre. Rounding keeps float noise from parting equal trips."""
    return np.asarray(cdist(embeddings, centres, "sqeuclidean").round(9).argmin(axis=1))


def spreads(embeddings: Floats, seed: int, progress: Callable[[float], None]) -> Floats:
    """The mean squared distance to the centres, for k from 1 up."""
    most, found = min(MAX_K, len(embeddings)), []
    for k in range(1, most + 1):
        found.append(k_means(embeddings, k, seed)[1])
        progress(k / most)
    return np.array(found)
