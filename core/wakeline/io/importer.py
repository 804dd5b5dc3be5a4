"""From files to validated rows, in this process or on workers.

Each file is read in batches, which are filtered and validated as they come.
"""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field, replace
from itertools import accumulate
from pathlib import Path

import polars as pl

from wakeline.clean.dates import rows_by_day, with_days
from wakeline.clean.validation import typed, validate_rows
from wakeline.clean.vessel_registry import VesselRegistry
from wakeline.compute.scratch import Scratch
from wakeline.compute.workers import Workers
from wakeline.errors import AmbiguityError, NothingNewError, NoTracksError, WakelineError, about
from wakeline.formatting import legible
from wakeline.hashing import sha256_of
from wakeline.io.blocks import prefetch
from wakeline.io.columns import looks_like_tracks, objection, recognise
from wakeline.io.dispatch import FileSection, sections_of
from wakeline.io.inputs import Input, concerning, files_in, inputs_of
from wakeline.io.layouts import CONVERTED
from wakeline.io.margin import needed_rows, reach_of
from wakeline.io.options import OF_A_FILE, Answers, ReadOptions
from wakeline.io.table import batches
from wakeline.plugin.contract import Batch, Sheet
from wakeline.plugin.registry import Registry
from wakeline.progress import Progress, silent, within
from wakeline.store.external_sort import (
    RowBuffer,
)
from wakeline.threads import thread_pool
from wakeline.tracks.filters import Filter
from wakeline.tracks.report import FILTERED, ImportReport, InputFile


@dataclass(frozen=True, eq=False)
class Earlier:
    """What a project knows from its earlier imports."""

    files: frozenset[Path] = frozenset()
    """Those that it already holds, resolved. They are passed over."""
    stand_ins: frozenset[str] = frozenset()
    """The names that files with no vessel column have taken."""
    fleet_table: pl.DataFrame | None = None


@dataclass(frozen=True, eq=False)
class ImportConfig:
    """Settings shared by all the files of one import."""

    options: ReadOptions
    answers: Answers
    keep: Filter
    registry: Registry
    vessels_known: VesselRegistry
    """It holds only the fleet list."""
    scratch: Scratch
    run_bytes: float
    """How much is gathered in memory between two writes, once the rows go to disk."""
    earlier: Earlier


@dataclass(eq=False)
class ReadResult:
    """The validated rows of some files, with their report."""

    buffer: RowBuffer
    vessels_known: VesselRegistry
    report: ImportReport = field(default_factory=ImportReport)
    others: list[tuple[str, WakelineError]] = field(default_factory=list)
    """Each part that holds no tracks, with what is wrong with it."""
    name_choices: list[list[str]] = field(default_factory=list)
    """For each table with no vessel column, the names that its vessel may take, best first."""
    spilled: bool = False

    @staticmethod
    def empty(config: ImportConfig) -> "ReadResult":
        return ReadResult(RowBuffer(config.scratch), config.vessels_known.afresh())

    @property
    def held_bytes(self) -> float:
        return self.buffer.held_bytes + self.report.listed_bytes

    def spill(self) -> None:
        """Send what is in memory to disk."""
        self.buffer.spill()
        self.report.set_aside(self.buffer.scratch)
        self.spilled = True

    def merge(self, other: "ReadResult") -> None:
        """Add what the next file gave."""
        self.buffer.merge(other.buffer, len(self.report.sources))
        self.vessels_known.merge(other.vessels_known)
        self.report.merge(other.report)
        self.spilled |= other.spilled


