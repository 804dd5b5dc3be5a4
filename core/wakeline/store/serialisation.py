"""Plain data as JSON that names its bulky members: Parquet, safetensors or bytes.

Unpacking runs no code. A member's name lasts as long as its value does, so a save can skip the
members that the file already has.
"""

import hashlib
import io
import json
import os
import re
import struct
import weakref
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, is_dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import polars as pl
from safetensors import SafetensorError
from safetensors import numpy as tensors

from wakeline.atomic import replacing
from wakeline.errors import WakelineError, too_new

Tags = Mapping[str, Callable[..., Any]]
"""The dataclass for each tag that a file may hold."""
_DAMAGE = (
    *(OSError, EOFError, zipfile.BadZipFile, struct.error, NotImplementedError, RecursionError),
    *(LookupError, TypeError, ValueError, AttributeError, zlib.error),
    *(SafetensorError, pl.exceptions.PolarsError, pl.exceptions.PanicException),
)
_names: dict[int, str] = {}  # by the id of each living table or array


@dataclass(eq=False)
class Blob:
    """A table that stays encoded, in memory or on disk, until it is needed."""

    name: str
    content: bytes | None = None
    sources: dict[object, Callable[[], bytes]] = field(default_factory=dict)
    """For each file that has a copy, the function that reads it. The latest is last."""

    @staticmethod
    def of(rows: pl.DataFrame) -> "Blob":
        return Blob(uuid4().hex, _parquet(rows))

    def read(self) -> bytes:
        if (content := self.content) is not None:
            return content
        first, *others = self.sources.values()
        for source in reversed(others):
            try:
                return source()
            except WakelineError:
                continue
        return first()

    def saved_as(self, file: object, read: Callable[[], bytes]) -> None:
        self.sources = {key: one for key, one in self.sources.items() if key != file} | {file: read}

    def load(self) -> pl.DataFrame:
        return pl.read_parquet(self.read())


class Packer:
    """`pack` gives JSON in which every object is `{kind: content}`, and collects the `members`."""

    def __init__(self, tags: Tags) -> None:
        self.members: dict[str, Callable[[], bytes]] = {}
        self._tags = {kind: tag for tag, kind in tags.items()}

    def pack(self, value: Any) -> Any:
        match value:
            case Blob():
                return self._member("blob", value.name, value.read)
            case pl.DataFrame():
                return self._member("parquet", _name_of(value), partial(_parquet, value))
            case np.ndarray():
                return self._member("safetensors", _name_of(value), partial(_safetensors, value))
            case bytes():
                return self._member("bytes", hashlib.sha256(value).hexdigest(), lambda: value)
            case np.generic():
                return value.item()
            case datetime():
                return {"time": value.isoformat()}
            case Path():
                return {"path": value.as_posix()}
            case Mapping():
                kind = "counter" if isinstance(value, Counter) else "mapping"
                return {kind: {key: self.pack(item) for key, item in value.items()}}
            case list() | tuple():
                return [self.pack(item) for item in value]
        if is_dataclass(value):
            tag = next(self._tags[kind] for kind in type(value).__mro__ if kind in self._tags)
            return {tag: {f.name: self.pack(getattr(value, f.name)) for f in fields(value)}}
        return value

    def _member(self, kind: str, name: str, content: Callable[[], bytes]) -> dict[str, str]:
        self.members[name] = content
        return {kind: name}


def unpack(
    tree: Any,
    read: Callable[[str], bytes],
    tags: Tags,
    read_later: Callable[[str], bytes] | None = None,
) -> Any:
    """`read` gives a member's content now. `read_later` must do so after the file is closed."""

    def value(tree: Any) -> Any:
        if isinstance(tree, list):
            return list(map(value, tree))
        if not isinstance(tree, dict):
            return tree
        ((kind, content),) = tree.items()
        match kind:
            case "blob" if read_later:
                return Blob(content, sources={None: partial(read_later, content)})
            case "parquet":
                return _named(pl.read_parquet(read(content)), content)
            case "safetensors":
                return _named(tensors.load(read(content))["array"], content)
            case "bytes":
                return read(content)
            case "time":
                return datetime.fromisoformat(content)
            case "path":
                return Path(content)
            case "counter":
                return Counter(content)
        items = {key: value(item) for key, item in content.items()}
        return items if kind == "mapping" else tags[kind](**items)

    return value(tree)


def write_zip(path: Path, what: str, version: int, value: Any, tags: Tags) -> None:
    """The file is whole or untouched."""
    tree = (packer := Packer(tags)).pack(value)
    with replacing(path) as scratch, scratch.open("wb") as file:
        with zipfile.ZipFile(file, "w") as archive:
            for name, content in packer.members.items():
                archive.writestr(name, content())
            archive.writestr(f"{what}.json", json.dumps({"format": version, what: tree}))
        file.flush()
        os.fsync(file.fileno())  # or a power cut could leave the new name on an empty file


@contextmanager
def opened_zip(path: Path, what: str, version: int) -> Iterator[tuple[zipfile.ZipFile, Any]]:
    """An archive and its packed content."""
    with damage_reported(path, what), zipfile.ZipFile(path) as archive:
        if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
            raise ValueError("its members are compressed, and so of any size")
        stored = json.loads(archive.read(f"{what}.json"))
        if stored["format"] > version:
            raise too_new(path)
        yield archive, stored[what]


@contextmanager
def damage_reported(path: Path, what: str) -> Iterator[None]:
    """Whatever is wrong with a file's content becomes one message."""
    try:
        yield
    except _DAMAGE as error:
        raise WakelineError(f"{path}: it is missing, damaged or no Wakeline {what}.") from error


def _name_of(value: object) -> str:
    return _names.get(id(value)) or _names[id(_named(value, uuid4().hex))]


def _named(value: Any, name: str) -> Any:
    # The first formats numbered their members, and those numbers repeat in other files.
    if re.fullmatch("[0-9a-f]{32}", name):
        _names[id(value)] = name
        weakref.finalize(value, _names.pop, id(value), None)
    return value


def _parquet(rows: pl.DataFrame) -> bytes:
    rows.write_parquet(buffer := io.BytesIO(), compression_level=1, statistics=False)
    return buffer.getvalue()


def _safetensors(array: Any) -> bytes:
    return tensors.save({"array": np.require(array, requirements="C")})
