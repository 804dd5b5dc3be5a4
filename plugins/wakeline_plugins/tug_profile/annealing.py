"""The moves of the search, and what they cost.

A move redraws two neighbouring pieces, and may shift the join between them. Each piece keeps its
condition. Besides the score, a move pays for steps in speed at the joins, for not starting and
ending at rest, for seconds used twice, and for conditions that stray from their share or speed.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from wakeline.analysis import Floats, Ints
from wakeline.geo import KNOT_MS
from wakeline_plugins.tug_profile.features import TALLY, pool_features, tally_seconds
from wakeline_plugins.tug_profile.validation import (
    likeness,
    mean_error,
    relative_error,
    score_of,
)

LEVELS = 300  # of speed, by which the seconds are indexed: 0.05 kn apart for a tug
# Costs are in points of the score.
_JOIN_COST = 0.015  # for each unseen step's worth beyond the first
_STEEP = 40  # steps at which that doubles, so that a large jump is shared among joins
_REST_COST = 0.1  # for each such step at the start and the end
_REUSE_COST = 0.01  # for each second
_SHARE_COST = 200.0  # for a share that is wholly off
_SHARE_SLACK = 0.015
_DRIFT_COST = 2.0  # for a condition whose speed is wholly off its own
_DRIFT_SLACK = 0.1
_SETTLED_S = 200.0  # a shorter visit cannot be typical, and pays less
_FLAT_KL = 0.5  # beyond which the score no longer falls
_HOPE = 0.05  # of the points still missing, the most that a move is expected to win
_TRIES = 24


class Pool(NamedTuple):
    """The seconds to draw from."""

    speed_kn: Floats
    accel: Floats
    cell: Ints
    room: Ints
    """The seconds from here to the end of the segment."""
    by_level: Ints
    """The seconds, sorted by condition and level of speed."""
    levels: Ints
    """Where each condition's each level starts in `by_level`."""
    level_kn: float
    unseen_kn: float
    usual_kn: Floats
    """Each condition's mean speed and root mean square speed."""


class Draft(NamedTuple):
    condition: Ints
    start: Ints
    length: Ints
    least: Ints
    tallies: Floats
    spare: Floats
    """The two tallies that a move may have to put back."""
    counts: Floats
    features: Floats
    surplus: Floats
    """Each condition's seconds beyond those that it began with."""
    moments: Floats
    """Room for each condition's seconds, and its sums of speed and of squared speed."""


@njit(cache=True, nogil=True)
def _below(count: int) -> int:
    return int(np.random.random() * count)


@njit(cache=True, nogil=True)
def _draw(pool: Pool, condition: int, length: int, from_kn: float, to_kn: float) -> int:
    """A piece that starts near one speed and, unless that is negative, ends near another; or -1."""
    first = condition * LEVELS
    level = first + min(int(from_kn / pool.level_kn), LEVELS - 1)
    low = max(pool.levels[level] - _TRIES, pool.levels[first])
    high = min(pool.levels[level + 1] + _TRIES, pool.levels[first + LEVELS])
    best, least = -1, np.inf
    for _ in range(_TRIES):
        start = pool.by_level[low + _below(high - low)]
        if pool.room[start] >= length:
            miss = abs(pool.speed_kn[start + length - 1] - to_kn) if to_kn >= 0 else 0.0
            if miss <= pool.level_kn:
                return int(start)
            if miss < least:
                best, least = start, miss
    return best


@njit(cache=True, nogil=True)
def count_cells(pool: Pool, draft: Draft, piece: int, sign: float) -> None:
    counts, start = draft.counts, draft.start[piece]
    for cell in pool.cell[start : start + draft.length[piece]]:
        counts[cell] += sign


@njit(cache=True, nogil=True)
def retally(pool: Pool, draft: Draft, piece: int) -> None:
    start, stop = draft.start[piece], draft.start[piece] + draft.length[piece]
    tally_seconds(pool.speed_kn, pool.accel, start, stop, draft.tallies[piece])


@njit(cache=True, nogil=True)
def penalty(pool: Pool, draft: Draft, first: int) -> float:
    """What the pieces `first` and `first + 1` have a part in."""
    cost, pieces, duration = 0.0, len(draft.start), 0
    for join in range(first, first + 3):
        after = draft.start[min(join, pieces - 1)]
        before = draft.start[max(join - 1, 0)] + draft.length[max(join - 1, 0)] - 1
        if join == 0 or join == pieces:
            cost += _REST_COST * pool.speed_kn[before if join else after] / pool.unseen_kn
        else:
            step = abs(pool.speed_kn[after] - pool.speed_kn[before])
            kink = abs(pool.accel[after] - pool.accel[before]) / KNOT_MS
            steps = (step + kink) / pool.unseen_kn
            cost += _JOIN_COST * max(steps - 1, 0.0) * (1 + steps / _STEEP)
    for other in range(pieces):
        duration += draft.length[other]
        for piece in range(first, first + 2):
            if other != piece:
                end = min(
                    draft.start[piece] + draft.length[piece],
                    draft.start[other] + draft.length[other],
                )
                cost += _REUSE_COST * max(end - max(draft.start[piece], draft.start[other]), 0)
    for surplus in draft.surplus:
        cost += _SHARE_COST * max(abs(surplus) / duration - _SHARE_SLACK, 0.0)
    return cost


