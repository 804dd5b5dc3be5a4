"""The fingerprint by which `run.json` names its inputs and recognises its own files."""

import hashlib
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from threading import Thread

_PIECE_BYTES = 2**24
_begun: dict[Path, Future[str | None]] = {}


def hash_ahead(path: Path) -> None:
    """Begin on a file now. A command does so while its imports keep only one core busy."""

    def work() -> None:
        digest = None
        with suppress(OSError):  # reading will say what is wrong
            digest = _digest(path) if path.is_file() else None
        future.set_result(digest)

    future = _begun[path] = Future()
    Thread(target=work, daemon=True).start()


def sha256_of(path: Path) -> str:
    begun = _begun.pop(path, None)
    return (begun and begun.result()) or _digest(path)


def _digest(path: Path) -> str:
    # In large pieces, since the thread must wait for the GIL after each.
    with path.open("rb") as file:
        digest, piece = hashlib.sha256(), bytearray(min(path.stat().st_size + 1, _PIECE_BYTES))
        while count := file.readinto(piece):
            digest.update(memoryview(piece)[:count])
    return digest.hexdigest()
