"""The pairs of legs that come within some distance of each other, exactly.

Legs are taken in the order of time and entered in a hash table of cubes in space, where each meets
only those that are still open nearby. So the work grows with the days, and not with their square.
"""

import math

import numpy as np
from numba import njit

from wakeline.arrays import Floats, Ints

_BUCKETS = 2**14
_FIELDS = 6
_MOST_CUBES_A_LEG = 12  # along one axis
_USUAL_LEGS_A_CUBE = 8


def contacts_of(track: Ints, times: Floats, ends: Floats, first: int, reach_m: float) -> Floats:
    """A row for each pair of legs, of which the later is not before `first`: the two legs, the
    times at which they come within reach, leave it and are closest, and that distance.

    Each leg has two `times` and two `ends` in space, and the legs are sorted by their start.
    """
    since, until = np.ascontiguousarray(ends.transpose(1, 2, 0))  # NumPy is slow on short rows
    spans_m = np.abs(until - since)
    usual_m = _USUAL_LEGS_A_CUBE * float(spans_m.sum()) / max(spans_m.size, 1)
    cube_m = max(4 * reach_m, usual_m, float(spans_m.max(initial=0)) / _MOST_CUBES_A_LEG)
    margin_m = reach_m / 2 + 2  # with room for float32's rounding
    low = np.floor((np.minimum(since, until) - margin_m) / cube_m).astype(np.int32)
    high = np.floor((np.maximum(since, until) + margin_m) / cube_m).astype(np.int32)
    entries = int((high - low + 1).prod(axis=0, dtype=np.int32).sum())
    count = len(track)
    while True:  # a second time, with room for all, only where the contacts outnumber the legs
        found, table = np.empty((count, _FIELDS)), np.full(_BUCKETS + entries, -1, np.int32)
        scratch = table, np.empty(entries, np.int32), np.full(len(track), -1, np.int32)
        count = _search(track, times, ends, low, high, first, reach_m, *scratch, found)
        if count <= len(found):
            return found[:count]


@njit(cache=True, nogil=True, error_model="numpy")
def _search(
    track: Ints,
    times: Floats,
    ends: Floats,
    low: Ints,
    high: Ints,
    first: int,
    reach_m: float,
    following: Ints,
    leg_of: Ints,
    last_met: Ints,
    found: Floats,
) -> int:
    """Fill `found` with the contacts of the legs from `first` on, and say how many there are.

    `following` holds the head of each bucket's list, and after those each entry's successor.
    """
    count = entries = 0
    for leg in range(len(track)):
        for x in range(low[0, leg], high[0, leg] + 1):
            for y in range(low[1, leg], high[1, leg] + 1):
                for z in range(low[2, leg], high[2, leg] + 1):
                    at = bucket = (x * 1201 + y * 36_217 + z * 7) % _BUCKETS
                    while following[at] >= 0:
                        entry = following[at]
                        other = leg_of[entry - _BUCKETS]
                        if times[other, 1] <= times[leg, 0]:
                            following[at] = following[entry]
                            continue
                        at = entry
                        if leg >= first and last_met[other] != leg and track[other] != track[leg]:
                            last_met[other] = leg
                            count += _meet(times, ends, leg, other, reach_m, found, count)
                    leg_of[entries] = leg
                    following[_BUCKETS + entries] = following[bucket]
                    following[bucket] = _BUCKETS + entries
                    entries += 1
    return count


@njit(cache=True, nogil=True, error_model="numpy")
def _meet(
    times: Floats, ends: Floats, leg: int, other: int, reach_m: float, found: Floats, n: int
) -> int:
    """1 if two legs come within reach, which row `n` then tells of. `other` starts first."""
    start = times[leg, 0]
    shared_s = min(times[leg, 1], times[other, 1]) - start
    # The squared distance after t seconds is a t^2 + 2 b t + c.
    a = b = c = 0.0
    for axis in range(3):
        own = (ends[leg, 1, axis] - ends[leg, 0, axis]) / (times[leg, 1] - start)
        its = (ends[other, 1, axis] - ends[other, 0, axis]) / (times[other, 1] - times[other, 0])
        apart = ends[leg, 0, axis] - ends[other, 0, axis] - its * (start - times[other, 0])
        a, b, c = a + (own - its) ** 2, b + (own - its) * apart, c + apart * apart
    a = max(a, 1e-12)
    closest_s = min(max(-b / a, 0.0), shared_s)
    squared = (a * closest_s + 2 * b) * closest_s + c
    if squared > reach_m * reach_m:
        return 0
    if n < len(found):
        half_s = math.sqrt(max(b * b - a * (c - reach_m * reach_m), 0.0)) / a
        found[n, 0], found[n, 1] = leg, other
        found[n, 2] = start + min(max(-b / a - half_s, 0.0), closest_s)
        found[n, 3] = start + max(min(-b / a + half_s, shared_s), closest_s)
        found[n, 4], found[n, 5] = start + closest_s, math.sqrt(max(squared, 0.0))
    return 1
