"""From the tools' working columns to what people read."""

import polars as pl

from wakeline import Fleet
from wakeline.analysis import first_few
from wakeline.plugin import Context

VESSEL = ("vessel", "name", "ship_type", "length")
OTHER = pl.coalesce("other_name", "other_vessel")


def with_vessels(rows: pl.DataFrame, fleet: Fleet) -> pl.DataFrame:
    vessels = fleet.tracks.select("track", *VESSEL)
    return rows.join(vessels, on="track", how="left", maintain_order="left")


def warn_of_unused(names: pl.Series, verb: str, context: Context) -> None:
    """A shape that no vessel comes to is often one in the wrong place."""
    if len(names):
        listed = first_few([f"'{name}'" for name in names])
        context.warn(
            f"No vessel {verb} {listed}. If some should, check on the map where it lies: "
            "its file may have the wrong CRS, or latitude before longitude."
        )
