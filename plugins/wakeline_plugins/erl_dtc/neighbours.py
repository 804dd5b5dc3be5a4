"""The graph of alike series: it gives the default its positive pairs and its diffusion."""

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import csr_array, diags_array
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

from wakeline.analysis import Floats, Ints

_SHARE, _FEWEST = 0.03, 5
_DIFFUSION = 256  # steps times k: more groups are finer, and must be blurred less


def nearest(vectors: Floats, count: int) -> Ints:
    """Each vector's nearest others, or all the others where there are fewer."""
    search = NearestNeighbors(n_neighbors=min(count, len(vectors) - 1), algorithm="brute")
    return np.asarray(search.fit(vectors).kneighbors(return_distance=False))


def alike(statistics: Floats) -> Ints:
    """A fixed share of the series, so that a step goes as far in any amount of data."""
    return nearest(normalize(statistics), max(round(_SHARE * len(statistics)), _FEWEST))


def links_of(neighbours: Ints, dtype: DTypeLike) -> csr_array:
    """The graph as a square matrix, with a 1 from each row to each of its neighbours."""
    total, count = neighbours.shape
    edges = np.ones(neighbours.size, dtype), neighbours.ravel(), np.arange(total + 1) * count
    return csr_array(edges, (total, total))


def diffuse(embeddings: Floats, neighbours: Ints, k: int) -> Floats:
    """Average each embedding over a random walk on the graph, to bring out `k` groups.

    Differences within a well-knit group fade, and those between groups last.
    """
    total, links = len(neighbours), links_of(neighbours, np.float64)
    links = links + links.T
    walk = diags_array(1 / links.sum(axis=1)) @ links
    # In a small file a step crosses more than the usual share, and would soon blur everything.
    for _ in range(int(_DIFFUSION / k * min(_SHARE * total / _FEWEST, 1))):
        embeddings = walk @ embeddings
    return np.asarray(normalize(embeddings - embeddings.mean(axis=0)), np.float32)
