"""Assigning trips to routes that are already found, a part of the fleet at a time."""

from dataclasses import dataclass

import numpy as np

from wakeline import Fleet, Tracks
from wakeline.analysis import Flags, Floats, Ints
from wakeline.plugin import Context
from wakeline_plugins.gbwtc.compare import Comparer
from wakeline_plugins.gbwtc.discovery import nearest_in_metres
from wakeline_plugins.gbwtc.grid import GridTrips, serialise_part
from wakeline_plugins.gbwtc.parameters import RouteParameters
from wakeline_plugins.gbwtc.regions import Regions
from wakeline_plugins.gbwtc.update import Clustering, reach_of, within_reach

Verdicts = tuple[Ints, Floats, Flags]
"""For each trip its nearest centre, its distance from that, and whether it fits."""


@dataclass(frozen=True, eq=False)
class Standard:
    """What a trip is held against."""

    params: RouteParameters
    relative: bool
    by_berths: bool
    grace_m: float
    centres: GridTrips
    reach: Floats
    """For each centre, the distance within which a trip is on its route."""

    @staticmethod
    def of(comparer: Comparer, clustering: Clustering, params: RouteParameters) -> "Standard":
        measure = comparer.relative, comparer.by_berths, comparer.grace_m
        centres = comparer.grid.take(clustering.centres)
        return Standard(params, *measure, centres, reach_of(comparer, clustering, params))


def assign_trips(
    fleet: Fleet, regions: Regions, standard: Standard, any_route: bool, context: Context
) -> Verdicts:
    """The trips of `regions`. Each is judged alone, so the others have no say in its route."""
    shared = {"regions": regions, "standard": standard, "any_route": any_route}
    parts = filter(None, context.map_parts(_assign_part, fleet, **shared))
    nearest, distance, fits = map(np.concatenate, zip(*parts, strict=True))
    return nearest, distance, fits


def extended(
    fleet: Fleet,
    regions: Regions,
    fitted: Flags,
    comparer: Comparer,
    clustering: Clustering,
    params: RouteParameters,
) -> Clustering:
    """A sample's clustering, with a verdict on every trip. Its centres stay the sample's."""
    if fitted.all():
        return clustering
    standard, any_route = Standard.of(comparer, clustering, params), bool(clustering.fits.any())
    rest = assign_trips(fleet, regions.only(~fitted), standard, any_route, comparer.context)
    own = clustering.nearest, clustering.distance, clustering.fits
    order = np.argsort(np.argsort(~fitted, kind="stable"))
    nearest, distance, fits = (np.concatenate(pair)[order] for pair in zip(own, rest, strict=True))
    return Clustering(clustering.centres, nearest, distance, fits)


def _assign_part(
    tracks: Tracks, regions: Regions, standard: Standard, any_route: bool
) -> Verdicts | None:
    centres, params = standard.centres, standard.params
    own = serialise_part(tracks, regions, centres.cell_m, params)
    if not len(own):
        return None
    comparer = Comparer(
        GridTrips.concat([own, centres]),
        Context(cores=1),
        standard.relative,
        standard.by_berths,
        params.ignore_direction,
        standard.grace_m,
    )
    rows = len(own) + np.arange(len(centres))
    places, distances = comparer.nearest(np.arange(len(own)), rows, 1)
    nearest, distance = places[:, 0], distances[:, 0]
    fits = within_reach(comparer, distance, standard.reach[nearest], params) & any_route
    found = Clustering(rows, nearest, distance, fits)
    found = nearest_in_metres(comparer, found) if standard.by_berths else found
    return found.nearest, found.distance, found.fits
