"""What clustering plugins share: scores, k-medoids, samples and summaries of clusters."""

import numpy as np
import polars as pl
from numba import njit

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
    """ACC, NMI and ARI over the trips that have a label; nothing if under two have."""
    # These are slow to import, and few files have labels.
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching
    from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

    pairs = pl.DataFrame({"label": labels, "cluster": clusters}).drop_nulls()
    total = pairs.height
    if total < 2:
        return {}
    pairs = pairs.select(pl.all().rank("dense") - 1)
    cells = pairs.group_by(pl.all()).len().sort(pl.all())
    row, column, count = cells.to_numpy().astype(np.int64).T
    rows, columns = np.bincount(row, count), np.bincount(column, count)

    # A spare column for each label lets every label be matched, if only to nothing.
    spare = np.arange(len(rows))
    weights = np.append(count + 1, np.ones(len(rows)))
    graph = coo_array(
        (weights, (np.append(row, spare), np.append(column, spare + len(columns))))
    ).tocsr()
    matched = graph[min_weight_full_bipartite_matching(graph, maximize=True)].sum() - len(rows)

    return {
        "acc": float(matched / total),
        "nmi": float(normalized_mutual_info_score(*pairs.to_numpy().T)),
        "ari": float(adjusted_rand_score(*pairs.to_numpy().T)),
    }


_MAX_PASSES = 50


def faster_pam(distances: Floats, medoids: Ints) -> Ints:
    """k-medoids by FasterPAM (Schubert and Rousseeuw, 2021).

    It swaps medoids for other points until no swap lowers the summed distance to the nearest.
    """
    if len(medoids) == 1:
        return np.array([distances.sum(axis=1).argmin()])
    medoids = medoids.astype(np.int64)
    n, square = len(distances), np.ascontiguousarray(distances, np.float32)
    _swap(
        square, medoids, np.zeros((2, n), np.int64), np.zeros((2, n)), np.zeros((2, len(medoids)))
    )
    return medoids


@njit(cache=True, nogil=True)
def _swap(distances: Floats, medoids: Ints, slot: Ints, away: Floats, scratch: Floats) -> None:
    """`slot` and `away` hold each point's two nearest medoids, and their distances."""
    n, k = len(distances), len(medoids)
    removal, change = scratch[0], scratch[1]
    swapped, unchanged = np.int64(-1), 0
    _relink(distances, medoids, swapped, slot, away, removal)
    for step in range(_MAX_PASSES * n):
        if unchanged == n:
            break
        candidate, unchanged, gain = step % n, unchanged + 1, 0.0
        for m in range(k):
            change[m] = removal[m]
        for point in range(n):
            distance = distances[candidate, point]
            if distance < away[0, point]:
                gain += distance - away[0, point]
                change[slot[0, point]] += away[0, point] - away[1, point]
            elif distance < away[1, point]:
                change[slot[0, point]] += distance - away[1, point]
        swapped = np.int64(0)
        for m in range(k):
            if change[m] < change[swapped]:
                swapped = np.int64(m)
        if change[swapped] + gain < -1e-9:
            medoids[swapped], unchanged = candidate, 0
            _relink(distances, medoids, swapped, slot, away, removal)


@njit(cache=True, nogil=True)
def _relink(
    distances: Floats, medoids: Ints, swapped: np.int64, slot: Ints, away: Floats, removal: Floats
) -> None:
    """Renew the links that a swap touched (all, for -1), and the loss from removing each medoid."""
    for m in range(len(medoids)):
        removal[m] = 0
    for point in range(len(distances)):
        lost = swapped < 0 or slot[0, point] == swapped or slot[1, point] == swapped
        if lost or distances[medoids[swapped], point] < away[1, point]:
            away[0, point] = away[1, point] = np.inf
            for m in range(len(medoids)):
                distance = distances[medoids[m], point]
                if distance < away[0, point]:
                    slot[1, point], away[1, point] = slot[0, point], away[0, point]
                    slot[0, point], away[0, point] = m, distance
                elif distance < away[1, point]:
                    slot[1, point], away[1, point] = m, distance
        removal[slot[0, point]] += away[1, point] - away[0, point]


def members_of(clusters: Ints, count: int, shuffled: Ints, most: int | None = None) -> list[Ints]:
    """For clusters 0 to `count - 1`, up to `most` members: the first in the `shuffled` order.

    One order serves a whole run, so a sample changes only as much as its cluster does.
    """
    ordered = shuffled[np.argsort(clusters[shuffled], kind="stable")]
    edges = np.searchsorted(clusters[ordered], np.arange(count + 1))
    return [ordered[edges[c] : edges[c + 1]][:most] for c in range(count)]


def summarise(trips: pl.DataFrame, clusters: Ints) -> pl.DataFrame:
    """A row for each cluster but -1: its trips, vessels, ship types, and median figures."""
    needed = trips.select("vessel", "ship_type", "length_nm", "duration_min", "speed_kn")
    members = needed.with_columns(cluster=clusters).filter(pl.col("cluster") >= 0)
    figures = members.group_by("cluster").agg(
        pl.len().alias("trips"),
        pl.col("vessel").n_unique().alias("vessels"),
        pl.col("length_nm").median().round(2),
        pl.col("duration_min", "speed_kn").median().round(1),
    )
    return figures.join(commonest_types(members, "cluster"), on="cluster").sort("cluster")


def commonest_types(members: pl.DataFrame, key: str) -> pl.DataFrame:
    """For each value of `key`, its three commonest `ship_types` and their shares, as text."""
    share = (100 * pl.col("len") / pl.col("len").sum()).round().cast(pl.Int64)
    return (
        members.group_by(key, "ship_type")
        .len()
        .sort("len", "ship_type", descending=[True, False])
        .group_by(key)
        .agg(ship_types=pl.format("{} {}%", "ship_type", share).head(3).str.join(", "))
    )
