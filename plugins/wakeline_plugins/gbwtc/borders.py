"""Settling the trips that lie between two routes side by side.

The nearest centre draws the border halfway, through the flank of the busier route, and lets a
late first fix outweigh the lane that a trip kept. So a contested trip goes to the route under
which its cross-track offsets are likelier: a mixture of Student's t, fitted by EM.
"""

from dataclasses import replace

import numpy as np

from wakeline.analysis import Flags, Floats, Ints, runs_backwards
from wakeline_plugins.gbwtc.compare import Comparer
from wakeline_plugins.gbwtc.grid import OUTLINE
from wakeline_plugins.gbwtc.update import Clustering

_CONTESTED = 3.0  # the second nearest centre is within this many times the nearest's distance
_FREEDOM = 4.0
_RIDGE = 0.1
_SIDE_BY_SIDE = 4.0  # squared standard deviations across the track between two routes
_ROUNDS = 20
_SAMPLE = 5000


def settle(comparer: Comparer, clustering: Clustering) -> Clustering:
    centres = clustering.centres
    if len(centres) < 2:
        return clustering
    routes, distances = comparer.nearest(np.arange(len(comparer.grid)), centres, 2)
    noise = float(np.median(distances[:, 0])) / 4
    contested = distances[:, 1] <= _CONTESTED * (distances[:, 0] + noise)
    contested[centres] = False

    fitted = np.union1d(comparer.shuffled[:_SAMPLE], centres)
    fitted = fitted[clustering.fits[fitted]]
    model = _Corridors(comparer, centres)
    model.fit(fitted, routes[fitted], contested[fitted])

    nearest, distance = clustering.nearest.copy(), clustering.distance.copy()
    trips = np.flatnonzero(contested)
    moved = trips[model.chances(model.outlines(trips, routes[trips]), routes[trips])[0][:, 1] > 0.5]
    nearest[moved], distance[moved] = routes[moved, 1], distances[moved, 1]
    return replace(clustering, nearest=nearest, distance=distance)


class _Corridors:
    """Each route's mean outline and share of the trips, and one cross-track covariance for all."""

    def __init__(self, comparer: Comparer, centres: Ints) -> None:
        self._comparer = comparer
        self._centres = centres
        self._means = comparer.grid.outline[centres]
        self._trips: Floats = np.ones(len(centres))
        self._precision = np.eye(OUTLINE)

    def outlines(self, trips: Ints, routes: Ints) -> Floats:
        """Each trip's outline for each of its two routes, turned to run the route's way."""
        outline = self._comparer.grid.outline
        outlines = np.repeat(outline[trips][:, None], 2, axis=1)
        if self._comparer.either_way:
            backwards = runs_backwards(outlines, outline[self._centres[routes]])
            outlines[backwards] = outlines[backwards][:, ::-1]
        return outlines

    def fit(self, trips: Ints, routes: Ints, contested: Flags) -> None:
        outlines, count = self.outlines(trips, routes), len(self._centres)
        certain: Floats = np.tile([1.0, 0.0], (len(trips), 1))
        chance = certain
        trust = np.ones_like(chance)
        for _ in range(_ROUNDS):
            weight = chance * trust
            pulls = (weight[..., None, None] * (outlines - self._means[routes])).reshape(
                -1, OUTLINE * 3
            )
            shift = np.stack([np.bincount(routes.ravel(), pull, count) for pull in pulls.T], axis=1)
            total = np.bincount(routes.ravel(), weight.ravel(), count) + 1e-9
            self._means = self._means + (shift / total[:, None]).reshape(-1, OUTLINE, 3)
            self._trips = np.bincount(routes.ravel(), chance.ravel(), count) + 1e-9

            offsets = self._across(outlines, routes).reshape(-1, OUTLINE)
            covariance = (offsets * weight.reshape(-1, 1)).T @ offsets / len(trips)
            ridge = _RIDGE * np.trace(covariance) / OUTLINE + 1
            self._precision = np.linalg.inv(covariance + ridge * np.eye(OUTLINE))
            chance, trust = self.chances(outlines, routes)
            chance = np.where(contested[:, None], chance, certain)

    def chances(self, outlines: Floats, routes: Ints) -> tuple[Floats, Floats]:
        """The chance of each of a trip's two routes, and how far to trust it as an example."""
        squared = self._squared(outlines, routes)
        likelihood = self._trips[routes] * (1 + squared / _FREEDOM) ** (-(_FREEDOM + OUTLINE) / 2)
        # Routes on one line that only end apart cannot be told by cross-track offsets.
        likelihood[:, 1] *= self._squared(self._means[routes[:, 1]], routes[:, 0]) > _SIDE_BY_SIDE
        trust = (_FREEDOM + OUTLINE) / (_FREEDOM + squared)
        return likelihood / likelihood.sum(axis=1, keepdims=True), trust

    def _across(self, outlines: Floats, routes: Ints) -> Floats:
        left = np.cross(self._means, np.gradient(self._means, axis=1))
        left /= np.linalg.norm(left, axis=2, keepdims=True) + 1e-9
        offsets: Floats = np.einsum("...i,...i->...", outlines - self._means[routes], left[routes])
        return offsets

    def _squared(self, outlines: Floats, routes: Ints) -> Floats:
        offsets = self._across(outlines, routes)
        squared: Floats = np.einsum("...i,...i->...", offsets @ self._precision, offsets)
        return squared
