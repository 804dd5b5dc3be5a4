"""Writing a result into a folder without harming what is there.

Everything is written to a scratch folder first. `run.json` lists each file with its hash, so a
later run knows which files are its own to replace, and leaves alone any that the user has edited.
"""

import json
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from wakeline.atomic import staging
from wakeline.errors import WakelineError
from wakeline.hashing import sha256_of
from wakeline.plugin.contract import Exporter, resolve
from wakeline.plugin.registry import Registry, installed
from wakeline.plugin.result import Result
from wakeline.progress import Progress

RECORD = "run.json"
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
    progress: Progress,
    registry: Registry | None = None,
    formats: Sequence[str] = (),
) -> list[Path]:
    exporters = exporters_of(formats, registry)
    seconds = dict(result.record.seconds)

    def write(exporter: Exporter, scratch: Path) -> float:
        began = time.perf_counter()
        with _blamed_on(exporter):
            resolve(exporter.write)(result, scratch)
        return round(time.perf_counter() - began, 4)

    with staging(folder) as scratch, ThreadPoolExecutor(1) as pool:
        progress(0, "Exporting")
        for exporter in exporters:  # two threads that import one package can deadlock
            with _blamed_on(exporter):
                resolve(exporter.write)
        coming = {e.id: pool.submit(write, e, scratch) for e in exporters if e.aside}
        for n, exporter in enumerate(sorted(exporters, key=lambda e: e.aside)):
            progress(n / len(exporters), step := f"Exporting: {exporter.title}")
            seconds[step] = (
                coming[exporter.id].result() if exporter.aside else write(exporter, scratch)
            )
        for name, content in result.files.items():
            (scratch / name).write_bytes(content)
        if result.model:
            result.model.save(scratch / "model.safetensors")
        progress(1, "Finishing")

        hashes = {path.name: sha256_of(path) for path in sorted(scratch.iterdir())}
        record = asdict(result.record) | {
            "seconds": seconds,
            "files": hashes,
            "summary": result.summary,
        }
        record |= {"parameters": dict(result.parameters), "metrics": dict(result.metrics)}
        (scratch / RECORD).write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
        _move_in(scratch, folder, [*hashes, RECORD])
    return [folder / name for name in (*hashes, RECORD)]


@contextmanager
def _blamed_on(exporter: Exporter) -> Iterator[None]:
    try:
        yield
    except (WakelineError, OSError):
        raise
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {error}"
        raise WakelineError(f"The exporter '{exporter.id}' failed: {cause}") from error


def _move_in(scratch: Path, folder: Path, names: list[str]) -> None:
    """Swap the earlier run's files for the new ones or, if any move fails, put all back."""
    earlier = _earlier_files(folder)
    for name in names:
        if name not in earlier and ((folder / name).exists() or (folder / name).is_symlink()):
            raise WakelineError(
                f"{folder / name}: no earlier run wrote this file, or it was edited since, so it "
                "will not be replaced. Move it away, or choose another folder."
            )
    old = scratch / ".earlier"
    old.mkdir()
    moves = [(folder / name, old / name) for name in earlier]
    moves += [(scratch / name, folder / name) for name in names]
    for done, (source, target) in enumerate(moves):
        try:
            source.replace(target)
        except BaseException:  # such as a file that a spreadsheet holds open, or Ctrl-C
            for source, target in reversed(moves[:done]):
                target.replace(source)
            raise


def _earlier_files(folder: Path) -> set[str]:
    """The files that an earlier run wrote here and that nobody has changed."""
    try:
        record = json.loads((folder / RECORD).read_bytes())
        hashes = dict(record["files"]) if "wakeline" in record["versions"] else None
    except (OSError, ValueError, KeyError, TypeError):
        hashes = None
    if hashes is None:
        return set()
    ours = (path for path in folder.iterdir() if path.name in hashes and path.is_file())
    return {RECORD, *(path.name for path in ours if sha256_of(path) == hashes[path.name])}
