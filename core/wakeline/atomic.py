"""Writing a file so that it is either whole or untouched."""

import os
import re
import shutil
import socket
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from wakeline.errors import WakelineError

_NAME = re.compile(r"\.wakeline-(?P<machine>[0-9a-f]{8})-(?P<process>\d+)-[0-9a-f]{6}")
_ABANDONED_S = 86_400  # no save or export leaves its folder untouched for so long


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """A scratch folder inside `folder`, so that moving a file out of it is atomic.

    `tempfile` is not used. On Windows it makes folders for their owner alone, and a file that is
    moved out of one stays so. In a folder that is denied, it tries other names for hours.
    """
    scratch = folder / f".wakeline-{_machine()}-{os.getpid()}-{os.urandom(3).hex()}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        _remove_abandoned(folder)
        scratch.mkdir()
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    except OSError as error:
        raise WakelineError(
            f"{folder}: cannot write there ({error.strerror or error}). Choose another folder."
        ) from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which replaces `path` if the block ends without an error."""
    with staging(path.parent) as scratch:
        yield scratch / path.name
        (scratch / path.name).replace(path)


def _machine() -> str:
    return f"{zlib.crc32(socket.gethostname().encode(errors='replace')):08x}"


def _remove_abandoned(folder: Path) -> None:
    """What killed processes left. On a shared drive, only its age shows that of another machine."""
    for scratch in folder.glob(".wakeline-*"):
        if (name := _NAME.fullmatch(scratch.name)) and not scratch.is_symlink():
            import psutil

            with suppress(OSError, OverflowError):
                is_dead = name["machine"] == _machine() and not psutil.pid_exists(
                    int(name["process"])
                )
                if is_dead or time.time() - scratch.stat().st_mtime > _ABANDONED_S:
                    shutil.rmtree(scratch, ignore_errors=True)
