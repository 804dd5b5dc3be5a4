"""Kernel ridge regression from traits to types, cross-validated and calibrated."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.metrics import euclidean_distances

from wakeline.analysis import Floats, Ints
from wakeline_plugins.erl_dtc.identify.features import Features
from wakeline_plugins.erl_dtc.identify.labels import FOLDS

_RIDGE = 0.15
_EMBEDDING_WEIGHT = 0.15  # of its squared distance, beside the behaviour's
_FENCE = 2.0  # interquartile ranges above the third quartile


@dataclass(frozen=True, eq=False)
class Classifier:
    """Judge `f` never saw fold `f`. The last judge saw every reference."""

    references: Features
    folds: Ints
    weights: Floats
    """Judge, reference, type."""
    priors: Floats
    recall: Floats
    """The share of each type's references that the judge who never saw them named rightly."""
    bandwidth: float
    sharpness: float
    """Scores times this are calibrated log-probabilities."""
    strange: float
    """Behaviour that is farther than this from every reference is of no known type."""

    @staticmethod
    def fit(traits: Features, types: Ints, folds: Ints, pulse: Callable[[], None]) -> "Classifier":
        apart, squared = _distances(traits, traits)
        bandwidth = float(squared.mean()) + 1e-6
        kernel = _kernel(squared, traits, traits, bandwidth)
        truth = np.eye(types.max() + 1, dtype=np.float32)[types]
        weights = np.zeros((FOLDS + 1, *truth.shape), np.float32)
        priors = np.array([truth[folds != judge].mean(axis=0) for judge in range(FOLDS + 1)])
        for judge in range(FOLDS + 1):
            pulse()
            seen = np.flatnonzero(folds != judge)
            ridged = kernel[np.ix_(seen, seen)] + _RIDGE * np.eye(len(seen), dtype=np.float32)
            weights[judge, seen] = solve(ridged, truth[seen] - priors[judge], assume_a="pos")

        unseen = (kernel @ weights + priors[:, None])[folds, np.arange(len(folds))]
        nearest = np.where(folds[:, None] == folds, np.inf, apart).min(axis=1)
        low, high = np.quantile(nearest, [0.25, 0.75])
        # Where the references are all much alike, the fence alone would call any change strange.
        strange = max(high + _FENCE * (high - low), 1.5 * high) + 1e-3
        recall = (unseen.argmax(axis=1) == types) @ truth / truth.sum(axis=0)
        numbers = bandwidth, _calibrate(unseen, truth), strange
        return Classifier(traits, folds, weights, priors, recall, *numbers)

    def judge(self, traits: Features) -> tuple[Floats, Floats]:
        """For each span and judge: each type's chance, and a strangeness, over 1 if strange."""
        apart, squared = _distances(traits, self.references)
        scores = _kernel(squared, traits, self.references, self.bandwidth) @ self.weights
        chances = softmax(self.sharpness * (scores + self.priors[:, None]), axis=2)
        nearest = [apart[:, self.folds != judge].min(axis=1) for judge in range(FOLDS + 1)]
        return chances.transpose(1, 0, 2), np.column_stack(nearest) / self.strange


def _distances(some: Features, others: Features) -> tuple[Floats, Floats]:
    """The distances in behaviour, and the squared ones in behaviour and embedding together."""
    apart = euclidean_distances(some.behaviour, others.behaviour)
    embedded = euclidean_distances(some.embeddings, others.embeddings, squared=True)
    return apart, apart**2 + _EMBEDDING_WEIGHT * embedded


def _kernel(squared: Floats, some: Features, others: Features, bandwidth: float) -> Floats:
    """Like behaviour counts anywhere, and up to double in the same haunts."""
    return np.asarray(np.exp(-squared / bandwidth) * (1 + some.haunts @ others.haunts.T))


def _calibrate(scores: Floats, truth: Floats) -> float:
    """Temperature scaling. Platt's softened targets keep a few right answers from certainty."""
    doubt = 1 / (len(truth) + 2)
    target = truth * (1 - doubt) + doubt / truth.shape[1]

    def loss(sharpness: float) -> float:
        return float(-(target * log_softmax(sharpness * scores, axis=1)).sum())

    return float(minimize_scalar(loss, bounds=(0.01, 50)).x)
