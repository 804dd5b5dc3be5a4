"""What `wakeline convert` writes: the cleaned fixes as one file, and the dropped rows."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path

import polars as pl

from wakeline.atomic import replacing
from wakeline.compute.scratch import Scratch
from wakeline.errors import WakelineError
from wakeline.export.tables import needs_mark, plain_columns, write_csv
from wakeline.io.layouts import CONVERTED_COLUMNS
from wakeline.progress import Progress, silent
from wakeline.project import SUFFIX, Project, is_project, save_project
from wakeline.project.file import holds_work
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.model import AT_EDGE, FIX_SCHEMA, Tracks, reported
from wakeline.tracks.report import ImportReport

SUFFIXES = (".csv", ".parquet", ".gpkg", ".geojson", SUFFIX)

_POINTS = 2000
_SORTED_ROWS = 2_000_000


def check_target(path: Path, sources: list[Path], suffixes: tuple[str, ...] = SUFFIXES) -> None:
    if path.suffix.lower() not in suffixes:
        raise WakelineError(f"{path}: the output must end in {' or '.join(suffixes)}.")
    if path.exists() and any(source.exists() and path.samefile(source) for source in sources):
        raise WakelineError(
            f"{path}: this is also an input, and would be lost. Choose another name."
        )
    if is_project(path) and path.exists() and holds_work(path):
        raise WakelineError(
            f"{path}: its runs, notes or imports would be lost. Choose another name."
        )


def write_dropped(report: ImportReport, path: Path) -> None:
    check_target(path, report.files, (".csv",))
    with replacing(path) as scratch:
        marked = not all(source.name.isascii() for source in report.sources)
        marked = marked or any(map(needs_mark, report.dropped_pieces()))
        _write_csv(report.dropped_by_file(), scratch, marked)


def write_fixes(fleet: Fleet, path: Path, progress: Progress = silent, full: bool = False) -> None:
    """With `full`, also the heading, draught, status and size, where the data has them."""
    check_target(path, fleet.report.files)
    if is_project(path):
        save_project(Project(fleet), path, progress)
        return

    more: list[str] = [
        name for name in ("heading", "draught", "status") if full and name in fleet.columns
    ]
    more += [name for name in ("length", "beam") if full and fleet.tracks[name].count()]

    def pieces() -> Iterator[pl.DataFrame]:
        rows = fleet.map(_flat, {"more": more}, lambda done: progress(done, f"Writing {path.name}"))
        return rows if fleet.tracks["vessel"].is_sorted() else _by_vessel(rows)

    suffix = path.suffix.lower()
    with replacing(path) as scratch:
        if suffix == ".csv":
            _write_csv(pieces(), scratch, needs_mark(fleet.tracks, fleet.trips.select("trip")))
        elif suffix == ".parquet":
            _write_parquet(pieces(), scratch)
        else:
            _write_points(pieces, scratch)


def _write_csv(pieces: Iterable[pl.DataFrame], path: Path, marked: bool) -> None:
    with path.open("wb") as file:
        for n, rows in enumerate(pieces):
            write_csv(rows, file, header=not n, marked=marked and not n)


def _write_parquet(pieces: Iterator[pl.DataFrame], path: Path) -> None:
    import pyarrow.parquet as pq

    first, names = next(pieces), ["vessel", "trip", "ship_type", "name"]
    schema = first.to_arrow().schema
    with (
        path.open("wb") as file,
        pq.ParquetWriter(file, schema, compression="zstd", use_dictionary=names) as writer,
    ):
        for rows in chain([first], pieces):
            writer.write_table(rows.to_arrow())


def _write_points(pieces: Callable[[], Iterator[pl.DataFrame]], path: Path) -> None:
    import shapely

    from wakeline.export.features import Features
    from wakeline.export.gis import write_batches  # GDAL is slow to import

    def batches() -> Iterator[Features]:
        for rows in (
            some for piece in pieces() for some in plain_columns(piece).iter_slices(_POINTS)
        ):
            points = shapely.points(rows["lon"].to_numpy(), rows["lat"].to_numpy())
            points[rows["lon"].is_null().to_numpy()] = None
            yield Features(rows, points)

    write_batches(batches, path, "fixes")


def _by_vessel(pieces: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """A project numbers the tracks of later imports after the others, out of the vessels' order."""
    from wakeline.store.external_sort import RowBuffer, gather, plan  # imports numba

    buffer = RowBuffer(Scratch())
    for rows in pieces:
        buffer.add(rows.with_columns(pl.col("vessel").cast(pl.Categorical), source=0))
        if sum(piece.height for piece in buffer.pieces) > _SORTED_ROWS:
            buffer.spill()
    if buffer.runs:
        buffer.spill()
    partitions = (
        (gather(some, buffer.scratch, buffer.empty) for some in plan(buffer.runs, _SORTED_ROWS))
        if buffer.runs
        else [buffer.drained()]
    )
    for rows in partitions:
        yield (
            rows.drop("source")
            .cast({"vessel": pl.String})
            .sort("vessel", "time", maintain_order=True)
        )


def _flat(tracks: Tracks, more: list[str]) -> pl.DataFrame:
    rows = reported(
        tracks.fixes.select(*FIX_SCHEMA, pl.col(f"^{AT_EDGE}$"), tracks.trip_of_fixes())
    )
    rows = rows.join(tracks.tracks.drop("draught"), on="track", how="left", maintain_order="left")
    if tracks.tracks["vessel"].is_duplicated().any():
        rows = rows.sort("vessel", "time", maintain_order=True)
    return rows.select(*CONVERTED_COLUMNS, *more).with_columns(
        pl.col("lon", "lat").round(7), pl.col("sog").round(6)
    )
