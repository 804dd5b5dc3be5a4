"""A GPS receiver's sentences. Most give only the time of day, and take their date from others."""

import polars as pl

from wakeline.clean.dates import DAY_US, ROLLOVER_DAYS
from wakeline.clean.validation import first_fault
from wakeline.io.nmea.sentences import DAMAGED, fields
from wakeline.tracks.model import TIME
from wakeline.tracks.report import NO_POSITION

_FIELDS = {
    "RMC": "clock valid lat north lon east sog cog date _ _ mode",
    "GGA": "clock lat north lon east valid",
    "GNS": "clock lat north lon east valid",
    "GLL": "lat north lon east clock valid mode",
    "ZDA": "clock day month year",
}
KINDS = list(_FIELDS)


def decode(lines: pl.DataFrame) -> pl.DataFrame:
    """A row for each line. `time` is what is known of it already, and dates the rest if need be."""
    if lines.is_empty():  # as in most logs of AIS
        return lines.select("row", "text", "kind", "time", "stamp", "fault")
    split = [fields(lines.filter(kind=kind), names) for kind, names in _FIELDS.items()]
    lines = pl.concat(split, how="diagonal").sort("row")
    void = pl.col("valid").str.contains("^(V|0|N*)$") | pl.col("mode").eq_missing("N")
    faults = {NO_POSITION: pl.col("kind") == "ZDA", DAMAGED: pl.col("valid").is_null()}
    return lines.select(
        "row",
        "text",
        "kind",
        "stamp",
        pl.col("sog", "cog").cast(pl.Float64, strict=False).fill_nan(None),
        time=_times(lines.with_columns(void=void.fill_null(False))),
        **position(),
        fault=first_fault(faults | {"the GPS had no fix": void}),
    )


def position() -> dict[str, pl.Expr]:
    """From the fields `lat`, `north`, `lon` and `east`."""
    return {"lon": _degrees("lon", "east", "E", "W"), "lat": _degrees("lat", "north", "N", "S")}


def time_of_day_us() -> pl.Expr:
    """From the field `clock`."""
    clock = pl.col("clock").cast(pl.Float64, strict=False)
    seconds = clock // 10_000 * 3600 + clock // 100 % 100 * 60 + clock % 100
    return pl.when(clock.is_between(0, 235_961)).then(seconds * 1e6).round().cast(pl.Int64)


def _degrees(angle: str, side: str, plus: str, minus: str) -> pl.Expr:
    value = pl.col(angle).cast(pl.Float64, strict=False)
    sign = pl.col(side).replace_strict({plus: 1, minus: -1}, default=None)
    return pl.when(value >= 0, value % 100 < 60).then(sign * (value // 100 + value % 100 / 60))


def _times(lines: pl.DataFrame) -> pl.Series:
    of_day = time_of_day_us()
    date = pl.coalesce(
        pl.col("date").str.to_date("%d%m%y", strict=False),
        pl.format("{}-{}-{}", "year", "month", "day").str.to_date("%Y-%m-%d", strict=False),
    )
    # A receiver with no fix may not know the date either.
    dated: pl.Expr = pl.when(~pl.col("void"), date.dt.year().is_between(1980, 2199)).then(
        date.cast(pl.Int64) * DAY_US + of_day
    )
    # An old receiver's date is 1,024 weeks behind, which the logger's own stamp shows.
    behind = ((pl.col("stamp").cast(pl.Int64) - dated) / DAY_US / ROLLOVER_DAYS).fill_null(0)
    is_rollover = (behind - 1).abs() * ROLLOVER_DAYS < 1
    dated += is_rollover.cast(pl.Int64) * ROLLOVER_DAYS * DAY_US
    lines = lines.select(
        of_day=of_day, dated=dated, known=pl.col("time").cast(pl.Int64), void="void"
    )

    # Counted on through each midnight, the clock differs from the true time by whole days.
    of_day = pl.when(~pl.col("void")).then("of_day")
    midnights = (-of_day.forward_fill().diff() / DAY_US).round().fill_null(0).cum_sum()
    running = of_day + midnights.cast(pl.Int64) * DAY_US
    days = ((pl.coalesce("dated", "known") - running) / DAY_US).round().cast(pl.Int64)
    # A log may resume days later, so the date is that of the neighbour whose clock is nearer.
    anchor = pl.when(days.is_not_null()).then(running)
    after_is_nearer = (anchor.backward_fill() - running).abs() < (
        running - anchor.forward_fill()
    ).abs()
    days = pl.when(after_is_nearer).then(days.backward_fill()).otherwise(days.forward_fill())
    time = running + days.backward_fill() * DAY_US
    return lines.select(pl.coalesce(time, "known").cast(TIME)).to_series()
