"""Which fairway each station lies on, and what traffic each fairway carries."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
import shapely
from numba import njit
from scipy.spatial import KDTree
from scipy.special import bdtr

from wakeline.analysis.clustering import commonest_types
from wakeline.analysis.neighbours import Tree, candidates, tree_of, tree_order
from wakeline.analysis.places import XYZ, points_of
from wakeline.analysis.recognition import number_as_before
from wakeline.analysis.stations import COURSE
from wakeline.arrays import Floats, Ints, runs_of
from wakeline.formatting import COMPASS
from wakeline.geo.geodesy import NAUTICAL_MILE_M, bearing_deg, to_degrees
from wakeline.geo.mercator import from_chart, metres_a_unit, to_y, unwrap
from wakeline.results.result import Result
from wakeline.tracks.ship_types import SHIP_TYPES
from wakeline.wkb import shapes_of, wkb_of

LENGTH_CLASSES = {"under_25m": 25, "25_to_50m": 50, "50_to_100m": 100, "100_to_200m": 200}

_ALIGNED = math.cos(math.radians(35))
FAIRWAY_NAME = pl.format("Fairway {}", "fairway")
_SAILED_SHARE, _SAILED_M = 1 / 3, 3000.0  # of a fairway: either makes a passage of it
_AGAINST_SHARE = 0.15
_SURE_CHANCE, _PAIRED_CHANCE = 0.0005, 0.04  # that so few go the other way by luck
_PAIRED_WIDTHS = 6
_MAX_NEAR = 4000


class FairwayPieces(NamedTuple):
    """The straight pieces of the fairways, in the tree's order, each about its middle."""

    tree: Tree
    courses: Floats
    half_length_m: Floats
    half_width_m: Floats
    fairway: Ints

    @staticmethod
    def of(vertices: pl.DataFrame) -> "FairwayPieces":
        points, fairway = points_of(vertices), vertices["fairway"].to_numpy()
        first = np.flatnonzero(np.diff(fairway) == 0)
        first = first[tree_order(points[first])]
        way, half_width_m = (
            points[first + 1] - points[first],
            vertices["width_m"].to_numpy()[first] / 2,
        )
        length_m = np.maximum(np.linalg.norm(way, axis=1), 1e-3)
        tree = tree_of(points[first] + way / 2, length_m / 2 + half_width_m)
        return FairwayPieces(
            tree, way / length_m[:, None], length_m / 2, half_width_m, fairway[first]
        )

    def match(self, stations: pl.DataFrame) -> pl.DataFrame:
        """For each: its `fairway` or null, whether it sails that `forward`, its `offset_m` to
        starboard of the line, whether it is `within` any fairway whatever its course, and the
        `half_width_m` of the nearest within its scale."""
        asked = (
            stations.select(*XYZ, *COURSE, "scale_m")
            .cast(pl.Float64)
            .to_numpy(order="c", writable=True)
        )
        found = np.full((stations.height, 5), np.nan)
        _match(self, asked.reshape(-1, 7), np.zeros(_MAX_NEAR, np.int32), found)
        names = ["fairway", "forward", "offset_m", "within", "half_width_m"]
        return pl.DataFrame(found, names, orient="row", nan_to_null=True).with_columns(
            pl.col("fairway").cast(pl.Int64), pl.col("forward") > 0, pl.col("within").is_not_null()
        )


@njit(cache=True, nogil=True, error_model="numpy")
def _match(pieces: FairwayPieces, asked: Floats, near: Ints, found: Floats) -> None:
    points, courses = pieces.tree.points, pieces.courses
    for station in range(len(asked)):
        x, y, z, ux, uy, uz, scale = asked[station]
        best, nearest = np.inf, scale
        for n in near[: candidates(pieces.tree, x, y, z, scale, near)]:
            dx, dy, dz = x - points[n, 0], y - points[n, 1], z - points[n, 2]
            cx, cy, cz = courses[n, 0], courses[n, 1], courses[n, 2]
            beyond = max(abs(dx * cx + dy * cy + dz * cz) - pieces.half_length_m[n], 0.0)
            across = dx * (cy * z - cz * y) + dy * (cz * x - cx * z) + dz * (cx * y - cy * x)
            across /= math.sqrt(x * x + y * y + z * z)
            apart = math.sqrt(across * across + beyond * beyond)
            if apart - pieces.half_width_m[n] < nearest:
                nearest, found[station, 4] = apart - pieces.half_width_m[n], pieces.half_width_m[n]
            if apart <= pieces.half_width_m[n]:
                found[station, 3] = 1
                cosine = ux * cx + uy * cy + uz * cz
                misfit = (apart + 2 * beyond) / pieces.half_width_m[n] + 10 * (1 - abs(cosine))
                if abs(cosine) >= _ALIGNED and misfit < best:
                    best = misfit
                    found[station, 0], found[station, 1] = pieces.fairway[n], cosine
                    found[station, 2] = across


