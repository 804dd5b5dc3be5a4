"""From a table with any headers and spellings to batches of standard fields.

Every tabular format ends here, so all of them understand the same files.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

import polars as pl

from wakeline.errors import AmbiguityError, WakelineError
from wakeline.geo.geodesy import KNOT_MS
from wakeline.plugin.contract import Batch, Sheet
from wakeline.read import values
from wakeline.read.columns import (
    MMSI_NAMES,
    layout_of,
    objection,
    recognise,
    seconds_a_tick,
    speed_unit_of,
    unit_of,
)
from wakeline.read.layouts import Layout
from wakeline.read.options import ReadOptions
from wakeline.read.positions import coordinate
from wakeline.read.times import Clock, DateOrderError
from wakeline.tracks.report import NOT_A_VESSEL

_KNOTS = {"kn": 1, "m/s": 1 / KNOT_MS, "km/h": 1 / 1.852, "mph": 0.44704 / KNOT_MS, "0.1kn": 0.1}
_NOT_VESSELS = r"(?i)base station|aton|aid to navigation|airborne|^(4|9|21)$"  # or AIS messages
_LOCAL_TIME = re.compile(
    r"local|\blt\b|(utc|gmt) ?[+-] ?0*[1-9]|\b([cemp][sd]t|[cew]es?t|bst|msk|jst)\b"
)


def batches(sheet: Sheet, options: ReadOptions) -> Iterator[Batch]:
    header, tables = sheet.header, sheet.rows()
    if refusal := objection(header, options.columns):
        raise refusal
    found, layout = recognise(header, options.columns), layout_of(header)
    names = {field: header[column].strip() for field, column in found.items()}
    if not options.timezone and _LOCAL_TIME.search(unit_of(names["time"])):
        raise AmbiguityError(
            f"its column '{names['time']}' is not in UTC.",
            "Name the zone, as in --timezone Europe/Oslo.",
            "timezone",
        )
    knots, unit_known = _speed_unit(names.get("sog", ""), layout, options)
    date_order = options.date_order or (layout.date_order if layout else None)
    tick_s = None if "lon" in found else seconds_a_tick(names["time"])
    clock = Clock(date_order, options.timezone, tick_s)

    row, example, any_time = sheet.header_row + 1, None, False
    for table in tables:
        stamps = _stamps(table, found)
        fixes = _fields(table, header, found, knots).with_columns(
            time=_times(stamps, clock, sheet, found),
            row=pl.int_range(row, row + table.height, dtype=pl.UInt32, eager=True),
        )
        row += table.height
        any_time |= fixes["time"].count() > 0
        example = example or next(iter(values.text(stamps.head(1000)).drop_nulls()), None)
        yield Batch(
            _marked(fixes, table, len(header)),
            layout.name if layout else sheet.kind,
            names,
            speed_unit_known=unit_known,
            wraps=bool(layout and layout.wraps),
        )
    if example is not None and not any_time:
        raise AmbiguityError(
            f"its times, such as '{example[:40]}', cannot be read.",
            "Write a date and a time, as in 2024-03-14 09:30:00, "
            "or name another column with --column time=NAME.",
            "columns.time",
        )


def _speed_unit(name: str, layout: Layout | None, options: ReadOptions) -> tuple[float, bool]:
    """The unit of the speed column in knots, and whether that is beyond doubt."""
    named = options.speed_unit or speed_unit_of(name)
    unit = named or (layout.speed_unit if layout else "kn")
    knots = 0.1 if "x10" in unit_of(name) and unit == "kn" else _KNOTS[unit]
    # Tenths are often put right by hand under the same header, so the positions must agree.
    return knots, bool(named or (layout and unit == "kn"))


def _times(stamps: pl.Series, clock: Clock, sheet: Sheet, found: dict[str, int]) -> pl.Series:
    """Where the dates so far fit either order, look through the file for one that settles it."""
    with suppress(DateOrderError):
        return clock.read(stamps)
    for table in sheet.rows():
        with suppress(DateOrderError):
            clock.read(_stamps(table, found))
        if clock.date_order:
            break
    return clock.read(stamps)


def _stamps(table: pl.DataFrame, found: dict[str, int]) -> pl.Series:
    """The time column, joined to the date column where it holds the time of day alone."""
    time = _plain(table.to_series(found["time"]))
    if "date" not in found or isinstance(time.dtype, pl.Datetime):
        return time
    time = values.text(time)
    date = values.text(_plain(table.to_series(found["date"])))
    date = date.str.replace(r"[ T]00:00(:00[.0]*)?Z?$", "")
    # A spreadsheet's time of day is a fraction, unless its cell is formatted as a time.
    if time.str.contains(r"^0([.,]\d+)?$").all():
        seconds = (values.number(time) * 86400).round().clip(0, 86399).cast(pl.Int64)
        time = (seconds * 10**9).cast(pl.Time).cast(pl.String)
    return (date + " " + time).zip_with(time.str.contains(r"^\d\d?[:.]\d\d(:|\s|$|\.\d\d$)"), time)


def _plain(column: pl.Series) -> pl.Series:
    if not values.is_plain(column):
        raise WakelineError(f"its column '{column.name}' holds neither text, numbers nor times.")
    return column


def _fields(
    table: pl.DataFrame, header: Sequence[str], found: dict[str, int], knots: float
) -> pl.DataFrame:
    fields: dict[str, pl.Series] = {}
    for field, n in found.items():
        column = _plain(table.to_series(n))
        match field:
            case "vessel" | "trip" | "imo":
                fields[field] = values.identifier(column, bool(MMSI_NAMES.search(header[n])))
            case "lon" | "lat":
                fields[field] = coordinate(field, table, header, n)
            case "sog":
                fields[field] = values.number(column) * knots
            case "cog" | "heading" | "draught" | "length":
                tenths = 10 if "x10" in unit_of(header[n]) else 1
                fields[field] = values.number(column) / tenths
            case "label":
                fields["extra:label"] = values.category(column)
            case "name" | "ship_type" | "status" | "mobile":
                fields[field] = values.category(column)
    taken = {name.casefold() for name in fields}
    for n, name in enumerate(header):
        column, key = table.to_series(n), f"extra:{name.strip()}"
        is_free = n not in found.values() and name.strip() and key.casefold() not in taken
        if is_free and values.is_plain(column):
            fields[key] = column
            taken.add(key.casefold())
    return pl.DataFrame(fields)


def _marked(fixes: pl.DataFrame, table: pl.DataFrame, width: int) -> pl.DataFrame:
    """Without blank rows, with each row's `fault`, and with the `text` of the unreadable ones."""
    if "mobile" in fixes.columns:
        mobile, said = pl.col("mobile"), values.distinct(fixes["mobile"]).cast(pl.String)
        station = mobile.is_in(said.filter(said.str.contains(_NOT_VESSELS)).to_list())
        fixes = fixes.with_columns(fault=pl.when(station).then(pl.lit(NOT_A_VESSEL)))
        if "sog" in fixes.columns:  # message 27 has its own "not available"
            unknown = (mobile == "27") & (pl.col("sog") == 63)
            fixes = fixes.with_columns(sog=pl.when(unknown).then(102.3).otherwise("sog"))
        fixes = fixes.drop("mobile")
    if table.width > width:
        fixes = fixes.with_columns(fault=table.to_series(width))

    needed = [name for name in ("time", "vessel", "lon", "lat") if name in fixes.columns]
    odd = fixes.select(pl.any_horizontal(pl.col(needed).is_null())).to_series().arg_true()
    if odd.is_empty():
        return fixes
    cells = pl.DataFrame([c for c in table[odd, :width] if values.is_plain(c)])
    written = cells.select(pl.concat_str(pl.all().cast(pl.String).fill_null(""), separator=","))
    text = pl.repeat(None, fixes.height, dtype=pl.String, eager=True).scatter(odd, written[:, 0])
    is_blank = pl.col("text").str.contains(r"^[\s,]*$").fill_null(False)
    return fixes.with_columns(text=text).filter(~is_blank)
