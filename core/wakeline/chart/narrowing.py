"""A scene with only the fixes that pass a filter."""

from dataclasses import replace

import numpy as np
import polars as pl

from wakeline.arrays import Flags, offsets_of
from wakeline.chart.drawing import STOPS, TRIPS, Drawing, crowd_opacity, lists_clusters
from wakeline.chart.scene import Scene, stops_of
from wakeline.plugin.outputs import has_spans
from wakeline.tracks.model import Tracks
from wakeline.tracks.narrowing import spans_kept, stretches_of


def narrowed(scene: Scene, tracks: Tracks, kept: Flags, members: pl.DataFrame | None) -> Scene:
    """`members` are those of the clusters that are left. A cluster with none disappears."""
    sizes = dict(members["cluster"].value_counts().rows()) if members is not None else {}
    drawings = []
    for drawing in scene.drawings:
        if drawing.role == STOPS:
            drawing = stops_of(tracks, scene.middle, kept)
        elif lists_clusters(drawing.rows):
            drawing = _of_rows(drawing, drawing.rows["cluster"].is_in(list(sizes)).to_numpy())
        elif drawing.fix is not None:
            drawing = of_points(drawing, kept[drawing.fix])
        elif has_spans(drawing.rows):
            drawing = _of_rows(drawing, spans_kept(drawing.rows, tracks, kept))
        if drawing.role == TRIPS:
            opacity = crowd_opacity(len(drawing.feature), beneath=scene.legend.height > 0)
            drawing = replace(drawing, opacity=opacity)
        drawings.append(drawing)
    trips = pl.col("cluster").replace_strict(sizes, default=0, return_dtype=pl.Int64)
    legend = scene.legend.with_columns(trips=trips)
    return replace(scene, drawings=[d for d in drawings if len(d.xy)], legend=legend)


def of_points(drawing: Drawing, kept: Flags) -> Drawing:
    """A drawing with only these points. A line breaks where any are left out."""
    if kept.all():
        return drawing
    _, counts, piece = stretches_of(kept, drawing.offsets)
    return replace(
        drawing,
        xy=np.compress(kept, drawing.xy, axis=0),
        offsets=offsets_of(counts),
        feature=drawing.feature[piece],
        fix=None if drawing.fix is None else drawing.fix[kept],
    )


def _of_rows(drawing: Drawing, kept: Flags) -> Drawing:
    return of_points(drawing, np.repeat(kept[drawing.feature], np.diff(drawing.offsets)))
