"""A scene with only the fixes that pass a filter."""

from dataclasses import replace

import numpy as np
import polars as pl

from wakeline.arrays import Flags, offsets_of
from wakeline.render.map.layers import STOPS, TRIPS, RenderedLayer, line_opacity, lists_clusters
from wakeline.render.map.scene import Scene, stops_of
from wakeline.results.outputs import has_spans
from wakeline.tracks.filtering import spans_kept, stretches_of
from wakeline.tracks.model import SPAN, Tracks


def filter_scene(scene: Scene, tracks: Tracks, kept: Flags, members: pl.DataFrame | None) -> Scene:
    """`members` are those of the clusters that are left. A cluster with none disappears."""
    sizes = dict(members["cluster"].value_counts().rows()) if members is not None else {}
    drawings = []
    for drawing in scene.drawings:
        if drawing.role == STOPS:
            drawing = stops_of(tracks, scene.middle, kept)
        elif drawing.fix is not None and not lists_clusters(drawing.rows):
            own = _of_rows(drawing, in_clusters(drawing.rows, members))
            drawing = of_points(own, kept[own.fix])
        else:
            drawing = _of_rows(drawing, rows_kept(drawing.rows, tracks, kept, members))
        if drawing.role == TRIPS:
            opacity = line_opacity(len(drawing.feature), beneath=scene.legend.height > 0)
            drawing = replace(drawing, opacity=opacity)
        drawings.append(drawing)
    trips = pl.col("cluster").replace_strict(sizes, default=0, return_dtype=pl.Int64)
    legend = scene.legend.with_columns(trips=trips)
    return replace(scene, drawings=[d for d in drawings if len(d.xy)], legend=legend)


def rows_kept(
    rows: pl.DataFrame, tracks: Tracks, kept: Flags, members: pl.DataFrame | None
) -> Flags:
    """Which rows of a table or a layer are about something that is left."""
    left = in_clusters(rows, members)
    if has_spans(rows) and not lists_clusters(rows) and not any(rows[n].has_nulls() for n in SPAN):
        return left & spans_kept(rows, tracks, kept)
    return left


def in_clusters(rows: pl.DataFrame, members: pl.DataFrame | None) -> Flags:
    if members is None or "cluster" not in rows.columns:
        return np.ones(rows.height, bool)
    cluster = rows["cluster"].fill_null(-1).to_numpy()
    return (cluster < 0) | np.isin(cluster, members["cluster"].unique().drop_nulls().to_numpy())


def of_points(drawing: RenderedLayer, kept: Flags) -> RenderedLayer:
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


def _of_rows(drawing: RenderedLayer, kept: Flags) -> RenderedLayer:
    if kept.all():
        return drawing
    return of_points(drawing, np.repeat(kept[drawing.feature], np.diff(drawing.offsets)))
