"""The trip table."""

import numpy as np
import polars as pl

from wakeline.arrays import Floats, Ints
from wakeline.tracks.geodesy import NAUTICAL_MILE_M, to_space
from wakeline.tracks.model import TRIP_COLUMNS


def trip_table(
    fixes: pl.DataFrame,
    tracks: pl.DataFrame,
    leg_m: Floats,
    first: Ints,
    counts: Ints,
    ids: pl.Series | None,
) -> pl.DataFrame:
    """A row for each range of fixes. Without ids, trips are numbered by vessel and start time."""
    last = first + counts - 1
    sailed_m = np.zeros(fixes.height)
    np.nancumsum(leg_m, out=sailed_m[1:])
    start, end = fixes[first], fixes[last]
    hours = (pl.col("end") - pl.col("start")).dt.total_microseconds() / 3.6e9
    trips = pl.DataFrame(
        {
            "track": start["track"],
            "start": start["time"],
            "end": end["time"],
            "fixes": counts,
            "length_nm": (sailed_m[last] - sailed_m[first]) / NAUTICAL_MILE_M,
            "start_lon": start["lon"],
            "start_lat": start["lat"],
            "end_lon": end["lon"],
            "end_lat": end["lat"],
        }
    ).join(tracks, on="track", how="left", maintain_order="left")
    if ids is None:
        order = trips.select(pl.arg_sort_by("vessel", "start", "track")).to_series()
        ids = order.arg_sort().cast(pl.Int64) + 1
    return trips.with_columns(
        trip=ids,
        length_nm=pl.col("length_nm").round(3),
        duration_min=(hours * 60).round(2),
        speed_kn=pl.when(hours > 0).then(pl.col("length_nm") / hours).round(2),
    ).select(TRIP_COLUMNS)


def midpoints_of(trips: pl.DataFrame) -> Floats:
    """The point in space halfway between each trip's start and its end."""
    start = to_space(trips["start_lon"].to_numpy(), trips["start_lat"].to_numpy())
    end = to_space(trips["end_lon"].to_numpy(), trips["end_lat"].to_numpy())
    return (start + end) / 2
