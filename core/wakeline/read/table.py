"""From a table with any headers and spellings to batches of standard fields.

Every tabular format ends here, so all of them understand the same files.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from zoneinfo import available_timezones

import polars as pl

from wakeline.errors import AmbiguityError, WakelineError
from wakeline.plugin.contract import Batch
from wakeline.read import values
from wakeline.read.columns import (
    MMSI_NAMES,
    layout_of,
    recognise,
    require,
    seconds_a_tick,
    speed_unit_of,
    unit_of,
)
from wakeline.read.options import ReadOptions
from wakeline.read.times import Clock
from wakeline.tracks.filters import Filter
from wakeline.tracks.geodesy import KNOT_MS

_KNOTS = {"kn": 1.0, "m/s": 1 / KNOT_MS, "km/h": 1 / 1.852, "mph": 0.44704 / KNOT_MS}
_NOT_VESSELS = r"(?i)base station|aton|aid to navigation|^(4|21)$"  # or those AIS messages
_LOCAL_TIME = re.compile(
    r"local|\blt\b|(utc|gmt) ?[+-] ?0*[1-9]|\b([cemp][sd]t|[cew]es?t|bst|msk|jst)\b"
)


def batches(
    header: Sequence[str],
    tables: Iterable[pl.DataFrame],
    kind: str,
    options: ReadOptions,
    keep: Filter,
) -> Iterator[Batch]:
    """Standardise `tables`, whose columns are those of `header`, in that order."""
    found = recognise(header, options.columns)
    require(header, found, options.columns)
    names = {field: header[column].strip() for field, column in found.items()}
    if not options.timezone and _LOCAL_TIME.search(unit_of(names["time"])):
        raise AmbiguityError(
            f"its column '{names['time']}' is not in UTC.",
            "Name the zone, as in --timezone Europe/Oslo.",
            "timezone",
            sorted(available_timezones()),
        )
    layout = layout_of(header)
    unit = options.speed_unit or speed_unit_of(names.get("sog", "")) or ("kn" if layout else None)
    date_order = options.date_order or (layout.date_order if layout else None)
    tick_s = None if "lon" in found else seconds_a_tick(names["time"])
    clock = Clock(date_order, options.timezone, tick_s)

    for table, times in _timed(tables, found, clock):
        fixes = _fields(table, header, found, _KNOTS[unit or "kn"]).with_columns(time=times)
        dropped = {}
        if "mobile" in fixes.columns:
            station = pl.col("mobile").cast(pl.String).str.contains(_NOT_VESSELS).fill_null(False)
            fixes = fixes.filter(~station).drop("mobile")
            dropped["base station or buoy"] = table.height - fixes.height
        kept = keep.apply(fixes)
        dropped["outside the filter"] = fixes.height - kept.height
        yield Batch(kept, layout.name if layout else kind, names, dropped, unit is not None)


def _timed(
    tables: Iterable[pl.DataFrame], found: dict[str, int], clock: Clock
) -> Iterator[tuple[pl.DataFrame, pl.Series]]:
    """Each table with its times. Those with ambiguous dates wait for a later one to settle them."""
    waiting: list[pl.DataFrame] = []
    example, any_read = None, False
    for table in tables:
        stamps = _stamps(table, found)
        try:
            times = clock.read(stamps)
        except AmbiguityError:
            waiting.append(table)
            continue
        while waiting and clock.date_order:
            earlier = waiting.pop(0)
            yield earlier, clock.read(_stamps(earlier, found))
        any_read |= times.null_count() < len(times)
        example = example or next(iter(stamps.drop_nulls().head(1)), None)
        yield table, times
    for table in waiting:
        yield table, clock.read(_stamps(table, found))
    if example is not None and not any_read:
        raise WakelineError(
            f"its times, such as '{str(example)[:40]}', cannot be read. Write a date and a time, "
            "as in 2024-03-14 09:30:00, or name another column with --column time=NAME."
        )


def _stamps(table: pl.DataFrame, found: dict[str, int]) -> pl.Series:
    """The time column, joined to the date column where it holds the time of day alone."""
    time = table.to_series(found["time"])
    if "date" not in found or isinstance(time.dtype, pl.Datetime):
        return time
    time = values.text(time)
    date = values.text(table.to_series(found["date"])).str.replace(r"[ T]00:00(:00[.0]*)?$", "")
    return (date + " " + time).zip_with(time.str.contains(r"^\d\d?[:.]\d\d(:|\s|$|\.\d\d$)"), time)


def _fields(
    table: pl.DataFrame, header: Sequence[str], found: dict[str, int], knots: float
) -> pl.DataFrame:
    fields: dict[str, pl.Series] = {}
    for field, n in found.items():
        column = table.to_series(n)
        tenths = 10 if "x10" in unit_of(header[n]) else 1
        match field:
            case "vessel" | "trip" | "imo":
                fields[field] = values.identifier(column, bool(MMSI_NAMES.search(header[n])))
            case "lon" | "lat":
                fields[field] = values.degrees(column)
            case "sog":
                fields[field] = values.number(column) * knots / tenths
            case "cog":
                fields[field] = values.number(column)
            case "heading" | "draught" | "length":
                fields[field] = (values.number(column) / tenths).cast(pl.Float32)
            case "label":
                fields["extra:label"] = values.category(column)
            case "name" | "ship_type" | "status" | "mobile":
                fields[field] = values.category(column)
    taken = {name.casefold() for name in fields}
    for n, name in enumerate(header):
        column, key = table.to_series(n), f"extra:{name.strip()}"
        is_plain = not column.dtype.is_nested() and column.dtype not in (pl.Binary, pl.Duration)
        if n not in found.values() and name.strip() and is_plain and key.casefold() not in taken:
            fields[key] = values.category(column)
            taken.add(key.casefold())
    return pl.DataFrame(fields)
