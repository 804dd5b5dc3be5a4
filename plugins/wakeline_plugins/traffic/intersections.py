"""Where legs cut the edges of lines and zones.

A fix exactly on an edge, or a corner exactly on a leg, is decided as if all tracks lay a hair to
the east, and far less than that to the north. So every passage cuts just once.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
import shapely
from numpy.typing import NDArray

from wakeline.analysis import Flags, Floats, Ints, Legs, expand_ranges, offsets_of
from wakeline.geo import distance_m, to_ecef, wrap_deg
from wakeline_plugins.traffic.bbox_index import BoxTree, boxes_of

_LONGEST_EDGE_DEG = 45
_SAME_MOMENT = 1e-9  # of a leg


@dataclass(frozen=True, eq=False)
class Edges:
    outlines: NDArray[Any]
    shape: Ints
    """For each edge, its place in `outlines`."""
    start: Floats
    end: Floats
    """Longitudes in the first row, and latitudes in the second."""
    along_m: Floats
    """The edges' lengths, summed from the first up to each one's start and the last one's end."""
    tree: BoxTree

    @staticmethod
    def of(outlines: NDArray[Any]) -> "Edges":
        pieces, shape = shapely.get_parts(
            shapely.segmentize(outlines, _LONGEST_EDGE_DEG), return_index=True
        )
        xy, piece = shapely.get_coordinates(pieces, return_index=True)
        edge = np.flatnonzero((piece[1:] == piece[:-1]) & (xy[1:] != xy[:-1]).any(axis=1))
        start, end = xy[edge].T, xy[edge + 1].T
        along_m = np.append(0, np.cumsum(distance_m(to_ecef(*start), to_ecef(*end))))
        tree = BoxTree.of(*boxes_of(*start, *end))
        return Edges(outlines, shape[piece[edge]], start, end, along_m, tree)

    def extent_m(self, shape: Ints) -> tuple[Floats, Floats]:
        """Where along all the edges each of these shapes starts, and its length."""
        low, high = (self.along_m[np.searchsorted(self.shape, n)] for n in (shape, shape + 1))
        return low, high - low


def cuts_of(legs: Legs, edges: Edges) -> pl.DataFrame:
    """The cuts of known legs, by `shape` and in the order of the fixes.

    Each has its `path`, its `leg`, the `part` of that leg sailed, `along_m` on its shape, and
    `leftward`, as seen along the edge. To touch an edge and turn back is no cut.
    """
    known = np.flatnonzero(legs.known)
    ends = legs.lon[known], legs.lat[known], legs.lon[known + 1], legs.lat[known + 1]
    near, edge = edges.tree.overlaps(*boxes_of(*ends))
    leg = known[near]

    start, end = edges.start[:, edge], edges.end[:, edge]
    middle = (start[0] + end[0]) / 2
    a, b = (np.array([wrap_deg(legs.lon[fix], middle), legs.lat[fix]]) for fix in (leg, leg + 1))
    before, was_left = _side(start, end, a, 1)
    after, is_left = _side(start, end, b, 1)
    first, first_left = _side(a, b, start, -1)
    second, second_left = _side(a, b, end, -1)
    cut = (was_left != is_left) & (first_left != second_left) & (np.abs(b[0] - a[0]) <= 180)

    leg, edge, shape = leg[cut], edge[cut], edges.shape[edge[cut]]
    on_edge_m = np.diff(edges.along_m)[edge] * first[cut] / (first - second)[cut]
    cuts = pl.DataFrame(
        {
            "shape": shape,
            "path": np.searchsorted(legs.paths, leg, side="right") - 1,
            "leg": leg,
            "part": np.abs(before[cut] / (before - after)[cut]),
            "along_m": edges.along_m[edge] + on_edge_m - edges.extent_m(shape)[0],
            "leftward": is_left[cut],
        }
    ).sort("shape", "leg", "part")
    return netted(cuts, _stays_on_edge(cuts, legs, edges))


def follows(cuts: pl.DataFrame) -> Flags:
    """For each cut but the first, whether the one before is of the same shape and path."""
    same: Flags = (np.diff(cuts["shape"].to_numpy()) == 0) & (np.diff(cuts["path"].to_numpy()) == 0)
    return same


def netted(cuts: pl.DataFrame, joined: Flags) -> pl.DataFrame:
    """Of each run of cuts that `joined` links, the last one that goes the way they add up to."""
    if not joined.any():
        return cuts
    way = 2 * pl.col("leftward").cast(pl.Int64) - 1
    return (
        cuts.with_columns(run=offsets_of(~joined))
        .filter(way * way.sum().over("run") > 0)
        .unique("run", keep="last", maintain_order=True)
        .drop("run")
    )


def _side(start: Floats, end: Floats, point: Floats, nudge: int) -> tuple[Floats, Flags]:
    """How far a point lies to the left of a step, and whether it does once it is nudged."""
    dx, dy = end - start
    left = dx * (point[1] - start[1]) - dy * (point[0] - start[0])
    tie = nudge * np.where(dy != 0, -dy, dx)
    return left, np.where(left != 0, left, tie) > 0


def _stays_on_edge(cuts: pl.DataFrame, legs: Legs, edges: Edges) -> Flags:
    """For each cut but the first, whether the vessel has been on the edge since the one before."""
    leg, part, same = cuts["leg"].to_numpy(), cuts["part"].to_numpy(), follows(cuts)
    joined: Flags = same & (np.diff(leg) + np.diff(part) < _SAME_MOMENT)
    at_fix = part % 1 == 0
    pair = np.flatnonzero(same & ~joined & at_fix[:-1] & at_fix[1:])
    if len(pair):
        fix = leg + (part == 1)
        counts = fix[pair + 1] - fix[pair]
        lon, lat = legs.place(expand_ranges(fix[pair], counts), np.array([[0], [0.5]]))
        outlines = np.repeat(edges.outlines[cuts["shape"].to_numpy()[pair]], counts)
        lon = wrap_deg(lon, shapely.bounds(outlines)[:, ::2].mean(axis=1))
        on_edge = shapely.intersects_xy(outlines, lon, lat).all(axis=0)
        joined[pair] = np.logical_and.reduceat(on_edge, offsets_of(counts)[:-1])
    return joined
