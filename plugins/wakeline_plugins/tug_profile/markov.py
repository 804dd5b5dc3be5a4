"""Section 2.6: the hidden Markov model of how one condition follows another."""

import logging
from dataclasses import dataclass

import numpy as np
from hmmlearn.hmm import CategoricalHMM

from wakeline.analysis import Floats, Ints, runs_of
from wakeline_plugins.tug_profile.reference_data import ReferenceData

_ITERATIONS = 100
_TOLERANCE = 1e-4
_TRACE = 1e-9

# It would print that a short record is too short, which the result says in the user's terms.
logging.getLogger("hmmlearn").setLevel(logging.ERROR)


@dataclass(frozen=True, eq=False)
class Chain:
    initial: Floats
    transitions: Floats
    departures: Ints
    """How often each condition was seen to be followed by any."""
    viterbi: float
    """The share of the segments whose decoded condition is their own."""

    def follow(self, last: int | None, wanted: Floats, random: np.random.Generator) -> int:
        """Draw the next condition, weighted by how much of each is still `wanted`."""
        weights = wanted * (self.initial if last is None else self.transitions[last])
        if weights.sum() <= _TRACE:  # what is wanted never follows this one
            weights = wanted
        return int(random.choice(len(weights), p=weights / weights.sum()))


def learn_chain(source: ReferenceData, k: int) -> Chain:
    """Baum-Welch, with each state emitting its own number. A sequence is a spell of data."""
    conditions = source.conditions
    spells = runs_of(source.spells)
    initial = np.bincount(conditions, minlength=k) / len(conditions)
    # A trace of a prior gives a condition that nothing ever follows the overall shares.
    model = CategoricalHMM(
        k,
        n_features=k,
        transmat_prior=1 + _TRACE * np.tile(initial, (k, 1)),
        n_iter=_ITERATIONS,
        tol=_TOLERANCE,
        params="t",
        init_params="",
    )
    model.startprob_, model.emissionprob_ = initial, np.eye(k)
    model.transmat_ = np.full((k, k), 1 / k)
    model.fit(conditions[:, None], np.diff(spells))
    decoded = model.predict(conditions[:, None], np.diff(spells))
    departures = np.bincount(np.delete(conditions, spells[1:] - 1), minlength=k)
    return Chain(initial, model.transmat_, departures, float(np.mean(decoded == conditions)))
