"""The statistics of a whole series, which the gate of section 4.5 mixes into its embedding."""

from dataclasses import dataclass

import numpy as np

from wakeline.analysis import Floats, Ints
from wakeline.geo import distance_m, to_degrees, wrap_deg
from wakeline_plugins.erl_dtc.histograms import histogram, soft_bins
from wakeline_plugins.erl_dtc.parameters import Design
from wakeline_plugins.erl_dtc.series import Series
from wakeline_plugins.erl_dtc.spatial_anchors import SpatialAnchors

_SPEED_BINS, _FINE_SPEED_BINS, _CHANGE_BINS = 11, 18, 6
_TOP_LOG_KN, _TOP_LOG_CHANGE_KN = 3.9, 2.2  # 48 kn, and 8 kn from one fix to the next
_SMALL_M = 100.0
_MAX_DEVIATIONS = 8.0


@dataclass(frozen=True, eq=False)
class Block:
    """Columns that are scaled together, to a spread of `weight` in all."""

    values: Floats
    weight: float = 1.0


@dataclass(frozen=True, eq=False)
class Scaler:
    mean: Floats
    scale: Floats

    @staticmethod
    def of(blocks: list[Block]) -> "Scaler":
        """Scale the blocks so that a row is about 1 long."""
        total = np.sqrt(sum(block.weight**2 for block in blocks))
        scales = [
            np.full(b.values.shape[1], b.weight / total / (np.sqrt(b.values.var(0).sum()) + 0.01))
            for b in blocks
        ]
        return Scaler(np.hstack([b.values for b in blocks]).mean(axis=0), np.concatenate(scales))

    def __call__(self, blocks: list[Block]) -> Floats:
        scaled = (np.hstack([block.values for block in blocks]) - self.mean) * self.scale
        return np.clip(scaled, -_MAX_DEVIATIONS, _MAX_DEVIATIONS).astype(np.float32)


def blocks_of(series: Series, waters: SpatialAnchors, design: Design) -> list[Block]:
    rich = design.features == "rich"
    blocks = []
    if design.motion:
        blocks += motion_blocks(series) if rich else _paper_motion(series)
    if design.position:
        blocks += _place_blocks(series, waters) if rich else _paper_place(series)
    return blocks


def _columns(*columns: Floats | Ints, weight: float = 1.0) -> list[Block]:
    return [Block(column.astype(float)[:, None], weight) for column in columns]


def _paper_motion(series: Series) -> list[Block]:
    """Course is an angle, so its mean is a vector, whose length gives its deviation."""
    course = np.radians(series.course_deg)
    east, north = series.mean(np.sin(course)), series.mean(np.cos(course))
    deviation = np.sqrt(2 * np.maximum(1 - np.hypot(east, north), 0))
    speeds = series.mean(series.speed_kn), series.spread(series.speed_kn)
    duration_s = series.elapsed_s[series.offsets[1:] - 1]
    return _columns(*speeds, east, north, deviation, series.counts, duration_s)


def _paper_place(series: Series) -> list[Block]:
    lon, lat = to_degrees(series.points)
    first = series.offsets[:-1]
    ranges = (
        np.maximum.reduceat(axis, first) - np.minimum.reduceat(axis, first)
        for axis in (wrap_deg(lon, lon[first][series.owner]), lat)
    )
    return _columns(*ranges, _made_good_m(series))


def motion_blocks(series: Series) -> list[Block]:
    """How a vessel moves, wherever and on whatever heading."""
    log_kn = speed_scale(series)
    speed = soft_bins(log_kn, _SPEED_BINS)
    turn = soft_bins(np.sqrt(series.turn_deg / 180), _CHANGE_BINS)
    change = soft_bins(np.log1p(series.speed_change_kn) / _TOP_LOG_CHANGE_KN, _CHANGE_BINS)
    by_distance = histogram(series, series.leg_m, soft_bins(log_kn, _FINE_SPEED_BINS))

    radius_m = np.linalg.norm(series.spread(series.points), axis=1) + _SMALL_M
    sailed_m = series.total(series.leg_m) + _SMALL_M
    return [
        Block(histogram(series, series.under_way * 1.0, turn, speed)),
        Block(histogram(series, series.under_way * 1.0, change, speed)),
        Block(by_distance),
        *_columns(np.log(radius_m), np.log(sailed_m), weight=0.4),
        *_columns(np.log(radius_m / sailed_m), _made_good_m(series) / sailed_m, weight=0.6),
    ]


def _place_blocks(series: Series, waters: SpatialAnchors) -> list[Block]:
    """Where it sails, from coarse to fine, and where it lingers."""
    everywhere, slow = waters.visits(series)
    shares = [*(everywhere @ districts for districts in waters.shares), slow @ waters.shares[-1]]
    return [
        Block(series.mean(waters.scaled(series.points))),
        *(Block(np.sqrt(share), 0.5) for share in shares),
    ]


def speed_scale(series: Series) -> Floats:
    """Speeds from 0 to 1, in steps that are finer where they are slow."""
    return np.log1p(series.speed_kn) / _TOP_LOG_KN


def _made_good_m(series: Series) -> Floats:
    return distance_m(series.points[series.offsets[:-1]], series.points[series.offsets[1:] - 1])
