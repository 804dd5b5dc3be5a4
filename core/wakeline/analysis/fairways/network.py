"""The traced vertices as fairways: smooth lines from junction to junction, each of one width."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import polars as pl

from wakeline.analysis.fairways.tracing import HALF_WIDTH, SUPPORT, Traffic, trace
from wakeline.analysis.neighbours import tree_of
from wakeline.analysis.places import XYZ, points_of
from wakeline.analysis.stations import COURSE
from wakeline.analysis.vessel_kinds import FISHING
from wakeline.arrays import Flags, Floats, Ints, group_ids, offsets_of
from wakeline.geo.cells import cells_of
from wakeline.geo.geodesy import to_surface

_FULL_LENGTH_M = 20.0  # a smaller boat counts by the square of its share of this
_CHANGE = 1.7  # a line is cut where its width or its traffic changes by this factor
_WIDTH_QUANTILE = 2 / 3
_SMOOTHING_PASSES = 2
_USUAL_SUPPORT, _WIDENING = 2.4, (0.75, 1.3)  # times the least support, and times the width
_MIN_STEPS = 8
_DENSITY_M = 500.0


def find_fairways(stations: pl.DataFrame, min_support: float) -> tuple[pl.DataFrame, Flags]:
    """The vertices of each `fairway`, in order, with its `width_m`, and which stations lie on one.

    The stations are in the order of their search tree.
    """
    size = (pl.col("length_m").cast(pl.Float64) / _FULL_LENGTH_M).clip(upper_bound=1) ** 2
    doubtful = pl.col("estimated") | (pl.col("kind") == FISHING)
    weight = pl.when(doubtful).then(size / 2).otherwise(size)
    vessel = (pl.col("track").rank("dense") - 1).cast(pl.Int32)
    columns = stations.select("step_m", "scale_m", weight, "transit", vessel)
    points = points_of(stations)
    traffic = Traffic(
        tree_of(points),
        stations.select(COURSE).to_numpy(order="c", writable=True),
        *(column.to_numpy(writable=True) for column in columns),
    )
    # Stations lie a scale apart, so their number times that is the length of track in a cell.
    busy = pl.col("scale_m").sum().over("cell") * pl.col("track").n_unique().over("cell")
    order = stations.with_columns(cell=cells_of(points, _DENSITY_M)).select(busy).to_series()
    seeds = np.argsort(-order.to_numpy(), kind="stable")
    vertices, links, claimed = trace(traffic, seeds, min_support)

    lines, widths = [], []
    for chain in _chains(links, len(vertices)):
        smooth = _smoothed(vertices[chain])
        for start, end in pairwise(_cuts(smooth)):
            lines.append(smooth[start : end + 1, :3])
            widths.append(_width_m(smooth[start : end + 1], min_support))
    fairway = group_ids(offsets_of(np.array([len(line) for line in lines], int)))
    places = to_surface(np.concatenate([np.empty((0, 3)), *lines]))
    named = {"fairway": fairway, "width_m": np.array(widths).round(-1)[fairway]}
    return pl.DataFrame(places, XYZ, orient="row").with_columns(**named), claimed


def _width_m(line: Floats, min_support: float) -> float:
    """The more vessels pass, the farther out the outermost of them lie."""
    widening = np.clip(np.cbrt(line[:, SUPPORT] / (_USUAL_SUPPORT * min_support)), *_WIDENING)
    return float(2 * np.quantile(widening * line[:, HALF_WIDTH], _WIDTH_QUANTILE))


def _chains(links: Ints, count: int) -> Iterator[list[int]]:
    """The runs of vertices from one junction or end to the next."""
    neighbours: list[list[int]] = [[] for _ in range(count)]
    for one, other in np.unique(np.sort(links, axis=1), axis=0).tolist():
        neighbours[one].append(other)
        neighbours[other].append(one)
    passed = [len(around) == 2 for around in neighbours]
    for start in sorted(range(count), key=passed.__getitem__):  # rings come last
        while neighbours[start]:
            chain = [start]
            while len(chain) == 1 or (passed[chain[-1]] and neighbours[chain[-1]]):
                following = neighbours[chain[-1]].pop()
                neighbours[following].remove(chain[-1])
                chain.append(following)
            yield chain


def _smoothed(chain: Floats) -> Floats:
    """The ends keep their places, as other lines meet them there, but not those lines' widths."""
    smooth = chain.copy()
    if len(chain) > 2:
        smooth[[0, -1], 3:] = smooth[[1, -2], 3:]
    blurred = _blurred(smooth)
    # Blurring cuts the bends, so the smooth part of what it took off the places is put back.
    blurred[:, :3] += _blurred(smooth[:, :3] - blurred[:, :3])
    return blurred


def _blurred(values: Floats) -> Floats:
    values = values.copy()
    for _ in range(_SMOOTHING_PASSES):
        values[1:-1] = (values[:-2] + 2 * values[1:-1] + values[2:]) / 4
    return values


def _cuts(chain: Floats) -> list[int]:
    """Split in two where that best explains the width and the traffic, and so on in each half."""
    values, steps = np.log(chain[:, [HALF_WIDTH, SUPPORT]]), len(chain) - 1
    if steps >= 2 * _MIN_STEPS:
        before = np.arange(_MIN_STEPS, steps - _MIN_STEPS + 1)[:, None]
        sums, after = np.cumsum(values, axis=0)[before[:, 0] - 1], len(chain) - before
        change = np.abs(sums / before - (values.sum(axis=0) - sums) / after).max(axis=1)
        enough = change >= np.log(_CHANGE)
        if enough.any():
            cut = int(before[np.argmax(enough * change**2 * (before * after)[:, 0]), 0])
            return _cuts(chain[: cut + 1])[:-1] + [cut + n for n in _cuts(chain[cut:])]
    return [0, steps]
