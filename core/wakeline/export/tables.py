"""Tables as CSV that a spreadsheet shows as written."""

from pathlib import Path
from typing import IO

import polars as pl
import polars.selectors as cs

from wakeline.results.outputs import charts_of
from wakeline.results.result import Result

TIME_FORMAT = "%Y-%m-%dT%H:%M:%S%.fZ"

_FORMULA = r"^\s*[=+@-]|^[\t\r]"
_NEGATIVE_NUMBER = r"^-\d+(\.\d+)?$"


def write(result: Result, folder: Path) -> None:
    tables = {table.name: table.rows for table in result.tables}
    if result.trips is not None:
        tables["trips"] = result.trips
    for output in result.charts:
        for chart in charts_of(output):  # panels often plot several columns of one table
            if chart is output or not any(chart.rows is rows for rows in tables.values()):
                tables.setdefault(chart.name, chart.rows)
    for name, rows in tables.items():
        write_csv(rows, folder / f"{name}.csv", marked=needs_mark(rows))
    if result.fix_values is not None:
        result.fix_values.write_parquet(folder / "fix_values.parquet")


def plain_columns(rows: pl.DataFrame) -> pl.DataFrame:
    """Without geometry, and with categories as text and durations in seconds, for any format."""
    return rows.drop(cs.binary()).with_columns(
        (cs.categorical() | cs.enum() | cs.by_dtype(pl.Null)).cast(pl.String),
        cs.duration().dt.total_seconds(),
    )


def needs_mark(*tables: pl.DataFrame) -> bool:
    """Without a byte-order mark, Excel garbles any text but ASCII. Some programs stumble on one."""
    texts = (column for rows in tables for column in plain_columns(rows).select(cs.string()))
    return not all(name.isascii() for rows in tables for name in rows.columns) or any(
        (column.str.len_bytes() != column.str.len_chars()).any() for column in texts
    )


def write_csv(
    rows: pl.DataFrame,
    path: Path | IO[bytes],
    separator: str = ",",
    header: bool = True,
    marked: bool = False,
) -> None:
    """Text that starts like a formula gains an apostrophe, in the header too."""
    rows = plain_columns(rows).with_columns(_as_text(cs.string().as_expr()).name.keep())
    rows.columns = pl.select(_as_text(pl.lit(pl.Series(rows.columns)))).to_series().to_list()
    rows.write_csv(
        path,
        include_header=header,
        include_bom=marked,
        separator=separator,
        datetime_format=TIME_FORMAT,
    )


def _as_text(text: pl.Expr) -> pl.Expr:
    risky = text.str.contains(_FORMULA) & ~text.str.contains(_NEGATIVE_NUMBER)
    return pl.when(~risky).then(text).otherwise("'" + text)
