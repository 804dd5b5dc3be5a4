"""Section 2.4.1: the 13 features. They follow from sums, so stretches pool by adding.

`annealing.py` compiles these kernels into its own, and numba's cache does not see across files:
whoever changes them must touch that file too.
"""

import numpy as np
from numba import njit

from wakeline.analysis import Floats, Ints

FEATURES = {
    "mean_speed_kn": "Mean speed",
    "top_speed_kn": "Top speed",
    "speed_spread_kn": "Speed spread",
    "top_accel_ms2": "Top acceleration",
    "mean_accel_ms2": "Mean acceleration",
    "accel_spread_ms2": "Acceleration spread",
    "top_decel_ms2": "Top deceleration",
    "mean_decel_ms2": "Mean deceleration",
    "decel_spread_ms2": "Deceleration spread",
    "accelerating_pct": "Time accelerating",
    "slowing_pct": "Time slowing",
    "cruising_pct": "Time cruising",
    "idle_pct": "Time idle",
}
PHASES = ("accelerating", "slowing", "cruising", "idle")
IDLE_KN = 0.5

_STEADY_MS2 = 0.05
_NO_CHANGE_MS2 = 1e-4

# A tally holds a count, a sum and a sum of squares for each of speed, acceleration and
# deceleration; then the seconds in each phase; then the three maxima.
_PHASE = 9
SUMS = _PHASE + len(PHASES)
TALLY = SUMS + 3


@njit(cache=True, nogil=True)
def _phase(speed_kn: float, accel: float) -> int:
    if speed_kn < IDLE_KN:
        return 3
    return 0 if accel > _STEADY_MS2 else 1 if accel < -_STEADY_MS2 else 2


@njit(cache=True, nogil=True)
def _count(tally: Floats, kind: int, value: float) -> None:
    tally[3 * kind] += 1
    tally[3 * kind + 1] += value
    tally[3 * kind + 2] += value * value
    tally[SUMS + kind] = max(tally[SUMS + kind], value)


@njit(cache=True, nogil=True)
def tally_seconds(speed_kn: Floats, accel: Floats, start: int, stop: int, tally: Floats) -> None:
    for n in range(TALLY):
        tally[n] = 0
    for second in range(start, stop):
        _count(tally, 0, speed_kn[second])
        if abs(accel[second]) > _NO_CHANGE_MS2:
            _count(tally, 1 if accel[second] > 0 else 2, abs(accel[second]))
        tally[_PHASE + _phase(speed_kn[second], accel[second])] += 1


@njit(cache=True, nogil=True)
def pool_features(tallies: Floats, features: Floats) -> None:
    """Equations 1 to 13, over all the tallies' seconds. Decelerations are given as positive."""
    for kind in range(3):
        count = total = squares = most = 0.0
        for row in range(len(tallies)):
            count += tallies[row, 3 * kind]
            total += tallies[row, 3 * kind + 1]
            squares += tallies[row, 3 * kind + 2]
            most = max(most, tallies[row, SUMS + kind])
        mean = total / max(count, 1.0)
        features[3 * kind + (1 if kind else 0)] = mean
        features[3 * kind + (0 if kind else 1)] = most
        features[3 * kind + 2] = max(squares / max(count, 1.0) - mean * mean, 0.0) ** 0.5
    for phase in range(_PHASE, SUMS):
        within = seconds = 0.0
        for row in range(len(tallies)):
            within += tallies[row, phase]
            seconds += tallies[row, 0]
        features[phase] = 100 * within / seconds


def tallies_of(speed_kn: Floats, accel: Floats, offsets: Ints) -> Floats:
    tallies = np.empty((len(offsets) - 1, TALLY))
    for n, tally in enumerate(tallies):
        tally_seconds(speed_kn, accel, offsets[n], offsets[n + 1], tally)
    return tallies


def features_of(tallies: Floats) -> Floats:
    """The features of all these stretches together."""
    features = np.empty(len(FEATURES))
    pool_features(tallies, features)
    return features


def phases_of(speed_kn: Floats, accel: Floats) -> Ints:
    phases = np.empty(len(speed_kn), np.uint8)
    _phases(speed_kn, accel, phases)
    return phases


@njit(cache=True, nogil=True)
def _phases(speed_kn: Floats, accel: Floats, phases: Ints) -> None:
    for second in range(len(phases)):
        phases[second] = _phase(speed_kn[second], accel[second])
