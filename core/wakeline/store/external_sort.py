"""Sorting more rows than memory holds by vessel.

Rows wait in a buffer, and go to disk in *runs* that are each sorted by vessel. A *partition* is a
range of vessels. It takes one slice from each run, so a vessel's rows keep their order.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from wakeline.arrays import offsets_of, runs_of
from wakeline.clean.deduplicate import vessel_ranks
from wakeline.clean.extra_columns import stacked, vocabulary
from wakeline.compute.scratch import Scratch
from wakeline.compute.workers import Workers
from wakeline.tracks.model import ROW_SCHEMA

MAX_RUNS = 100


class Slice(NamedTuple):
    """Some rows of a scratch file, whose sources or tracks are numbered from `shift` on."""

    file: str
    start: int
    rows: int
    shift: int

    def scan(self, scratch: Scratch, numbered: str) -> pl.LazyFrame:
        rows = scratch.scan(self.file).slice(self.start, self.rows)
        return rows.with_columns(pl.col(numbered) + self.shift)


@dataclass(frozen=True, eq=False)
class SortedRun:
    file: str
    vessels: pl.DataFrame
    """Each `vessel`, with its number of `rows`."""
    first_source: int = 0


def write_run(rows: pl.DataFrame, scratch: Scratch) -> SortedRun:
    ranks = vessel_ranks(rows["vessel"])
    order = np.argsort(ranks.astype(np.min_scalar_type(ranks.max())), kind="stable")
    rows, offsets = rows.rechunk()[order], runs_of(ranks[order])
    vessels = rows["vessel"].gather(offsets[:-1]).cast(pl.String).to_frame()
    return SortedRun(scratch.write(rows), vessels.with_columns(rows=np.diff(offsets)))


def rows_by_vessel(runs: Sequence[SortedRun]) -> pl.DataFrame:
    counts = pl.concat(run.vessels for run in runs)
    return counts.group_by("vessel").agg(pl.col("rows").sum()).sort("vessel")


def plan(runs: Sequence[SortedRun], most_rows: int) -> list[list[Slice]]:
    """The partitions, in vessel order. Only one that is a single vessel exceeds `most_rows`."""
    vessels = rows_by_vessel(runs)
    offsets, cuts = offsets_of(vessels["rows"].to_numpy()), [0]
    while cuts[-1] < vessels.height:
        fitting = np.searchsorted(offsets, offsets[cuts[-1]] + most_rows, side="right") - 1
        cuts.append(max(int(fitting), cuts[-1] + 1))
    firsts = vessels["vessel"].gather(cuts[:-1])
    partitions: list[list[Slice]] = [[] for _ in firsts]
    for run in runs:
        places = run.vessels["vessel"].search_sorted(firsts, side="left").to_numpy()
        bounds = offsets_of(run.vessels["rows"].to_numpy())[np.append(places, run.vessels.height)]
        for n in np.flatnonzero(np.diff(bounds)):
            start, stop = int(bounds[n]), int(bounds[n + 1])
            partitions[n].append(Slice(run.file, start, stop - start, run.first_source))
    return partitions


def merged(
    runs: Sequence[SortedRun],
    most_rows: int,
    scratch: Scratch,
    empty: pl.DataFrame,
    workers: Workers,
    progress: Callable[[float], None],
) -> Sequence[SortedRun]:
    """The same rows in runs that each hold few vessels, where there are very many runs.

    Otherwise every partition would take a sliver of every run, and time grow with their product.
    """
    rows = sum(int(run.vessels["rows"].sum()) for run in runs)
    if min(len(runs), rows / most_rows) <= MAX_RUNS:
        return runs
    groups = (runs[first : first + MAX_RUNS] for first in range(0, len(runs), MAX_RUNS))
    pieces = [slices for group in groups for slices in plan(group, most_rows)]
    fewer = list(workers.map(_as_run, pieces, {"scratch": scratch, "empty": empty}, progress))
    discard(runs, scratch)
    return fewer


def _as_run(slices: Sequence[Slice], scratch: Scratch, empty: pl.DataFrame) -> SortedRun:
    return write_run(gather(slices, scratch, empty), scratch)


def discard(runs: Sequence[SortedRun], scratch: Scratch) -> None:
    for run in runs:
        scratch.path(run.file).unlink()


def gather(slices: Sequence[Slice], scratch: Scratch, empty: pl.DataFrame) -> pl.DataFrame:
    """A partition's rows, with the columns of `empty`."""
    # One at a time, since Polars maps each whole file, which counts against `ulimit -v`.
    return stacked([empty, *(piece.scan(scratch, "source").collect() for piece in slices)])


ROW_WORK_BYTES = 130
"""What assembling a row takes beside the row itself."""

_RUN_ROWS = 2_000_000


def cost_bytes(rows: pl.DataFrame) -> float:
    widths = (8 if kind in (pl.Float64, pl.Datetime) else 4 for kind in rows.dtypes)
    return rows.height * (sum(widths) + ROW_WORK_BYTES)


@dataclass(eq=False)
class RowBuffer:
    scratch: Scratch
    pieces: list[pl.DataFrame] = field(default_factory=list)
    runs: list[SortedRun] = field(default_factory=list)
    held_bytes: float = 0
    """The memory that the pieces will take to assemble."""
    empty: pl.DataFrame = field(default_factory=pl.DataFrame)
    """The columns of the runs."""
    words: pl.DataFrame = field(default_factory=lambda: vocabulary(pl.DataFrame()))
    """The `vocabulary` of the runs."""

    def add(self, rows: pl.DataFrame) -> None:
        self.pieces.append(rows)
        self.held_bytes += cost_bytes(rows)

    def merge(self, other: "RowBuffer", first_source: int) -> None:
        """Add another's rows after these, with their sources numbered on."""
        for rows in other.pieces:
            self.add(rows.with_columns(pl.col("source") + first_source))
        other.pieces.clear()
        if other.empty.width:
            self.spill()
            self.runs += [replace(run, first_source=first_source) for run in other.runs]
            self._describe(other.empty, other.words)

    def each(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        """These columns of all the rows, a piece at a time. A speed log's positions are null."""
        on_disk = (
            self.scratch.scan(run.file).with_columns(pl.col("source") + run.first_source)
            for run in self.runs
        )
        for rows in (*on_disk, *(piece.lazy() for piece in self.pieces)):
            absent = set(columns) - set(rows.collect_schema())
            nulls = (pl.lit(None, ROW_SCHEMA[name]).alias(name) for name in absent)
            yield rows.with_columns(nulls).select(columns).collect()

    def drained(self, most_rows: float = float("inf")) -> pl.DataFrame:
        """The first pieces as one table, no longer held here."""
        count = rows = 0
        while count < len(self.pieces) and rows < most_rows:
            count, rows = count + 1, rows + self.pieces[count].height
        taken, self.pieces = self.pieces[:count], self.pieces[count:]
        self.held_bytes -= sum(map(cost_bytes, taken))
        return stacked(taken)

    def spill(self) -> None:
        while self.pieces:
            rows = self.drained(_RUN_ROWS)
            self._describe(rows.clear(), vocabulary(rows))
            if rows.height:
                self.runs.append(write_run(rows, self.scratch))

    def _describe(self, empty: pl.DataFrame, words: pl.DataFrame) -> None:
        self.empty = stacked([self.empty, empty]) if self.empty.width else empty
        self.words = vocabulary(pl.DataFrame(), self.words, words)
