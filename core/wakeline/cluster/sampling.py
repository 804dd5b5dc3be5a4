"""Seeded samples of each cluster, which keep the work linear however large a cluster is."""

import numpy as np

from wakeline.arrays import Ints


def members_of(clusters: Ints, count: int, shuffled: Ints, most: int | None = None) -> list[Ints]:
    """For clusters 0 to `count - 1`, up to `most` members: the first in the `shuffled` order.

    One order serves a whole run, so a sample changes only as much as its cluster does.
    """
    ordered = shuffled[np.argsort(clusters[shuffled], kind="stable")]
    edges = np.searchsorted(clusters[ordered], np.arange(count + 1))
    return [ordered[edges[c] : edges[c + 1]][:most] for c in range(count)]
