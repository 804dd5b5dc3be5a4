"""Section 2.4.2: the features, standardised and reduced to their principal components."""

from dataclasses import dataclass

import numpy as np
from sklearn.decomposition import PCA

from wakeline import WakelineError
from wakeline.analysis import Floats
from wakeline_plugins.tug_profile.features import features_of
from wakeline_plugins.tug_profile.reference_data import ReferenceData

_ROUNDING = 1e-5


@dataclass(frozen=True, eq=False)
class Components:
    features: Floats
    """A row for each segment."""
    correlation: Floats
    explained: Floats
    """Each component's share of the variance (equation 20)."""
    loadings: Floats
    """A row for each feature (equation 23)."""
    scores: Floats
    """Each segment on every component (equation 22)."""
    kept: int

    @property
    def points(self) -> Floats:
        return self.scores[:, : self.kept]


def reduce(source: ReferenceData, variance_pct: float) -> Components:
    """A feature with no variance stays at zero, and so has no say."""
    features = np.array([features_of(tally[None]) for tally in source.tallies])
    spread = features.std(axis=0, ddof=1)
    if not (spread > _ROUNDING).any():
        raise WakelineError(
            f"All {len(source):,} segments are alike in every feature, so there are no conditions "
            "to tell apart. Any one of them is the record's profile."
        )
    standard = (features - features.mean(axis=0)) / np.where(spread > _ROUNDING, spread, np.inf)
    pca = PCA(svd_solver="full").fit(standard)
    explained = pca.explained_variance_ratio_
    kept = int(np.searchsorted(np.cumsum(explained), variance_pct / 100 - 1e-9)) + 1
    return Components(
        features,
        standard.T @ standard / (len(standard) - 1),
        explained,
        pca.components_.T * np.sqrt(pca.explained_variance_),
        pca.transform(standard),
        kept,
    )
