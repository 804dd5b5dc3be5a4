"""A tree of boxes around points in space, which kernels can search."""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.spatial import KDTree

from wakeline.arrays import Floats, Ints

_LEAF = 16


class Tree(NamedTuple):
    points: Floats
    """In the tree's order."""
    boxes: Floats
    """The lowest and the highest corner of each node. The children of `n` are `2n` and `2n + 1`."""


def tree_order(points: Floats) -> Ints:
    """The order in which points that lie together follow one another."""
    return np.asarray(
        KDTree(points, _LEAF, compact_nodes=False).indices if len(points) else [], int
    )


def tree_of(points: Floats, reach_m: Floats | float = 0.0) -> Tree:
    """The points are in the tree's order. A search finds each from as far as its own reach."""
    points, reach = np.ascontiguousarray(points, np.float32), np.reshape(reach_m, (-1, 1))
    starts = np.arange(0, len(points), _LEAF)
    leaves = 1 << max(len(starts) - 1, 0).bit_length()
    boxes = np.full((2 * leaves, 2, 3), [[np.inf], [-np.inf]], np.float32)
    for side, (extreme, sign) in enumerate(((np.minimum, -1), (np.maximum, 1))):
        boxes[leaves : leaves + len(starts), side] = extreme.reduceat(points + sign * reach, starts)
        for level in 1 << np.arange(leaves.bit_length() - 1)[::-1]:
            below = boxes[2 * level : 4 * level, side]
            boxes[level : 2 * level, side] = extreme(below[::2], below[1::2])
    return Tree(points, boxes)


@njit(cache=True, nogil=True)
def candidates(tree: Tree, x: float, y: float, z: float, radius_m: float, found: Ints) -> int:
    """Fill `found` with the points of the leaves within reach, and say how many there are."""
    boxes, leaves, count, node = tree.boxes, len(tree.boxes) // 2, 0, 1
    while node:
        dx = max(boxes[node, 0, 0] - x, x - boxes[node, 1, 0], 0.0)
        dy = max(boxes[node, 0, 1] - y, y - boxes[node, 1, 1], 0.0)
        dz = max(boxes[node, 0, 2] - z, z - boxes[node, 1, 2], 0.0)
        if dx * dx + dy * dy + dz * dz <= radius_m * radius_m:
            if node < leaves:
                node *= 2
                continue
            first = (node - leaves) * _LEAF
            for point in range(first, min(first + _LEAF, len(tree.points))):
                if count < len(found):
                    found[count] = point
                    count += 1
        while node & 1:  # up from each second child, and then on to the next
            node >>= 1
        node += node > 0
    return count
