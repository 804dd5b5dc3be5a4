"""Taking in the rows of one file, filtered and screened as they come."""

from collections import Counter
from collections.abc import Callable, Container, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

import polars as pl

from wakeline.errors import NoTracksError, WakelineError
from wakeline.hashing import sha256_of
from wakeline.plugin.contract import Batch, Sheet
from wakeline.progress import Progress
from wakeline.read.blocks import ahead
from wakeline.read.columns import looks_like_tracks, objection, recognise
from wakeline.read.haul import Haul, Terms
from wakeline.read.inputs import Input, concerning, inputs_of
from wakeline.read.layouts import CONVERTED
from wakeline.read.margin import needed_rows, reach_of
from wakeline.read.options import OF_A_FILE
from wakeline.read.parts import Part, parts_of
from wakeline.read.table import batches
from wakeline.threads import helpers
from wakeline.tracks.dates import rows_by_day, with_days
from wakeline.tracks.report import FILTERED, Source
from wakeline.tracks.screening import screen, typed
from wakeline.wording import legible


@dataclass
class Intake:
    terms: Terms
    haul: Haul
    stand_ins: set[str]
    """The names that files with no vessel column have taken."""
    room_bytes: float
    """Beyond this, the rows go to disk."""
    make_room: Callable[[], None] = lambda: None
    """Sends the rows of the files before this one there too."""
    _hashing: Executor = field(default_factory=helpers)
    _digest: Future[str] | None = None

    def take(self, path: Path, progress: Progress) -> Haul:
        for member in inputs_of(path, self.terms.registry):
            self.haul.others += self._take_file(member, progress)
        if self.haul.spilled:
            self.haul.spill()
        return self.haul

    def _take_file(self, file: Input, progress: Progress) -> list[tuple[str, WakelineError]]:
        """Returns each part that holds no tracks, with what is wrong with it."""
        progress(0, f"Reading {file.name}")
        others: list[tuple[str, WakelineError]] = []
        terms = self.terms
        parts = parts_of(file, terms.options, terms.answers, reach_of(terms.keep), terms.registry)
        while True:
            with concerning(file.place):
                try:
                    part = next(parts, None)
                except NoTracksError as error:
                    return [*others, (file.place, error)]
            if part is None:
                return others
            with concerning(part.place):
                if fault := _other_than_tracks(part) or self._take_part(part, progress):
                    others.append((part.place, fault))

    def _take_part(self, part: Part, progress: Progress) -> WakelineError | None:
        report, content = self.haul.report, part.content
        self._digest = self._digest or self._hashing.submit(sha256_of, part.file.path)
        number, before, rows_read, rows_kept = len(report.sources), report.dropped.copy(), 0, 0
        stand_in, batch, gives_trips, days = None, None, False, Counter[int]()
        if isinstance(content, Sheet):
            content = ahead(batches(content, part.options))
        for batch in content:
            rows_read += batch.fixes.height + sum(batch.dropped.values())
            report.dropped.update(batch.dropped)
            rows = batch.fixes.with_columns(source=pl.lit(number, pl.UInt32))
            if "vessel" not in rows.columns:
                stand_in = stand_in or self._stand_in(part)
                rows = rows.with_columns(vessel=pl.lit(stand_in, pl.Categorical))
            days += rows_by_day(rows := typed(rows))
            self._keep(rows := screen(self._filtered(rows), batch.wraps, report))
            gives_trips |= "trip" in rows.columns and rows["trip"].count() > 0
            rows_kept += rows.height
            # A reader does not know how much is left, so the bar only ever nears its end.
            progress(rows_read / (rows_read + 2e6), f"Reading {part.file.name}: {rows_read:,} rows")
        if batch is None or not rows_read:
            return NoTracksError("it has a header but no rows.")
        dropped = report.dropped - before
        if not rows_kept and not dropped[FILTERED] and dropped:
            reason, count = dropped.most_common(1)[0]
            hint = " Positions must be in degrees, or in a GIS file that names its CRS."
            raise WakelineError(
                f"it has no usable rows ({reason}: {count:,}).{hint * ('valid position' in reason)}"
            )
        report.rows_read += rows_read
        source = _source(part, batch, self._digest.result(), stand_in, gives_trips)
        report.sources.append(with_days(source, days))
        return None

    def _keep(self, rows: pl.DataFrame) -> None:
        haul = self.haul
        haul.hold.add(rows)
        if haul.held_bytes > self.room_bytes:
            self.make_room()
            haul.spill()
            self.room_bytes = self.terms.run_bytes

    def _filtered(self, rows: pl.DataFrame) -> pl.DataFrame:
        keep, register = self.terms.keep, self.haul.register
        register.note(rows, every_row=bool(keep.ship_types))
        kept = register.possibly_of(keep.ship_types, needed_rows(rows, keep))
        self.haul.report.dropped[FILTERED] += rows.height - kept.height
        return kept

    def _stand_in(self, part: Part) -> str:
        """A table with no vessel column is one vessel's log, and is named after its file."""
        own = f"{Path(part.file.name).stem} {part.sheet}".strip()
        folders = map(legible, reversed(Path(part.file.place).absolute().parent.parts))
        # The folders tell apart a data.csv in each vessel's folder.
        choices = list(accumulate(folders, lambda name, folder: f"{folder} {name}", initial=own))
        self.haul.name_choices.append(choices)
        self.stand_ins.add(name := first_free(choices, self.stand_ins))
        return name


def first_free(names: Sequence[str], taken: Container[str]) -> str:
    return next((name for name in names if name not in taken), names[-1])


def _source(
    part: Part, batch: Batch, sha256: str, stand_in: str | None, gives_trips: bool
) -> Source:
    return Source(
        part.file.path,
        sha256,
        batch.layout,
        batch.columns,
        part.place,
        part.options.model_dump(include=set(OF_A_FILE[1:]), exclude_none=True),
        batch.speed_unit_known,
        None if "vessel" in part.options.columns else stand_in,
        gives_trips,
        list(batch.assumed),
        batch.marks_stations,
        batch.layout == CONVERTED,
    )


def _other_than_tracks(part: Part) -> WakelineError | None:
    if not isinstance(sheet := part.content, Sheet):
        return None
    if looks_like_tracks(sheet.header, chosen := part.options.columns):
        return None
    return objection(sheet.header, chosen, recognise(sheet.header, chosen))
