"""Simulated annealing for the recorded pieces that together score best against the source."""

from collections.abc import Sequence

import numpy as np

from wakeline.analysis import Ints, index_in_group, offsets_of
from wakeline.geo import KNOT_MS
from wakeline.plugin import Progress
from wakeline_plugins.tug_profile.annealing import (
    LEVELS,
    Draft,
    Pool,
    anneal,
    count_cells,
    penalty,
    retally,
)
from wakeline_plugins.tug_profile.features import FEATURES, TALLY
from wakeline_plugins.tug_profile.filters import acceleration
from wakeline_plugins.tug_profile.reference_data import ReferenceData
from wakeline_plugins.tug_profile.validation import ProfileStatistics

_HOT, _COLD = 0.15, 0.002  # in points of the score
_NEAR_PERFECT = 0.8  # points lost, below which more search would gain nothing of use
_ROUNDS = 75
_HALVINGS = (1, 4, 12)  # the rounds after which half of the orders drop out


def search(
    source: ReferenceData,
    pool: Pool,
    target: ProfileStatistics,
    orders: Sequence[tuple[Ints, Ints]],
    moves: int,
    random: np.random.Generator,
    progress: Progress,
) -> tuple[Ints, Ints]:
    """Each piece's start in the source, and its length.

    An order gives each piece's condition and first length. The speeds of some orders cannot be
    made to meet, so all begin together, and the worse half drops out now and then as they cool.
    """
    drafts = [_draft(source, pool, target, *order, random) for order in orders]
    for done, heat in enumerate(np.geomspace(_HOT, _COLD, _ROUNDS)):
        costs = []
        for draft in drafts:
            progress(done / _ROUNDS, "")
            seed = int(random.integers(2**31))
            cost = anneal(pool, draft, target.features, target.counts, heat, moves // _ROUNDS, seed)
            pairs = range(0, len(draft.start) - 1, 2)
            costs.append(cost + sum(penalty(pool, draft, first) for first in pairs))
        kept = len(drafts) // 2 if done in _HALVINGS else len(drafts)
        drafts = [drafts[n] for n in np.argsort(costs)[: max(kept, 1)]]
        if min(costs) < _NEAR_PERFECT:
            break
    return drafts[0].start, drafts[0].length


def _draft(
    source: ReferenceData,
    pool: Pool,
    target: ProfileStatistics,
    conditions: Ints,
    lengths: Ints,
    random: np.random.Generator,
) -> Draft:
    """Each piece begins as the start of any segment that is long enough."""
    starts = np.empty(len(lengths), np.int64)
    for condition in np.unique(conditions):
        own = conditions == condition
        roomy = (source.conditions == condition) & (source.seconds >= lengths[own].max())
        starts[own] = random.choice(source.offsets[:-1][roomy], own.sum())
    draft = Draft(
        conditions,
        starts,
        lengths,
        np.maximum(lengths // 3, 2),
        np.zeros((len(starts), TALLY)),
        np.zeros((2, TALLY)),
        np.zeros_like(target.counts),
        np.zeros(len(FEATURES)),
        np.zeros(len(pool.usual_kn)),
        np.zeros((len(pool.usual_kn), 3)),
    )
    for piece in range(len(starts)):
        retally(pool, draft, piece)
        count_cells(pool, draft, piece, 1.0)
    return draft


def unseen_step_kn(target: ProfileStatistics) -> float:
    """A step in speed that passes for the record's own change from one second to the next."""
    usual_ms2 = target.features[list(FEATURES).index("mean_accel_ms2")]
    return float(np.clip(2 * usual_ms2 / KNOT_MS, 0.002, target.bins.top_kn / LEVELS))


def pool_of(source: ReferenceData, target: ProfileStatistics) -> Pool:
    """The source's seconds, indexed for drawing."""
    speed, level_kn = source.speed_kn, target.bins.top_kn / (LEVELS - 1)
    accel = acceleration(speed, source.offsets)
    level = np.repeat(source.conditions * LEVELS, source.seconds) + (speed / level_kn).astype(int)
    seconds, sailed, squares = (np.bincount(source.conditions, t) for t in source.tallies.T[:3])
    seconds = seconds.clip(1)
    return Pool(
        speed,
        accel,
        target.bins.cells(speed, accel).astype(np.uint16),
        (np.repeat(source.seconds, source.seconds) - index_in_group(source.offsets)).astype(
            np.int32
        ),
        np.argsort(level.astype(np.uint16), kind="stable").astype(np.int32),
        offsets_of(np.bincount(level, minlength=(source.conditions.max() + 1) * LEVELS)),
        level_kn,
        unseen_step_kn(target),
        np.column_stack((sailed / seconds, np.sqrt(squares / seconds))),
    )
