"""A scene with only the fixes that pass a filter."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from wakeline.arrays import Flags, offsets_of
from wakeline.render.map.layers import STOPS, TRIPS, RenderedLayer, line_opacity, lists_clusters
from wakeline.render.map.scene import Scene, stops_of
from wakeline.results.outputs import has_spans
from wakeline.tracks.filtering import spans_kept, stretches_of
from wakeline.tracks.model import SPAN, Tracks

Linked = Mapping[str, pl.Series]
"""For a column such as `fairway`, the values that the trips which are left list."""


def filter_scene(
    scene: Scene, tracks: Tracks, kept: Flags, members: pl.DataFrame | None, linked: Linked
) -> Scene:
    """`members` are those of the clusters that are left. A cluster with none disappears."""
    sizes = dict(members["cluster"].value_counts().rows()) if members is not None else {}
    layers = []
    for layer in scene.layers:
        if layer.role == STOPS:
            layer = stops_of(tracks, scene.middle, kept)
        elif layer.fix is not None and not lists_clusters(layer.rows):
            own = _of_rows(layer, in_clusters(layer.rows, members))
            layer = of_points(own, kept[own.fix])
        else:
            layer = _of_rows(layer, rows_kept(layer.rows, tracks, kept, members, linked))
        if layer.role == TRIPS:
            opacity = line_opacity(len(layer.feature), beneath=scene.legend.height > 0)
            layer = replace(layer, opacity=opacity)
        layers.append(layer)
    trips = pl.col("cluster").replace_strict(sizes, default=0, return_dtype=pl.Int64)
    legend = scene.legend.with_columns(trips=trips)
    return replace(scene, layers=[d for d in layers if len(d.xy)], legend=legend)


def rows_kept(
    rows: pl.DataFrame, tracks: Tracks, kept: Flags, members: pl.DataFrame | None, linked: Linked
) -> Flags:
    """Which rows of a table or a layer are about something that is left."""
    left = in_clusters(rows, members)
    if has_spans(rows) and not lists_clusters(rows) and not any(rows[n].has_nulls() for n in SPAN):
        return left & spans_kept(rows, tracks, kept)
    for column in linked.keys() & rows.columns:
        is_listed = rows[column].cast(pl.String).is_in(linked[column].implode())
        left = left & is_listed.fill_null(True).to_numpy()
    return left


def in_clusters(rows: pl.DataFrame, members: pl.DataFrame | None) -> Flags:
    if members is None or "cluster" not in rows.columns:
        return np.ones(rows.height, bool)
    cluster = rows["cluster"].fill_null(-1).to_numpy()
    return (cluster < 0) | np.isin(cluster, members["cluster"].unique().drop_nulls().to_numpy())


def of_points(layer: RenderedLayer, kept: Flags) -> RenderedLayer:
    """A layer with only these points. A line breaks where any are left out."""
    if kept.all():
        return layer
    _, counts, piece = stretches_of(kept, layer.offsets)
    return replace(
        layer,
        xy=np.compress(kept, layer.xy, axis=0),
        offsets=offsets_of(counts),
        feature=layer.feature[piece],
        fix=None if layer.fix is None else layer.fix[kept],
    )


def _of_rows(layer: RenderedLayer, kept: Flags) -> RenderedLayer:
    if kept.all():
        return layer
    return of_points(layer, np.repeat(kept[layer.feature], np.diff(layer.offsets)))
