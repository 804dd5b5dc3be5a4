"""Which cluster gets which colour."""

import numpy as np
import polars as pl

from wakeline.chart.palette import CLUSTERS
from wakeline.tracks.trips import midpoints_of


def cluster_colours(clusters: pl.DataFrame, members: pl.DataFrame) -> dict[int, str]:
    """A colour for each `group` of clusters. Where colours must repeat, they repeat far apart."""
    ends = ("start_lon", "start_lat", "end_lon", "end_lat")
    places = members.group_by("cluster").agg(
        pl.col(end).first() if end in members.columns else pl.lit(0.0).alias(end) for end in ends
    )
    places = clusters.join(places, on="cluster", how="left").fill_null(0)
    groups = places.sort("cluster").unique("group", keep="first", maintain_order=True)
    middles = midpoints_of(groups)
    nearest = np.full((groups.height, len(CLUSTERS)), np.inf)
    colours = {}
    for n, group in enumerate(groups["group"]):
        pick = int(nearest[n].argmax())
        colours[group] = CLUSTERS[pick]
        nearest[:, pick] = np.minimum(
            nearest[:, pick], np.linalg.norm(middles - middles[n], axis=1)
        )
    return {
        cluster: colours[group] for cluster, group in clusters.select("cluster", "group").rows()
    }
