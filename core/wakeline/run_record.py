"""`run.json`, in which an export lists the files that it wrote."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

RECORD = "run.json"


def read_record(path: Path) -> dict[str, Any]:
    """Empty where there is no such file, or where another program wrote it."""
    try:
        record = json.loads(path.read_bytes())
        return (
            {**record, "files": dict(record["files"])} if "wakeline" in record["versions"] else {}
        )
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def exported_files(files: Iterable[Path]) -> set[Path]:
    """The records among these files, and all that they list."""
    records = {file: read_record(file) for file in files if file.match("run*.json")}
    return {
        path.parent / name
        for path, record in records.items()
        if record
        for name in (path.name, *record["files"])
    }
