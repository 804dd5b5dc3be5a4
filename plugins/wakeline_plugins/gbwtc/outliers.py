"""Which trips are too far from their nearest centre to belong to it."""

import numpy as np
import polars as pl

from wakeline.analysis import Flags, Floats, Ints

SPREADS = 6.0


def by_influence(nearest: Ints, distance: Floats, centre_gap: float) -> Flags:
    """Equation 12: abnormal when the least gap between centres, plus the other members' mean
    distance, falls short of the trip's own distance."""
    others = np.bincount(nearest)[nearest] - 1
    others_mean = (np.bincount(nearest, distance)[nearest] - distance) / np.maximum(others, 1)
    abnormal: Flags = centre_gap + others_mean - distance < 0
    return abnormal


def by_spread(nearest: Ints, distance: Floats, floor: Floats, ceiling: float) -> Flags:
    """Beyond several times the route's median distance, within `floor` and `ceiling`."""
    trips = pl.DataFrame({"nearest": nearest, "distance": distance})
    within = pl.col("distance").filter(pl.col("distance") <= ceiling)
    spread = trips.select(within.median().fill_null(0).over("nearest")).to_series().to_numpy()
    abnormal: Flags = distance > np.minimum(np.maximum(SPREADS * spread, floor), ceiling)
    return abnormal
