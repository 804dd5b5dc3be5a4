"""Honouring a file's own `trip` column."""

import heapq

import numpy as np
import polars as pl

from wakeline.arrays import Ints, runs_of

_SPARE_CRAFT = 2**30


def lay_on_tracks(rows: pl.DataFrame) -> pl.Series:
    """A craft number for each row, such that trips that overlap in time never share a track.

    `rows` are sorted by `group` and time. A group is one trip, or a vessel's fixes in no trip.
    """
    groups = runs_of(rows["group"].to_numpy())
    time = rows["time"].to_physical().to_numpy()
    vessel = rows["vessel_rank"].to_numpy()[groups[:-1]]
    is_trip = rows["trip"].is_not_null().to_numpy()[groups[:-1]]
    start, end = time[groups[:-1]], time[groups[1:] - 1]

    craft = np.zeros(len(start), np.int32)
    order = np.lexsort((start, vessel))
    busy_until: list[tuple[int, int]] = []
    previous = -1
    for group in order[is_trip[order]]:
        if vessel[group] != previous:
            busy_until, previous = [], vessel[group]
        free = busy_until and busy_until[0][0] < start[group]
        craft[group] = heapq.heappop(busy_until)[1] if free else len(busy_until)
        heapq.heappush(busy_until, (end[group], craft[group]))
    return _aside(rows.with_columns(craft=np.repeat(craft, np.diff(groups))))


def _aside(rows: pl.DataFrame) -> pl.Series:
    """Move the fixes that are in no trip but fall during one to a track of their own."""
    if not rows["trip"].has_nulls():
        return rows["craft"]
    trips = (
        rows.filter(pl.col("trip").is_not_null(), craft=0)
        .group_by("vessel_rank", "group")
        .agg(start=pl.col("time").min(), end=pl.col("time").max())
        .sort("start")
    )
    during = (
        rows.select("vessel_rank", "time", "craft", loose=pl.col("trip").is_null())
        .with_row_index()
        .sort("time")
        .join_asof(
            trips, left_on="time", right_on="start", by="vessel_rank", check_sortedness=False
        )
        .sort("index")
    )
    clash = pl.col("loose") & (pl.col("time") <= pl.col("end"))
    return during.select(pl.when(clash).then(_SPARE_CRAFT).otherwise("craft")).to_series()


def given_ranges(rows: pl.DataFrame) -> tuple[Ints, Ints]:
    """Each given trip's first row and number of rows."""
    runs = runs_of(rows["group"].to_numpy())
    real = rows["trip"].gather(runs[:-1]).is_not_null().to_numpy()
    return runs[:-1][real], np.diff(runs)[real]
