"""k-medoids by FasterPAM (Schubert and Rousseeuw, 2021)."""

import numpy as np
from numba import njit

from wakeline.arrays import Floats, Ints

_MOST_PASSES = 50


def faster_pam(distances: Floats, medoids: Ints) -> Ints:
    """Swap medoids for other points until no swap lowers the summed distance to the nearest."""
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
    for step in range(_MOST_PASSES * n):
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
