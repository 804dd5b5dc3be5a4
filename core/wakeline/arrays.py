"""Array types, and index arithmetic for many sequences stored end to end."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


def offsets_of(counts: Ints | Flags) -> Ints:
    """Where each sequence starts, and where the last one ends."""
    offsets = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=offsets[1:])
    return offsets


def expand_ranges(first: Ints, counts: Ints) -> Ints:
    """The ranges `first[i] : first[i] + counts[i]`, one after another."""
    offsets = offsets_of(counts)
    rows: Ints = np.arange(offsets[-1]) + np.repeat(first - offsets[:-1], counts)
    return rows


def covered(first: Ints, counts: Ints, size: int) -> Flags:
    """Which of `size` rows lie in any of the ranges."""
    steps = np.zeros(size + 1, np.int32)
    np.add.at(steps, first, 1)
    np.add.at(steps, first + counts, -1)
    return np.cumsum(steps[:-1], dtype=np.int32) > 0


def group_ids(offsets: Ints) -> Ints:
    """For each element, the number of its sequence."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def index_in_group(offsets: Ints) -> Ints:
    """For each element, its place in its sequence, counted from 0."""
    return expand_ranges(np.zeros(len(offsets) - 1, np.int64), np.diff(offsets))


def runs_of(keys: NDArray[Any]) -> Ints:
    """The offsets of the runs of equal keys."""
    if not len(keys):
        return np.zeros(1, np.int64)
    return np.flatnonzero(np.concatenate(([True], keys[1:] != keys[:-1], [True])))


def marked_runs(marked: Flags) -> tuple[Ints, Ints]:
    """Where each run of marked elements starts and stops. Of legs, its first and last fix."""
    edges = np.flatnonzero(np.diff(marked, prepend=False, append=False))
    return edges[::2], edges[1::2]
