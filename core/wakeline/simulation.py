"""A simulated tug fleet at 1 Hz, whose conditions and their order are known."""

from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
import polars as pl

from wakeline.arrays import Floats
from wakeline.geo.geodesy import KNOT_MS, NAUTICAL_MILE_M


class _Condition(NamedTuple):
    speed_kn: float
    accel_ms2: float
    seconds: float
    surge_kn: float
    """The speed swings by this much, once in `surge_s`."""
    surge_s: float


_CONDITIONS = (
    _Condition(1.3, 0.03, 150, 0.3, 70),
    _Condition(3.2, 0.09, 240, 1.1, 45),
    _Condition(5.6, 0.07, 320, 0.2, 120),
    _Condition(8.0, 0.17, 260, 1.6, 50),
    _Condition(10.6, 0.13, 380, 0.3, 100),
    _Condition(13.2, 0.24, 300, 0.9, 55),
)
TUG_TRANSITIONS = np.array(
    [
        [0.45, 0.25, 0.15, 0.05, 0.05, 0.05],
        [0.20, 0.35, 0.20, 0.15, 0.05, 0.05],
        [0.10, 0.15, 0.35, 0.20, 0.15, 0.05],
        [0.05, 0.10, 0.15, 0.30, 0.20, 0.20],
        [0.10, 0.05, 0.10, 0.15, 0.35, 0.25],
        [0.20, 0.15, 0.10, 0.20, 0.20, 0.15],
    ]
)
"""The chance that a job in the row's condition is followed by one in the column's."""

_HOME = (121.78, 38.96)  # open water in Dalian Bay
_START = datetime(2025, 10, 1, tzinfo=UTC)
_NOISE_KN = 0.03


def simulate_tugs(vessels: int = 6, jobs: int = 60, seed: int = 0) -> pl.DataFrame:
    """A row a second, as a logger writes it. `label` is each job's condition, from 1 to 6."""
    random = np.random.default_rng(seed)
    return pl.concat(_tug(f"Simulated tug {n + 1}", jobs, random) for n in range(vessels))


def _tug(name: str, jobs: int, random: np.random.Generator) -> pl.DataFrame:
    condition, place = int(random.integers(len(_CONDITIONS))), complex(*random.normal(0, 500, 2))
    speeds, places, labels = [], [], []
    for _ in range(jobs):
        speed = _job(_CONDITIONS[condition], random)
        homeward = np.angle(-place) + random.normal(0, 0.7)
        heading = homeward + random.normal(0, 0.8) * np.linspace(-1, 1, len(speed))
        path = place + np.cumsum(speed * KNOT_MS * np.exp(1j * heading))
        speeds.append(speed)
        places.append(path)
        labels.append(np.full(len(speed), condition + 1, np.int8))
        condition, place = random.choice(len(_CONDITIONS), p=TUG_TRANSITIONS[condition]), path[-1]
    true_kn, degrees = np.concatenate(speeds), np.concatenate(places) / (60 * NAUTICAL_MILE_M)
    return pl.select(
        vessel=pl.lit(name),
        time=pl.lit(_START) + pl.duration(seconds=pl.int_range(len(true_kn))),
        lon=pl.Series(_HOME[0] + degrees.real / np.cos(np.radians(_HOME[1]))).round(5),
        lat=pl.Series(_HOME[1] + degrees.imag).round(5),
        speed_kn=pl.Series(np.abs(true_kn + random.normal(0, _NOISE_KN, len(true_kn)))).round(2),
        ship_type=pl.lit("tug"),
        label=pl.Series(np.concatenate(labels)),
    )


def _job(condition: _Condition, random: np.random.Generator) -> Floats:
    """From rest to rest, with a wait on either side."""
    speed_kn, rising, falling, seconds, surge_kn, surge_s = np.array(
        [condition.speed_kn, condition.accel_ms2, *condition[1:]]
    ) * random.normal(1, [0.04, 0.06, 0.06, 0.1, 0.08, 0.08])
    time = np.arange(round(seconds))
    cruise = speed_kn + surge_kn * np.sin(2 * np.pi * (time / surge_s + random.random()))
    ramps = np.minimum(rising * time, falling * time[::-1]) / KNOT_MS
    return np.pad(np.minimum(cruise, ramps), random.integers(80, 210, 2))
