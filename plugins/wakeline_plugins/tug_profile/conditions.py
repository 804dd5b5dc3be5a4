"""Section 3.3: how many conditions there are, and which segments each holds."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy.spatial.distance import cdist
from sklearn.metrics import calinski_harabasz_score, davies_bouldin_score

from wakeline import WakelineError
from wakeline.analysis import Floats, Ints, elbow_of, silhouettes
from wakeline.plugin import Context
from wakeline_plugins.tug_profile.components import Components
from wakeline_plugins.tug_profile.kmeans import Partition
from wakeline_plugins.tug_profile.parameters import ProfileParameters
from wakeline_plugins.tug_profile.woa import woa_kmeans

_MAX_K = 10
_SILHOUETTE_SEGMENTS = 2000
_TIE = 0.02  # silhouettes this close differ by chance, and the fewer conditions win


class ClusterScorer:
    """Scores partitions of one set of points. Silhouettes are those of one sample of them."""

    def __init__(self, points: Floats, seed: int) -> None:
        self.points = points
        self.sample = np.random.default_rng(seed).permutation(len(points))[:_SILHOUETTE_SEGMENTS]
        self._distances = cdist(points[self.sample], points[self.sample]).astype(np.float32)

    def silhouettes(self, labels: Ints) -> Floats:
        return silhouettes(self._distances, labels[self.sample])

    def scores(self, partition: Partition) -> dict[str, float]:
        return {
            "sse": partition.sse,
            "silhouette": float(self.silhouettes(partition.labels).mean()),
            "calinski_harabasz": calinski_harabasz_score(self.points, partition.labels),
            "davies_bouldin": davies_bouldin_score(self.points, partition.labels),
        }


@dataclass(frozen=True, eq=False)
class Conditions:
    partition: Partition
    """Numbered from slow to fast."""
    scorer: ClusterScorer
    by_k: pl.DataFrame
    elbow: int

    @property
    def k(self) -> int:
        return len(self.partition.centres)

    @property
    def distances(self) -> Floats:
        return distances_of(self.scorer.points, self.partition)


def distances_of(points: Floats, partition: Partition) -> Floats:
    return np.asarray(np.linalg.norm(points - partition.centres[partition.labels], axis=1))


def find_conditions(
    components: Components, params: ProfileParameters, context: Context
) -> Conditions:
    points = components.points
    distinct = len(np.unique(points.round(3), axis=0))
    most = min(_MAX_K, len(points) - 1, distinct)
    if params.k and params.k > most:
        raise WakelineError(
            f"The segments are of only {distinct} different kinds, too few for {params.k} "
            "conditions. Ask for fewer."
        )
    scorer = ClusterScorer(points, context.seed)

    def attempt(k: int, run: int = 0) -> tuple[Partition, dict[str, float]]:
        random = np.random.default_rng([context.seed, k, run])
        partition = woa_kmeans(points, k, params, random)
        return partition, {"k": k, **scorer.scores(partition)}

    ks = range(2, most + 1)
    tried = dict(zip(ks, context.threads(attempt, ks), strict=True))
    elbow = elbow_of(np.array([(points**2).sum(), *(p.sse for p, _ in tried.values())]))
    # Alone, the silhouette would often settle for two conditions, slow and fast.
    silhouette = {k: tried[k][1]["silhouette"] for k in ks if k >= elbow}
    k = params.k or min(k for k, s in silhouette.items() if s >= max(silhouette.values()) - _TIE)
    more = context.threads(lambda run: attempt(k, run), range(1, params.runs))
    tried[k] = max([tried[k], *more], key=lambda found: found[1]["silhouette"])

    best = tried[k][0]
    speeds = np.bincount(best.labels, components.features[:, 0]) / np.bincount(best.labels)
    order = np.argsort(speeds, kind="stable")
    best = replace(best, centres=best.centres[order], labels=np.argsort(order)[best.labels])
    return Conditions(best, scorer, pl.DataFrame([row for _, row in tried.values()]), elbow)
