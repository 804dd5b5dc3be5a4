"""Opening gzip and zip files, within limits."""

import gzip
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from wakeline.errors import WakelineError

MOST_EXPANSION = 200  # AIS tables shrink 4 to 30 times
ALWAYS_BYTES = 50 * 2**20
MOST_MEMBERS = 50_000

DAMAGE = (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile, zipfile.BadZipFile)
"""What reading from a damaged archive raises."""


def _check_expansion(unpacked: int, packed: float) -> None:
    if unpacked > max(ALWAYS_BYTES, MOST_EXPANSION * packed):
        raise WakelineError(
            f"it expands to over {MOST_EXPANSION} times its size, which no real tracks do. "
            "If you trust it, unpack it first."
        )


class _Gzip(gzip.GzipFile):
    """Gzip does not say its true size, so the limit is checked along the way."""

    def __init__(self, packed: IO[bytes], shrunk: float) -> None:
        super().__init__(fileobj=packed)
        self._packed, self._shrunk = packed, shrunk

    def read(self, size: int | None = -1) -> bytes:
        if size is None or size < 0:
            return b"".join(iter(self.read1, b""))
        return self._checked(super().read(size))

    def read1(self, size: int = -1) -> bytes:
        return self._checked(super().read1(size))

    def _checked(self, data: bytes) -> bytes:
        _check_expansion(self.tell(), self._packed.tell() * self._shrunk)
        return data


def gunzipped(packed: IO[bytes], shrunk: float = 1) -> IO[bytes]:
    """`shrunk` is the share of its size that a zip around it has left."""
    return cast(IO[bytes], _Gzip(packed, shrunk))


@contextmanager
def opened_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        archive = zipfile.ZipFile(path)
    except (NotImplementedError, ValueError) as error:
        raise zipfile.BadZipFile from error
    with archive:
        members = archive.infolist()
        if len(members) > MOST_MEMBERS:
            raise WakelineError(f"it holds over {MOST_MEMBERS:,} files. Unpack the ones you need.")
        # zipfile never gives more of a member than its stated size.
        _check_expansion(sum(member.file_size for member in members), path.stat().st_size)
        yield archive


def opened_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    try:
        return archive.open(member)
    except (RuntimeError, ValueError) as error:
        raise WakelineError(
            "it has a password, or is packed in an unusual way. Unpack it first."
        ) from error
