"""The trip table."""

import numpy as np
import polars as pl

from wakeline.arrays import Floats, Ints
from wakeline.geo.geodesy import NAUTICAL_MILE_M, to_ecef
from wakeline.tracks.model import TRIP_COLUMNS


def sailed_m(leg_m: Floats, first: Ints, counts: Ints) -> Floats:
    """The length of each range of fixes."""
    # Each is summed on its own, so that no rounding depends on the trips before it.
    legs = np.nan_to_num(np.append(leg_m, 0), copy=False)
    ends = np.column_stack((first, first + counts - 1)).ravel()
    return np.add.reduceat(legs, ends)[::2] * (counts > 1)


def trip_table(
    fixes: pl.DataFrame,
    tracks: pl.DataFrame,
    first: Ints,
    counts: Ints,
    length_m: Floats,
    ids: pl.Series,
) -> pl.DataFrame:
    """A row for each range of fixes. Its `trip` is the file's own id, or null."""
    start, end = fixes[first], fixes[first + counts - 1]
    hours = (pl.col("end") - pl.col("start")).dt.total_microseconds() / 3.6e9
    trips = pl.DataFrame(
        {
            "track": start["track"],
            "start": start["time"],
            "end": end["time"],
            "fixes": counts,
            "length_nm": length_m / NAUTICAL_MILE_M,
            "start_lon": start["lon"],
            "start_lat": start["lat"],
            "end_lon": end["lon"],
            "end_lat": end["lat"],
        }
    ).join(tracks, on="track", how="left", maintain_order="left")
    return trips.with_columns(
        trip=ids,
        length_nm=pl.col("length_nm").round(3),
        duration_min=(hours * 60).round(2),
        speed_kn=pl.when(hours > 0).then(pl.col("length_nm") / hours).round(2),
    ).select(TRIP_COLUMNS)


def trip_ids(trips: pl.DataFrame) -> pl.Series:
    """The files' own, if every trip has one to itself. Otherwise, by vessel and start time."""
    ids = trips["trip"]
    if ids.has_nulls() or ids.n_unique() < len(ids):
        order = trips.select(pl.arg_sort_by("vessel", "start", "track")).to_series()
        return order.arg_sort().cast(pl.Int64) + 1
    numbers = ids.cast(pl.Int64, strict=False)
    return numbers if numbers.cast(pl.String).equals(ids) else ids


def midpoints_of(trips: pl.DataFrame) -> Floats:
    """The point in space halfway between each trip's start and its end."""
    start = to_ecef(trips["start_lon"].to_numpy(), trips["start_lat"].to_numpy())
    end = to_ecef(trips["end_lon"].to_numpy(), trips["end_lat"].to_numpy())
    return (start + end) / 2
