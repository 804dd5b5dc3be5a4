"""The waters that a model knows: where they lie, and landmarks to tell their places apart by."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.cluster import KMeans

from wakeline.analysis import Flags, Floats, runs_of
from wakeline_plugins.erl_dtc.series import Series

LANDMARKS = 2048
DISTRICTS = (8, 32, 128)
_FARTHEST = 6.0  # radii; a model has learnt nothing of what lies beyond
_NEAR_M = 20_000.0


@dataclass(frozen=True, eq=False)
class SpatialAnchors:
    landmarks: Floats
    """Fixes drawn at random, so they are dense where the traffic is."""
    districts: Floats
    """The centres of the districts, for every number of `DISTRICTS` in turn."""

    @staticmethod
    def of(series: Series, rng: np.random.Generator) -> "SpatialAnchors":
        # Each series has the same say, however many fixes it has.
        drawn = rng.permutation(np.resize(rng.permutation(len(series)), LANDMARKS))
        landmarks = series.points[series.offsets[drawn] + rng.integers(series.counts[drawn])]
        distinct = len(np.unique(landmarks, axis=0))
        districts = []
        for count in DISTRICTS:
            found = KMeans(min(count, distinct), n_init=1, random_state=rng.integers(2**31))
            districts.append(np.resize(found.fit(landmarks).cluster_centers_, (count, 3)))
        return SpatialAnchors(landmarks, np.vstack(districts))

    @cached_property
    def shares(self) -> list[Floats]:
        """For each number of districts, each landmark's share in each. Borders are soft."""
        squared = cdist(self.landmarks, self.districts, "sqeuclidean")
        return [
            softmax(-gaps / (2 * gaps.min(axis=1).mean() + 1), axis=1).astype(np.float32)
            for gaps in np.split(squared, np.cumsum(DISTRICTS)[:-1], axis=1)
        ]

    @cached_property
    def centre(self) -> Floats:
        return np.asarray(self.landmarks.mean(axis=0))

    @cached_property
    def radius_m(self) -> float:
        return float(np.sqrt(self.landmarks.var(axis=0).sum())) + 1

    @cached_property
    def tree(self) -> KDTree:
        return KDTree(self.landmarks)

    def scaled(self, points: Floats) -> Floats:
        """Positions in radii from the centre. Three axes make 180 degrees nothing special."""
        return np.clip((points - self.centre) / self.radius_m, -_FARTHEST, _FARTHEST)

    def excludes(self, series: Series) -> Flags:
        """Whether each series lies farther from every landmark than the waters' own radius."""
        gap_m = self.tree.query(series.points[series.offsets[:-1] + series.counts // 2])[0]
        return np.asarray(gap_m > max(self.radius_m, _NEAR_M))

    def visits(self, series: Series) -> tuple[csr_array, csr_array]:
        """Each series' share of fixes at each landmark, and of slow ones: berths and grounds."""
        nearest = self.tree.query(series.points)[1]
        stays = runs_of(series.owner * len(self.landmarks) + nearest)[:-1]

        def shares(weight: Floats) -> csr_array:
            share = weight / series.total(weight)[series.owner]
            sums = np.add.reduceat(share, stays).astype(np.float32)
            cells = sums, (series.owner[stays], nearest[stays])
            return coo_array(cells, (len(series), len(self.landmarks))).tocsr()

        return shares(np.ones(len(nearest))), shares(1 / (1 + series.speed_kn**2))
