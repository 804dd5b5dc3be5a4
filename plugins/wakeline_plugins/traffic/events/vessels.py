"""What every finder needs to know of the vessels: their kinds, their stops, and where they sail."""

from dataclasses import dataclass

import polars as pl

from wakeline.analysis import INSHORE_M, points_of, with_places
from wakeline.geo import shore_distance_m

OPEN_SEA_M = 4 * INSHORE_M


@dataclass(frozen=True, eq=False)
class Vessels:
    table: pl.DataFrame
    """For each track who it is, its kind and length, and whether it `assists` ships."""
    stops: pl.DataFrame

    def describe(self, cases: pl.DataFrame) -> pl.DataFrame:
        """Add each case's vessel or vessels, its place in degrees, and its `shore_m`."""
        for prefix in ("", "other_")[: 1 + ("other_track" in cases.columns)]:
            columns = self.table.select(pl.all().name.prefix(prefix))
            cases = cases.join(columns, on=f"{prefix}track", how="left", maintain_order="left")
        return with_places(cases).with_columns(
            shore_m=shore_distance_m(points_of(cases), OPEN_SEA_M)
        )
