"""From grid trips to routes, by whichever way the parameters choose."""

import numpy as np

from wakeline.analysis import silhouette
from wakeline.plugin import Context
from wakeline_plugins.gbwtc.borders import settle
from wakeline_plugins.gbwtc.centres import Seeding
from wakeline_plugins.gbwtc.compare import Comparer
from wakeline_plugins.gbwtc.discovery import discover
from wakeline_plugins.gbwtc.grid import GridTrips
from wakeline_plugins.gbwtc.parameters import RouteParameters
from wakeline_plugins.gbwtc.update import Clustering, converge, without_small

PAPER_KS = range(2, 16)


def comparer_for(grid: GridTrips, params: RouteParameters, context: Context) -> Comparer:
    by_density = params.k is None and params.choose_k == "density"
    return Comparer(
        grid, context, params.relative or by_density, by_density, params.ignore_direction
    )


def find_routes(comparer: Comparer, params: RouteParameters) -> Clustering:
    if comparer.by_berths:
        return discover(comparer, params)
    seeding = Seeding(comparer, params, params.k or max(PAPER_KS))
    if params.k:
        return with_k(comparer, seeding, params.k, params)
    tried = [with_k(comparer, seeding, k, params) for k in PAPER_KS]
    return max(tried, key=lambda found: _sample_silhouette(seeding, found) or -1)


def with_k(comparer: Comparer, seeding: Seeding, k: int, params: RouteParameters) -> Clustering:
    # Whoever asks for nearly as many routes as there are trips wants the small ones too.
    least_trips = min(params.least_trips, max(1, len(comparer.grid) // (4 * k)))
    in_sample = -(-least_trips * len(seeding.sample) // len(comparer.grid))
    clustering = converge(comparer, seeding.centres(k, in_sample), params)
    clustering = without_small(comparer, clustering, least_trips, params)
    settles = params.settle_borders and clustering.fits.any()
    return settle(comparer, clustering) if settles else clustering


def _sample_silhouette(seeding: Seeding, clustering: Clustering) -> float | None:
    """Equation 1, over the seeding's sample, whose distances are at hand."""
    cluster = clustering.cluster[seeding.sample]
    inside = cluster >= 0
    return silhouette(seeding.distances[np.ix_(inside, inside)], cluster[inside])
