"""Section 2.5: the whale optimisation that chooses K-means' first centres."""

import numpy as np
from scipy.spatial.distance import cdist

from wakeline.analysis import Floats
from wakeline_plugins.tug_profile.kmeans import (
    Partition,
    assign_and_update,
    columns_of,
    lloyd,
    plus_plus,
)
from wakeline_plugins.tug_profile.parameters import ProfileParameters

_SPIRAL = 1.0
_MAX_HUNTED = 10_000
_SEEDING = 1500
_NUDGES = (0.02, 0.5)  # of a point's usual distance from its centre
_HEATS = (6, 8, 12, 20)


def woa_kmeans(
    points: Floats, k: int, params: ProfileParameters, random: np.random.Generator
) -> Partition:
    """Each whale is a set of centres (equation 34), and its fitness is their SSE (35)."""
    whales, iterations = params.whales, params.iterations
    hunted = points[random.permutation(len(points))[:_MAX_HUNTED]]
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


def _without_outliers(points: Floats, k: int) -> Floats:
    """The points within three standard deviations of the usual distance from the middle."""
    distance = np.linalg.norm(points - points.mean(axis=0), axis=1)
    usual = points[distance <= distance.mean() + 3 * distance.std()]
    return usual if len(usual) > k else points