@njit(cache=True, nogil=True)
def _place(draft: Draft, piece: int, start: int, next_start: int, shift: int) -> None:
    """Give two neighbours new starts, and move the join between them later by `shift`."""
    draft.start[piece], draft.start[piece + 1] = start, next_start
    draft.length[piece] += shift
    draft.length[piece + 1] -= shift
    draft.surplus[draft.condition[piece]] += shift
    draft.surplus[draft.condition[piece + 1]] -= shift


@njit(cache=True, nogil=True)
def _recount(pool: Pool, draft: Draft, piece: int, start: int, next_start: int, shift: int) -> None:
    """`_place`, with the counts of speed and acceleration kept in step."""
    for moved in range(piece, piece + 2):
        count_cells(pool, draft, moved, -1.0)
    _place(draft, piece, start, next_start, shift)
    for moved in range(piece, piece + 2):
        count_cells(pool, draft, moved, 1.0)


@njit(cache=True, nogil=True)
def _feature_cost(pool: Pool, draft: Draft, features: Floats) -> float:
    """The points lost to the features' errors, and to conditions that are unlike themselves."""
    pool_features(draft.tallies, draft.features)
    cost, moments = 100 - score_of(mean_error(draft.features, features), 0.0, 1.0), draft.moments
    for condition in range(len(moments)):
        for n in range(3):
            moments[condition, n] = 0
    for piece in range(len(draft.start)):
        for n in range(3):
            moments[draft.condition[piece], n] += draft.tallies[piece, n]
    for condition in range(len(moments)):
        seconds = moments[condition, 0]
        for n in range(2 if seconds else 0):
            speed_kn = moments[condition, n + 1] / seconds
            drift = relative_error(
                math.sqrt(speed_kn) if n else speed_kn, pool.usual_kn[condition, n]
            )
            cost += _DRIFT_COST * min(seconds / _SETTLED_S, 1.0) * max(drift - _DRIFT_SLACK, 0.0)
    return cost


@njit(cache=True, nogil=True)
def _shape_cost(draft: Draft, counts: Floats) -> float:
    """The points lost to KL and rho."""
    kl, rho = likeness(draft.counts, counts)
    return 100 - score_of(0.0, kl, rho) + 60 * max(kl - _FLAT_KL, 0.0)  # still lead downhill there


@njit(cache=True, nogil=True)
def anneal(
    pool: Pool, draft: Draft, features: Floats, counts: Floats, heat: float, moves: int, seed: int
) -> float:
    """One round of moves. Returns the points lost at its end, without the penalties."""
    np.random.seed(seed)
    pieces, speed = len(draft.start), pool.speed_kn
    feature_cost, shape_cost = _feature_cost(pool, draft, features), _shape_cost(draft, counts)
    for _ in range(moves):
        a = _below(pieces - 1)
        b = a + 1
        was_a, was_b = draft.start[a], draft.start[b]
        from_kn = speed[draft.start[a - 1] + draft.length[a - 1] - 1] if a else 0.0
        to_kn = speed[draft.start[b + 1]] if b + 1 < pieces else 0.0
        kind = _below(4)
        reach = np.random.random() ** 2 * min(draft.length[a], draft.length[b])
        shift = int(reach * (2 * np.random.random() - 1))
        long_a, long_b = draft.length[a] + shift, draft.length[b] - shift
        if long_a < draft.least[a] or long_b < draft.least[b]:
            continue

        # The second piece keeps its end and the first its start, unless they are drawn anew.
        start_a, start_b = was_a, was_b + shift
        keeps_b = kind < 2
        if keeps_b and (start_b < 0 or pool.room[start_b] != pool.room[was_b] - shift):
            continue
        if kind % 2:
            end_kn = speed[start_b] if keeps_b else -1.0
            start_a = _draw(pool, draft.condition[a], long_a, from_kn, end_kn)
        if start_a < 0 or pool.room[start_a] < long_a:
            continue
        if not keeps_b:
            start_b = _draw(pool, draft.condition[b], long_b, speed[start_a + long_a - 1], to_kn)
            if start_b < 0:
                continue

        # The cheap costs come first, and end most moves: the dearer ones would hardly save them.
        allowed = penalty(pool, draft, a) - heat * math.log(1 - np.random.random())
        hope = _HOPE * (feature_cost + shape_cost)
        _place(draft, a, start_a, start_b, shift)
        allowed -= penalty(pool, draft, a)
        if allowed + hope < 0:
            _place(draft, a, was_a, was_b, -shift)
            continue
        for n in range(TALLY):
            draft.spare[0, n], draft.spare[1, n] = draft.tallies[a, n], draft.tallies[b, n]
        retally(pool, draft, a)
        retally(pool, draft, b)
        new_feature_cost = _feature_cost(pool, draft, features)
        allowed -= new_feature_cost - feature_cost
        _place(draft, a, was_a, was_b, -shift)
        if allowed + hope >= 0:
            _recount(pool, draft, a, start_a, start_b, shift)
            new_shape_cost = _shape_cost(draft, counts)
            if new_shape_cost - shape_cost <= allowed:
                feature_cost, shape_cost = new_feature_cost, new_shape_cost
                continue
            _recount(pool, draft, a, was_a, was_b, -shift)
        for n in range(TALLY):
            draft.tallies[a, n], draft.tallies[b, n] = draft.spare[0, n], draft.spare[1, n]
    return feature_cost + shape_cost
