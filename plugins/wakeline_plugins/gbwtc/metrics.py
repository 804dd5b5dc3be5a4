"""How closely the trips follow their routes: the metrics `fit` and `silhouette`."""

import numpy as np

from wakeline.analysis import silhouette
from wakeline.geo import distance_m
from wakeline_plugins.gbwtc.compare import Comparer
from wakeline_plugins.gbwtc.update import Clustering

_FIT_M, _FIT_SHARE = 500.0, 0.15
_SILHOUETTE_SAMPLE = 1000


def closeness(comparer: Comparer, clustering: Clustering) -> dict[str, float]:
    metrics = {}
    if clustering.fits.any():
        metrics["fit"] = _fit(comparer, clustering)
    if (score := route_silhouette(comparer, clustering)) is not None:
        metrics["silhouette"] = score
    return metrics


def _fit(comparer: Comparer, clustering: Clustering) -> float:
    """The share of routed trips that start and end where their route does."""
    centres = clustering.centres[clustering.nearest[clustering.fits]]
    ends = comparer.grid.outline[:, [0, -1]]
    gap_m = distance_m(ends[clustering.fits], ends[centres]).max(axis=1)
    if comparer.either_way:
        gap_m = np.minimum(
            gap_m, distance_m(ends[clustering.fits, ::-1], ends[centres]).max(axis=1)
        )
    return float((gap_m <= np.maximum(_FIT_M, _FIT_SHARE * comparer.grid.length_m[centres])).mean())


def route_silhouette(comparer: Comparer, clustering: Clustering) -> float | None:
    """Equation 1, over a sample of the trips on routes. A trip alone in the sample would score
    zero whatever its route, so with many routes the sample takes some routes, not some trips."""
    members = clustering.members(comparer, None)
    each = (
        max(10, _SILHOUETTE_SAMPLE // len(members))
        if clustering.fits.sum() > _SILHOUETTE_SAMPLE
        else None
    )
    order = np.random.default_rng(comparer.context.seed).permutation(len(members))
    sample = np.concatenate([members[route][:each] for route in order])[:_SILHOUETTE_SAMPLE]
    return silhouette(comparer.square(sample), clustering.nearest[sample])