@dataclass
class FileImporter:
    config: ImportConfig
    result: ReadResult
    stand_ins: set[str]
    """The names that files with no vessel column have taken."""
    room_bytes: float
    """Beyond this, the rows go to disk."""
    make_room: Callable[[], None] = lambda: None
    """Sends the rows of the files before this one there too."""
    _hashing: Executor = field(default_factory=thread_pool)
    _digest: Future[str] | None = None

    def take(self, path: Path, progress: Progress) -> ReadResult:
        for member in inputs_of(path, self.config.registry):
            self.result.others += self._take_file(member, progress)
        if self.result.spilled:
            self.result.spill()
        return self.result

    def _take_file(self, file: Input, progress: Progress) -> list[tuple[str, WakelineError]]:
        """Returns each part that holds no tracks, with what is wrong with it."""
        progress(0, f"Reading {file.name}")
        others: list[tuple[str, WakelineError]] = []
        config = self.config
        parts = sections_of(
            file, config.options, config.answers, reach_of(config.keep), config.registry
        )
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

    def _take_part(self, part: FileSection, progress: Progress) -> WakelineError | None:
        report, content = self.result.report, part.content
        self._digest = self._digest or self._hashing.submit(sha256_of, part.file.path)
        number, before, rows_read, rows_kept = len(report.sources), report.dropped.copy(), 0, 0
        stand_in, batch, gives_trips, days = None, None, False, Counter[int]()
        if isinstance(content, Sheet):
            content = prefetch(batches(content, part.options))
        for batch in content:
            rows_read += batch.fixes.height + sum(batch.dropped.values())
            report.dropped.update(batch.dropped)
            rows = batch.fixes.with_columns(source=pl.lit(number, pl.UInt32))
            if "vessel" not in rows.columns:
                stand_in = stand_in or self._stand_in(part)
                rows = rows.with_columns(vessel=pl.lit(stand_in, pl.Categorical))
            days += rows_by_day(rows := typed(rows))
            self._keep(
                rows := validate_rows(self._filtered(rows, batch.columns), batch.wraps, report)
            )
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
            hint = hint if "valid position" in reason else ""
            raise WakelineError(f"it has no usable rows ({reason}: {count:,}).{hint}")
        report.rows_read += rows_read
        source = _input_file(part, batch, self._digest.result(), stand_in, gives_trips)
        report.sources.append(with_days(source, days))
        return None

    def _keep(self, rows: pl.DataFrame) -> None:
        result = self.result
        result.buffer.add(rows)
        if result.held_bytes > self.room_bytes:
            self.make_room()
            result.spill()
            self.room_bytes = self.config.run_bytes

    def _filtered(self, rows: pl.DataFrame, columns: Mapping[str, str]) -> pl.DataFrame:
        keep, vessels_known = self.config.keep, self.result.vessels_known
        vessels_known.note(rows, columns, every_row=bool(keep.ship_types))
        kept = vessels_known.possibly_of(keep.ship_types, needed_rows(rows, keep))
        self.result.report.dropped[FILTERED] += rows.height - kept.height
        return kept

    def _stand_in(self, part: FileSection) -> str:
        """A table with no vessel column is one vessel's log, and is named after its file."""
        own = f"{Path(part.file.name).stem} {part.sheet}".strip()
        folders = map(legible, reversed(Path(part.file.place).absolute().parent.parts))
        # The folders tell apart a data.csv in each vessel's folder.
        choices = list(accumulate(folders, lambda name, folder: f"{folder} {name}", initial=own))
        self.result.name_choices.append(choices)
        self.stand_ins.add(name := first_free(choices, self.stand_ins))
        return name


def first_free(names: Sequence[str], taken: Container[str]) -> str:
    return next((name for name in names if name not in taken), names[-1])


def _input_file(
    part: FileSection, batch: Batch, sha256: str, stand_in: str | None, gives_trips: bool
) -> InputFile:
    return InputFile(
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
        size=part.file.path.stat().st_size,
        header=part.key,
        chosen=part.options.columns,
    )


def _other_than_tracks(part: FileSection) -> WakelineError | None:
    if not isinstance(sheet := part.content, Sheet):
        return None
    if looks_like_tracks(sheet.header, chosen := part.options.columns):
        return None
    return objection(sheet.header, chosen, recognise(sheet.header, chosen))


