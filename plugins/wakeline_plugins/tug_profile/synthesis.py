"""Section 2.6: ordering the conditions, choosing what stands for them, and joining it."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from wakeline.analysis import Floats, Ints, expand_ranges, offsets_of
from wakeline.plugin import Progress, silent, within
from wakeline_plugins.tug_profile import filters
from wakeline_plugins.tug_profile.features import SUMS
from wakeline_plugins.tug_profile.markov import Chain
from wakeline_plugins.tug_profile.parameters import ProfileParameters, Selection
from wakeline_plugins.tug_profile.reference_data import ReferenceData
from wakeline_plugins.tug_profile.search import pool_of, search, unseen_step_kn
from wakeline_plugins.tug_profile.validation import ProfileStatistics, judge

_MIN_PIECES = 20
_MIN_PIECE_S = 2
_MAX_BLEND_S = 45
_ORDERS = 8
_GOOD_SCORE = 98.5  # a search that falls short of it is begun anew
_SEARCHES = (0, 0.6, 0.85, 1)  # three at most, with their shares of the progress
_POOL_S = 2_000_000


@dataclass(frozen=True, eq=False)
class Profile:
    speed_kn: Floats
    segment: Ints
    """For each piece the segment that it came from, where in it, and its length."""
    into_s: Ints
    seconds: Ints
    smoothed_s: int
    """The seconds that differ from the record, at the joins."""

    def rows(self, source: ReferenceData) -> Ints:
        """Each second's place in the source."""
        return expand_ranges(source.offsets[self.segment] + self.into_s, self.seconds)


def synthesise(
    source: ReferenceData,
    target: ProfileStatistics,
    chain: Chain,
    selection: Selection,
    params: ProfileParameters,
    random: np.random.Generator,
    progress: Progress = silent,
) -> Profile:
    shares = source.shares(len(chain.initial))
    budget_s = np.diff(np.rint(np.cumsum(shares) * params.duration_s), prepend=0).astype(np.int64)
    if selection != "search":
        segment, seconds = _whole_segments(source, chain, budget_s, selection, random)
        return _spliced(source, target, segment, np.zeros_like(segment), seconds)
    return _searched(source, target, chain, budget_s, params, random, progress)


def _searched(
    source: ReferenceData,
    target: ProfileStatistics,
    chain: Chain,
    budget_s: Ints,
    params: ProfileParameters,
    random: np.random.Generator,
    progress: Progress,
) -> Profile:
    tried: list[tuple[float, Profile]] = []
    indexed: Ints = np.zeros(0, np.int64)
    for start, end in pairwise(_SEARCHES):
        pooled = _pooled(source, budget_s, random)
        if not np.array_equal(pooled, indexed):  # only a long record offers others each time
            indexed, offered = pooled, source.take(pooled)
            pool = pool_of(offered, target)
        orders = [_slots(offered, chain, budget_s, params, random) for _ in range(_ORDERS)]
        step = within(progress, start, end)
        starts, seconds = search(offered, pool, target, orders, params.moves, random, step)
        segment = np.searchsorted(offered.offsets, starts, side="right") - 1
        into_s = starts - offered.offsets[segment]
        profile = _spliced(source, target, pooled[segment], into_s, seconds)
        tried.append((judge(profile.speed_kn, target).score, profile))
        if tried[-1][0] >= _GOOD_SCORE:
            break
    return max(tried, key=lambda scored: scored[0])[1]


def _spliced(
    source: ReferenceData, target: ProfileStatistics, segment: Ints, into_s: Ints, seconds: Ints
) -> Profile:
    recorded = source.speed_kn[expand_ranges(source.offsets[segment] + into_s, seconds)]
    speed = _joined(recorded, offsets_of(seconds), target)
    return Profile(speed, segment, into_s, seconds, int((speed != recorded).sum()))


