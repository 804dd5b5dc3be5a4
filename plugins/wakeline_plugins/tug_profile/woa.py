"""Section 2.5: K-means++, and the whale optimisation that chooses its first centres."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.spatial.distance import cdist

from wakeline.arrays import Floats, Ints
from wakeline_plugins.tug_profile.parameters import ProfileParameters

_SPIRAL = 1.0
_MOST_HUNTED = 10_000
_MOST_ROUNDS = 500
_BLOCK = 1024
_SEEDING = 1500
_NUDGES = (0.02, 0.5)  # of a point's usual distance from its centre
_HEATS = (6, 8, 12, 20)


@dataclass(frozen=True, eq=False)
class Partition:
    centres: Floats
    labels: Ints
    sse: float
    iterations: int
    """Until the best whale last improved, and then until the labels held."""
    convergence: Floats
    """The best whale's SSE at each iteration and shake, on the points that were hunted over."""


def woa_kmeans(
    points: Floats, k: int, params: ProfileParameters, random: np.random.Generator
) -> Partition:
    """Each whale is a set of centres (equation 34), and its fitness is their SSE (35)."""
    whales, iterations = params.whales, params.iterations
    hunted = points[random.permutation(len(points))[:_MOST_HUNTED]]
    columns = columns_of(hunted)
    low, high = hunted.min(axis=0), hunted.max(axis=0)
    pod = plus_plus(_without_outliers(hunted[:_SEEDING], k), k, whales, random)
    fitness = assign_and_update(columns, pod)[0]
    convergence = [fitness.min()]
    for iteration in range(iterations):
        # Left to itself at first, each whale finds its own optimum before all follow the best.
        alone = iteration < params.alone_pct / 100 * iterations
        moved = (
            pod.copy()
            if alone
            else _swim(pod, fitness, 2 * (1 - iteration / iterations), random).clip(low, high)
        )
        tried = assign_and_update(columns, moved)[0]
        better = tried < fitness
        pod[better], fitness[better] = moved[better], tried[better]
        convergence.append(fitness.min())
    prey, least = pod[fitness.argmin()], fitness.min()
    for shake in range(params.shakes):
        shaken = (_nudged if shake % 2 else _swapped)(hunted, prey, whales, random)
        centres, sse = _race(columns, shaken)
        if sse < least:
            prey, least = centres, sse
        convergence.append(least)
    curve = np.array(convergence)
    found = lloyd(points, prey)
    hunting = int(np.argmax(curve <= curve[-1] * (1 + 1e-6)))
    return Partition(found.centres, found.labels, found.sse, hunting + found.iterations, curve)


def _swim(pod: Floats, fitness: Floats, a: float, random: np.random.Generator) -> Floats:
    """Equations 30 and 31 circle the prey, 33 a whale at random, and 32 is the spiral."""
    prey, other = pod[fitness.argmin()], pod[random.integers(len(pod), size=len(pod))]
    reach, pull, turn, choice = random.random((4, len(pod), 1, 1))
    reach, pull, turn = a * (2 * reach - 1), 2 * pull, 2 * turn - 1
    goal = np.where(np.abs(reach) > 1, other, prey)
    circling = goal - reach * np.abs(pull * goal - pod)
    spiral = np.abs(prey - pod) * np.exp(_SPIRAL * turn) * np.cos(2 * np.pi * turn) + prey
    return np.asarray(np.where(choice < 0.5, circling, spiral))


def _swapped(points: Floats, prey: Floats, whales: int, random: np.random.Generator) -> Floats:
    """Copies of the best whale, each with one centre put elsewhere: a way into another basin."""
    pod, whale = np.repeat(prey[None], whales, axis=0), np.arange(whales)
    away = _away(points, prey) + 1e-12
    pod[whale, whale % len(prey)] = random.choice(points, whales, p=away / away.sum())
    return pod


def _nudged(points: Floats, prey: Floats, whales: int, random: np.random.Generator) -> Floats:
    """Copies with all centres moved a little, since one basin holds many shallow optima."""
    reach = _away(points, prey).mean() * np.geomspace(*_NUDGES, whales)
    return np.asarray(prey + reach[:, None, None] * random.normal(size=(whales, *prey.shape)))


def _away(points: Floats, centres: Floats) -> Floats:
    return np.asarray(cdist(centres, points).min(axis=0))


def _race(columns: Floats, pod: Floats) -> tuple[Floats, float]:
    """The best centres and their SSE, after heats of assigning and updating that halve the pod."""
    for steps in _HEATS:
        for _ in range(steps):
            fitness = assign_and_update(columns, pod)[0]
        pod = pod[np.argsort(fitness, kind="stable")[: (len(pod) + 1) // 2]]
    return pod[0], float(fitness.min())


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
    while rounds < _MOST_ROUNDS:
        before, labels = labels, assign_and_update(columns, pod)[1]
        rounds += 1
        empty = np.flatnonzero(np.bincount(labels, minlength=len(centres)) == 0)
        if len(empty):
            pod[0, empty[0]] = points[((points - pod[0, labels]) ** 2).sum(axis=1).argmax()]
        elif np.array_equal(before, labels):
            break
    sse = float(((points - pod[0, labels]) ** 2).sum())
    return Partition(pod[0], labels.astype(np.int64), sse, rounds, np.empty(0))


def _without_outliers(points: Floats, k: int) -> Floats:
    """The points within three standard deviations of the usual distance from the middle."""
    distance = np.linalg.norm(points - points.mean(axis=0), axis=1)
    usual = points[distance <= distance.mean() + 3 * distance.std()]
    return usual if len(usual) > k else points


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
                    x, y, z = (
                        columns[axis, first:],
                        columns[axis + 1, first:],
                        columns[axis + 2, first:],
                    )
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
                    x, y, z = (
                        columns[axis, first:],
                        columns[axis + 1, first:],
                        columns[axis + 2, first:],
                    )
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
