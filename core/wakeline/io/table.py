"""From a table with any headers and spellings to batches of standard fields.

Every tabular format ends here, so all of them understand the same files.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain

import polars as pl

from wakeline.clean import values
from wakeline.clean.validation import first_fault
from wakeline.clean.vessel_registry import ALSO_EXTRA
from wakeline.errors import AmbiguityError, WakelineError
from wakeline.geo.geodesy import KNOT_MS
from wakeline.io.columns import (
    MMSI_NAMES,
    is_local_time,
    is_placed,
    is_utc,
    layout_of,
    objection,
    seconds_a_tick,
    speed_unit_of,
    unit_of,
)
from wakeline.io.contents import check_speed_log, fields_of
from wakeline.io.layouts import CONVERTED, Layout
from wakeline.io.options import ReadOptions
from wakeline.io.positions import coordinate, points_in
from wakeline.io.times import Clock, DateOrderError
from wakeline.io.units import Units
from wakeline.plugin.contract import Batch, Sheet
from wakeline.tracks.report import NO_POSITION, NOT_A_VESSEL

_KNOTS = {"kn": 1, "m/s": 1 / KNOT_MS, "km/h": 1 / 1.852, "mph": 0.44704 / KNOT_MS, "0.1kn": 0.1}
_FIXED_AXES = ("GPX", "KML", "GeoPackage", "Shapefile", "GeoParquet")
# What the column `mobile` may say, in words or as the number of an AIS message.
_NOT_VESSELS = (
    r"(?i)base ?station|aton|aids? ?to ?navigation|airborne|aircraft|rescue transponder|overboard|"
    r"pirb|^(4|9|21)$"
)
_STATIC = r"(?i)static ?data|^(5|24)$"
_LONG_RANGE = r"(?i)long ?range|^27$"


def batches(sheet: Sheet, options: ReadOptions) -> Iterator[Batch]:
    header, tables, chosen = sheet.header, iter(sheet.rows()), options.columns
    first = next(tables, pl.DataFrame())
    found, layout = fields_of(header, chosen, first), layout_of(header)
    if refusal := objection(header, chosen, found):
        raise refusal
    if not first.width:
        return
    if not (is_placed(found) or is_placed(chosen)):
        check_speed_log(header, found, first)
    if "zone" in found and is_utc(header[found["time"]]):
        del found["zone"]
    names = {field: header[column].strip() for field, column in found.items()}
    knots, unit_known = _speed_unit(names.get("sog", ""), layout, sheet, options)
    clock = Clock(
        options.date_order or (layout.date_order if layout else None),
        options.timezone,
        None if is_placed(found) else seconds_a_tick(names["time"]),
        next((names[f] for f in ("time", "date") if is_local_time(names.get(f, ""))), ""),
    )
    digits = _clock_digits(first, found)

    row, example, any_time, units = sheet.header_row + 1, None, False, Units(are_known=False)
    for table in chain([first], tables):
        stamps = _stamps(table, found, digits)
        zones = values.text(_plain(table.to_series(found["zone"]))) if "zone" in found else None
        later = (_stamps(rows, found, digits) for rows in _again(sheet))
        fixes = _fields(table, header, found, knots, layout).with_columns(
            time=_times(stamps, zones, clock, later),
            row=pl.int_range(row, row + table.height, dtype=pl.UInt32, eager=True),
        )
        if not units.are_known:
            order_is_sure = bool(layout) or is_placed(chosen) or sheet.kind in _FIXED_AXES
            units = Units.of(fixes, order_is_sure)
        row += table.height
        any_time |= fixes["time"].count() > 0
        example = example or next(iter(values.text(stamps.head(1000)).drop_nulls()), None)
        yield Batch(
            _marked(units.applied(fixes), table, len(header)),
            layout.name if layout else sheet.kind,
            names,
            speed_unit_known=unit_known,
            wraps=bool(layout and layout.wraps),
            assumed=[*sheet.assumed, *units.assumed()],
            marks_stations="mobile" in found or bool(layout and layout.name == CONVERTED),
        )
    if example is not None and not any_time:
        raise AmbiguityError(
            f"its times, such as '{example[:40]}', cannot be read.",
            "Write a date and a time, as in 2024-03-14 09:30:00, "
            "or name another column with `columns={'time': 'NAME'}`.",
            "columns.time",
        )


def _speed_unit(
    name: str, layout: Layout | None, sheet: Sheet, options: ReadOptions
) -> tuple[float, bool]:
    """The unit of the speed column in knots, and whether that is beyond doubt."""
    named = options.speed_unit or speed_unit_of(name)
    unit = named or (layout.speed_unit if layout else sheet.speed_unit)
    knots = 0.1 if "x10" in unit_of(name) and unit == "kn" else _KNOTS[unit]
    # Tenths are often put right by hand under the same header, so the positions must agree.
    return knots, bool(named or (layout and unit == "kn"))


def _again(sheet: Sheet) -> Iterator[pl.DataFrame]:
    """The rows from the top, not read unless they are asked for."""
    yield from sheet.rows()


def _times(
    stamps: pl.Series, zones: pl.Series | None, clock: Clock, every: Iterator[pl.Series]
) -> pl.Series:
    """Where the dates so far fit either order, look through the file for one that settles it."""
    with suppress(DateOrderError):
        return clock.read(stamps, zones)
    for others in every:
        with suppress(DateOrderError):
            clock.read(others)
        if clock.date_order:
            break
    return clock.read(stamps, zones)


def _clock_digits(table: pl.DataFrame, found: dict[str, int]) -> int:
    """6 for a time of day such as 90500, 4 for one such as 0905, and else 0."""
    if "date" not in found:
        return 0
    said = values.text(_plain(table.to_series(found["time"]))).drop_nulls()
    if said.is_empty() or not said.str.contains(r"^\d{1,6}(\.\d+)?$").all():
        return 0
    if said.str.contains(r"^\d{5}").any():
        return 6
    return 4 if said.str.contains(r"^\d{4}$").all() else 0


def _stamps(table: pl.DataFrame, found: dict[str, int], digits: int) -> pl.Series:
    """The time column, joined to the date column where it holds the time of day alone."""
    time = _plain(table.to_series(found["time"]))
    if "date" not in found or isinstance(time.dtype, pl.Datetime):
        return time
    time = values.text(time)
    date = values.text(_plain(table.to_series(found["date"])))
    date = date.str.replace(r"[ T]00:00(:00[.0]*)?Z?$", "")
    if digits:
        time = ("00000" + time).str.replace(rf"^0*(\d{{{digits}}})(\.\d+)?$", "$1$2")
        time = time.str.replace(r"^(\d\d)(\d\d)", "$1:$2:").str.strip_suffix(":")
    # A spreadsheet's time of day is a fraction, unless its cell is formatted as a time.
    elif time.str.contains(r"^0([.,]\d+)?$").all():
        seconds = (values.number(time) * 86400).round().clip(0, 86399).cast(pl.Int64)
        time = (seconds * 10**9).cast(pl.Time).cast(pl.String)
    return (date + " " + time).zip_with(time.str.contains(r"^\d\d?[:.]\d\d(:|\s|$|\.\d\d$)"), time)


def _plain(column: pl.Series) -> pl.Series:
    if not values.is_plain(column):
        raise WakelineError(f"its column '{column.name}' holds neither text, numbers nor times.")
    return column


def _fields(
    table: pl.DataFrame,
    header: Sequence[str],
    found: dict[str, int],
    knots: float,
    layout: Layout | None,
) -> pl.DataFrame:
    fields: dict[str, pl.Series] = {}
    for field, n in found.items():
        if field == "position":
            fields |= points_in(table.to_series(n), header[n])
            continue
        if field in ALSO_EXTRA:
            continue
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
            case "ship_type" if layout and layout.ship_types:
                fields[field] = values.category(column, layout.ship_types)
            case "name" | "ship_type" | "status" | "mobile":
                fields[field] = values.category(column)
    if "imo" in found and found["imo"] == found.get("vessel"):  # small craft all have IMO 0
        has_number = fields["imo"].cast(pl.String).str.contains("[1-9]")
        fields["vessel"] = pl.select(
            pl.when(has_number).then(fields["imo"]).otherwise(fields.get("name"))
        ).to_series()
    taken = {name.casefold() for name in fields}
    used = {n for field, n in found.items() if field not in ALSO_EXTRA}
    for n, name in enumerate(header):
        column, key = table.to_series(n), f"extra:{name.strip()}"
        is_free = n not in used and name.strip() and key.casefold() not in taken
        if is_free and values.is_plain(column):
            fields[key] = column
            taken.add(key.casefold())
    return pl.DataFrame(fields)


def _marked(fixes: pl.DataFrame, table: pl.DataFrame, width: int) -> pl.DataFrame:
    """Without blank rows, with each row's `fault`, and with the `text` of the unreadable ones."""
    if "mobile" in fixes.columns:
        said = values.distinct(fixes["mobile"]).cast(pl.String)
        station, static, coarse = (
            pl.col("mobile").is_in(said.filter(said.str.contains(words)).to_list()).fill_null(False)
            for words in (_NOT_VESSELS, _STATIC, _LONG_RANGE)
        )
        faults = {NOT_A_VESSEL: station, NO_POSITION: static}
        fixes = fixes.with_columns(fault=first_fault(faults), coarse=coarse)
        if "lon" in fixes.columns:  # some services repeat the last known position there
            fixes = fixes.with_columns(pl.when(~static).then(pl.col("lon", "lat")))
        if "sog" in fixes.columns:  # message 27 has its own "not available"
            unknown = coarse & (pl.col("sog") == 63)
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
