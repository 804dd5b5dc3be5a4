"""Assigning trips and moving centres until they hold (section 4.2.2, algorithm 4)."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from wakeline.analysis import Flags, Floats, Ints, members_of
from wakeline_plugins.gbwtc import outliers
from wakeline_plugins.gbwtc.compare import Comparer
from wakeline_plugins.gbwtc.distance_cache import DistanceCache
from wakeline_plugins.gbwtc.parameters import RouteParameters

MEMBERS = 128
"""A route's centre, and whether it is really two, are judged from this many of its trips."""

_MAX_ROUNDS = 20


@dataclass(frozen=True, eq=False)
class Clustering:
    centres: Ints
    nearest: Ints
    """For each trip, a place in `centres`."""
    distance: Floats
    fits: Flags

    @property
    def cluster(self) -> Ints:
        return np.where(self.fits, self.nearest, -1)

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.nearest[self.fits], minlength=len(self.centres))

    def only(self, trips: Flags) -> "Clustering":
        """The verdicts on some trips, with the centres as they are."""
        return Clustering(self.centres, self.nearest[trips], self.distance[trips], self.fits[trips])

    def members(self, comparer: Comparer, most: int | None = MEMBERS) -> list[Ints]:
        """Each route's centre, followed by a sample of its other trips."""
        samples = members_of(self.cluster, len(self.centres), comparer.shuffled, most)
        pairs = zip(self.centres, samples, strict=True)
        return [np.append(centre, sample[sample != centre])[:most] for centre, sample in pairs]


def assign(comparer: Comparer, centres: Ints, params: RouteParameters) -> Clustering:
    """Each trip to its nearest centre, with the outliers set aside."""
    places, distances = comparer.nearest(np.arange(len(comparer.grid)), centres, 1)
    nearest, distance = places[:, 0], distances[:, 0]
    nearest[centres], distance[centres] = np.arange(len(centres)), 0
    if params.outliers == "paper":
        abnormal = outliers.by_influence(nearest, distance, _least_gap(comparer, centres))
    else:
        ceiling = _ceiling(comparer, params)
        abnormal = outliers.by_spread(nearest, distance, _noise(comparer, params), ceiling)
    return Clustering(centres, nearest, distance, ~abnormal)


def reach_of(comparer: Comparer, clustering: Clustering, params: RouteParameters) -> Floats:
    """For each centre, the distance at which `assign`'s rule would set a further trip aside."""
    others = clustering.fits.copy()
    others[clustering.centres] = False
    trips = pl.DataFrame({"route": clustering.nearest, "distance": clustering.distance})
    distance, paper = pl.col("distance"), params.outliers == "paper"
    usual = distance.mean() if paper else outliers.SPREADS * distance.median()
    routes, distances = trips.filter(others).group_by("route").agg(usual)
    reach = np.zeros(len(clustering.centres))
    reach[routes.to_numpy()] = distances.to_numpy()
    return reach + (_least_gap(comparer, clustering.centres) if paper else 0)


def within_reach(
    comparer: Comparer, distance: Floats, reach: Floats, params: RouteParameters
) -> Flags:
    """`assign`'s rule for the comparer's first trips, given the reach of each one's route."""
    if params.outliers == "paper":
        return distance <= reach
    floor = _noise(comparer, params)[: len(distance)]
    return distance <= np.minimum(np.maximum(reach, floor), _ceiling(comparer, params))


def _least_gap(comparer: Comparer, centres: Ints) -> float:
    return float(comparer.nearest(centres, centres, 2)[1][:, 1:].min(initial=np.inf))


def _ceiling(comparer: Comparer, params: RouteParameters) -> float:
    return params.tolerance if comparer.by_berths else np.inf


def _noise(comparer: Comparer, params: RouteParameters) -> Floats:
    """For each trip, a distance that is never abnormal, however closely the others agree."""
    if not comparer.relative:
        return comparer.cells.astype(float)
    # In cells too, since a share of a long trip would hide a detour on one stretch of it.
    cell = comparer.grid.cell_m / comparer.scale_m
    return np.asarray(np.clip(params.tolerance / 2, 1.5 * cell, 5 * cell))


def medoid(members: Ints, distances: Floats) -> int:
    """The member nearest to the rest. A tie leaves the first, the present centre, in place."""
    return int(members[distances.sum(axis=1, dtype=float).argmin()])


def converge(comparer: Comparer, centres: Ints, params: RouteParameters) -> Clustering:
    squares = DistanceCache(comparer)
    for _ in range(_MAX_ROUNDS):
        clustering = assign(comparer, centres, params)
        members = clustering.members(comparer)
        moved = list(map(medoid, members, squares.of(members)))
        if np.array_equal(moved, centres):
            break
        centres = np.array(moved)
    return clustering


def without_small(
    comparer: Comparer, clustering: Clustering, least_trips: int, params: RouteParameters
) -> Clustering:
    """Dissolve the clusters that are too small to be routes.

    Where none is left, the largest stays as every trip's nearest cluster, with no trip in it.
    """
    while (small := clustering.sizes < least_trips).any():
        if small.all():
            last = assign(comparer, clustering.centres[[clustering.sizes.argmax()]], params)
            return Clustering(last.centres, last.nearest, last.distance, np.zeros_like(last.fits))
        clustering = assign(comparer, clustering.centres[~small], params)
    return clustering
