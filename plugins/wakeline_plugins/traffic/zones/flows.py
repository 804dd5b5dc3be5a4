"""The origin-destination table: from each visit to the vessel's next."""

import numpy as np
import polars as pl

from wakeline.plugin import Chart

_CHARTED_ZONES = 12


def flows_of(visits: pl.DataFrame) -> pl.DataFrame:
    """The next visit is the first to start later and also end later. So a move between two berths
    is no move to or from the port around them."""
    visits = visits.sort("track", "start", "end", "shape", descending=[False, False, True, False])
    track, end = visits["track"].to_numpy(), visits["end"].to_numpy()
    track, end = np.append(track, -1), np.append(end, np.inf)
    origin = np.arange(visits.height)
    following, pending = origin + 1, origin
    while len(pending):
        held = following[pending]
        pending = pending[(track[held] == track[pending]) & (end[held] <= end[pending])]
        following[pending] += 1
    moved = track[following] == track[origin]
    left, reached = visits[origin[moved]], visits[following[moved]]
    moves: pl.DataFrame = left.select(
        "vessel",
        origin="zone",
        destination=reached["zone"],
        passage_min=(reached["start"] - left["end"]).clip(0) / 60,
    )
    return (
        moves.group_by("origin", "destination")
        .agg(
            moves=pl.len(),
            vessels=pl.col("vessel").n_unique(),
            median_passage_min=pl.col("passage_min").median().round(1),
        )
        .sort("moves", "origin", "destination", descending=[True, False, False])
    )


def flow_chart(flows: pl.DataFrame, zones: pl.DataFrame) -> Chart:
    busiest = zones.sort("visits", descending=True, maintain_order=True).head(_CHARTED_ZONES)
    pairs = busiest.select(origin="zone").join(
        busiest.select(destination="zone"), how="cross", maintain_order="left_right"
    )
    rows = pairs.join(flows, on=["origin", "destination"], how="left", maintain_order="left")
    return Chart(
        "origin_destination",
        "Moves between the "
        + (f"{_CHARTED_ZONES} busiest " if zones.height > _CHARTED_ZONES else "")
        + "zones",
        "heatmap",
        rows,
        x="destination",
        y="origin",
        x_title="To",
        y_title="From",
        value="moves",
    )
