"""The folder that holds a large fleet's Parquet files for as long as anything refers to it."""

import os
import shutil
import socket
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import IO, TYPE_CHECKING, Any
from uuid import uuid4

from wakeline.errors import WakelineError

if TYPE_CHECKING:
    import polars as pl
    from filelock import BaseFileLock

SETTING = "WAKELINE_SCRATCH"

_PREFIX = "wakeline-scratch-"
_LOCK = "in-use.lock"
_SETTLED_S = 60  # a younger folder may not have its lock yet
_making = Lock()
_GROUP_ROWS = 2**14  # the least that can be read back
_ADVICE = f"Name another folder with `scratch` or {SETTING}."


class Scratch:
    """The folder is made when first needed. A pickled copy uses it, but never removes it."""

    def __init__(self, parent: str | os.PathLike[str] | None = None) -> None:
        self._parent = parent or os.environ.get(SETTING)
        self._folder: Path | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {"_folder": self._made()}

    def write(self, rows: "pl.DataFrame") -> str:
        """Returns the file's name. It is new each time, so a killed task spoils no other's."""
        options: dict[str, Any] = {"compression": "lz4", "row_group_size": _GROUP_ROWS}
        return self._write(lambda file: rows.write_parquet(file, statistics=False, **options))

    def write_bytes(self, content: bytes) -> str:
        return self._write(lambda file: file.write(content))

    def read(self, name: str) -> "pl.DataFrame":
        return self.scan(name).collect()

    def read_bytes(self, name: str) -> bytes:
        return self.path(name).read_bytes()

    def _write(self, write: Callable[[IO[bytes]], object]) -> str:
        import polars as pl

        name = f"{uuid4().hex}.parquet"
        try:
            with self.path(name).open("wb") as file:
                write(file)
        except (OSError, pl.exceptions.ComputeError) as error:
            raise WakelineError(
                f"the scratch folder {self._made().parent} is full, or cannot be written "
                f"({error}). Allow 100 bytes a row. {_ADVICE}"
            ) from error
        return name

    def scan(self, name: str) -> "pl.LazyFrame":
        import polars as pl

        return pl.scan_parquet(self.path(name), glob=False, hive_partitioning=False)

    def path(self, name: str) -> Path:
        if not (folder := self._made()).is_dir():
            raise WakelineError(
                f"the scratch folder {folder} cannot be seen from {socket.gethostname()}. Every "
                "worker must reach it by that path, as the same user, and it must stay until the "
                f"work is done. {_ADVICE}"
            )
        return folder / name

    def remove(self) -> None:
        """Now, for an import that failed. Otherwise it goes with the last thing that needs it."""
        if self._folder:
            self._finalizer()

    def _made(self) -> Path:
        with _making:  # two threads may write the first file at once
            return self._folder or self._make()

    def _make(self) -> Path:
        from filelock import FileLock
        from platformdirs import user_cache_path

        # Not the system's temporary folder, which is often small or held in memory.
        parent = Path(self._parent or user_cache_path("wakeline", False) / "scratch").absolute()
        try:
            parent.mkdir(parents=True, exist_ok=True)
            _sweep(parent)
            (folder := parent / f"{_prefix()}{uuid4().hex[:8]}").mkdir(mode=0o700)
            lock = FileLock(folder / _LOCK, thread_local=False)
            lock.acquire()
        except OSError as error:
            raise WakelineError(
                f"the scratch folder {parent} cannot be written ({error.strerror or error}). "
                + _ADVICE
            ) from error
        self._finalizer = weakref.finalize(self, _remove, folder, lock, os.getpid())
        self._folder = folder
        return folder


def _prefix() -> str:
    """A shared disk may not share its locks, so each machine sweeps only its own folders."""
    return f"{_PREFIX}{socket.gethostname()}+"


def _remove(folder: Path, lock: "BaseFileLock", owner: int) -> None:
    if os.getpid() != owner:  # a forked child
        return
    lock.release()
    with suppress(OSError):  # under another name, a task that still runs can add nothing
        folder = folder.rename(folder.with_name(f"{folder.name}-done"))
    shutil.rmtree(folder, ignore_errors=True)


def _sweep(parent: Path) -> None:
    """Remove what killed processes left behind. Their locks died with them."""
    from filelock import FileLock

    for folder in parent.glob(f"{_prefix()}*"):
        with suppress(OSError):  # a held lock is a TimeoutError
            if time.time() - folder.stat().st_mtime > _SETTLED_S:
                lock = FileLock(folder / _LOCK)
                lock.acquire(blocking=False)
                _remove(folder, lock, os.getpid())
