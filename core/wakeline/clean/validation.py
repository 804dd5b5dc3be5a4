"""The cleaning that needs one row only: impossible values and AIS's "not available"."""

from collections.abc import Mapping
from datetime import UTC, datetime

import polars as pl

from wakeline.clean.values import extra
from wakeline.tracks.model import ROW_SCHEMA
from wakeline.tracks.report import ImportReport

_FIELDS = [name for name in ROW_SCHEMA if name != "track"]
# From 1971, since clocks that were never set read 1970.
_FIRST_US, _LAST_US = (
    int(datetime(year, 1, 1, tzinfo=UTC).timestamp()) * 10**6 for year in (1971, 2200)
)

_lon, _lat, _sog, _cog = pl.col("lon"), pl.col("lat"), pl.col("sog"), pl.col("cog")


def typed(rows: pl.DataFrame) -> pl.DataFrame:
    """A reader may give plain text and any kind of number."""
    wrong = [c for c in rows if c.dtype != ROW_SCHEMA.get(c.name, c.dtype)]
    return rows.with_columns(
        (c.cast(pl.String) if ROW_SCHEMA[c.name] == pl.Categorical else c).cast(ROW_SCHEMA[c.name])
        for c in wrong
    )


def validate_rows(rows: pl.DataFrame, wraps: bool, report: ImportReport) -> pl.DataFrame:
    """Drop the rows that are no fixes, and repair or blank the values that are no readings."""
    rows = _without_faults(rows, report)
    fields = [rows[name] for name in _FIELDS if name in rows.columns]
    rows = pl.DataFrame(fields + [extra(c) for c in rows if c.name.startswith("extra:")])

    # NOAA stored tenths in signed fields, so large courses and speeds came out negative.
    # Elsewhere a minus means "not known" or "west of north", unless only NOAA's way explains it.
    is_noaas = wraps | (_cog.is_between(-204.8, -180.1) | (_cog == -49.6)).any()
    wrapped_course = _cog.is_between(-204.8, -49.6) & is_noaas
    wrapped_speed = _sog.is_between(-51.2, -0.1) & wraps
    repairs = (
        ("lon", "longitude from 0 to 360", _lon > 180, _lon - 360),
        ("cog", "negative course", wrapped_course, (_cog + 409.6).round(6)),
        ("sog", "negative speed", wrapped_speed, (_sog + 102.4).round(6)),
        ("sog", "speed not available", ~_sog.is_between(0, 102.25, closed="left"), None),
        ("cog", "course not available", ~_cog.is_between(0, 360, closed="left"), None),
        ("heading", None, ~pl.col("heading").is_between(0, 360, closed="left"), None),
        ("draught", None, pl.col("draught") <= 0, None),
    )
    # One query, since each call waits for Polars' threads, which are busy with the next block.
    query, counted = rows.lazy(), dict[str, str | None]()
    for name, why, faulty, value in repairs:
        if name in rows.columns:
            counted[marks := f"\0{len(counted)}"] = why
            repaired = pl.when(marks).then(value).otherwise(name).alias(name)
            query = query.with_columns(faulty.alias(marks)).with_columns(repaired)
    rows = query.collect(engine="in-memory")
    for marks, why in counted.items():
        if (count := int(rows.drop_in_place(marks).sum())) and why:
            report.repaired[why] += count
    return rows


def is_timed() -> pl.Expr:
    return pl.col("time").to_physical().is_between(_FIRST_US, _LAST_US)


def first_fault(faults: Mapping[str, pl.Expr | pl.Series]) -> pl.Expr:
    """For each row, the first of these reasons whose test is true."""
    return pl.coalesce(pl.when(test).then(pl.lit(reason)) for reason, test in faults.items())


def _without_faults(rows: pl.DataFrame, report: ImportReport) -> pl.DataFrame:
    timed = is_timed()
    needs = {"no readable time": timed, "no vessel": pl.col("vessel").is_not_null()}
    if "lon" in rows.columns:
        # Longitude 181 means "not available" with latitude 91, and 179 W with a real latitude.
        on_earth = _lon.is_between(-180, 360) & _lat.is_between(-90, 90)
        needs["no valid position"] = on_earth & ((_lon != 0) | (_lat != 0))
    faults = {reason: ~need.fill_null(False) for reason, need in needs.items()}
    marked = pl.col("fault") if "fault" in rows.columns else pl.lit(None, pl.String)
    bad = rows.select(pl.any_horizontal(*faults.values(), marked.is_not_null())).to_series()
    if not bad.any():
        return rows
    reason = pl.coalesce(marked, first_fault(faults))
    report.drop(rows.filter(bad).with_columns(pl.when(timed).then("time"), reason=reason))
    return rows.filter(~bad)
