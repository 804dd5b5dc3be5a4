"""Pairing the two directions of each route, and numbering the pairs from the busiest down."""

from dataclasses import replace

import numpy as np
import polars as pl

from wakeline.arrays import Floats, Ints
from wakeline.geo.geodesy import bearing_deg, distance_m
from wakeline_plugins.gbwtc.compare import Comparer
from wakeline_plugins.gbwtc.update import Clustering

_TWIN_DISTANCE = 0.05  # lanes in opposite directions are usually kept a little apart
_TWIN_CANDIDATES = 8
_ROUND_TRIP = 0.2  # ends closer than this share of the length
_COMPASS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")


def name_routes(comparer: Comparer, clustering: Clustering) -> tuple[Clustering, pl.DataFrame]:
    """The clustering renumbered, and for each cluster its `name`, `group` and `reverse`."""
    count, sizes = len(clustering.centres), clustering.sizes
    own = np.arange(count)
    twin = own if comparer.either_way else _twins(comparer, clustering.centres)
    pair = np.minimum(own, twin)
    order = np.lexsort((-sizes, pair, -np.bincount(pair, sizes)[pair]))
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
    )
    return replace(clustering, centres=centres, nearest=place[clustering.nearest]), routes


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
    names = [
        f"{_COMPASS[p % 4]}–{_COMPASS[p % 4 + 4]}" if either_way else _COMPASS[p] for p in point
    ]
    return ["loop" if loop else name for name, loop in zip(names, loops, strict=True)]
