"""What two spans are compared by: how each behaves, its embedding, and its haunts."""

from dataclasses import dataclass

import numpy as np
from sklearn.preprocessing import normalize

from wakeline.analysis import Floats
from wakeline.geo import distance_m, to_degrees
from wakeline_plugins.erl_dtc.encoder import Encoder
from wakeline_plugins.erl_dtc.histograms import Bins, circular_bins, histogram, soft_bins
from wakeline_plugins.erl_dtc.neighbours import links_of
from wakeline_plugins.erl_dtc.series import Series
from wakeline_plugins.erl_dtc.statistics import Block, blocks_of, motion_blocks, speed_scale

_WATCHES = 6
_STRAIGHT_OVER_FIXES = (3, 10)
_NEAR_LANDMARKS = 4


@dataclass(frozen=True, eq=False)
class Features:
    behaviour: Floats
    embeddings: Floats
    haunts: Floats
    """Shares of time near each landmark, as rows of length 1. Zero where place cannot count."""


def behaviour_blocks(series: Series, encoder: Encoder) -> list[Block]:
    """The encoder's motion statistics, and habits that need known types to be of use."""
    if not encoder.design.motion:
        return blocks_of(series, encoder.waters, encoder.design)
    speed, moving = speed_scale(series), series.under_way * 1.0
    straightness = [
        histogram(series, moving, soft_bins(_straightness(series, fixes), 5))
        for fixes in _STRAIGHT_OVER_FIXES
    ]
    return [
        *motion_blocks(series),
        Block(histogram(series, moving, _watches(series), soft_bins(speed, 7))),
        Block(np.hstack(straightness)),
        Block(histogram(series, np.ones(len(speed)), soft_bins(speed, 18))),
    ]


def _watches(series: Series) -> Bins:
    """Each fix's share in the four-hour watches of the day, by the sun."""
    hour = series.seconds / 3600 + to_degrees(series.points)[0] / 15
    return circular_bins(hour / 24, _WATCHES)


def _straightness(series: Series, fixes: int) -> Floats:
    """The distance made good over the distance sailed, from so many fixes before to after."""
    rows, log_m = np.arange(len(series.order)), np.cumsum(series.leg_m)
    before = np.maximum(rows - fixes, series.offsets[series.owner])
    after = np.minimum(rows + fixes, series.offsets[series.owner + 1] - 1)
    made_good_m = distance_m(series.points.take(before, axis=0), series.points.take(after, axis=0))
    return made_good_m / (log_m[after] - log_m[before] + 1)


def haunts_of(series: Series, encoder: Encoder) -> Floats:
    waters = encoder.waters
    if not encoder.design.position:
        return np.zeros((len(series), 1), np.float32)
    near = waters.tree.query(waters.landmarks, _NEAR_LANDMARKS)[1]
    everywhere, slow = waters.visits(series)
    shares = (everywhere + slow) @ links_of(near, np.float32)
    return np.asarray(normalize(shares.sqrt()).toarray() * ~waters.excludes(series)[:, None])
