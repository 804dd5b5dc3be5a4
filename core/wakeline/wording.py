"""Column names and values as people read them, in the window and in the report."""

from datetime import datetime

import polars as pl
import polars.selectors as cs

_UNITS = {"nm": "nm", "kn": "kn", "min": "min", "m": "m", "s": "s", "pct": "%"}
_NAMES = {
    "acc": "ACC",
    "nmi": "NMI",
    "ari": "ARI",
    "k": "k",
    "start": "Start (UTC)",
    "end": "End (UTC)",
}


def for_people(rows: pl.DataFrame, clusters_are_named: bool) -> pl.DataFrame:
    """A table without its geometry, its track numbers, and cluster numbers that names replace."""
    numbers = ("cluster", "nearest_cluster", "reverse_cluster") if clusters_are_named else ()
    return rows.drop(cs.binary(), cs.by_name("track", *numbers, require_all=False))


def heading(column: str) -> str:
    """`length_nm` becomes "Length (nm)"."""
    *words, last = column.split("_")
    text = " ".join([*words, f"({_UNITS[last]})" if words and last in _UNITS else last])
    return _NAMES.get(column, text[:1].upper() + text[1:])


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