def _whole_segments(
    source: ReferenceData,
    chain: Chain,
    budget_s: Ints,
    selection: Selection,
    random: np.random.Generator,
) -> tuple[Ints, Ints]:
    """The paper's selection, or its random splicing, which uses neither centres nor the chain."""
    nearest = selection == "nearest"
    order = np.argsort(source.segments["distance"]) if nearest else random.permutation(len(source))
    queues = [list(order[source.conditions[order] == c][::-1]) for c in range(len(budget_s))]
    left, chosen, condition = budget_s.copy(), [], None
    while left.sum() > 0:
        wanted = (left > 0) * 1.0
        condition = (
            chain.follow(condition, wanted, random)
            if nearest
            else int(random.choice(np.flatnonzero(wanted)))
        )
        chosen.append(queues[condition].pop())
        queues[condition].insert(0, chosen[-1])
        left[condition] -= source.seconds[chosen[-1]]
    seconds = source.seconds[chosen]
    seconds[-1] += left.sum()
    return np.array(chosen), seconds


def _slots(
    source: ReferenceData,
    chain: Chain,
    budget_s: Ints,
    params: ProfileParameters,
    random: np.random.Generator,
) -> tuple[Ints, Ints]:
    """Each piece's condition and first length. A visit to a condition lasts as its segments do."""
    scraps = budget_s * (budget_s < 2 * _MIN_PIECE_S)
    budget_s = budget_s - scraps
    budget_s[budget_s.argmax()] += scraps.sum()
    piece_s = min(params.piece_s, params.duration_s / _MIN_PIECES)
    visits: list[list[Ints]] = [[] for _ in budget_s]
    for condition in np.flatnonzero(budget_s):
        seconds = budget_s[condition]
        usual_s = source.seconds[source.conditions == condition].mean()
        pieces = math.ceil(seconds / max(min(piece_s, 0.6 * usual_s), 2 * _MIN_PIECE_S))
        lengths = np.diff(np.linspace(0, seconds, pieces + 1).astype(np.int64))
        visits[condition] = np.array_split(lengths, np.clip(round(seconds / usual_s), 1, pieces))

    planned = np.array([max(len(own), 1) for own in visits])
    order: list[int] = []
    taken = []
    while any(visits):
        left = np.array([len(own) for own in visits]) / planned
        order.append(chain.follow(order[-1] if order else None, left, random))
        taken.append(visits[order[-1]].pop())
    return np.repeat(order, [len(pieces) for pieces in taken]), np.concatenate(taken)


def _pooled(source: ReferenceData, budget_s: Ints, random: np.random.Generator) -> Ints:
    """Enough segments of each condition to draw from, so that a long record costs no more."""
    wanted_s = np.maximum(budget_s / budget_s.sum(), 0.05) * max(_POOL_S, 10 * budget_s.sum())
    chosen = [source.tallies[:, SUMS:].argmax(axis=0)]  # those that hold the three maxima
    for condition, seconds in enumerate(wanted_s):
        members = random.permutation(np.flatnonzero(source.conditions == condition))
        chosen.append(members[offsets_of(source.seconds[members])[:-1] < seconds])
    return np.unique(np.concatenate(chosen))


def _joined(recorded: Floats, offsets: Ints, target: ProfileStatistics) -> Floats:
    """Spread each join's step over the seconds around it, and bring both ends to rest."""
    speed, limit_ms2 = recorded.copy(), target.bins.limit_ms2
    gentle_kn = 2 * unseen_step_kn(target)
    for join in offsets[1:-1]:
        step = recorded[join] - recorded[join - 1]
        half = min(round(abs(step) / gentle_kn / 2), _MAX_BLEND_S, join, len(speed) - join)
        rising = step * np.arange(1, half + 1) / (2 * half + 1)
        speed[join - half : join] += rising
        speed[join : join + half] -= rising[::-1]
    for end in (speed, speed[::-1]):
        seconds = min(math.ceil(abs(end[0]) / gentle_kn), 2 * _MAX_BLEND_S)
        end[:seconds] -= np.linspace(end[0], 0, seconds, endpoint=False)
    speed = filters.limited(speed.clip(0, target.bins.top_kn), offsets[[0, -1]], limit_ms2)
    from_rest = filters.step_kn(limit_ms2) * np.arange(len(speed))
    return filters.rounded(np.minimum(speed, np.minimum(from_rest, from_rest[::-1])))
