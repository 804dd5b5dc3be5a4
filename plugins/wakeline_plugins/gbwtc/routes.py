"""Pairing the two directions of each route, and numbering the pairs from the busiest down.

One vessel's to and fro at work, such as a dredger's, comes after all the others.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from wakeline.analysis import COMPASS, INSHORE_M, Flags, Floats, Ints
from wakeline.geo import bearing_deg, distance_m, shore_distance_m
from wakeline_plugins.gbwtc.compare import Comparer
from wakeline_plugins.gbwtc.update import Clustering

_TWIN_DISTANCE = 0.05  # lanes in opposite directions are usually kept a little apart
_TWIN_CANDIDATES = 8
_ONE_VESSEL = 0.85
_WINDING = 3.5  # times as long as the water that it covers is wide
_ROUND_TRIP = 0.2  # ends closer than this share of the length


def name_routes(
    comparer: Comparer, clustering: Clustering, trips: pl.DataFrame
) -> tuple[Clustering, pl.DataFrame]:
    """The clustering renumbered, and each cluster's `name`, `group`, `reverse` and `at_work`."""
    count, sizes = len(clustering.centres), clustering.sizes
    own = np.arange(count)
    twin = own if comparer.either_way else _twins(comparer, clustering.centres)
    pair = np.minimum(own, twin)
    at_work = _at_work(comparer, clustering, pair, trips)
    order = np.lexsort((-sizes, pair, -np.bincount(pair, sizes)[pair], at_work))
    place = np.argsort(order)
    group = np.cumsum(np.diff(pair[order], prepend=-1) != 0)

    centres = clustering.centres[order]
    ways = _ways(
        comparer.grid.outline[centres], comparer.grid.length_m[centres], comparer.either_way
    )
    name = pl.format("Route {} {}", "group", "way")
    again = pl.int_range(pl.len()).over("group", "way") > 0
    routes = pl.DataFrame({"cluster": own, "group": group, "way": ways, "twin": place[twin[order]]})
    routes = routes.select(
        "cluster",
        "group",
        name=pl.when(again).then(name + " back").otherwise(name),
        reverse=pl.when(pl.col("twin") != pl.col("cluster")).then("twin"),
        at_work=at_work[order],
    )
    return replace(clustering, centres=centres, nearest=place[clustering.nearest]), routes


def _at_work(comparer: Comparer, clustering: Clustering, pair: Ints, trips: pl.DataFrame) -> Flags:
    """It winds about in one place. Or one vessel makes nearly all the trips, and it is no ferry
    from one shore to another."""
    members = trips.select("vessel", pair=pair[clustering.nearest]).filter(clustering.fits)
    each = members.group_by("pair", "vessel").len()
    own = each.filter(pl.col("len") >= _ONE_VESSEL * pl.col("len").sum().over("pair"))
    outline = comparer.grid.outline[clustering.centres]
    length_m, ends = comparer.grid.length_m[clustering.centres], outline[:, [0, -1]]
    ashore = (shore_distance_m(ends.reshape(-1, 3), INSHORE_M) < INSHORE_M / 2).reshape(-1, 2)
    crosses = distance_m(ends[:, 0], ends[:, 1]) >= _ROUND_TRIP * length_m
    direct = length_m <= _WINDING * np.linalg.norm(np.ptp(outline, axis=1), axis=1)

    def either_way(holds: Flags) -> Flags:
        return np.asarray(np.bincount(pair, holds, len(pair))[pair] > 0)

    ferries = either_way(ashore.all(axis=1) & crosses)
    return np.isin(pair, own["pair"].to_numpy()) & ~ferries | ~either_way(direct)


def _twins(comparer: Comparer, centres: Ints) -> Ints:
    """For each route the one that runs it backwards, or else itself. The closest pair first."""
    measure = Comparer(
        comparer.grid, comparer.context, relative=True, by_berths=True, either_way=False
    )
    backwards = comparer.grid.outline[centres, ::-1]
    candidates = measure.sketches(centres).nearest(backwards, _TWIN_CANDIDATES)
    distances = measure.pairs(*np.broadcast_arrays(~centres[:, None], centres[candidates]))
    twin = np.arange(len(centres))
    for route, rank in sorted(
        np.argwhere(distances < _TWIN_DISTANCE), key=lambda at: distances[tuple(at)]
    ):
        other = candidates[route, rank]
        if twin[route] == route and twin[other] == other:
            twin[route], twin[other] = other, route
    return twin


def _ways(outlines: Floats, lengths_m: Floats, either_way: bool) -> list[str]:
    start, end = outlines[:, 0], outlines[:, -1]
    point = np.rint(bearing_deg(start, end) / 45).astype(int) % 8
    loops = distance_m(start, end) < _ROUND_TRIP * lengths_m
    names = [f"{COMPASS[p % 4]}–{COMPASS[p % 4 + 4]}" if either_way else COMPASS[p] for p in point]
    return ["loop" if loop else name for name, loop in zip(names, loops, strict=True)]
