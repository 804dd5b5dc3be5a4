"""The cleaning that needs one row only: impossible values and AIS's "not available"."""

from datetime import UTC, datetime

import polars as pl

from wakeline.tracks.model import ROW_SCHEMA
from wakeline.tracks.report import ImportReport

_EARLIEST = datetime(1971, 1, 1, tzinfo=UTC)  # clocks that were never set read 1970
_LATEST = datetime(2200, 1, 1, tzinfo=UTC)

_lon, _lat, _sog, _cog = pl.col("lon"), pl.col("lat"), pl.col("sog"), pl.col("cog")


def screen(rows: pl.DataFrame, report: ImportReport) -> pl.DataFrame:
    """Drop the rows that are no fixes, and repair or blank the values that are no readings."""
    rows = rows.with_columns(map(_typed, rows))
    needs = {"no readable time": pl.col("time").is_between(_EARLIEST, _LATEST)}
    needs["no vessel"] = pl.col("vessel").is_not_null()
    if "lon" in rows.columns:
        # Longitude 181 means "not available" with latitude 91, and 179 W with a real latitude.
        on_earth = _lon.is_between(-180, 360) & _lat.is_between(-90, 90)
        needs["no valid position"] = on_earth & ((_lon != 0) | (_lat != 0))
    for reason, test in needs.items():
        kept = rows.filter(test)
        report.dropped[reason] += rows.height - kept.height
        rows = kept

    # NOAA stored tenths of a degree in a signed field, so large courses came out negative.
    repairs = (
        ("lon", "longitude from 0 to 360", _lon > 180, _lon - 360),
        ("cog", "negative course", _cog.is_between(-204.8, -49.6), (_cog + 409.6).round(6)),
        ("sog", "speed not available", ~_sog.is_between(0, 102.25, closed="left"), None),
        ("cog", "course not available", ~_cog.is_between(0, 360, closed="left"), None),
        ("heading", None, ~pl.col("heading").is_between(0, 360, closed="left"), None),
        ("draught", None, pl.col("draught") <= 0, None),
        ("length", None, pl.col("length") <= 0, None),
    )
    for name, why, faulty, value in repairs:
        if name in rows.columns and (count := rows.select(faulty.sum()).item()):
            rows = rows.with_columns(pl.when(faulty).then(value).otherwise(name).alias(name))
            if why:
                report.repaired[why] += count
    return rows


def _typed(column: pl.Series) -> pl.Series:
    """A plugin's reader may give plain text and any kind of number."""
    wanted = ROW_SCHEMA.get(column.name, pl.Categorical())
    if wanted == pl.Categorical and column.dtype != wanted:
        column = column.cast(pl.String)
    return column.cast(wanted)
