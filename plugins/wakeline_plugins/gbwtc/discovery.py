"""Finding as many routes as the data holds, where the paper tries k from 2 to 15.

The densest trips become centres, each claiming the trips within the tolerance. Then the data
sets the finer scale: a route with a gap down its middle is two ways, and two close routes with
no gap between them are one.
"""

from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np

from wakeline.analysis import Flags, Floats, Ints
from wakeline_plugins.gbwtc.compare import Comparer
from wakeline_plugins.gbwtc.distance_cache import DistanceCache
from wakeline_plugins.gbwtc.parameters import RouteParameters
from wakeline_plugins.gbwtc.update import MEMBERS, Clustering, assign, medoid, without_small

_ROUNDS = 6
_CLOSEST_AMONG = 36
_MAX_NEIGHBOURS = 16
_SKETCH_REACH = 20  # in tolerances: how far apart the sketches of two close trips can be
_BERTHS_APART = 5  # tolerances, as a share of the length, within which two ends are one berth


def discover(comparer: Comparer, params: RouteParameters) -> Clustering:
    clustering = assign(comparer, _leaders(comparer, params), params)
    squares = DistanceCache(comparer)
    for _ in range(_ROUNDS):
        members, sizes = clustering.members(comparer), clustering.sizes
        kept = (sizes >= params.least_trips) & ~_redundant(comparer, clustering, members, params)
        members = list(compress(members, kept))
        found = map(partial(_centres_of, params=params), members, squares.of(members))
        centres = np.array([centre for pair in found for centre in pair])
        if not kept.any() or np.array_equal(centres, clustering.centres):
            break
        clustering = assign(comparer, centres, params)

    if (rare := _rare_ways(comparer, clustering, params)).any():
        clustering = assign(comparer, clustering.centres[~rare], params)
    return nearest_in_metres(
        comparer, without_small(comparer, clustering, params.least_trips, params)
    )


def nearest_in_metres(comparer: Comparer, clustering: Clustering) -> Clustering:
    """Point the trips on no route to the closest route. As a share of length, the longest route
    would seem closest to everything far away."""
    odd, centres = np.flatnonzero(~clustering.fits), clustering.centres
    if not len(odd):
        return clustering
    routes, shares = comparer.nearest(odd, centres, _CLOSEST_AMONG)
    best = np.arange(len(odd)), (shares * np.sqrt(comparer.scale_m[centres[routes]])).argmin(axis=1)
    nearest, distance = clustering.nearest.copy(), clustering.distance.copy()
    nearest[odd], distance[odd] = routes[best], shares[best]
    return replace(clustering, nearest=nearest, distance=distance)


def _leaders(comparer: Comparer, params: RouteParameters) -> Ints:
    """From the densest trip down, each that enough unclaimed trips lie near."""
    everyone = np.arange(len(comparer.grid))
    wanted = min(max(params.least_trips, 2), _MAX_NEIGHBOURS)
    neighbours, distances = comparer.nearest(everyone, everyone, wanted)
    order = np.argsort(distances.mean(axis=1), kind="stable")
    needed = min(params.least_trips, distances.shape[1])
    sketches = comparer.sketches(everyone)
    free = np.ones(len(everyone), bool)
    leaders = []
    for trip in order[distances[order, needed - 1] <= params.tolerance]:
        if not free[trip] or 2 * free[neighbours[trip, :needed]].sum() <= needed:
            continue
        comparer.context.progress(0)
        reach_m = _SKETCH_REACH * params.tolerance * comparer.scale_m[trip]
        near = sketches.within(comparer.grid.outline[trip], reach_m)
        near = np.unique(near[free[near]])
        near = near[comparer.block(np.array([trip]), near)[0] <= params.tolerance]
        if len(near) >= params.least_trips:
            leaders.append(trip)
            free[near] = False
    return np.array(leaders) if leaders else order[:1]


def parting(from_a: Floats, from_b: Floats, apart: Floats) -> Floats:
    """Evidence for a gap between two trips, given every trip's distance from each of them.

    It weighs the trips that lie midway against those beside the lonelier of the two. Trips spread
    evenly score about 0, and 1 is a gap that chance hardly explains.
    """
    lean = from_a - from_b
    beside_a = ((lean < -apart / 3) & (from_a < apart / 2)).sum(axis=-1)
    beside_b = ((lean > apart / 3) & (from_b < apart / 2)).sum(axis=-1)
    midway = ((abs(lean) <= apart / 3) & (np.maximum(from_a, from_b) < apart)).sum(axis=-1)
    beside = np.maximum(np.minimum(beside_a, beside_b), 1)
    evidence: Floats = (beside - 2.5 * midway) / (2.5 * np.sqrt(beside))
    return evidence


def _least_parting(params: RouteParameters) -> float:
    """Ways closer than this are one. The two directions of a route often keep a little apart."""
    return params.tolerance / (2 if params.ignore_direction else 8)


def _centres_of(members: Ints, distances: Floats, params: RouteParameters) -> list[int]:
    """A route's medoid or, where it is two ways, the medoid of each."""
    centre = medoid(members, distances)
    # The medoid of two equal ways can be a stray between them, so start from the densest trip.
    closest = np.sort(distances, axis=1)[:, : len(members) // 4 + 1]
    from_first = distances[closest.sum(axis=1).argmin()]
    evidence = parting(from_first, distances, from_first[:, None])
    evidence[from_first < _least_parting(params)] = 0
    if evidence.max() < 1:
        return [centre]
    second = distances[evidence.argmax()] < from_first
    if min(second.sum(), (~second).sum()) < min(params.least_trips, MEMBERS // 8):
        return [centre]
    return [medoid(members[way], distances[np.ix_(way, way)]) for way in (~second, second)]


def _redundant(
    comparer: Comparer, clustering: Clustering, members: list[Ints], params: RouteParameters
) -> Flags:
    """Routes that lie within the tolerance of a larger one, with no gap between the two."""
    centres, sizes = clustering.centres, clustering.sizes
    places, distances = comparer.nearest(centres, centres, 4)
    redundant = np.zeros(len(centres), bool)
    changed = np.zeros(len(centres), bool)
    close = np.argwhere(
        (distances <= params.tolerance) & (places != np.arange(len(centres))[:, None])
    )
    for route, rank in sorted(close, key=lambda pair: distances[tuple(pair)]):
        other = places[route, rank]
        if changed[route] or changed[other] or (sizes[route], route) > (sizes[other], other):
            continue
        both = np.concatenate((members[route], members[other]))
        from_a, from_b = comparer.block(centres[[route, other]], both)
        apart = distances[route, rank]
        if apart < _least_parting(params) or parting(from_a, from_b, apart) < 0.5:
            redundant[route] = changed[route] = changed[other] = True
    return redundant


def _rare_ways(comparer: Comparer, clustering: Clustering, params: RouteParameters) -> Flags:
    """Routes between the berths of a far busier one. A few trips in a hundred that go the same
    odd way are departures from custom, so another way needs the square root of the main way's."""
    sizes, ends = clustering.sizes, comparer.grid.outline[clustering.centres][:, [0, -1]]
    rare = np.zeros(len(sizes), bool)
    for busy in np.flatnonzero(sizes > params.least_trips**2):
        reach_m = _BERTHS_APART * params.tolerance * comparer.scale_m[clustering.centres[busy]] / 2
        for way in (ends[busy], ends[busy, ::-1])[: 1 + comparer.either_way]:
            same_berths = np.linalg.norm(ends - way, axis=2).max(axis=1) < reach_m
            rare |= same_berths & (sizes**2 < sizes[busy])
    return rare
