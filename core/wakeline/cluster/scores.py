"""How good a clustering is."""

from math import comb

import numpy as np
import polars as pl

from wakeline.arrays import Floats, Ints


def silhouette(distances: Floats, clusters: Ints) -> float | None:
    """The mean silhouette, or None where there are not two clusters to compare."""
    return float(silhouettes(distances, clusters).mean()) if len(set(clusters)) > 1 else None


def silhouettes(distances: Floats, clusters: Ints) -> Floats:
    """Each member's silhouette: 0 where it is alone, or where there is no other cluster."""
    _, own, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return np.zeros(len(own))
    by_cluster = distances.take(np.argsort(own, kind="stable"), axis=1)
    sums = np.add.reduceat(by_cluster, np.cumsum(sizes) - sizes, axis=1, dtype=np.float64)
    rows = np.arange(len(own))
    inside = sums[rows, own] / np.maximum(sizes[own] - 1, 1)
    sums[rows, own] = np.inf
    outside = (sums / sizes).min(axis=1)
    each = (outside - inside) / np.maximum(np.maximum(inside, outside), 1e-300)
    return np.where(sizes[own] > 1, each, 0)


def elbow_of(spreads: Floats) -> int:
    """Given the spread for k = 1, 2, ..., the k from 2 on that lies furthest below the chord."""
    below = np.linspace(spreads[0], spreads[-1], len(spreads)) - spreads
    return int(below[1:].argmax()) + 2


def agreement(labels: pl.Series, clusters: Ints) -> dict[str, float]:
    """ACC, NMI and ARI over the trips that have a label; nothing if under two have.

    Worked from the contingency table, as importing scikit-learn takes longer than a clustering.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    pairs = pl.DataFrame({"label": labels, "cluster": clusters}).drop_nulls()
    total = pairs.height
    if total < 2:
        return {}
    cells = pairs.select(pl.all().rank("dense") - 1).group_by(pl.all()).len().sort(pl.all())
    row, column, count = cells.to_numpy().astype(np.int64).T
    rows, columns = np.bincount(row, count), np.bincount(column, count)

    # A spare column for each label lets every label be matched, if only to nothing.
    spare = np.arange(len(rows))
    weights = np.append(count + 1, np.ones(len(rows)))
    graph = coo_array(
        (weights, (np.append(row, spare), np.append(column, spare + len(columns))))
    ).tocsr()
    matched = graph[min_weight_full_bipartite_matching(graph, maximize=True)].sum() - len(rows)

    entropies = _entropy(rows) + _entropy(columns)
    together, in_rows, in_columns = (
        float((n * (n - 1.0)).sum() / 2) for n in (count, rows, columns)
    )
    by_chance = in_rows * in_columns / comb(total, 2)
    room = (in_rows + in_columns) / 2 - by_chance
    return {
        "acc": float(matched / total),
        "nmi": 2 * (entropies - _entropy(count)) / entropies if entropies else 1.0,
        "ari": (together - by_chance) / room if room else 1.0,
    }


def _entropy(counts: Floats | Ints) -> float:
    shares = counts / counts.sum()
    return float(-(shares * np.log(shares)).sum())
