"""Stale positions: those that a feed, or a frozen GPS, gives again while the vessel sails on."""

import math

import numpy as np
from numba import njit

from wakeline.arrays import Flags, Floats, Ints
from wakeline.geo.geodesy import KNOT_MS

_UNDER_WAY_MS = 3 * KNOT_MS
_MIN_WAY_M = 5.0  # less may not show in a rounded position
_MAX_DELAY_S = 600.0
_MOVING_KN = 0.5
_SLOTS, _PROBES = 4093, 4


def find_stale(groups: Ints, seconds: Floats, points: Floats, sog: Floats, cog: Floats) -> Flags:
    """`groups` are offsets, and each group is one vessel's fixes in time order."""
    stale = np.zeros(len(seconds), bool)
    _mark_frozen(groups, seconds, points, sog, stale)
    _mark_delayed(groups, seconds, points, sog, cog, np.full(_SLOTS, -1), stale)
    return stale


@njit(cache=True, nogil=True, inline="always")
def _apart_m(points: Floats, a: int, b: int) -> float:
    dx, dy = points[a, 0] - points[b, 0], points[a, 1] - points[b, 1]
    dz = points[a, 2] - points[b, 2]
    return math.sqrt(dx * dx + dy * dy + dz * dz)


@njit(cache=True, nogil=True, inline="always")
def _is_same(points: Floats, a: int, b: int) -> bool:
    return bool(points[a, 0] == points[b, 0] and _apart_m(points, a, b) == 0)


@njit(cache=True, nogil=True, error_model="numpy")
def _mark_frozen(groups: Ints, seconds: Floats, points: Floats, sog: Floats, stale: Flags) -> None:
    """Runs of one position, after which the vessel is as far on as if it had never stopped."""
    for group in range(len(groups) - 1):
        first = before = groups[group]
        stop = groups[group + 1]
        while first < stop:
            last = first
            while last + 1 < stop and _is_same(points, first, last + 1):
                last += 1
            if last > first:
                is_reported = not np.isnan(sog[last])
                speed_ms = sog[last] * KNOT_MS
                if not is_reported:  # a ferry at a pier arrives and leaves slowly
                    after = onward = min(last + 1, stop - 1)
                    while onward + 1 < stop and _is_same(points, after, onward):
                        onward += 1
                    speed_ms = np.fmax(
                        _apart_m(points, before, first) / (seconds[first] - seconds[before]),
                        _apart_m(points, after, onward) / (seconds[onward] - seconds[after]),
                    )
                is_stale = is_reported
                after_s = seconds[min(last + 1, stop - 1)] - seconds[last]
                if 0 < after_s <= 2 * (seconds[last] - seconds[first]):
                    # Halfway between starting from rest, and having sailed all the time.
                    sailed_s = (after_s * (after_s + seconds[last] - seconds[first])) ** 0.5
                    is_stale = _apart_m(points, last, last + 1) > 0.8 * speed_ms * sailed_s
                    is_stale &= is_reported or after_s <= 2 * (seconds[last] - seconds[last - 1])
                if is_stale and speed_ms >= _UNDER_WAY_MS:
                    for fix in range(first + 1, last + 1):
                        stale[fix] = speed_ms * (seconds[fix] - seconds[first]) > _MIN_WAY_M
            before, first = first, last + 1


@njit(cache=True, nogil=True)
def _mark_delayed(
    groups: Ints,
    seconds: Floats,
    points: Floats,
    sog: Floats,
    cog: Floats,
    seen: Ints,
    stale: Flags,
) -> None:
    """Reports that come again among later ones, as from a second receiver with a late clock.

    With no course, only a steady delay tells them from a vessel that sails back on its track.
    """
    for group in range(len(groups) - 1):
        repeat, repeat_delay_s = -1, -1.0
        for fix in range(groups[group], groups[group + 1]):
            if not sog[fix] >= _MOVING_KN:
                continue
            # A hash table of the recent fixes, in which an old entry counts as free.
            slot = int(abs(points[fix, 0] + 7 * points[fix, 1] + 31 * points[fix, 2]))
            earlier = -1
            for probe in range(slot, slot + _PROBES):
                other = seen[probe % _SLOTS]
                if other < groups[group] or seconds[fix] - seconds[other] > _MAX_DELAY_S:
                    slot = probe
                elif (
                    sog[fix] == sog[other]
                    and _is_same(points, fix, other)
                    and not abs(cog[fix] - cog[other]) > 0
                ):
                    earlier = other
            delay_s = seconds[fix] - seconds[earlier]
            if earlier < 0:
                seen[slot % _SLOTS] = fix
            elif _is_same(points, fix, fix - 1):
                stale[fix] |= stale[fix - 1]
            elif delay_s == 0:
                continue
            elif cog[fix] == cog[earlier]:
                stale[fix] = True
            else:
                if abs(delay_s - repeat_delay_s) < 1 and repeat >= 0:
                    stale[fix] = stale[repeat] = True
                repeat, repeat_delay_s = fix, delay_s