def lengths_of(vertices: pl.DataFrame) -> pl.DataFrame:
    step_m = pl.sum_horizontal(pl.col(XYZ).diff() ** 2).sqrt().sum()
    return vertices.group_by("fairway", maintain_order=True).agg(length_m=step_m)


def passages_along(matched: pl.DataFrame, lengths: pl.DataFrame) -> pl.DataFrame:
    """A row for each time that a vessel sails a fairway one way, with its `trips` on it."""
    sailed_m = pl.col("step_m").cast(pl.Float64).sum()
    return (
        matched.drop_nulls("fairway")
        .group_by("track", "passage", "fairway", "forward", maintain_order=True)
        .agg(
            pl.col("time").min(),
            pl.col("speed_kn", "offset_m").cast(pl.Float64).median(),
            trips=pl.col("trip").drop_nulls().unique(maintain_order=True),
            sailed_m=sailed_m,
        )
        .join(lengths, on="fairway", maintain_order="left")
        .filter(
            pl.col("sailed_m") >= (_SAILED_SHARE * pl.col("length_m")).clip(upper_bound=_SAILED_M)
        )
        .drop("passage", "sailed_m", "length_m")
    )


def number_fairways(
    vertices: pl.DataFrame, passages: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The fairways numbered from 1 by the distance sailed on them, each running as most sail it."""
    counts = passages.group_by("fairway").agg(pl.len(), turned=pl.col("forward").mean() < 0.5)
    order = (
        lengths_of(vertices)
        .join(counts, on="fairway", how="left", maintain_order="left")
        .with_columns(pl.col("len").fill_null(0), pl.col("turned").fill_null(False))
        .sort((pl.col("len") * pl.col("length_m")).round(), descending=True, maintain_order=True)
        .select("fairway", "turned", number=pl.int_range(1, pl.len() + 1))
    )
    sign = 1 - 2 * pl.col("turned").cast(pl.Int64)
    vertices = vertices.join(order, on="fairway", maintain_order="left")
    vertices = vertices.sort("number", sign * pl.int_range(pl.len()))
    passages = passages.join(order, on="fairway", maintain_order="left").with_columns(
        pl.col("forward") ^ pl.col("turned"), pl.col("offset_m") * sign
    )
    new = {"fairway": pl.col("number")}
    return vertices.with_columns(**new).drop("number", "turned"), passages.with_columns(**new).drop(
        "number", "turned"
    )


def number_fairways_as_before(
    vertices: pl.DataFrame, passages: pl.DataFrame, earlier: Sequence[Result]
) -> tuple[pl.DataFrame, pl.DataFrame, dict[str, str]]:
    """Those that an earlier result has take its numbers. Also the user's names for them."""
    if not earlier or vertices.is_empty():
        return vertices, passages, {}
    lines = shapes_of(shapes_of_fairways(vertices)[0].to_frame())
    numbers, names = number_as_before(lines, "Fairway", earlier, "fairways", FAIRWAY_NAME)
    new = pl.col("fairway").replace_strict(vertices["fairway"].unique(maintain_order=True), numbers)
    return (
        vertices.with_columns(new).sort("fairway", maintain_order=True),
        passages.with_columns(new),
        names,
    )


def describe_fairways(
    vertices: pl.DataFrame, passages: pl.DataFrame, tracks: pl.DataFrame
) -> pl.DataFrame:
    """A row for each fairway, with its traffic. Most vessels sail it `forward`."""
    points, offsets = points_of(vertices), runs_of(vertices["fairway"].to_numpy())
    point = np.rint(bearing_deg(points[offsets[:-1]], points[offsets[1:] - 1]) / 45).astype(int)
    forward, vessels = pl.col("forward"), pl.col("vessel")
    sailed = passages.join(tracks, on="track", maintain_order="left")
    counts = (
        sailed.group_by("fairway")
        .agg(
            passages=pl.len(),
            vessels=vessels.n_unique(),
            passages_forward=forward.sum(),
            passages_back=(~forward).sum(),
            vessels_forward=vessels.filter(forward).n_unique(),
            vessels_back=vessels.filter(~forward).n_unique(),
            speed_kn=pl.col("speed_kn").median().round(1),
        )
        .join(commonest_types(sailed, "fairway"), on="fairway")
    )
    lines = pl.DataFrame(
        {
            "fairway": vertices["fairway"].gather(offsets[:-1]),
            "forward": pl.Series(COMPASS).gather(point % 8),
            "back": pl.Series(COMPASS).gather((point + 4) % 8),
            "length_nm": (lengths_of(vertices)["length_m"] / NAUTICAL_MILE_M).round(2),
            "width_m": vertices["width_m"].gather(offsets[:-1]),
        }
    ).join(counts, on="fairway", how="left", maintain_order="left")
    lines = lines.with_columns(pl.col("^(passages|vessels).*$").fill_null(0))
    one_way = _one_way(lines, points, offsets)
    return lines.drop("vessels_forward", "vessels_back").with_columns(one_way=one_way)


def by_direction(
    fairways: pl.DataFrame, passages: pl.DataFrame, tracks: pl.DataFrame
) -> pl.DataFrame:
    """A row for each fairway and direction sailed. Offsets are to starboard of the centre line."""
    sailed = passages.join(tracks, on="track", maintain_order="left")
    kinds, length = set(sailed["ship_type"].unique()), pl.col("length")
    edges = [0, *LENGTH_CLASSES.values(), math.inf]
    classes = zip([*LENGTH_CLASSES, "over_200m"], edges, edges[1:], strict=False)
    starboard_m = pl.when("forward").then("offset_m").otherwise(-pl.col("offset_m"))
    figures = sailed.group_by("fairway", "forward").agg(
        passages=pl.len(),
        vessels=pl.col("vessel").n_unique(),
        speed_kn=pl.col("speed_kn").median().round(1),
        speed_p10_kn=pl.col("speed_kn").quantile(0.1, "linear").round(1),
        speed_p90_kn=pl.col("speed_kn").quantile(0.9, "linear").round(1),
        offset_m=starboard_m.sort().mean().round().cast(pl.Int64),
        spread_m=starboard_m.sort().std().round().cast(pl.Int64),
        **{
            kind.replace("-", "_"): (pl.col("ship_type") == kind).sum()
            for kind in SHIP_TYPES
            if kind in kinds
        },
        **{
            f"length_{name}": ((length > 0) & (length >= low) & (length < high)).sum()
            for name, low, high in classes
        },
        length_unknown=(length.fill_null(0) <= 0).sum(),
    )
    lines = fairways.select("fairway", "one_way", "length_nm", "width_m", "back", ahead="forward")
    rows = lines.join(figures, on="fairway").sort("fairway", ~pl.col("forward"))
    direction = pl.when("forward").then("ahead").otherwise("back").alias("direction")
    return rows.select("fairway", direction, pl.exclude("fairway", "forward", "ahead", "back"))


def _one_way(lines: pl.DataFrame, points: Floats, offsets: Ints) -> pl.Series:
    """Too few sail the other way for chance to explain. Fewer prove it beside the opposite lane."""
    ahead, back = (lines[f"vessels_{way}"].to_numpy().astype(int) for way in ("forward", "back"))
    few = lines["passages_back"].to_numpy() <= _AGAINST_SHARE * lines["passages"].to_numpy()
    chance = np.where(few, bdtr(back, ahead + back, 0.5), 1)
    likely = np.flatnonzero(chance <= _PAIRED_CHANCE)
    one_way = chance <= _SURE_CHANCE
    if len(likely):
        owner = np.repeat(np.arange(len(ahead)), np.diff(offsets))
        first = np.flatnonzero((np.diff(owner) == 0) & np.isin(owner[:-1], likely))
        way = points[first + 1] - points[first]
        way /= np.maximum(np.linalg.norm(way, axis=1), 1e-3)[:, None]
        reach_m = _PAIRED_WIDTHS * lines["width_m"].to_numpy()[owner[first]]
        beside = KDTree(points[first]).query_ball_point(points[first], reach_m)
        paired = [
            (way[others] @ own < -_ALIGNED).any() for own, others in zip(way, beside, strict=True)
        ]
        share = np.bincount(owner[first], paired, len(ahead)) / np.maximum(np.diff(offsets) - 1, 1)
        one_way |= share > 0.5
    return pl.Series(one_way)


def shapes_of_fairways(vertices: pl.DataFrame) -> tuple[pl.Series, pl.Series]:
    """Each fairway's centre line, and the band of its width, as WKB."""
    offsets, (lon, lat) = runs_of(vertices["fairway"].to_numpy()), to_degrees(points_of(vertices))
    first = offsets[:-1]
    xy = np.column_stack((unwrap(lon, offsets, 0), to_y(lat)))
    lines = (
        shapely.linestrings(xy, indices=np.repeat(np.arange(len(first)), np.diff(offsets)))
        if len(xy)
        else np.empty(0, object)
    )
    half_width = vertices["width_m"].to_numpy()[first] / 2 / metres_a_unit(lat[first])
    lines = shapely.simplify(lines, half_width / 30)
    bands = shapely.buffer(lines, half_width, quad_segs=3, cap_style="flat")
    return wkb_of(from_chart(lines)), wkb_of(from_chart(bands))
