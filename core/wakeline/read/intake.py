"""Taking in the rows of one file after another, filtered and screened as they come."""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from wakeline.errors import AmbiguityError, NoTracksError, WakelineError, about
from wakeline.hashing import sha256_of
from wakeline.plugin.contract import Batch, Sheet
from wakeline.plugin.registry import Registry
from wakeline.progress import Progress, within
from wakeline.read.blocks import ahead
from wakeline.read.columns import looks_like_tracks, objection, recognise
from wakeline.read.inputs import Input, concerning, files_in, inputs_of
from wakeline.read.options import OF_A_FILE, Answers, ReadOptions
from wakeline.read.parts import Part, parts_of
from wakeline.read.table import batches
from wakeline.tracks.filters import Filter
from wakeline.tracks.particulars import Register
from wakeline.tracks.report import FILTERED, ImportReport, Source
from wakeline.tracks.screening import screen, typed


@dataclass
class Intake:
    options: ReadOptions
    answers: Answers
    keep: Filter
    registry: Registry
    register: Register
    report: ImportReport = field(default_factory=ImportReport)
    pieces: list[pl.DataFrame] = field(default_factory=list)
    _seen: set[Path] = field(default_factory=set)
    _hashing: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1))
    _digests: dict[Path, Future[str]] = field(default_factory=dict)
    _stand_ins: set[str] = field(default_factory=set)

    def take(self, path: Path, progress: Progress) -> None:
        """A file, an archive or a folder. It must hold tracks; whatever else is passed over."""
        files = files_in(path)
        unread = [file for file in files if file.resolve() not in self._seen]
        self._seen.update(file.resolve() for file in unread)
        others: list[tuple[str, WakelineError]] = []
        sources = len(self.report.sources)
        for n, file in enumerate(unread):
            step = within(progress, n / len(unread), (n + 1) / len(unread))
            for member in inputs_of(file, self.registry):
                others += self._take_file(member, step)
        if len(self.report.sources) > sources or len(unread) < len(files):
            self.report.passed_over += [(place, _cause(error)) for place, error in others]
        elif others:
            place, error = max(others, key=lambda other: isinstance(other[1], AmbiguityError))
            raise about(place, error)
        else:
            raise WakelineError(f"{path}: it is empty.")

    def _take_file(self, file: Input, progress: Progress) -> list[tuple[str, WakelineError]]:
        """Returns each part that holds no tracks, with what is wrong with it."""
        progress(0, f"Reading {file.name}")
        others: list[tuple[str, WakelineError]] = []
        parts = parts_of(file, self.options, self.answers, self.keep, self.registry)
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
        report, content, path = self.report, part.content, part.file.path
        if path not in self._digests:
            self._digests[path] = self._hashing.submit(sha256_of, path)
        number, before, rows_read, rows_kept = len(report.sources), report.dropped.copy(), 0, 0
        stand_in, batch = None, None
        if isinstance(content, Sheet):
            content = ahead(batches(content, part.options))
        for batch in content:
            rows_read += batch.fixes.height + sum(batch.dropped.values())
            report.dropped.update(batch.dropped)
            rows = batch.fixes.with_columns(source=pl.lit(number, pl.UInt32))
            if "vessel" not in rows.columns:
                stand_in = stand_in or self._stand_in(part)
                rows = rows.with_columns(vessel=pl.lit(stand_in, pl.Categorical))
            self.pieces.append(rows := screen(self._filtered(typed(rows)), batch.wraps, report))
            rows_kept += rows.height
            # A reader does not know how much is left, so the bar only ever nears its end.
            progress(rows_read / (rows_read + 2e6), f"Reading {part.file.name}: {rows_read:,} rows")
        if batch is None or not rows_read:
            return NoTracksError("it has a header but no rows.")
        dropped = report.dropped - before
        if not rows_kept and not dropped[FILTERED]:
            reason, count = dropped.most_common(1)[0]
            hint = " Positions must be in degrees, or in a GIS file that names its CRS."
            raise WakelineError(
                f"it has no usable rows ({reason}: {count:,}).{hint * ('valid position' in reason)}"
            )
        report.rows_read += rows_read
        report.sources.append(self._source(part, batch, stand_in))
        return None

    def _filtered(self, rows: pl.DataFrame) -> pl.DataFrame:
        self.register.note(rows, every_row=bool(self.keep.ship_types))
        kept = self.register.possibly_of(self.keep.ship_types, self.keep.apply(rows))
        self.report.dropped[FILTERED] += rows.height - kept.height
        return kept

    def _stand_in(self, part: Part) -> str:
        """A table with no vessel column is one vessel's log, and is named after its file."""
        name = f"{Path(part.file.name).stem} {part.sheet}".strip()
        for folder in reversed(Path(part.file.place).absolute().parent.parts):
            if name in self._stand_ins:
                name = f"{folder} {name}"  # as with a data.csv in each vessel's folder
        self._stand_ins.add(name)
        return name

    def _source(self, part: Part, batch: Batch, stand_in: str | None) -> Source:
        path = part.file.path
        settings = part.options.model_dump(include=set(OF_A_FILE[1:]), exclude_none=True)
        return Source(
            path,
            self._digests[path].result(),
            batch.layout,
            batch.columns,
            part.place,
            settings,
            batch.speed_unit_known,
            None if "vessel" in part.options.columns else stand_in,
        )


def _other_than_tracks(part: Part) -> WakelineError | None:
    if not isinstance(sheet := part.content, Sheet):
        return None
    if looks_like_tracks(recognise(sheet.header, part.options.columns)):
        return None
    return objection(sheet.header, part.options.columns)


def _cause(error: WakelineError) -> str:
    return str(error).partition(". ")[0].rstrip(".")
