"""The exporter, which serves the result of any algorithm."""

from pathlib import Path

from wakeline.plugin import Result


def write(result: Result, folder: Path) -> None:
    lines = [result.record.title, "", result.summary, *result.record.warnings]
    (folder / "summary.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
