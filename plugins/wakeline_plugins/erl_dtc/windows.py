"""The network's input: the sliding windows of section 4.4.1, with position and motion apart."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from wakeline.analysis import Floats, Ints, group_ids, index_in_group, offsets_of
from wakeline.geo import wrap_deg
from wakeline_plugins.erl_dtc.parameters import Design
from wakeline_plugins.erl_dtc.series import Series
from wakeline_plugins.erl_dtc.spatial_anchors import SpatialAnchors

CHANNELS = 3
_DAY_S = 86_400
_MAX_DAYS = 10  # keeps the linear time encoding within what training has seen


@dataclass(frozen=True, eq=False)
class Windows:
    """Only real windows, end to end, so a long series costs the short ones nothing."""

    branches: list[Tensor]
    """For position and for motion: window, fix, channel."""
    index: Tensor
    elapsed_days: Tensor
    counts: Ints
    """The windows of each series."""
    rows: Ints
    """Each window's rows in the series."""


def windows_of(series: Series, waters: SpatialAnchors, design: Design, device: str) -> Windows:
    """The last window ends at the last fix. A series shorter than one repeats its last fix."""
    spare = np.maximum(series.counts - design.window, 0)
    counts = -(-spare // design.stride) + 1
    offsets = offsets_of(counts)
    owner = group_ids(offsets)
    first = series.offsets[owner] + np.minimum(
        index_in_group(offsets) * design.stride, spare[owner]
    )
    rows = np.minimum(
        first[:, None] + np.arange(design.window), series.offsets[owner + 1, None] - 1
    )

    def tensor(values: Floats) -> Tensor:
        return torch.from_numpy(values.astype(np.float32)).to(device)

    branches = [waters.scaled(series.points)] if design.position else []
    branches += [_motion(series, design)] if design.motion else []
    return Windows(
        [tensor(branch[rows]) for branch in branches],
        tensor(series.order[first] / design.stride),
        tensor(np.minimum(series.elapsed_s[first] / _DAY_S, _MAX_DAYS)),
        counts,
        rows,
    )


def _motion(series: Series, design: Design) -> Floats:
    """Three channels of about unit size."""
    if design.features == "paper":
        course = np.radians(series.course_deg)
        return np.column_stack((series.speed_kn / 5 - 1, np.sin(course), np.cos(course)))
    swing = np.abs(wrap_deg(series.course_deg - series.before(series.course_deg)))
    return np.column_stack(
        (np.log1p(series.speed_kn) - 1.5, np.sqrt(swing / 45), np.log1p(series.speed_change_kn))
    )
