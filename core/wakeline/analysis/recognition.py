"""Recognising the routes, fairways and berths that an earlier run found, by where they lie."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
import shapely
from numpy.typing import NDArray
from scipy.spatial import KDTree

from wakeline.arrays import Floats, Ints
from wakeline.formatting import CLUSTER_NUMBERS
from wakeline.geo.geodesy import to_ecef, wrap_deg
from wakeline.results.names import FEATURE
from wakeline.results.outputs import VectorLayer
from wakeline.results.result import Result
from wakeline.wkb import shapes_of

Shapes = NDArray[Any]
_POINTS = 32
_NEAR_SHARE, _MIN_NEAR_M = 0.05, 60.0  # of a line's length: how far two lines may lie apart
_MIN_SHARED = {True: 0.8, False: 0.5}  # of both lines, by whether they are directed
_PAIRS_AT_ONCE = 2000


def match_shapes(new: Shapes, old: Shapes, directed: bool = False) -> Ints:
    """For each new line or polygon, the index of the old one that it is, or -1.

    Polygons must overlap. Lines must run together for half of their lengths. `directed` lines, such
    as routes, must do so nearly throughout, and the same way.
    """
    matches = np.full(len(new), -1)
    usable = [np.flatnonzero(~shapely.is_missing(s) & ~shapely.is_empty(s)) for s in (new, old)]
    if not all(map(len, usable)):
        return matches
    new, old = new[usable[0]], old[usable[1]]
    is_area = shapely.get_dimensions(new).max() == 2
    first, second, cost = _overlaps(new, old) if is_area else _line_pairs(new, old, directed)
    taken: set[int] = set()
    for pair in np.argsort(cost, kind="stable"):
        one, other = usable[0][first[pair]], int(usable[1][second[pair]])
        if matches[one] < 0 and other not in taken:
            matches[one] = other
            taken.add(other)
    return matches


def found_before(
    shapes: Shapes, earlier: Sequence[pl.DataFrame], directed: bool = False
) -> pl.DataFrame:
    """For each shape, its row in the first of the `earlier` tables that has it, or nulls.

    There must be one table at least. Each has a `geometry`, and a `label` that names a feature in
    all of them. A label counts only in the first table that has it.
    """
    known = pl.concat(
        (rows.with_columns(age=n) for n, rows in enumerate(earlier)), how="diagonal_relaxed"
    )
    known = known.unique("label", keep="first", maintain_order=True)
    row = np.full(len(shapes), -1)
    for age in range(len(earlier)):
        own, unknown = (known["age"] == age).arg_true().to_numpy(), np.flatnonzero(row < 0)
        match = match_shapes(shapes[unknown], shapes_of(known[own]), directed)
        row[unknown[match >= 0]] = own[match[match >= 0]]
    return known.select(pl.exclude("geometry", "age").gather(pl.Series(row).replace(-1, None)))


def with_new_numbers(numbers: pl.Series, used: Sequence[pl.Series], first: int) -> pl.Series:
    """Nulls get the numbers after all that were ever `used`, from `first` on."""
    start = max(
        int(some.to_numpy().max(initial=first - 1)) for some in (numbers.drop_nulls(), *used)
    )
    return numbers.cast(pl.Int64).fill_null(numbers.is_null().cum_sum().cast(pl.Int64) + start)


def number_as_before(
    shapes: Shapes, word: str, earlier: Sequence[Result], layer: str, label: pl.Expr
) -> tuple[Ints, dict[str, str]]:
    """Numbers from 1 for features that are labelled as in "Berth 3", and the user's names for them.

    One that the `layer` of an earlier result has keeps its number. `label` gives the labels there.
    """
    number = pl.col("label").str.extract(rf"^{word} (\d{{1,9}})$").cast(pl.Int64)
    tables = [
        one.features.select("geometry", label=label)
        .with_columns(
            number=number,
            user_name=(FEATURE + pl.col("label")).replace_strict(
                result.names, default=None, return_dtype=pl.String
            ),
        )
        .drop_nulls("number")
        for result in earlier
        for one in result.layers
        if isinstance(one, VectorLayer) and one.name == layer
    ]
    if not tables:
        return np.arange(1, len(shapes) + 1), {}
    found = found_before(shapes, tables)
    numbers = with_new_numbers(found["number"], [rows["number"] for rows in tables], 1)
    named = found.drop_nulls("user_name").select(FEATURE + pl.col("label"), "user_name")
    return numbers.to_numpy(), dict(named.rows())


def with_cluster_numbers(result: Result, numbers: Sequence[int]) -> Result:
    """A result whose clusters were numbered from 0, with these numbers in their place."""
    new = {old: number for old, number in enumerate(numbers) if old != number}

    def renumber(rows: pl.DataFrame) -> pl.DataFrame:
        names = (name for name in (*CLUSTER_NUMBERS, "reverse") if name in rows.columns)
        return rows.with_columns(pl.col(name).cast(pl.Int64).replace(new) for name in names)

    if not new:
        return result
    return replace(result.with_rows(renumber), clusters=renumber(result.named_clusters()))


def _overlaps(new: Shapes, old: Shapes) -> tuple[Ints, Ints, Floats]:
    new, old = shapely.make_valid(new), shapely.make_valid(old)
    first, second = shapely.STRtree(old).query(new, "intersects")
    shared = shapely.area(shapely.intersection(new[first], old[second]))
    areas = np.array([shapely.area(new[first]), shapely.area(old[second])])
    same = shared >= 0.25 * areas.min(axis=0)
    return first[same], second[same], -(shared / areas.max(axis=0))[same]


def _line_pairs(new: Shapes, old: Shapes, directed: bool) -> tuple[Ints, Ints, Floats]:
    ours, theirs = _points_along(new), _points_along(old)
    length_m = np.linalg.norm(np.diff(ours, axis=1), axis=2).sum(axis=1)
    near_m = np.maximum(_NEAR_SHARE * length_m, _MIN_NEAR_M)
    around = KDTree(theirs.mean(axis=1)).query_ball_point(ours.mean(axis=1), length_m / 2 + near_m)
    first = np.repeat(np.arange(len(new)), list(map(len, around)))
    second = np.concatenate(around).astype(int)
    cost = np.empty(len(first))
    for start in range(0, len(first), _PAIRS_AT_ONCE):
        some = slice(start, start + _PAIRS_AT_ONCE)
        apart_m = np.linalg.norm(ours[first[some], :, None] - theirs[second[some], None], axis=3)
        nearest_m = np.array([apart_m.min(axis=1), apart_m.min(axis=2)])
        shared = (nearest_m <= near_m[first[some], None]).mean(axis=2).min(axis=0)
        same, mean_m = shared >= _MIN_SHARED[directed], nearest_m.mean(axis=(0, 2))
        if directed:
            mean_m, backwards_m = (
                np.einsum("nii->n", m) / _POINTS for m in (apart_m, apart_m[:, ::-1])
            )
            same &= mean_m <= backwards_m + _MIN_NEAR_M
        cost[some] = np.where(same, mean_m / near_m[first[some]], np.inf)
    return first[cost < np.inf], second[cost < np.inf], cost[cost < np.inf]


def _points_along(lines: Shapes) -> Floats:
    shares = np.linspace(0, 1, _POINTS)
    places = shapely.line_interpolate_point(lines[:, None], shares, normalized=True)
    lon, lat = shapely.get_coordinates(places).T
    return to_ecef(wrap_deg(lon), lat).reshape(len(lines), _POINTS, 3)
