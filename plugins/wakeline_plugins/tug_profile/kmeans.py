"""Section 2.5: K-means++, for many sets of centres at once."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from wakeline.analysis import Floats, Ints

_MAX_ROUNDS = 500
_BLOCK = 1024


@dataclass(frozen=True, eq=False)
class Partition:
    centres: Floats
    labels: Ints
    sse: float
    iterations: int
    """Until the best whale last improved, and then until the labels held."""
    convergence: Floats
    """The best whale's SSE at each iteration and shake, on the points that were hunted over."""


def plus_plus(points: Floats, k: int, sets: int, random: np.random.Generator) -> Floats:
    """Several sets of k centres by D² sampling (equations 25 to 27)."""
    centres = np.empty((sets, k, points.shape[1]))
    squares, nearest = (points**2).sum(axis=1), np.ones((sets, len(points)))
    for n in range(k):
        weights = np.cumsum(nearest, axis=1)
        picks = (weights < random.random((sets, 1)) * weights[:, -1:]).sum(axis=1)
        centres[:, n] = points[picks]
        distance = squares - 2 * np.einsum("sd,nd->sn", centres[:, n], points)
        distance = np.maximum(distance + squares[picks, None], 0)
        nearest = np.minimum(nearest, distance) if n else distance
    return centres


def lloyd(points: Floats, centres: Floats) -> Partition:
    """Assign and update until the labels hold. An empty cluster takes the worst-placed point."""
    columns, pod = columns_of(points), centres[None].copy()
    labels: Ints = np.full(len(points), -1)
    rounds = 0
    while rounds < _MAX_ROUNDS:
        before, labels = labels, assign_and_update(columns, pod)[1]
        rounds += 1
        empty = np.flatnonzero(np.bincount(labels, minlength=len(centres)) == 0)
        if len(empty):
            pod[0, empty[0]] = points[((points - pod[0, labels]) ** 2).sum(axis=1).argmax()]
        elif np.array_equal(before, labels):
            break
    sse = float(((points - pod[0, labels]) ** 2).sum())
    return Partition(pod[0], labels.astype(np.int64), sse, rounds, np.empty(0))


def columns_of(points: Floats) -> Floats:
    """A row for each coordinate, with rows of zeros up to a multiple of three."""
    return np.pad(points.T, ((0, -points.shape[1] % 3), (0, 0))).astype(np.float32, order="C")


def assign_and_update(columns: Floats, pod: Floats) -> tuple[Floats, Ints]:
    """Move each whale's centres to their means. Returns each one's SSE, and the last's labels."""
    sse, labels = np.empty(len(pod)), np.empty(columns.shape[1], np.int32)
    padded = np.zeros((*pod.shape[:2], len(columns)))
    padded[..., : pod.shape[2]] = pod
    distance, least = np.empty((2, _BLOCK), np.float32)
    sums = np.empty((pod.shape[1], len(columns) + 1))
    _kernel(columns, padded, sse, labels, distance, least, sums)
    pod[:] = padded[..., : pod.shape[2]]
    return sse, labels


@njit(cache=True, nogil=True, inline="always")
def _three_rows(columns: Floats, axis: int, first: int) -> tuple[Floats, Floats, Floats]:
    return columns[axis, first:], columns[axis + 1, first:], columns[axis + 2, first:]


@njit(cache=True, nogil=True, fastmath=True)
def _kernel(
    columns: Floats,
    pod: Floats,
    sse: Floats,
    labels: Ints,
    distance: Floats,
    least: Floats,
    sums: Floats,
) -> None:
    """A block of points and three coordinates at a time, so that each loop vectorises."""
    whales, k, dimensions = pod.shape
    zero, one = np.float32(0), np.float32(1)
    for whale in range(whales):
        total = 0.0
        for centre in range(k):
            for axis in range(dimensions + 1):
                sums[centre, axis] = 0
        for first in range(0, columns.shape[1], _BLOCK):
            label = labels[first : first + _BLOCK]
            for centre in range(k):
                for axis in range(0, dimensions, 3):
                    x, y, z = _three_rows(columns, axis, first)
                    at = pod[whale, centre, axis:]
                    cx, cy, cz = np.float32(at[0]), np.float32(at[1]), np.float32(at[2])
                    for n in range(len(label)):
                        dx, dy, dz = x[n] - cx, y[n] - cy, z[n] - cz
                        distance[n] = dx * dx + dy * dy + dz * dz + (distance[n] if axis else zero)
                for n in range(len(label)):
                    nearer = (centre == 0) | (distance[n] < least[n])
                    least[n] = distance[n] if nearer else least[n]
                    label[n] = np.int32(centre) if nearer else label[n]
            for n in range(len(label)):
                total += least[n]
            for centre in range(k):
                for axis in range(0, dimensions, 3):
                    x, y, z = _three_rows(columns, axis, first)
                    members = sx = sy = sz = zero
                    for n in range(len(label)):
                        own = one if label[n] == np.int32(centre) else zero
                        members += own
                        sx, sy, sz = sx + own * x[n], sy + own * y[n], sz + own * z[n]
                    sums[centre, axis] += sx
                    sums[centre, axis + 1] += sy
                    sums[centre, axis + 2] += sz
                    sums[centre, dimensions] += zero if axis else members
        # Moving a centre to its mean lowers the SSE by its members times the squared move.
        for centre in range(k):
            size = sums[centre, dimensions]
            for axis in range(dimensions if size else 0):
                mean = sums[centre, axis] / size
                total -= size * (mean - pod[whale, centre, axis]) ** 2
                pod[whale, centre, axis] = mean
        sse[whale] = total
