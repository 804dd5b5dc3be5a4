"""From the tools' working columns, with times in seconds, to what people read."""

import polars as pl

from wakeline import Fleet
from wakeline.plugin import Context
from wakeline.tracks.model import TIME
from wakeline.wording import first_few

VESSEL = ("vessel", "name", "ship_type")
OTHER = pl.coalesce("other_name", "other_vessel")


def timed(*columns: str) -> pl.Expr:
    """Seconds as UTC times, to the millisecond."""
    return ((pl.col(*columns) * 1000).round().cast(pl.Int64) * 1000).cast(TIME)


def clock(column: str) -> pl.Expr:
    """A time, for a sentence."""
    return pl.col(column).dt.strftime("%Y-%m-%d %H:%M UTC")


def lasting(minutes: pl.Expr) -> pl.Expr:
    """A duration, for a sentence."""
    return (
        pl.when(minutes < 120)
        .then(pl.format("{} min", minutes.round().cast(pl.Int64)))
        .otherwise(pl.format("{} h", (minutes / 60).round(1)))
    )


def with_vessels(rows: pl.DataFrame, fleet: Fleet, prefix: str = "") -> pl.DataFrame:
    """Add who each row's `track` is or, with a prefix, who its other track is."""
    vessels = fleet.tracks.select("track", *VESSEL).select(pl.all().name.prefix(prefix))
    return rows.join(vessels, on=f"{prefix}track", how="left", maintain_order="left")


def period_s(fleet: Fleet) -> tuple[float, float]:
    """The times of the first fix and of the last."""
    first, last = fleet.report.period or (None, None)
    return (first.timestamp(), last.timestamp()) if first and last else (0.0, 0.0)


def warn_of_unused(names: pl.Series, verb: str, context: Context) -> None:
    """A shape that no vessel comes to is often one in the wrong place."""
    if len(names):
        listed = first_few([f"'{name}'" for name in names])
        context.warn(
            f"No vessel {verb} {listed}. If some should, check on the map where it lies: "
            "its file may have the wrong CRS, or latitude before longitude."
        )


def whole(column: str) -> pl.Expr:
    """A number, for a sentence."""
    return pl.col(column).round().cast(pl.Int64, strict=False)
