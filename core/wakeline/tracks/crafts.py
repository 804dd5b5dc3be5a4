"""Which physical craft each fix belongs to: this finds spikes, and ships that share an MMSI.

Fixes that a craft could have sailed between form a *chain*. Within a spell of unbroken
reception, a very short chain beside a longer one is a spike. The other chains are joined
into crafts.
"""

import numpy as np
from numba import njit

from wakeline.arrays import Floats, Ints
from wakeline.geo.geodesy import KNOT_MS
from wakeline.tracks.model import SILENCE_S

SPIKE = -1
DUPLICATE = -2
FIRM = 3  # fixes that make a chain more than a spike

_TOP_SPEED_MS = 80 * KNOT_MS  # well above the fastest ferries
_SLACK_M = 300.0  # for position noise, and clocks that tick in whole seconds
_SURE = 10  # fixes that make a chain firm beside a far longer chain
_RECENT = 16  # chains or crafts that a fix is tried against


def tell_crafts(groups: Ints, seconds: Floats, points: Floats) -> Ints:
    """For each fix its craft's number within its group, or `SPIKE` or `DUPLICATE`.

    `groups` are offsets, and each group is in time order.
    """
    work = np.zeros((5, len(seconds)), np.int32)
    craft = np.empty(len(seconds), np.int32)
    _tell_crafts(groups, seconds, points, work[0], work[1], work[2], work[3], work[4], craft)
    return craft


@njit(cache=True, nogil=True)
def _nearest(
    fix: int, low: int, high: int, last: Ints, size: Ints, seconds: Floats, points: Floats
) -> int:
    """Among the candidates `low` to `high`, the one whose last fix best leads to `fix`, or -1."""
    best, best_cost = -1, np.inf
    for back in range(min(high - low, _RECENT + 1)):
        n = high - 1 - back if back < _RECENT else low  # the latest few, and the first
        tail = last[n]
        dx = points[fix, 0] - points[tail, 0]
        dy = points[fix, 1] - points[tail, 1]
        dz = points[fix, 2] - points[tail, 2]
        step_m = (dx * dx + dy * dy + dz * dz) ** 0.5
        elapsed = seconds[fix] - seconds[tail]
        if elapsed >= 0 and step_m <= _SLACK_M + _TOP_SPEED_MS * elapsed:
            cost = step_m if size[n] >= FIRM else 10 * step_m
            if cost < best_cost:
                best, best_cost = n, cost
    return best


@njit(cache=True, nogil=True)
def _tell_crafts(
    groups: Ints,
    seconds: Floats,
    points: Floats,
    chain_last: Ints,
    chain_size: Ints,
    chain_craft: Ints,
    craft_last: Ints,
    craft_size: Ints,
    craft: Ints,
) -> None:
    chains = crafts = int(groups[0])  # not a literal 0, for which numba would compile twice
    for group in range(len(groups) - 1):
        first_craft = crafts
        start, stop = groups[group], groups[group + 1]
        while start < stop:
            first_chain, end = chains, start
            while end < stop and (end == start or seconds[end] - seconds[end - 1] <= SILENCE_S):
                n = _nearest(end, first_chain, chains, chain_last, chain_size, seconds, points)
                if n < 0:
                    n, chains = chains, chains + 1
                    chain_craft[n] = -1
                if chain_size[n] and seconds[end] == seconds[chain_last[n]]:
                    craft[end] = DUPLICATE
                else:
                    craft[end], chain_last[n] = n, end
                    chain_size[n] += 1
                end += 1

            least = _stray_below(chain_size, first_chain, chains, True)
            for fix in range(start, end):
                n = craft[fix]
                if n < 0:
                    continue
                if chain_size[n] < least:
                    craft[fix] = SPIKE
                    continue
                if chain_craft[n] < 0:
                    c = _nearest(fix, first_craft, crafts, craft_last, craft_size, seconds, points)
                    if c < 0:
                        c, crafts = crafts, crafts + 1
                    chain_craft[n], craft_last[c] = c, chain_last[n]
                    craft_size[c] += chain_size[n]
                craft[fix] = chain_craft[n]
            start = end

        # A spike that was alone in its spell has become a tiny craft.
        least = _stray_below(craft_size, first_craft, crafts, False)
        for fix in range(groups[group], stop):
            if craft[fix] >= 0:
                stray = craft_size[craft[fix]] < least
                craft[fix] = SPIKE if stray else craft[fix] - first_craft


@njit(cache=True, nogil=True)
def _stray_below(size: Ints, low: int, high: int, together: bool) -> int:
    """The size under which these chains or crafts are spikes.

    Among chains heard `together`, a few spikes may have chained up by chance. Spikes are never
    the majority: that is something faster than a ship, and it is kept.
    """
    largest = total = strays = 0
    for n in range(low, high):
        largest = max(largest, size[n])
    limit = max(min(largest, FIRM), min(largest // 5, _SURE) if together else 0)
    for n in range(low, high):
        total += size[n]
        strays += size[n] if size[n] < limit else 0
    return limit if 2 * strays <= total else 0
