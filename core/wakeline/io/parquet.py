"""Parquet and GeoParquet files."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from wakeline.errors import WakelineError, cause_of
from wakeline.io.options import ReadOptions
from wakeline.plugin.contract import Sheet
from wakeline.tracks.filters import Filter

_BATCH_ROWS = 500_000


def read(path: Path, options: ReadOptions, keep: Filter) -> Iterator[Sheet]:
    with _opened(path) as file:
        names, geo = file.schema_arrow.names, (file.metadata.metadata or {}).get(b"geo")

    def rows() -> Iterator[pl.DataFrame]:
        with _opened(path) as file:
            for piece in file.iter_batches(_BATCH_ROWS):
                piece.validate(full=True)
                # Rebuilt without its metadata, since Polars warns of GeoArrow's types.
                yield pl.DataFrame(pa.table(piece.columns, names))

    if geo is None:
        yield Sheet(names, rows, "Parquet")
        return

    from wakeline.io.points import Points, from_wkb, point_sheet  # pyproj is slow to import

    with _opened(path):
        geometry = json.loads(geo)["primary_column"]
        crs = json.loads(geo)["columns"][geometry].get("crs")
        names.index(geometry)

    def features() -> Iterator[Points]:
        for table in rows():
            match (column := table[geometry]).dtype:
                case pl.Binary:
                    yield table, *from_wkb(column)
                case pl.Struct:
                    x, y = column.struct.unnest()[:, :2].to_numpy().T
                    yield table, x, y
                case _:
                    raise WakelineError("it has no points. Lines carry no time for each position.")

    yield point_sheet([name for name in names if name != geometry], features, crs, "GeoParquet")


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    with path.open("rb") as stream:
        try:
            yield pq.ParquetFile(stream)
        except (
            pa.ArrowException,
            pl.exceptions.PolarsError,
            pl.exceptions.PanicException,
            OSError,
            ValueError,
            KeyError,
        ) as error:
            raise WakelineError(
                f"it cannot be read as Parquet ({cause_of(error)}). Save it again."
            ) from error
