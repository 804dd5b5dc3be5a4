"""Keeping cells square and true over a continent: each region of trips has a plane of its own."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from wakeline.analysis import SPAN, Flags, Floats, midpoints_of
from wakeline.geo import distance_m, to_degrees, to_ecef

_RADIUS_M = 500_000.0


@dataclass(frozen=True, eq=False)
class Regions:
    centres: Floats
    of_trip: pl.DataFrame
    """The span and the `region` of the trips at hand, in the fleet's order."""

    def only(self, chosen: Flags) -> "Regions":
        return Regions(self.centres, self.of_trip.filter(chosen).rechunk())


def find_regions(trips: pl.DataFrame) -> Regions:
    """Halve the trips until each group is compact, cutting where they lie thinnest.

    Trips of one route have nearly the same midpoint, so a cut at a gap leaves routes whole.
    """
    places = to_ecef(*to_degrees(midpoints_of(trips)))
    region = np.zeros(trips.height, np.int64)
    centres: list[Floats] = []
    pending = [np.arange(trips.height)]
    while pending:
        group = pending.pop()
        low, high = places[group].min(axis=0), places[group].max(axis=0)
        centre = to_ecef(*to_degrees(low + high))
        if distance_m(places[group], centre).max() <= _RADIUS_M:
            region[group] = len(centres)
            centres.append(centre)
            continue
        along = places[group, np.argmax(high - low)]
        order = np.argsort(along, kind="stable")
        quarter = np.ptp(along) / 4
        gaps = np.diff(np.clip(along[order], along.min() + quarter, along.max() - quarter))
        pending += np.split(group[order], [np.argmax(gaps) + 1])
    return Regions(np.array(centres), trips.select(*SPAN, region=region))
