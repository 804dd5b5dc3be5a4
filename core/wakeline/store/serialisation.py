"""Plain data in a zip of JSON, Parquet and safetensors. Unpacking it runs no code."""

import io
import json
import os
import struct
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from safetensors import SafetensorError
from safetensors import numpy as tensors

from wakeline.atomic import replacing
from wakeline.errors import WakelineError, too_new

_DAMAGE = (
    *(OSError, EOFError, zipfile.BadZipFile, struct.error, NotImplementedError, RecursionError),
    *(LookupError, TypeError, ValueError, AttributeError),
    *(SafetensorError, pl.exceptions.PolarsError, pl.exceptions.PanicException),
)
_NAME_AND_EXTRA = struct.Struct("<26xHH")  # their lengths, in the header before each member


def write(
    path: Path,
    what: str,
    version: int,
    content: Callable[[zipfile.ZipFile], Any],
    check: Callable[[], None] = lambda: None,
) -> int:
    """`content(archive)` packs what is to be stored. The file is whole or untouched.

    `check` may refuse at the last moment. Returns the file's `revision_of`.
    """
    with replacing(path) as scratch, scratch.open("wb") as file:
        with zipfile.ZipFile(file, "w") as archive:
            stored = {"format": version, what: content(archive)}
            archive.writestr(f"{what}.json", json.dumps(stored))
        file.flush()
        os.fsync(file.fileno())  # or a power cut could leave the new name on an empty file
        check()
    return revision_of(archive)


def revision_of(archive: zipfile.ZipFile) -> int:
    """It changes with the content. A file's time does not tell that on every shared drive."""
    return zlib.crc32(np.array([member.CRC for member in archive.infolist()], "<u4").tobytes())


@contextmanager
def reading(path: Path, what: str, version: int) -> Iterator[tuple[zipfile.ZipFile, Any]]:
    """An archive and its packed content. Whatever is wrong with either becomes one message."""
    with _blamed_on(path, what), zipfile.ZipFile(path) as archive:
        if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
            raise ValueError("its members are compressed, and so of any size")
        stored = json.loads(archive.read(f"{what}.json"))
        if stored["format"] > version:
            raise too_new(path)
        yield archive, stored[what]


def member_of(path: Path, what: str, fingerprint: tuple[int, int]) -> bytes:
    """The member with this CRC and size. Opening the archive for each would list all, each time."""
    with _blamed_on(path, what), path.open("rb") as file:
        facts = os.fstat(file.fileno())
        place = _places(path, facts.st_mtime_ns, facts.st_size).get(fingerprint)
        if place is None:
            raise WakelineError(f"{path}: it was replaced while open. Open it again.")
        file.seek(place)
        file.seek(sum(_NAME_AND_EXTRA.unpack(file.read(_NAME_AND_EXTRA.size))), os.SEEK_CUR)
        content = file.read(fingerprint[1])
        if zlib.crc32(content) != fingerprint[0]:
            raise ValueError("a member has changed")
        return content


@lru_cache(4)
def _places(path: Path, *edition: int) -> dict[tuple[int, int], int]:
    with zipfile.ZipFile(path) as archive:
        return {(m.CRC, m.file_size): m.header_offset for m in archive.infolist()}


@contextmanager
def _blamed_on(path: Path, what: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise WakelineError(f"{path}: it is missing, damaged or no Wakeline {what}.") from error


def pack(value: Any, archive: zipfile.ZipFile, tags: Mapping[str, type]) -> Any:
    """JSON in which every object is `{kind: content}`, and bulky values name a zip member."""

    def member(kind: str, content: bytes) -> dict[str, str]:
        name = f"{len(archive.filelist)}.{kind}"
        archive.writestr(name, content)
        return {kind: name}

    match value:
        case pl.DataFrame():
            value.write_parquet(buffer := io.BytesIO(), compression_level=1, statistics=False)
            return member("parquet", buffer.getvalue())
        case np.ndarray():
            array = np.require(value, requirements="C")
            return member("safetensors", tensors.save({"array": array}))
        case np.generic():
            return value.item()
        case bytes():
            return member("bytes", value)
        case datetime():
            return {"time": value.isoformat()}
        case Path():
            return {"path": value.as_posix()}
        case Mapping():
            kind = "counter" if isinstance(value, Counter) else "mapping"
            return {kind: {key: pack(item, archive, tags) for key, item in value.items()}}
        case list() | tuple():
            return [pack(item, archive, tags) for item in value]
    if is_dataclass(value):
        own = {
            field.name: pack(getattr(value, field.name), archive, tags) for field in fields(value)
        }
        return {next(tag for tag, kind in tags.items() if isinstance(value, kind)): own}
    return value


def unpack(tree: Any, archive: zipfile.ZipFile, tags: Mapping[str, type]) -> Any:
    """`tags` names the dataclasses that it may hold."""

    def value(tree: Any) -> Any:
        if isinstance(tree, list):
            return list(map(value, tree))
        if not isinstance(tree, dict):
            return tree
        ((kind, content),) = tree.items()
        match kind:
            case "parquet":
                return pl.read_parquet(archive.read(content))
            case "safetensors":
                return tensors.load(archive.read(content))["array"]
            case "bytes":
                return archive.read(content)
            case "time":
                return datetime.fromisoformat(content)
            case "path":
                return Path(content)
            case "counter":
                return Counter(content)
        items = {key: value(item) for key, item in content.items()}
        return items if kind == "mapping" else tags[kind](**items)

    return value(tree)
