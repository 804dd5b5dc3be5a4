"""Screened rows waiting to be assembled: in memory while there is room, and then in runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from wakeline.scale.runs import Run, write_run
from wakeline.scale.scratch import Scratch
from wakeline.tracks.extras import stacked, vocabulary
from wakeline.tracks.model import ROW_SCHEMA

ROW_WORK_BYTES = 130
"""What assembling a row takes beside the row itself."""

_RUN_ROWS = 2_000_000


def cost_bytes(rows: pl.DataFrame) -> float:
    widths = (8 if kind in (pl.Float64, pl.Datetime) else 4 for kind in rows.dtypes)
    return rows.height * (sum(widths) + ROW_WORK_BYTES)


@dataclass(eq=False)
class Hold:
    scratch: Scratch
    pieces: list[pl.DataFrame] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    held_bytes: float = 0
    """The memory that the pieces will take to assemble."""
    empty: pl.DataFrame = field(default_factory=pl.DataFrame)
    """The columns of the runs."""
    words: pl.DataFrame = field(default_factory=lambda: vocabulary(pl.DataFrame()))
    """The `vocabulary` of the runs."""

    def add(self, rows: pl.DataFrame) -> None:
        self.pieces.append(rows)
        self.held_bytes += cost_bytes(rows)

    def take_over(self, other: "Hold", first_source: int) -> None:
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
