"""The map of where each condition occurs."""

import polars as pl

from wakeline.analysis import SPAN
from wakeline.geo import as_points
from wakeline.plugin import VectorLayer
from wakeline_plugins.tug_profile.findings import Findings

_SPOT_NM = 0.25  # as a line, a shorter segment would hardly show


def all_layers(found: Findings) -> list[VectorLayer]:
    """The conditions that take least time lie on top, where the others cannot hide them."""
    rows = found.source.segments.select("cluster", "vessel", *SPAN, "seconds", "lon", "lat")
    rows = found.named(rows).with_row_index("segment", 1)
    rows = rows.with_columns(
        about=pl.format("{}, segment {}: {}", "vessel", "segment", "condition"),
        sailed_nm=(found.source.tallies[:, 1] / 3600).round(3),
    ).sort(-pl.col("seconds").sum().over("cluster"), maintain_order=True)
    lines = VectorLayer("segments", "Segments", rows.drop("lon", "lat"), "members", label="about")
    spots = rows.filter(pl.col("sailed_nm") < _SPOT_NM, pl.col("lon").is_not_null())
    spots = as_points(spots).drop("lon", "lat")
    return [lines, VectorLayer("spots", "Short segments (dots)", spots, label="about")]
