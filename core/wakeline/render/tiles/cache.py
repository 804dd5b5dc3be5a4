"""Downloaded tiles on disk, within a size. A cache that cannot be used is merely empty."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from wakeline.atomic import replacing
from wakeline.errors import WakelineError

MAX_BYTES = 500_000_000

_BLOCK_BYTES = 4096  # what even a blank tile takes on disk


class Kept(NamedTuple):
    content: bytes
    expires: float
    """In seconds since 1970."""
    validators: dict[str, str]
    """The headers that ask the server whether it has changed."""


class TileCache:
    def __init__(self, folder: Path, most_bytes: int = MAX_BYTES) -> None:
        self._folder, self._most_bytes = folder, most_bytes
        self._room_bytes = 0

    def get(self, url: str) -> Kept | None:
        try:
            head, _, content = self._path(url).read_bytes().partition(b"\n")
            expires, validators = json.loads(head)
            with suppress(OSError):
                os.utime(self._path(url))  # those unused for longest go first
            return Kept(content, float(expires), dict(validators))
        except (OSError, ValueError, TypeError):
            return None

    def put(self, url: str, kept: Kept) -> None:
        with suppress(OSError, WakelineError):
            with replacing(self._path(url)) as scratch:
                size = scratch.write_bytes(json.dumps(kept[1:]).encode() + b"\n" + kept.content)
            self._room_bytes -= max(size, _BLOCK_BYTES)
            if self._room_bytes < 0:
                self._prune()

    def _path(self, url: str) -> Path:
        return self._folder / f"{hashlib.sha256(url.encode()).hexdigest()[:32]}.tile"

    def _prune(self) -> None:
        """Leave a fifth free, and look again after a tenth: two services may share the folder."""
        self._room_bytes, total = self._most_bytes // 10, 0
        files = [(path.stat(), path) for path in self._folder.glob("*.tile")]
        for facts, path in sorted(files, key=lambda file: -file[0].st_mtime):
            total += max(facts.st_size, _BLOCK_BYTES)
            if total > 0.8 * self._most_bytes:
                path.unlink(missing_ok=True)
