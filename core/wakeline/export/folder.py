"""Exporting into a folder.

All files go to a scratch folder first, so a failure leaves nothing. `run.json` lists each file
with its hash, so that a later export of the usual files knows which ones it may replace. An export
of chosen formats replaces nothing, and is never replaced.
"""

import filecmp
import json
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import asdict, replace
from itertools import count
from pathlib import Path
from threading import Event
from typing import Any

from wakeline.allocator import trim_memory
from wakeline.atomic import staging
from wakeline.compute.scheduler import connect
from wakeline.compute.workers import Scheduler
from wakeline.errors import Cancelled, WakelineError
from wakeline.export.subject import PAPERS_IN, Subject
from wakeline.hashing import sha256_of
from wakeline.plugin.contract import Exporter, resolve
from wakeline.plugin.registry import Registry, installed
from wakeline.progress import Progress, silent
from wakeline.results.result import Result
from wakeline.run_record import RECORD, read_record

USUAL = "usual"


def check_writable(folder: Path) -> None:
    """Refuse before a long run what would be refused after it. Creates nothing."""
    try:
        with staging(next(path for path in (folder, *folder.absolute().parents) if path.exists())):
            pass
    except (WakelineError, OSError) as error:
        raise WakelineError(f"{folder}: cannot write there. Choose another folder.") from error


def exporters_of(formats: Sequence[str], registry: Registry | None = None) -> list[Exporter]:
    """The exporters with these ids. `usual` stands for those of an export that names none."""
    known, wanted = (registry or installed()).exporters, set(formats or [USUAL])
    if unknown := wanted - {*known, USUAL}:
        raise WakelineError(
            f"There is no format '{min(unknown)}'. Choose from: {USUAL}, {', '.join(known)}."
        )
    return [e for e in known.values() if e.id in wanted or (e.usual and USUAL in wanted)]


def export(
    result: Result,
    folder: Path,
    progress: Progress = silent,
    registry: Registry | None = None,
    formats: Sequence[str] = (),
    scheduler: Scheduler = None,
) -> list[Path]:
    """A run's files and its record. The usual ones replace those of an earlier run."""
    usual = not formats or USUAL in formats
    with connect(scheduler, progress) as workers:
        subject = Subject(result.source(), result, workers=workers)
        return _export(subject, folder, formats, progress, registry, record=True, replacing=usual)


def export_formats(
    subject: Subject,
    folder: str | Path,
    formats: Sequence[str],
    progress: Progress = silent,
    registry: Registry | None = None,
    record: bool = False,
) -> list[Path]:
    """Add files to a folder. Where a name is taken they are numbered, so nothing is replaced."""
    if subject.paper not in PAPERS_IN:
        raise WakelineError(f"The paper must be one of {', '.join(PAPERS_IN)}.")
    # A copy, so that the scene and the figures that the formats share go when they are done.
    return _export(replace(subject), Path(folder), formats, progress, registry, record, False)


def _export(
    subject: Subject,
    folder: Path,
    formats: Sequence[str],
    progress: Progress,
    registry: Registry | None,
    record: bool,
    replacing: bool,
) -> list[Path]:
    lacks = {exporter: subject.lack(exporter.needs) for exporter in exporters_of(formats, registry)}
    for exporter, lack in lacks.items():
        if lack and exporter.id in formats:
            raise WakelineError(f"The format '{exporter.id}' has nothing to write. {lack}")
    with staging(folder) as scratch:
        seconds = write_all(subject, [e for e in lacks if not lacks[e]], scratch, progress)
        progress(1, "Finishing")
        files = sorted(scratch.iterdir())
        if not files and not record:
            raise WakelineError("The chosen formats have nothing to write for this result.")
        new = [f.name for f in files if replacing or not is_there(f, folder)] + [RECORD] * record
        names = {name: name for name in new} if replacing else numbered(new, folder)
        if record:
            hashes = {names.get(file.name, file.name): sha256_of(file) for file in files}
            text = _record(subject.findings, seconds, hashes, chosen=not replacing)
            (scratch / RECORD).write_text(text, encoding="utf-8")
            files.append(scratch / RECORD)
        if replacing:
            replace_earlier(scratch, folder, new)
        else:
            move_all([(scratch / name, folder / free) for name, free in names.items()])
    return [folder / names.get(file.name, file.name) for file in files]


