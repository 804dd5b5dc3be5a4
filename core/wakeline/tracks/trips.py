"""The trip table, and what a file's other columns say of each trip or fix."""

import numpy as np
import polars as pl

from wakeline.arrays import Floats, Ints, offsets_of, rows_of
from wakeline.read.values import number
from wakeline.tracks.geodesy import NAUTICAL_MILE_M, distance_m, to_space
from wakeline.tracks.model import FIX_SCHEMA, TRIP_COLUMNS

# What a clustering adds to the table; a file's column of such a name must not pass for it.
_RESERVED = {*TRIP_COLUMNS, "cluster", "nearest_cluster", "status", "geometry"}


def trip_table(
    fixes: pl.DataFrame,
    tracks: pl.DataFrame,
    points: Floats,
    first: Ints,
    counts: Ints,
    ids: pl.Series | None,
) -> pl.DataFrame:
    """A row for each range of fixes. Without ids, trips are numbered by vessel and start time."""
    last = first + counts - 1
    legs_m = np.nan_to_num(distance_m(points[:-1], points[1:]))
    sailed_m = np.concatenate(([0.0], np.cumsum(legs_m)))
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


def measurements(extras: pl.DataFrame) -> list[pl.Series]:
    """The columns that hold numbers, such as an engine's power, with a value a fix."""
    found = []
    for column in extras.drop("extra:label", strict=False):
        said = column.unique().drop_nulls()
        numbers = number(said).cast(pl.Float32)
        if numbers.null_count() < len(said) / 2:
            name = column.name.removeprefix("extra:")
            name = f"file_{name}" if name.lower() in FIX_SCHEMA else name
            found.append(column.replace_strict(said, numbers, default=None).alias(name))
    return found


def trip_attributes(extras: pl.DataFrame, first: Ints, counts: Ints) -> list[pl.Series]:
    """The columns that are constant within every trip, blanks aside, with a value a trip."""
    if not len(first):
        return []
    rows, starts = rows_of(first, counts), offsets_of(counts)[:-1]
    attributes = []
    for column in extras:
        codes = column.to_physical().cast(pl.Int64).fill_null(-1).to_numpy()[rows]
        value = np.maximum.reduceat(codes, starts)
        holds = codes == np.repeat(value, counts)
        if value.max() >= 0 and (holds | (codes < 0)).all():
            example = np.maximum.reduceat(np.where(holds, rows, 0), starts)
            name = column.name.removeprefix("extra:")
            name = f"file_{name}" if name.lower() in _RESERVED else name
            attributes.append(column.gather(example).cast(pl.String).alias(name))
    return attributes
