"""Exporting into a folder. All goes to a scratch folder first, so a failure leaves nothing."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from wakeline.atomic import staging
from wakeline.errors import WakelineError
from wakeline.export.placing import is_there, move_all, numbered, replace_earlier
from wakeline.export.subject import PAPERS_IN, Subject
from wakeline.export.writing import write_all
from wakeline.hashing import sha256_of
from wakeline.plugin.contract import Exporter
from wakeline.plugin.registry import Registry, installed
from wakeline.plugin.result import Result
from wakeline.progress import Progress, silent
from wakeline.run_record import RECORD
from wakeline.scale.workers import Scheduler, connect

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
