"""Pairing the two directions of each route, and numbering the pairs from the busiest down.

One vessel's to and fro at work, such as a dredger's, comes after all the others.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from wakeline.analysis import (
    COMPASS,
    GROUP,
    INSHORE_M,
    Flags,
    Floats,
    Ints,
    found_before,
    with_new_numbers,
)
from wakeline.geo import bearing_deg, distance_m, shapes_of, shore_distance_m
from wakeline.plugin import Result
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


def as_before(
    routes: pl.DataFrame, lines: pl.Series, earlier: Sequence[Result], either_way: bool
) -> tuple[pl.DataFrame, dict[str, str]]:
    """The routes with their earlier `number`, `group` and `name`, and the user's names for them.

    `cluster` still counts from 0. The result's clusters take the `number`.
    """
    known = [_known_routes(result) for result in earlier if result.model]
    if not known or routes.is_empty():
        return routes.with_columns(number="cluster"), {}
    found = found_before(shapes_of(lines.alias("geometry").to_frame()), known, not either_way)
    rows = found.with_columns(pair=routes["group"], own_name=routes["name"])
    # A direction that is new joins the route of the other one.
    rows = rows.with_columns(pl.col("group").fill_null(pl.col("group").min().over("pair")))
    pairs = (
        rows.filter(pl.col("group").is_null()).select("pair", "group").unique(maintain_order=True)
    )
    groups = with_new_numbers(pairs["group"], [table["group"] for table in known], 1)
    group = pl.col("group").fill_null(
        pl.col("pair").replace_strict(pairs["pair"], groups, default=None)
    )
    way = pl.col("own_name").str.replace(r"^Route \d+ ", "")
    rows = rows.with_columns(group).select(
        "group",
        name=pl.col("label").fill_null(pl.format("Route {} {}", "group", way)),
        number=with_new_numbers(found["number"], [table["number"] for table in known], 0),
    )
    names = {
        str(n): name
        for n, name in found.drop_nulls("cluster_name")["number", "cluster_name"].rows()
    }
    names |= {
        f"{GROUP}{n}": name
        for n, name in found.drop_nulls("group_name")["group", "group_name"].rows()
    }
    return routes.with_columns(rows), names


def _known_routes(result: Result) -> pl.DataFrame:
    assert result.model
    routes, corridors = (
        pl.read_parquet(result.model.tensors[n].tobytes()) for n in ("routes", "corridors")
    )
    number = pl.col("number" if "number" in routes.columns else "cluster")

    def user_name(key: pl.Expr) -> pl.Expr:
        return key.replace_strict(result.names, default=None, return_dtype=pl.String)

    return routes.join(corridors.select("cluster", "line"), on="cluster").select(
        "group",
        label="name",
        number=number,
        geometry="line",
        cluster_name=user_name(number.cast(pl.String)),
        group_name=user_name(GROUP + pl.col("group").cast(pl.String)),
    )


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
