"""Opening compressed files and archives, within limits."""

import bz2
import gzip
import io
import lzma
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

from wakeline.errors import WakelineError

MAX_EXPANSION = 200  # AIS tables shrink 4 to 30 times
ALWAYS_BYTES = 50 * 2**20
MAX_MEMBERS = 50_000

DAMAGE = (EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile)
"""What reading from a damaged archive raises."""


def _check_expansion(unpacked: int, packed: float) -> None:
    if unpacked > max(ALWAYS_BYTES, MAX_EXPANSION * packed):
        raise WakelineError(
            f"it expands to over {MAX_EXPANSION} times its size, which no real tracks do. "
            "If you trust it, unpack it first."
        )


def _check_members(count: int) -> None:
    if count > MAX_MEMBERS:
        raise WakelineError(f"it holds over {MAX_MEMBERS:,} files. Unpack the ones you need.")


def _zstandard(packed: IO[bytes]) -> Any:
    import pyarrow as pa

    return io.BufferedReader(pa.CompressedInputStream(packed, "zstd"))


CODECS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".tgz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": _zstandard,
}


class _Decompressed(io.BufferedIOBase):
    """Such a file does not say its true size, so the limit is checked along the way."""

    def __init__(self, packed: IO[bytes], suffix: str, shrunk: float) -> None:
        self._packed, self._stream = packed, CODECS[suffix](packed)
        self._shrunk, self._size = shrunk, 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._size

    def read(self, size: int | None = -1) -> bytes:
        if size is None or size < 0:
            return b"".join(iter(self.read1, b""))
        return self._checked(self._stream.read, size)

    def read1(self, size: int = -1) -> bytes:
        return self._checked(self._stream.read1, size)

    def readline(self, size: int | None = -1) -> bytes:
        return self._checked(self._stream.readline, ALWAYS_BYTES if size in (None, -1) else size)

    def _checked(self, read: Callable[[int | None], bytes], size: int | None) -> bytes:
        try:
            data = read(size)
        except OSError as error:
            raise error if error.errno else EOFError() from error  # the disk's, or the codec's
        self._size += len(data)
        _check_expansion(self._size, self._packed.tell() * self._shrunk)
        return data


def decompressed(packed: IO[bytes], suffix: str, shrunk: float = 1) -> IO[bytes]:
    """`shrunk` is the share of its size that a zip around it has left."""
    return cast(IO[bytes], _Decompressed(packed, suffix, shrunk))


def tar_to_zip(stream: IO[bytes], packed_bytes: int, path: Path) -> None:
    """A compressed tar can only be read from its start, and a zip at any member."""
    unpacked = 0
    with tarfile.open(fileobj=stream, mode="r|") as tar, zipfile.ZipFile(path, "w") as archive:
        for count, member in enumerate(tar, 1):
            _check_members(count)
            _check_expansion(unpacked := unpacked + member.size, packed_bytes)
            if member.isfile() and (content := tar.extractfile(member)):
                name = member.name.encode(errors="replace").decode().removeprefix("./")
                with archive.open(name, "w", force_zip64=True) as copy:
                    shutil.copyfileobj(content, copy)


@contextmanager
def opened_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        archive = zipfile.ZipFile(path)
    except (NotImplementedError, ValueError) as error:
        raise zipfile.BadZipFile from error
    with archive:
        members = archive.infolist()
        _check_members(len(members))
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