def read_rows(
    given: Sequence[Path],
    config: ImportConfig,
    room_bytes: float,
    workers: Workers | None,
    progress: Progress,
) -> ReadResult:
    """Each file, archive or folder must hold tracks; whatever else is in it is passed over."""
    groups = list(_groups(given, set(config.earlier.files)))
    files = [file for _, unread, _ in groups for file in unread]
    total = ReadResult.empty(config)
    if workers:
        results = iter(_on_workers(files, config, workers, progress))
    else:
        results = _in_turn(files, config, room_bytes, total, progress)
    for path, unread, repeats in groups:
        sources, others = len(total.report.sources), []
        for _ in unread:
            total.merge(result := next(results))
            others += result.others
        if len(total.report.sources) > sources or repeats:
            total.report.passed_over += [(place, _cause(error)) for place, error in others]
        elif others:
            place, error = max(others, key=lambda other: isinstance(other[1], AmbiguityError))
            raise about(place, error)
        else:
            raise WakelineError(f"{path}: it is empty, or holds only what Wakeline exported.")
    if not total.report.sources:
        raise NothingNewError(f"{given[0]}: the project already holds all of its tracks.")
    if total.spilled:
        total.spill()
    return total


def _groups(given: Iterable[Path], seen: set[Path]) -> Iterator[tuple[Path, list[Path], bool]]:
    """Each path, its files that no earlier path had, and whether it has others too."""
    for path in given:
        with concerning(path):
            files = files_in(path)
        unread = [file for file in files if file.resolve() not in seen]
        seen.update(file.resolve() for file in unread)
        yield path, unread, len(unread) < len(files)


def _in_turn(
    files: Sequence[Path],
    config: ImportConfig,
    room_bytes: float,
    total: ReadResult,
    progress: Progress,
) -> Iterator[ReadResult]:
    stand_ins = set(config.earlier.stand_ins)
    for n, file in enumerate(files):
        # Once on disk, small files are still gathered here, so that they make few runs.
        room = config.run_bytes if total.spilled else room_bytes
        importer = FileImporter(
            config, ReadResult.empty(config), stand_ins, room - total.held_bytes, total.spill
        )
        yield importer.take(file, within(progress, n / len(files), (n + 1) / len(files)))


@dataclass(frozen=True)
class _ReadTask:
    """A file for a worker to read."""

    path: Path
    size: int
    stand_ins: frozenset[str] = frozenset()


def _on_workers(
    files: Sequence[Path], config: ImportConfig, workers: Workers, progress: Progress
) -> list[ReadResult]:
    def read(tasks: Sequence[_ReadTask], start: float, end: float) -> Iterator[ReadResult]:
        step = within(progress, start, end)
        return workers.map(
            _read_task, tasks, {"config": config}, lambda done: step(done, "Reading on the workers")
        )

    tasks = []
    for file in files:
        with concerning(file):
            tasks.append(_ReadTask(file.absolute(), file.stat().st_size))
    results = list(read(tasks, 0, 0.95))

    # No worker knew which names the files before its own had taken, so some must read again.
    taken = set(config.earlier.stand_ins)
    again = {}
    for n, result in enumerate(results):
        if clashes := taken.intersection(name for names in result.name_choices for name in names):
            again[n] = replace(tasks[n], stand_ins=frozenset(clashes))
        for names in result.name_choices:
            taken.add(first_free(names, taken))
    for n, result in zip(again, read(list(again.values()), 0.95, 1), strict=False):
        results[n] = result
    for result, file in zip(results, files, strict=True):
        _name_as_given(result, file)
    return results


def _read_task(task: _ReadTask, config: ImportConfig) -> ReadResult:
    if not task.path.is_file() or task.path.stat().st_size != task.size:
        raise WakelineError(
            f"{task.path}: a worker cannot see this file, or sees another by its name. "
            "Put the files on a disk that every worker reaches by the same path."
        )
    result = ReadResult.empty(config)
    config.scratch.path("")  # refuse before the reading, if it cannot be seen
    result.spill()
    return FileImporter(config, result, set(task.stand_ins), config.run_bytes).take(
        task.path, silent
    )


def _name_as_given(result: ReadResult, file: Path) -> None:
    def shown(place: str) -> str:
        return str(file) + place.removeprefix(str(file.absolute()))

    result.report.sources = [
        replace(s, path=file, place=shown(s.place)) for s in result.report.sources
    ]
    result.others = [(shown(place), error) for place, error in result.others]


def _cause(error: WakelineError) -> str:
    return str(error).partition(". ")[0].rstrip(".")
