"""Filters for 1 Hz speeds. Many series lie end to end, and none affects its neighbour."""

import numpy as np

from wakeline.analysis import Floats, Ints, group_ids
from wakeline.geo import KNOT_MS

DECIMALS = 6
MOVING_AVERAGE = np.full(3, 1 / 3)
SAVITZKY_GOLAY = np.array([-2, 3, 6, 7, 6, 3, -2]) / 21  # seven points, second order


def smoothed(speed_kn: Floats, offsets: Ints, weights: Floats) -> Floats:
    """The seconds at a series' ends, where the window does not fit, stay as they are."""
    half = len(weights) // 2
    smooth = np.convolve(np.pad(speed_kn, half), weights, "valid")
    ends = (offsets[:, None] + np.arange(-half, half)).clip(0, len(speed_kn) - 1)
    smooth[ends] = speed_kn[ends]
    return smooth


def step_kn(limit_ms2: float) -> float:
    """The most that the speed may change in a second, with room for rounding."""
    return limit_ms2 / KNOT_MS - 2 * 10.0**-DECIMALS


def limited(speed_kn: Floats, offsets: Ints, limit_ms2: float) -> Floats:
    """Halfway between the tightest curves below and above the speeds that keep to the limit."""
    ramp = step_kn(limit_ms2) * np.arange(len(speed_kn)) + np.ptp(speed_kn) * group_ids(offsets)

    def below(values: Floats) -> Floats:
        forwards = np.minimum.accumulate(values - ramp) + ramp
        backwards = np.minimum.accumulate((values + ramp)[::-1])[::-1] - ramp
        return np.asarray(np.minimum(forwards, backwards))

    return (below(speed_kn) - below(-speed_kn)) / 2


def rounded(speed_kn: Floats) -> Floats:
    """As the files give them, so that anyone can recompute the score."""
    return np.abs(speed_kn.round(DECIMALS))  # never -0


def acceleration(speed_kn: Floats, offsets: Ints) -> Floats:
    """In m/s², by central differences, and one-sided at the ends of a series."""
    accel = np.gradient(speed_kn)
    first, last = offsets[:-1], offsets[1:] - 1
    accel[first] = speed_kn[first + 1] - speed_kn[first]
    accel[last] = speed_kn[last] - speed_kn[last - 1]
    accel *= KNOT_MS
    return np.asarray(accel)
