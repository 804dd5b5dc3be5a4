"""Which of many short steps come near which edges, without trying each against each.

`shapely.STRtree` needs a geometry for each step, and is over 20 times as slow here.
"""

from dataclasses import dataclass

import numpy as np

from wakeline.analysis import Floats, Ints
from wakeline.geo import wrap_deg

_ROUNDING_DEG = 1e-9


def boxes_of(lon: Floats, lat: Floats, to_lon: Floats, to_lat: Floats) -> tuple[Floats, Ints]:
    """West, south, east and north of steps, and whose each box is. One across 180 has two."""
    lon = wrap_deg(lon)
    to_lon = wrap_deg(to_lon, lon)
    west, east = np.minimum(lon, to_lon) - _ROUNDING_DEG, np.maximum(lon, to_lon) + _ROUNDING_DEG
    boxes = np.array([west, np.minimum(lat, to_lat), east, np.maximum(lat, to_lat)])
    across = np.flatnonzero((west < -180) | (east > 180))
    again = boxes[:, across]
    again[::2] -= 360 * np.sign(again[0])
    return np.hstack((boxes, again)), np.append(np.arange(len(lon)), across)


@dataclass(frozen=True, eq=False)
class BoxTree:
    """A balanced tree of bounding boxes, searched a whole level at a time."""

    levels: list[Floats]
    """From the root down. The children of node `n` are `2n` and `2n + 1`."""
    owners: Ints

    @staticmethod
    def of(boxes: Floats, owners: Ints) -> "BoxTree":
        depth = (len(owners) - 1).bit_length()
        padded = np.pad(boxes, ((0, 0), (0, 2**depth - len(owners))), constant_values=np.nan)
        order: Ints = np.arange(2**depth)
        for level in range(depth):  # as in a k-d tree, each node is halved along an axis in turn
            order = order.reshape(2**level, -1)
            order = np.take_along_axis(order, padded[level % 2][order].argsort(axis=1), axis=1)
        levels = [padded[:, order.ravel()]]
        for _ in range(depth):
            left, right = levels[0][:, ::2], levels[0][:, 1::2]
            levels.insert(0, np.vstack((np.fmin(left, right)[:2], np.fmax(left, right)[2:])))
        return BoxTree(levels, np.resize(owners, 2**depth)[order.ravel()])

    def overlaps(self, boxes: Floats, owners: Ints) -> tuple[Ints, Ints]:
        """Each pair of a given owner and one of the tree's whose boxes overlap, once."""
        box, node = np.arange(len(owners)), np.zeros(len(owners), np.int64)
        for depth, level in enumerate(self.levels):
            if depth:
                box, node = np.tile(box, 2), np.append(2 * node, 2 * node + 1)
            for low, high in ((0, 2), (1, 3)):
                meets = (boxes[low][box] <= level[high][node]) & (
                    boxes[high][box] >= level[low][node]
                )
                box, node = box[meets], node[meets]
        pairs = np.sort(owners[box] * len(self.owners) + self.owners[node])
        given, own = np.divmod(pairs[np.diff(pairs, prepend=-1) != 0], len(self.owners))
        return given, own
