"""Sorting more rows than memory holds by vessel.

Rows go to disk in *runs*, each sorted by vessel. A *partition* is a range of vessels, and takes
one slice from each run, so that a vessel's rows keep the order in which they were read.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from wakeline.arrays import offsets_of, runs_of
from wakeline.scale.scratch import Scratch
from wakeline.scale.workers import Workers
from wakeline.tracks.extras import stacked
from wakeline.tracks.ordering import vessel_ranks

MOST_RUNS = 100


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
class Run:
    file: str
    vessels: pl.DataFrame
    """Each `vessel`, with its number of `rows`."""
    first_source: int = 0


def write_run(rows: pl.DataFrame, scratch: Scratch) -> Run:
    ranks = vessel_ranks(rows["vessel"])
    order = np.argsort(ranks.astype(np.min_scalar_type(ranks.max())), kind="stable")
    rows, offsets = rows.rechunk()[order], runs_of(ranks[order])
    vessels = rows["vessel"].gather(offsets[:-1]).cast(pl.String).to_frame()
    return Run(scratch.write(rows), vessels.with_columns(rows=np.diff(offsets)))


def rows_by_vessel(runs: Sequence[Run]) -> pl.DataFrame:
    counts = pl.concat(run.vessels for run in runs)
    return counts.group_by("vessel").agg(pl.col("rows").sum()).sort("vessel")


def plan(runs: Sequence[Run], most_rows: int) -> list[list[Slice]]:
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
    runs: Sequence[Run],
    most_rows: int,
    scratch: Scratch,
    empty: pl.DataFrame,
    workers: Workers,
    progress: Callable[[float], None],
) -> Sequence[Run]:
    """The same rows in runs that each hold few vessels, where there are very many runs.

    Otherwise every partition would take a sliver of every run, and time grow with their product.
    """
    rows = sum(int(run.vessels["rows"].sum()) for run in runs)
    if min(len(runs), rows / most_rows) <= MOST_RUNS:
        return runs
    groups = (runs[first : first + MOST_RUNS] for first in range(0, len(runs), MOST_RUNS))
    pieces = [slices for group in groups for slices in plan(group, most_rows)]
    fewer = list(workers.map(_as_run, pieces, {"scratch": scratch, "empty": empty}, progress))
    discard(runs, scratch)
    return fewer


def _as_run(slices: Sequence[Slice], scratch: Scratch, empty: pl.DataFrame) -> Run:
    return write_run(gather(slices, scratch, empty), scratch)


def discard(runs: Sequence[Run], scratch: Scratch) -> None:
    for run in runs:
        scratch.path(run.file).unlink()


def gather(slices: Sequence[Slice], scratch: Scratch, empty: pl.DataFrame) -> pl.DataFrame:
    """A partition's rows, with the columns of `empty`."""
    # One at a time, since Polars maps each whole file, which counts against `ulimit -v`.
    return stacked([empty, *(piece.scan(scratch, "source").collect() for piece in slices)])
