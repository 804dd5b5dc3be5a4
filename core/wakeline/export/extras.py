"""The formats that other modules write: the fixes, the model and an algorithm's own files."""

from pathlib import Path

from wakeline.export.fixes import write_fixes
from wakeline.export.subject import Subject
from wakeline.progress import Progress
from wakeline.results.result import Result


def fixes_csv(subject: Subject, folder: Path, progress: Progress) -> None:
    write_fixes(subject.fleet, folder / "fixes.csv", progress, full=True)


def fixes_parquet(subject: Subject, folder: Path, progress: Progress) -> None:
    write_fixes(subject.fleet, folder / "fixes.parquet", progress, full=True)


def model(result: Result, folder: Path) -> None:
    if result.model:
        result.model.save(folder / "model.safetensors")


def files(result: Result, folder: Path) -> None:
    for name, content in result.files.items():
        (folder / name).write_bytes(content)
