"""A search can flatter the score that it optimises, so a second one is scored on other vessels."""

from dataclasses import dataclass

import numpy as np

from wakeline.analysis import counted
from wakeline.plugin import Progress
from wakeline_plugins.tug_profile.markov import Chain, learn_chain
from wakeline_plugins.tug_profile.parameters import ProfileParameters
from wakeline_plugins.tug_profile.reference_data import ReferenceData
from wakeline_plugins.tug_profile.synthesis import synthesise
from wakeline_plugins.tug_profile.validation import ProfileStatistics, Verdict, judge

_SHARE = 1 / 3


@dataclass(frozen=True, eq=False)
class HeldOut:
    what: str
    verdict: Verdict
    agreement: Verdict
    """The searched record itself against the part held out: how far the two differ anyway."""


def hold_out(
    source: ReferenceData,
    target: ProfileStatistics,
    chain: Chain,
    params: ProfileParameters,
    random: np.random.Generator,
    progress: Progress,
) -> HeldOut | None:
    """Hold out vessels with a third of the time or, of a lone vessel, its last third."""
    names, unit = np.unique(source.segments["vessel"].to_numpy(), return_inverse=True)
    unit = random.permutation(len(names))[unit] if len(names) > 1 else np.arange(len(source))
    later_s = np.cumsum(np.bincount(unit, source.seconds)[::-1])[::-1]
    first = 1 + int(np.abs(later_s[1:] - _SHARE * later_s[0]).argmin())
    if later_s[0] - later_s[first] < params.duration_s:
        return None

    other = ProfileStatistics.of_source(
        source.take(np.flatnonzero(unit >= first)), target.bins.limit_ms2
    )
    seen = source.take(np.flatnonzero(unit < first))
    own = ProfileStatistics.of_source(seen, target.bins.limit_ms2)
    own_chain = learn_chain(seen, len(chain.initial))
    profile = synthesise(seen, own, own_chain, params.selection, params, random, progress)
    what = counted(len(names) - first, "vessel") if len(names) > 1 else "the record's last third"
    return HeldOut(what, judge(profile.speed_kn, other), judge(seen.speed_kn, other, seen.offsets))
