"""The shores in a view, thinned on the fly to suit it, and the rivers that the traffic shows.

A chunk of a ring gives as many points as it spans pixels, and a chunk out of view gives one, which
keeps a continent closed without reading all of it.
"""

from bisect import bisect
from operator import neg
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from wakeline.arrays import (
    Flags,
    Floats,
    Ints,
    expand_ranges,
    group_ids,
    index_in_group,
    offsets_of,
    runs_of,
)
from wakeline.geo.land import land_index
from wakeline.geo.mercator import View, to_y, unwrap
from wakeline.tracks.model import Tracks

_FOCUS_DEG = 0.25
_SPECK_PX = 3


class Rivers(NamedTuple):
    """Lines end to end, to be drawn as water over the land."""

    xy: Floats
    offsets: Ints
    width_m: float


_RIVERS = WeakKeyDictionary[Tracks, Rivers]()


def rivers_of(tracks: Tracks, middle: float) -> Rivers:
    """They are found once, however many scenes show these tracks."""
    from wakeline.analysis.rivers import WIDTH_M, river_lines  # imports numba

    if tracks not in _RIVERS:
        rows, offsets = river_lines(tracks)
        x, y = unwrap(tracks.column("lon")[rows], offsets, middle), to_y(tracks.column("lat")[rows])
        _RIVERS[tracks] = Rivers(np.column_stack((x, y)), offsets, WIDTH_M)
    return _RIVERS[tracks]


def land(
    view: View, pixel: float, focus: Floats | None = None, focus_pixel: float = 0
) -> tuple[Floats, Ints]:
    """The shores in view as rings end to end, to be filled by the even-odd rule, and their offsets.

    `pixel` is the detail wanted, in chart units. Near the `focus` points it is `focus_pixel`.
    """
    index = land_index()
    speck = _SPECK_PX * (pixel if focus is None else focus_pixel)
    large = bisect(index.ring_extents, -speck, key=neg)
    pieces, sizes = [np.empty((0, 2))], [np.empty(0, np.int64)]
    for turn in range(int((view.left + 180) // 360), int((view.right + 180) // 360) + 1):
        shift = np.array([360.0 * turn, 0])
        rings = np.flatnonzero(_in_view(index.ring_bounds[:, :large], view, 360 * turn))
        chunks = index.ring_chunks[rings + 1] - index.ring_chunks[rings]
        chunk, ring = expand_ranges(index.ring_chunks[rings], chunks), np.repeat(rings, chunks)
        bounds = index.chunk_bounds.take(chunk, axis=0).T
        detail = np.where(_in_view(bounds, view, 360 * turn), pixel, np.inf)
        if focus is not None:
            detail[_near(bounds, focus - shift)] = focus_pixel
            # A ring has the finest detail of its chunks, and is left out if it is a speck at that.
            finest = np.minimum(np.minimum.reduceat(detail, offsets_of(chunks)[:-1]), pixel)
            shown = np.repeat(index.ring_extents[rings] > _SPECK_PX * finest, chunks)
            chunk, ring, bounds, detail = chunk[shown], ring[shown], bounds[:, shown], detail[shown]
        first, last = index.chunk_ends.take(chunk, axis=0).T
        wanted = np.minimum((bounds[2] - bounds[0] + bounds[3] - bounds[1]) / detail, last - first)
        wanted[np.isinf(detail)] = 1
        counts = np.diff(np.floor(np.cumsum(wanted)), prepend=0).astype(np.int64)

        offsets = offsets_of(counts)
        owner = group_ids(offsets)
        step = index_in_group(offsets) * (last - first)[owner] // counts[owner]
        pieces.append(index.points.take(first[owner] + step, axis=0) + shift)
        sizes.append(np.diff(runs_of(ring[owner])))
    return _closed(np.concatenate(pieces), offsets_of(np.concatenate(sizes)))


def _closed(xy: Floats, offsets: Ints) -> tuple[Floats, Ints]:
    """Each ring with its first point again at its end."""
    return np.insert(xy, offsets[1:], xy[offsets[:-1]], axis=0), offsets + np.arange(len(offsets))


def _in_view(bounds: Floats, view: View, shift: int) -> Flags:
    across = (bounds[2] >= float(view.left - shift)) & (bounds[0] <= float(view.right - shift))
    inside: Flags = across & (bounds[3] >= float(view.bottom)) & (bounds[1] <= float(view.top))
    return inside


def _near(bounds: Floats, focus: Floats) -> Flags:
    """The chunks with a corner in or beside a coarse square that holds a focus point."""

    def squares(x: Floats, y: Floats) -> Ints:
        return np.asarray(np.floor(x / _FOCUS_DEG) * 10_000 + np.floor(y / _FOCUS_DEG), np.int64)

    beside = np.add.outer([-10_000, 0, 10_000], [-1, 0, 1]).ravel()
    wanted = np.add.outer(np.unique(squares(focus[:, 0], focus[:, 1])), beside)
    return np.isin(squares(bounds[0], bounds[1]), wanted) | np.isin(
        squares(bounds[2], bounds[3]), wanted
    )
