"""The crossings counted by direction, ship type, hour, weekday and place along the line."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from wakeline.analysis import SHIP_TYPES, Ints, Legs, timed
from wakeline.plugin import Chart, Panels, Table

WAY = ("line", "direction")

_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_BINS = 20
_SLOT_S = 900
_CHARTED_LINES = 8


def totals(crossings: pl.DataFrame, ways: pl.DataFrame, days: float) -> pl.DataFrame:
    """A row for each line and direction. The mean and deviation describe the lateral spread."""
    figures = crossings.group_by(WAY).agg(
        crossings=pl.len(),
        vessels=pl.col("vessel").n_unique(),
        crossings_a_day=(pl.len() / pl.lit(days if days >= 1 else None, pl.Float64)).round(1),
        median_speed_kn=pl.col("speed_kn").median().round(1),
        mean_along_m=pl.col("along_m").mean().round(),
        deviation_along_m=pl.col("along_m").std().round(),
        estimated=pl.col("estimated").sum(),
    )
    return (
        ways.join(figures, on=WAY, how="left", maintain_order="left")
        .with_columns(pl.col("crossings", "vessels", "estimated").fill_null(0))
        .select(*figures.columns, pl.col("length_m").round())
    )


def slots_of(legs: Legs) -> Ints:
    """The quarters of an hour, counted from 1970, in which there are fixes."""
    return np.unique(legs.seconds // _SLOT_S).astype(np.int64)


def recorded_times(slots: Sequence[Ints], zone: str) -> pl.DataFrame:
    """A `time` in each quarter of an hour of the period, but for the days that have no data."""
    heard = np.unique(np.concatenate(slots))
    every, heard_times = (
        pl.DataFrame({"time": values * _SLOT_S}).select(timed("time"))
        for values in (np.arange(heard[0], heard[-1] + 1), heard)
    )
    day = pl.col("time").dt.convert_time_zone(zone).dt.date()
    return every.filter(day.is_in(heard_times.select(day).to_series().implode()))


def breakdowns(
    crossings: pl.DataFrame, ways: pl.DataFrame, recorded: pl.DataFrame, zone: str
) -> list[Table]:
    """Every hour, weekday and stretch of line has a row, even with no crossing."""

    def counted(name: str, value: pl.Expr, values: pl.Series) -> pl.DataFrame:
        counts = crossings.group_by(*WAY, value.cast(values.dtype).alias(name)).len("crossings")
        every = ways.join(values.to_frame(name), how="cross", maintain_order="left_right")
        return every.join(counts, on=[*WAY, name], how="left", maintain_order="left").select(
            *WAY, name, pl.col("crossings").fill_null(0)
        )

    def averaged(name: str, value: pl.Expr, values: pl.Series, lasts_s: int) -> pl.DataFrame:
        """A period of 16 days has three of some weekdays, and two of the others."""
        days = recorded.group_by(value.cast(values.dtype).alias(name)).agg(
            days=(pl.len() * _SLOT_S / lasts_s).round(2)
        )
        rows = counted(name, value, values).join(days, name, "left", maintain_order="left")
        return rows.with_columns(
            pl.col("days").fill_null(0),
            crossings_a_day=(pl.col("crossings") / pl.max_horizontal("days", 1)).round(2),
        )

    local = pl.col("time").dt.convert_time_zone(zone).dt
    seen = set(crossings["ship_type"].unique())
    kinds = pl.Series([kind for kind in SHIP_TYPES if kind in seen], dtype=pl.String)
    weekday = local.weekday().replace_strict(range(1, 8), _WEEKDAYS, return_dtype=pl.String)
    stretch = (pl.col("along_pct") * _BINS / 100).floor().clip(0, _BINS - 1)
    lateral = counted("stretch", stretch, pl.Series(range(_BINS))).join(
        ways, on=WAY, maintain_order="left"
    )
    middle_m = (pl.col("stretch") + 0.5) * pl.col("length_m") / _BINS
    share = (100 * pl.col("crossings") / pl.col("crossings").sum().over(WAY)).fill_nan(0)
    tables = {
        "by_ship_type": ("By ship type", counted("ship_type", pl.col("ship_type"), kinds)),
        "by_hour": ("By hour", averaged("hour", local.hour(), pl.Series(range(24)), 3600)),
        "by_weekday": ("By weekday", averaged("weekday", weekday, pl.Series(_WEEKDAYS), 86_400)),
        "lateral": (
            "Along the line",
            lateral.select(
                *WAY, middle_m.round(1).alias("along_m"), "crossings", share_pct=share.round(1)
            ),
        ),
    }
    return [Table(name, title, rows, look="data") for name, (title, rows) in tables.items()]


def panels(tables: list[Table], crossings: pl.DataFrame, zone: str) -> list[Panels]:
    """The four breakdowns as one figure, for each of the busiest lines."""
    axes = [
        ("crossings", "ship_type", "Crossings", ""),
        ("hour", "crossings_a_day", f"Hour ({zone})", "Mean crossings in that hour"),
        ("weekday", "crossings_a_day", "", "Mean crossings on that day"),
        ("along_m", "share_pct", "From the line's first point (m)", "Share of the direction (%)"),
    ]
    lines = crossings.group_by("line").len().sort("len", "line", descending=[True, False])
    return [
        Panels(
            f"line_{n}",
            f"Crossings of {line}",
            [
                Chart(t.name, t.title, "bar", t.rows.filter(line=line), *axis, series="direction")
                for t, axis in zip(tables, axes, strict=True)
            ],
        )
        for n, line in enumerate(lines["line"].head(_CHARTED_LINES), 1)
    ]
