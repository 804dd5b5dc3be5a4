"""Moving an export's files into their folder without harming what is there.

`run.json` lists each file with its hash, so that a later run of the usual files knows which are
its own to replace. An export of chosen formats replaces nothing, and is never replaced.
"""

import filecmp
import os
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

from wakeline.errors import WakelineError
from wakeline.hashing import sha256_of
from wakeline.run_record import RECORD, read_record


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
        {name: Path(name).stem + f" ({n})" * (n > 1) + Path(name).suffix for name in names}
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
