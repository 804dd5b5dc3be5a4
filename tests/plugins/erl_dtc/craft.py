"""Simulated craft that differ in how they move, and not in where."""

from datetime import timedelta

import numpy as np
import polars as pl

from tests.simulated import HOME, KNOT, START, track

KINDS = {"ferry": (20, 2), "tug": (7, 12), "trawler": (3, 60)}
"""Knots, and the deviation in degrees of the change of course at each fix."""
QUICK = {"epochs": 2, "width": 16, "layers": 1, "lstm_width": 4, "learning_rate": 0.01}


def wander(rng, speed_kn, turn_deg, fixes, step_s=60):
    course = np.radians(rng.uniform(0, 360) + np.cumsum(rng.normal(0, turn_deg, fixes)))
    legs_m = speed_kn * rng.uniform(0.9, 1.1) * rng.normal(1, 0.03, fixes) * KNOT * step_s
    places = np.cumsum(legs_m[:, None] * np.column_stack((np.sin(course), np.cos(course))), axis=0)
    return places - places.mean(axis=0) + rng.uniform(-1000, 1000, 2)


def craft(kinds=KINDS, each=10, fixes=32, seed=0, origin=HOME, step_s=60, trips=1):
    """`each` vessels of every kind, named and labelled after it, with so many given trips."""
    rng = np.random.default_rng(seed)
    return pl.concat(
        track(
            wander(rng, *manner, fixes, step_s),
            step_s,
            f"{kind} {n:02}",
            START + timedelta(days=trip),
            origin,
            trip=f"{kind} {n:02}/{trip}",
            label=kind,
        )
        for kind, manner in kinds.items()
        for n in range(each)
        for trip in range(trips)
    )
