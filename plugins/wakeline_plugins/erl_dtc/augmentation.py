"""Section 4.2: point distortion and down-sampling, and the default's crops."""

from dataclasses import replace

import numpy as np

from wakeline.analysis import Ints, expand_ranges, index_in_group, offsets_of
from wakeline.geo import to_degrees, to_ecef
from wakeline_plugins.erl_dtc.series import Series

SIGMA_DEG, SIGMA_KN, SIGMA_COURSE_DEG = 0.0005, 0.5, 2.0
DROPPED_SHARE = 0.25
MAX_DROPPED_IN_A_ROW = 3


def augment(series: Series, rng: np.random.Generator) -> Series:
    return distort(down_sample(series, rng), rng)


def distort(series: Series, rng: np.random.Generator) -> Series:
    """Equation 8."""
    lon, lat = to_degrees(series.points)
    noise = rng.standard_normal((4, len(lon)))
    return replace(
        series,
        points=to_ecef(lon + SIGMA_DEG * noise[0], lat + SIGMA_DEG * noise[1]),
        speed_kn=np.maximum(series.speed_kn + SIGMA_KN * noise[2], 0),
        course_deg=(series.course_deg + SIGMA_COURSE_DEG * noise[3]) % 360,
    )


def down_sample(series: Series, rng: np.random.Generator) -> Series:
    """Drop fixes at random, and draw again in any window that lost all. First fixes stay."""
    window = np.arange(MAX_DROPPED_IN_A_ROW + 1)
    kept = np.zeros(len(series.order), bool)
    redrawn = np.arange(len(kept))
    while len(redrawn):
        kept[redrawn] = rng.random(len(redrawn)) >= DROPPED_SHARE
        kept[series.offsets[:-1]] = True
        so_far = offsets_of(kept)
        emptied = np.flatnonzero(so_far[len(window) :] == so_far[: -len(window)])
        redrawn = np.unique(emptied[:, None] + window)
    fewer = series.rows(np.flatnonzero(kept), so_far[series.offsets])
    return replace(
        fewer, order=fewer.order[fewer.offsets[fewer.owner]] + index_in_group(fewer.offsets)
    )


def crop(series: Series, chosen: Ints, fixes: int, rng: np.random.Generator) -> Series:
    """A random stretch of each chosen series."""
    counts = np.minimum(series.counts[chosen], fixes)
    first = series.offsets[chosen] + rng.integers(series.counts[chosen] - counts + 1)
    return series.rows(expand_ranges(first, counts), offsets_of(counts))
