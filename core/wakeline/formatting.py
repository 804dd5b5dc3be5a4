"""Column names and values as people read them, in the window and in the report."""

from collections.abc import Sequence
from datetime import datetime

import polars as pl
import polars.selectors as cs

WHO = pl.coalesce("name", "vessel")
"""What to call each row's vessel."""
TRIP_TITLE = pl.format("{}, trip {}", WHO, "trip")
COMPASS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")
CLUSTER_NUMBERS = ("cluster", "nearest_cluster", "reverse_cluster")
"""The columns by which a row refers to a cluster."""

_UNITS = {
    **{unit: unit for unit in ("nm", "kn", "min", "m", "s", "h", "kg")},
    "pct": "%",
    "ms2": "m/s²",
    "kw": "kW",
    "kwh": "kWh",
}
_WORDS = {word: word.upper() for word in ("acc", "nmi", "ari", "sse", "kl", "co2", "lstm")}
_NAMES = {
    "k": "k",
    "length": "Vessel length (m)",
    "beam": "Beam (m)",
    "start": "Start (UTC)",
    "end": "End (UTC)",
    "calinski_harabasz": "Calinski-Harabasz",
    "davies_bouldin": "Davies-Bouldin",
}


def for_people(rows: pl.DataFrame, clusters_are_named: bool) -> pl.DataFrame:
    """A table without its geometry, its track numbers, and cluster numbers that names replace."""
    numbers = CLUSTER_NUMBERS if clusters_are_named else ()
    return rows.drop(cs.binary(), cs.by_name("track", *numbers, require_all=False))


def heading(column: str) -> str:
    """`length_nm` becomes "Length (nm)"."""
    *words, last = (_WORDS.get(word, word) for word in column.split("_"))
    text = " ".join([*words, f"({_UNITS[last]})" if words and last in _UNITS else last])
    return _NAMES.get(column, text[:1].upper() + text[1:])


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{('s' if count != 1 else '')}"


def time_text(column: str) -> pl.Expr:
    """A time, for a sentence."""
    return pl.col(column).dt.strftime("%Y-%m-%d %H:%M UTC")


def duration_text(minutes: pl.Expr) -> pl.Expr:
    """A duration, for a sentence."""
    return (
        pl.when(minutes < 120)
        .then(pl.format("{} min", minutes.round().cast(pl.Int64)))
        .when(minutes < 2880)
        .then(pl.format("{} h", (minutes / 60).round(1)))
        .otherwise(pl.format("{} days", (minutes / 1440).round(1)))
    )


def rounded(number: str | pl.Expr) -> pl.Expr:
    """A number, for a sentence."""
    return (
        (pl.col(number) if isinstance(number, str) else number).round().cast(pl.Int64, strict=False)
    )


def legible(name: str) -> str:
    """A file's name may hold bytes that are no text, as one from an old system does."""
    return name.encode(errors="replace").decode()


def first_few(names: Sequence[str], most: int = 5) -> str:
    """As in "a, b and 3 more"."""
    more = len(names) - most
    return ", ".join(names[:most]) + (f" and {more:,} more" if more > 0 else "")


def cell(value: object, digits: int = 6) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case datetime():
            return f"{value:%Y-%m-%d %H:%M:%S}"
        case float():
            return f"{value:.0f}" if abs(value) >= 10**digits else f"{value:.{digits}g}"
    return str(value)


def card_lines(rows: pl.DataFrame) -> list[list[tuple[str, str]]]:
    """For each row the headings and values that its card lists below its name."""
    shown = for_people(rows, True).drop("name", "group", strict=False)
    return [
        [(heading(name), cell(value)) for name, value in row.items() if value is not None]
        for row in shown.iter_rows(named=True)
    ]