def _record(
    result: Result, seconds: Mapping[str, float], hashes: Mapping[str, str], chosen: bool
) -> str:
    record = asdict(result.record) | {
        "seconds": {**result.record.seconds, **seconds},
        "files": hashes,
        "summary": result.summary,
        "parameters": dict(result.parameters),
        "metrics": dict(result.metrics),
    }
    return json.dumps(record | ({"chosen": True} if chosen else {}), indent=2) + "\n"


def replace_earlier(scratch: Path, folder: Path, names: Sequence[str]) -> None:
    """Swap the earlier run's files for the new ones."""
    record, old = read_record(folder / RECORD), scratch / ".earlier"
    if record.get("chosen"):
        away = {RECORD: folder / numbered([RECORD], folder)[RECORD]}
    else:
        away = {name: old / name for name in _unchanged(record, folder)}
    for name in names:
        if name not in away and os.path.lexists(folder / name):
            raise WakelineError(
                f"{folder / name}: no earlier run wrote this file, or it was edited since, so it "
                "will not be replaced. Move it away, or choose another folder."
            )
    old.mkdir()
    moves = [(folder / name, target) for name, target in away.items()]
    move_all(moves + [(scratch / name, folder / name) for name in names])


def is_there(file: Path, folder: Path) -> bool:
    """Whether the folder has this very file already."""
    there = folder / file.name
    return there.is_file() and filecmp.cmp(file, there, shallow=False)


def numbered(names: Sequence[str], folder: Path) -> dict[str, str]:
    """Free names, such as `map (2).pdf`. Files of one export share the number."""
    tries = (
        {name: Path(name).stem + (f" ({n})" if n > 1 else "") + Path(name).suffix for name in names}
        for n in count(1)
    )
    return next(new for new in tries if not any(os.path.lexists(folder / n) for n in new.values()))


def move_all(moves: Sequence[tuple[Path, Path]]) -> None:
    """If any move fails, all are put back."""
    for done, (source, target) in enumerate(moves):
        try:
            source.replace(target)
        except BaseException:  # such as a file that a spreadsheet holds open, or Ctrl-C
            for source, target in reversed(moves[:done]):
                target.replace(source)
            raise


def _unchanged(record: dict[str, Any], folder: Path) -> set[str]:
    """The files that an earlier run wrote here and that nobody has changed."""
    if not record:
        return set()
    hashes = record["files"]
    ours = (path for path in folder.iterdir() if path.name in hashes and path.is_file())
    return {RECORD, *(path.name for path in ours if sha256_of(path) == hashes[path.name])}


def write_all(
    subject: Subject, exporters: Sequence[Exporter], scratch: Path, progress: Progress
) -> dict[str, float]:
    """Returns the seconds that each took."""
    done, stopped = {exporter.id: 0.0 for exporter in exporters}, Event()

    def report(exporter: Exporter) -> None:
        progress(sum(done.values()) / len(done), _step(exporter))

    def write(exporter: Exporter) -> float:
        def step(fraction: float, text: str) -> None:
            done[exporter.id] = max(done[exporter.id], fraction)
            if stopped.is_set():
                raise Cancelled
            if not exporter.aside:  # the caller's `progress` stays on the caller's thread
                report(exporter)

        began = time.perf_counter()
        trim_memory()
        step(0, "")
        with _blamed_on(exporter):
            if exporter.takes_subject:
                resolve(exporter.write)(subject, scratch, step)
            else:
                resolve(exporter.write)(subject.findings, scratch)
        done[exporter.id] = 1
        return round(time.perf_counter() - began, 4)

    for exporter in exporters:  # two threads that import one package can deadlock
        report(exporter)
        with _blamed_on(exporter):
            resolve(exporter.write)
    with ThreadPoolExecutor(1) as pool:
        try:
            coming = {e: pool.submit(write, e) for e in exporters if e.aside}
            seconds = {_step(e): write(e) for e in exporters if not e.aside}
            for exporter, future in coming.items():
                while wait([future], timeout=0.05).not_done:
                    report(exporter)
                seconds[_step(exporter)] = future.result()
        finally:
            stopped.set()
    return seconds


def _step(exporter: Exporter) -> str:
    return f"Exporting: {exporter.title}"


@contextmanager
def _blamed_on(exporter: Exporter) -> Iterator[None]:
    try:
        yield
    except (WakelineError, OSError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {error}"
        raise WakelineError(f"The exporter '{exporter.id}' failed: {cause}") from error
