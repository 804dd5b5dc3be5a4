"""What each cluster holds, in a mariner's terms."""

import polars as pl

from wakeline.arrays import Ints


def summarise(trips: pl.DataFrame, clusters: Ints) -> pl.DataFrame:
    """A row for each cluster but -1: its trips, vessels, ship types, and median figures."""
    needed = trips.select("vessel", "ship_type", "length_nm", "duration_min", "speed_kn")
    members = needed.with_columns(cluster=clusters).filter(pl.col("cluster") >= 0)
    figures = members.group_by("cluster").agg(
        pl.len().alias("trips"),
        pl.col("vessel").n_unique().alias("vessels"),
        pl.col("length_nm").median().round(2),
        pl.col("duration_min", "speed_kn").median().round(1),
    )
    return figures.join(commonest_types(members, "cluster"), on="cluster").sort("cluster")


def commonest_types(members: pl.DataFrame, key: str) -> pl.DataFrame:
    """For each value of `key`, its three commonest `ship_types` and their shares, as text."""
    share = (100 * pl.col("len") / pl.col("len").sum()).round().cast(pl.Int64)
    return (
        members.group_by(key, "ship_type")
        .len()
        .sort("len", "ship_type", descending=[True, False])
        .group_by(key)
        .agg(ship_types=pl.format("{} {}%", "ship_type", share).head(3).str.join(", "))
    )
