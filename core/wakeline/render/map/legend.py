"""The legend of a result: each cluster's name, group, size and colour."""

import numpy as np
import polars as pl

from wakeline.render.palette import CLUSTERS, MUTED
from wakeline.results.result import Result
from wakeline.tracks.trips import midpoints_of


def legend_of(result: Result | None) -> pl.DataFrame:
    members = result.clustered if result else None
    if result is None or members is None:
        types = {"cluster": pl.Int64, "name": pl.String, "group": pl.Int64, "trips": pl.Int64}
        return pl.DataFrame(schema={**types, "colour": pl.String})
    sizes = members.filter(pl.col("cluster") >= 0).group_by("cluster").len("trips")
    clusters = result.named_clusters()
    if "group" not in clusters.columns:
        clusters = clusters.with_columns(group="cluster")
    colours = _choose_colours(clusters, members)
    legend = clusters.select("cluster", "name", "group").join(sizes, on="cluster").sort("cluster")
    return legend.with_columns(
        colour=pl.col("cluster").replace_strict(colours, return_dtype=pl.String)
    )


def colours_by_cluster(legend: pl.DataFrame) -> dict[int, str]:
    return dict(legend.select("cluster", "colour").rows())


def colours_of(rows: pl.DataFrame, legend: pl.DataFrame) -> list[str]:
    """The colour of each row's cluster."""
    known = colours_by_cluster(legend)
    return [known.get(row.get("cluster", -1), MUTED) for row in rows.iter_rows(named=True)]


def _choose_colours(clusters: pl.DataFrame, members: pl.DataFrame) -> dict[int, str]:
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
