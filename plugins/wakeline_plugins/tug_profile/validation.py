"""Section 3.4.2: how well a profile stands for its source.

`annealing.py` compiles these kernels into its own: whoever changes them must touch that file too.
"""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit

from wakeline.analysis import Floats, Ints
from wakeline_plugins.tug_profile.features import features_of, tallies_of
from wakeline_plugins.tug_profile.filters import acceleration
from wakeline_plugins.tug_profile.reference_data import ReferenceData, batches_of

SPEED_BINS = 50
ACCEL_BINS = 31


@dataclass(frozen=True, eq=False)
class Bins:
    top_kn: float
    limit_ms2: float

    @property
    def speed_kn(self) -> Floats:
        return np.linspace(0, self.top_kn, SPEED_BINS + 1)

    @property
    def accel_ms2(self) -> Floats:
        return np.linspace(-self.limit_ms2, self.limit_ms2, ACCEL_BINS + 1)

    def cells(self, speed_kn: Floats, accel: Floats) -> Ints:
        """Each second's cell. What lies beyond the bins counts in the outermost."""
        rows = np.searchsorted(self.speed_kn[1:-1], speed_kn, side="right")
        return rows * ACCEL_BINS + np.searchsorted(self.accel_ms2[1:-1], accel, side="right")


@dataclass(frozen=True, eq=False)
class ProfileStatistics:
    """All that the score asks of a set of speed series."""

    bins: Bins
    features: Floats
    counts: Floats
    """The seconds in each cell of speed and acceleration, a row of accelerations after another."""

    @staticmethod
    def of(speed_kn: Floats, offsets: Ints, bins: Bins) -> "ProfileStatistics":
        counts, tallies = np.zeros(SPEED_BINS * ACCEL_BINS), []
        for _, rows, own in batches_of(offsets):
            speed, accel = speed_kn[rows], acceleration(speed_kn[rows], own)
            counts += np.bincount(bins.cells(speed, accel), minlength=len(counts))
            tallies.append(tallies_of(speed, accel, own[[0, -1]]))
        return ProfileStatistics(bins, features_of(np.vstack(tallies)), counts)

    @staticmethod
    def of_source(source: ReferenceData, limit_ms2: float) -> "ProfileStatistics":
        bins = Bins(float(source.speed_kn.max()), limit_ms2)
        return ProfileStatistics.of(source.speed_kn, source.offsets, bins)

    def shares(self) -> Floats:
        return np.asarray(self.counts / self.counts.sum()).reshape(SPEED_BINS, ACCEL_BINS)


@dataclass(frozen=True, eq=False)
class Verdict:
    score: float
    error: float
    kl: float
    rho: float
    statistics: ProfileStatistics


def judge(speed_kn: Floats, source: ProfileStatistics, offsets: Ints | None = None) -> Verdict:
    """Score a profile or, given their offsets, a set of segments."""
    offsets = np.array([0, len(speed_kn)]) if offsets is None else offsets
    own = ProfileStatistics.of(speed_kn, offsets, source.bins)
    error = mean_error(own.features, source.features)
    kl, rho = likeness(own.counts, source.counts)
    return Verdict(score_of(error, kl, rho), error, kl, rho, own)


@njit(cache=True, nogil=True)
def relative_error(value: float, wanted: float) -> float:
    """Equation 52. A feature that the source lacks is met wholly or not at all."""
    return abs(value - wanted) / wanted if wanted > 0 else 1.0 if value > 0 else 0.0


@njit(cache=True, nogil=True)
def mean_error(features: Floats, source_features: Floats) -> float:
    total = 0.0
    for n in range(len(features)):
        total += relative_error(features[n], source_features[n])
    return total / len(features)


@njit(cache=True, nogil=True)
def score_of(error: float, kl: float, rho: float) -> float:
    """Equation 55."""
    return 40 * (1 - error) + 0.3 * max(0.0, 100 - 200 * kl) + 30 * rho


@njit(cache=True, nogil=True, fastmath=True)
def likeness(counts: Floats, source_counts: Floats) -> tuple[float, float]:
    """KL of the speeds (equation 54), and rho of speed and acceleration together (53)."""
    ours = theirs = our_squares = their_squares = products = 0.0
    for cell in range(len(counts)):
        ours += counts[cell]
        theirs += source_counts[cell]
        our_squares += counts[cell] * counts[cell]
        their_squares += source_counts[cell] * source_counts[cell]
        products += counts[cell] * source_counts[cell]
    cells = len(counts)
    spreads = (our_squares - ours * ours / cells) * (their_squares - theirs * theirs / cells)
    rho = (products - ours * theirs / cells) / math.sqrt(spreads) if spreads > 0 else 0.0

    kl = 0.0
    for row in range(SPEED_BINS):
        p = q = 0.0
        for column in range(ACCEL_BINS):
            p += counts[row * ACCEL_BINS + column]
            q += source_counts[row * ACCEL_BINS + column]
        if p > 0:  # a speed that the source never has counts as half a second of it
            kl += p / ours * math.log(p / ours * theirs / max(q, 0.5))
    return kl, rho
