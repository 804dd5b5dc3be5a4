"""Histograms with soft bins, so that a small change in a value is a small change in the shares."""

from dataclasses import dataclass

import numpy as np

from wakeline.analysis import Floats, Ints
from wakeline_plugins.erl_dtc.series import Series


@dataclass(frozen=True, eq=False)
class Bins:
    """Each fix divided between two of `count` bins."""

    count: int
    lower: Ints
    upper: Ints
    upper_share: Floats


def soft_bins(scale: Floats, count: int) -> Bins:
    """For values from 0, the middle of the first bin, to 1, that of the last."""
    place = np.clip(scale, 0, 1) * (count - 1)
    lower = np.minimum(place.astype(np.int32), count - 2)
    return Bins(count, lower, lower + 1, place - lower)


def circular_bins(turns: Floats, count: int) -> Bins:
    """For values that repeat at every whole number."""
    bins = soft_bins(turns % 1, count + 1)
    return Bins(count, bins.lower, bins.upper % count, bins.upper_share)


def histogram(series: Series, weight: Floats, *axes: Bins) -> Floats:
    """The roots of each series' shares, so that distances between them are Hellinger's."""
    weight = weight + 0.001  # a vessel that never moves still has a histogram
    sums = _sums(series.owner, len(series), weight, axes).reshape(len(series), -1)
    return np.asarray(np.sqrt(sums / sums.sum(axis=1, keepdims=True)), np.float32)


def _sums(cell: Ints, cells: int, weight: Floats, axes: tuple[Bins, ...]) -> Floats:
    """The weight in each cell, once every axis has divided the cells further."""
    if not axes:
        return np.asarray(np.bincount(cell, weight, cells), float)
    bins, rest = axes[0], axes[1:]
    first, cells, upper = cell * bins.count, cells * bins.count, weight * bins.upper_share
    below = _sums(first + bins.lower, cells, weight - upper, rest)
    return below + _sums(first + bins.upper, cells, upper, rest)
