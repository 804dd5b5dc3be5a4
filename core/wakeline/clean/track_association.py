"""Which physical craft each fix belongs to: this finds spikes, and ships that share an MMSI.

Fixes that a craft could have sailed between form a *chain*. Within a spell of unbroken
reception, a very short chain beside a longer one is a spike. A chain that is heard only
while another is not, after which that one goes on, is a jump. The other chains are joined into
crafts.
"""

import math

import numpy as np
from numba import njit

from wakeline.arrays import Flags, Floats, Ints
from wakeline.geo.geodesy import KNOT_MS
from wakeline.tracks.model import SILENCE_S

SPIKE = -1
DUPLICATE = -2
JUMP = -3
STALE = -4
FIRM = 3  # fixes that make a chain more than a spike

_TOP_SPEED_MS = 80 * KNOT_MS  # well above the fastest ferries
_SLACK_M = 300.0  # for position noise, and clocks that tick in whole seconds
_SURE = 10  # fixes that make a chain firm beside a far longer chain
_RECENT = 16  # chains or crafts that a fix is tried against
_RUN = 5  # fixes in a row of one chain, which two ships that are heard together seldom have


def associate_fixes(
    groups: Ints, seconds: Floats, points: Floats, stale: Flags, reused: Flags
) -> Ints:
    """For each fix its craft's number within its group, or why it is dropped, which is negative.

    `groups` are offsets, and each group is in time order. A group's id may be `reused` for one
    craft after another, as a radar's are, and then it makes no jumps.
    """
    craft = stale * np.int32(STALE)
    _associate_fixes(groups, seconds, points, reused, np.zeros((8, len(seconds)), np.int32), craft)
    return craft


@njit(cache=True, nogil=True, inline="always")
def _apart_m(points: Floats, a: int, b: int) -> float:
    dx, dy = points[a, 0] - points[b, 0], points[a, 1] - points[b, 1]
    dz = points[a, 2] - points[b, 2]
    return math.sqrt(dx * dx + dy * dy + dz * dz)


@njit(cache=True, nogil=True)
def _nearest(
    fix: int, low: int, high: int, last: Ints, size: Ints, seconds: Floats, points: Floats
) -> int:
    """Among the candidates `low` to `high`, the one whose last fix best leads to `fix`, or -1."""
    best, best_cost = -1, np.inf
    for back in range(min(high - low, _RECENT + 1)):
        n = high - 1 - back if back < _RECENT else low  # the latest few, and the first
        tail = last[n]
        step_m, elapsed = _apart_m(points, fix, tail), seconds[fix] - seconds[tail]
        if elapsed == 0 and seconds[fix] % 60 == 0:  # a spreadsheet may have dropped the seconds
            elapsed = 60.0
        if elapsed >= 0 and step_m <= _SLACK_M + _TOP_SPEED_MS * elapsed:
            cost = step_m if size[n] >= FIRM else 10 * step_m
            if cost < best_cost:
                best, best_cost = n, cost
    return best


@njit(cache=True, nogil=True)
def _associate_fixes(
    groups: Ints, seconds: Floats, points: Floats, reused: Flags, work: Ints, craft: Ints
) -> None:
    chain_first, chain_before, chain_last, chain_size = work[0], work[1], work[2], work[3]
    chain_runs, chain_craft, craft_last, craft_size = work[4], work[5], work[6], work[7]
    chains = crafts = int(groups[0])  # not a literal 0, for which numba would compile twice
    for group in range(len(groups) - 1):
        first_craft = crafts
        start, stop = groups[group], groups[group + 1]
        while start < stop:
            end = start + 1
            while end < stop and seconds[end] - seconds[end - 1] <= SILENCE_S:
                end += 1
            first_chain, current = chains, -1
            for fix in range(start, end):
                if craft[fix] == STALE:
                    continue
                n = _nearest(fix, first_chain, chains, chain_last, chain_size, seconds, points)
                if n < 0:
                    n, chains = chains, chains + 1
                    chain_craft[n], chain_first[n], chain_last[n] = -1, fix, fix
                last, before = chain_last[n], chain_before[n]
                if not chain_size[n] or seconds[fix] > seconds[last]:
                    craft[fix], chain_before[n], chain_last[n] = n, last, fix
                    chain_size[n] += 1
                    chain_runs[n] += n != current
                    current = n
                # Of one minute's fixes the earliest stays, whatever their order in the file.
                elif seconds[fix] % 60 == 0 and (
                    _apart_m(points, fix, before) < _apart_m(points, last, before)
                ):
                    craft[last], craft[fix], chain_last[n] = DUPLICATE, n, fix
                else:
                    craft[fix] = DUPLICATE

            least = _stray_below(chain_size, first_chain, chains, True)
            main = first_chain
            for n in range(first_chain, chains):
                if chain_last[n] - chain_first[n] > chain_last[main] - chain_first[main]:
                    main = n
            may_jump = not reused[group] and chain_size[main] >= _RUN * chain_runs[main]
            for fix in range(start, end):
                n = craft[fix]
                if n < 0:
                    continue
                if chain_size[n] < least:
                    craft[fix] = SPIKE
                    continue
                if (
                    may_jump
                    and chain_first[main] < chain_first[n] <= chain_last[n] < chain_last[main]
                    and _RUN * (chain_runs[n] - 1) < chain_size[n] <= 3 * chain_size[main]
                ):
                    craft[fix] = JUMP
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
