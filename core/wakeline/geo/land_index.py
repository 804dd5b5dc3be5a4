"""Building the land's index, once: OpenStreetMap's coast, less GSHHG's lakes.

It runs as a process of its own, since unpacking the polygons holds the GIL for some seconds and
takes about a gigabyte. `land.LandIndex` describes the arrays.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import shapely
from numpy.typing import NDArray
from roaring_landmask import LandmaskProvider, Shapes

from wakeline.arrays import (
    Flags,
    Floats,
    Ints,
    expand_ranges,
    group_ids,
    index_in_group,
    offsets_of,
)
from wakeline.geo.land import CELL_DEG, CELLS, LandIndex
from wakeline.geo.mercator import to_y
from wakeline.wkb import shapes_of
from wakeline_resources import LAKES

_CHUNK_EDGES = 32


def build() -> LandIndex:
    points, sizes = _rings_of(_land_and_lakes())
    starts = offsets_of(sizes)[:-1]
    extents = (np.maximum.reduceat(points, starts) - np.minimum.reduceat(points, starts)).sum(
        axis=1
    )
    order = np.argsort(-extents, kind="stable")
    return _indexed(points[expand_ranges(starts[order], sizes[order])], offsets_of(sizes[order]))


def _land_and_lakes() -> NDArray[Any]:
    """Polygons whose rings enclose the land by the even-odd rule."""
    land = shapely.get_parts(shapely.from_wkb(Shapes.wkb(LandmaskProvider.Osm)))
    lakes = pl.read_parquet(LAKES)
    # A lake that reaches the sea is cut out, since a ring of its own would overlap the coast.
    coastal = shapes_of(lakes.filter("coastal"))
    owner, lake = shapely.STRtree(coastal).query(land, "intersects")
    for n in np.unique(owner):
        land[n] = shapely.difference(land[n], shapely.union_all(coastal[lake[owner == n]]))
    return np.append(land, shapes_of(lakes.filter(coastal=False)))


def _rings_of(shapes: NDArray[Any]) -> tuple[Floats, Ints]:
    """Their points in Mercator coordinates, and their sizes. Few shapes need taking apart."""
    plain = shapely.get_type_id(shapes) == shapely.GeometryType.POLYGON
    plain &= shapely.get_num_interior_rings(shapes) == 0
    rings = np.append(shapes[plain], shapely.get_rings(shapely.get_parts(shapes[~plain])))
    points, sizes = shapely.get_coordinates(rings), shapely.get_num_coordinates(rings)
    points[:, 1] = to_y(points[:, 1])
    return points.astype(np.float32), sizes[sizes > 0]


def _indexed(points: Floats, rings: Ints) -> LandIndex:
    ring_chunks = offsets_of(-(-(np.diff(rings) - 1) // _CHUNK_EDGES))
    ring = group_ids(ring_chunks)
    first = rings[ring] + index_in_group(ring_chunks) * _CHUNK_EDGES
    last = np.minimum(first + _CHUNK_EDGES, rings[ring + 1] - 1)
    sides = [(np.minimum, 0), (np.minimum, 1), (np.maximum, 0), (np.maximum, 1)]
    bounds = np.array([f(f.reduceat(points[:, n], first), points[last, n]) for f, n in sides])
    ring_bounds = np.array(
        [f.reduceat(side, ring_chunks[:-1]) for (f, _), side in zip(sides, bounds, strict=True)]
    )

    west, south, east, north = _cell_of(bounds)
    columns = east - west + 1
    pairs = offsets_of(columns * (north - south + 1))
    chunk = group_ids(pairs)
    up, across = np.divmod(index_in_group(pairs), columns[chunk])
    cell = (south[chunk] + up) * CELLS + west[chunk] + across
    return LandIndex(
        points=points,
        chunk_ends=np.column_stack((first, last)).astype(np.int32),
        chunk_bounds=np.ascontiguousarray(bounds.T),
        ring_chunks=ring_chunks.astype(np.int32),
        ring_bounds=ring_bounds,
        ring_extents=ring_bounds[2] - ring_bounds[0] + ring_bounds[3] - ring_bounds[1],
        cell_offsets=offsets_of(np.bincount(cell, minlength=CELLS**2)).astype(np.int32),
        cell_chunks=chunk[np.argsort(cell, kind="stable")].astype(np.int32),
        middle_on_land=_middles_on_land(points, rings),
    )


def _cell_of(degrees: Floats) -> Ints:
    return np.asarray(((degrees.astype(float) + 180) // CELL_DEG).clip(0, CELLS - 1), np.int64)


def _middles_on_land(points: Floats, rings: Ints) -> Flags:
    """For each cell, whether an odd number of edges lie due west of its middle."""
    middles = (np.arange(CELLS) + 0.5) * CELL_DEG - 180
    rows = np.searchsorted(middles, points[:, 1])
    crossed = np.abs(np.diff(rows))
    crossed[rings[1:-1] - 1] = 0  # from one ring to the next is no edge
    edge = np.repeat(np.arange(len(crossed)), crossed)
    row = np.minimum(rows[edge], rows[edge + 1]) + index_in_group(offsets_of(crossed))
    (x0, y0), (x1, y1) = points[edge].T.astype(float), points[edge + 1].T.astype(float)
    column = np.searchsorted(middles, x0 + (middles[row] - y0) * (x1 - x0) / (y1 - y0), "right")
    counts = np.bincount(row * (CELLS + 1) + column, minlength=CELLS * (CELLS + 1))
    return np.asarray(counts.reshape(CELLS, -1)[:, :-1].cumsum(axis=1) % 2 == 1).ravel()


if __name__ == "__main__":
    for name, array in build()._asdict().items():
        np.save(Path(sys.argv[1], name), array)
