"""Which of a scene's colours a legend must explain, however the window has recoloured it."""

import polars as pl

from wakeline.render.map.layers import TRAFFIC, RenderedLayer
from wakeline.render.map.legend import colours_by_cluster
from wakeline.render.map.scene import Scene


def clusters_in(layer: RenderedLayer, scene: Scene) -> set[int]:
    """Those that it draws in their own colours."""
    if layer.shades is not None:
        return set()
    worn = layer.rows.select(pl.col("cluster").cast(pl.Int64), "colour")[layer.feature].unique()
    own = colours_by_cluster(scene.legend)
    pairs = [(cluster, colour) for cluster, colour in worn.rows() if cluster in own]
    # By ship type, a ferry's route may have its own colour by chance.
    recoloured = bool(scene.key) and any(own[cluster] != colour for cluster, colour in pairs)
    return set() if recoloured else {cluster for cluster, _ in pairs}


def swatch_of(layer: RenderedLayer, scene: Scene) -> str | None:
    """The colour of what it draws outside the clusters, unless the scene's key explains that."""
    colours = layer.rows.filter(pl.col("cluster").fill_null(-1) < 0)["colour"]
    if layer.shades is not None or layer.role == TRAFFIC or colours.is_empty():
        return None
    if colours.n_unique() == 1 and not scene.key:
        return str(colours[0])
    return None if scene.key and not (colours == layer.swatch).any() else layer.swatch
