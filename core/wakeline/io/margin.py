"""Which rows a filtered import must hold, so that it cleans them as an import of all rows does.

The filter itself comes after cleaning. Near it every row is held. Farther out, a row matters only
as the end of a long leg, and beyond the longest leg not at all.
"""

import math
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from wakeline.arrays import runs_of
from wakeline.geo.geodesy import DEGREE_M
from wakeline.tracks.filters import Filter

_SLOT_S = 600  # a longer leg joins the last fix of one slot to the first of another
_NEAR = 30_000.0, timedelta(hours=6)  # farther than any vessel sails in a slot
_REACH = 1_300_000.0, timedelta(days=4)  # a day at 30 kn, and three daily reports


def reach_of(keep: Filter) -> Filter:
    """No row outside this filter is needed."""
    return _widened(keep, *_REACH)


def needed_rows(rows: pl.DataFrame, keep: Filter) -> pl.DataFrame:
    """With the column `outside`, if there is a limit on time or place."""
    rows = reach_of(keep).apply(rows)
    if not (keep.start or keep.end or keep.area):
        return rows
    inside, near = (
        pl.all_horizontal(pl.repeat(True, pl.len()), *limits.tests(rows.columns)).fill_null(False)
        for limits in (keep, _widened(keep, *_NEAR))
    )
    seconds = pl.col("time").to_physical() // 10**6
    vessel = pl.col("vessel").to_physical().cast(pl.Int64) * (_SLOT_S * 2**25)
    marks = rows.select(near=near, outside=~inside, key=(vessel + seconds).fill_null(0))
    order = np.argsort(key := marks["key"].to_numpy())
    slots, needed = runs_of(key[order] // _SLOT_S), marks["near"].to_numpy(writable=True)
    needed[order[np.append(slots[:-1], slots[1:] - 1)]] = True
    return rows.with_columns(marks["outside"]).filter(needed)


def _widened(keep: Filter, margin_m: float, margin: timedelta) -> Filter:
    area = keep.area
    if area:
        west, south, east, north = area
        up = margin_m / DEGREE_M
        south, north = max(south - up, -90), min(north + up, 90)
        across = up / math.cos(math.radians(max(-south, north)))
        width = (east - west if east >= west else (east - west) % 360) + 2 * across
        west = (west - across + 180) % 360 - 180
        area = (-180, south, 180, north)
        if width < 360:
            area = (west, south, (west + width + 180) % 360 - 180, north)
    return Filter(
        _moved(keep.start, -margin), _moved(keep.end, margin), area, keep.vessels, keep.ship_types
    )


def _moved(limit: object, margin: timedelta) -> datetime | None:
    return limit + margin if isinstance(limit, datetime) and 1 < limit.year < 9999 else None
