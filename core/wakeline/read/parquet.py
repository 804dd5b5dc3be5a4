"""Parquet files."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from wakeline.errors import WakelineError
from wakeline.plugin.contract import Batch
from wakeline.read.options import ReadOptions
from wakeline.read.table import batches
from wakeline.tracks.filters import Filter

_BATCH_ROWS = 500_000


def read(path: Path, options: ReadOptions, keep: Filter) -> Iterator[Batch]:
    try:
        scan = pl.scan_parquet(path.resolve(), glob=False)
        rows = scan.select(pl.len()).collect().item()
        tables = (scan.slice(start, _BATCH_ROWS).collect() for start in range(0, rows, _BATCH_ROWS))
        yield from batches(scan.collect_schema().names(), tables, "Parquet", options, keep)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0]
        raise WakelineError(f"it cannot be read as Parquet ({cause}). Save it again.") from error
