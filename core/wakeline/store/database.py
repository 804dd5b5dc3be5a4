"""A file of named members and one JSON document, in SQLite.

A save writes only the new members, in one transaction. So it costs what changed, a kill or a full
disk leaves the last save whole, and two writers take turns. It uses the rollback journal, since
WAL fails on network drives.
"""

import json
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

from wakeline.errors import WakelineError
from wakeline.progress import Progress

_TABLES = (
    "CREATE TABLE members (name TEXT PRIMARY KEY, crc INTEGER, content BLOB)",
    "CREATE TABLE head (revision TEXT, crc INTEGER, content BLOB)",
)
_PATIENCE_S = 60.0


class Database:
    """An open file, within one transaction."""

    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self._connection, self._path = connection, path

    def revision(self) -> str:
        """It is new at each save. A file's time does not show that on every shared drive."""
        return str(self._connection.execute("SELECT revision FROM head").fetchone()[0])

    def document(self) -> Any:
        row = self._connection.execute("SELECT crc, content FROM head").fetchone()
        return json.loads(_checked(*row))

    def member(self, name: str) -> bytes:
        query = "SELECT crc, content FROM members WHERE name = ?"
        if (row := self._connection.execute(query, (name,)).fetchone()) is None:
            raise WakelineError(f"{self._path}: it was changed while open. Open it again.")
        return _checked(*row)

    def write(
        self, document: Any, members: Mapping[str, Callable[[], bytes]], progress: Progress
    ) -> str:
        """Make these the file's whole content. Returns the new revision."""
        execute = self._connection.execute
        present = {name for (name,) in execute("SELECT name FROM members")}
        # Removed first, so that the new ones take their room.
        for name in present - members.keys():
            execute("DELETE FROM members WHERE name = ?", (name,))
        missing = [name for name in members if name not in present]
        for done, name in enumerate(missing):
            progress(done / len(missing), "Saving")
            content = members[name]()
            execute("INSERT INTO members VALUES (?, ?, ?)", (name, zlib.crc32(content), content))
        progress(1, "Saving")
        content, revision = json.dumps(document).encode(), uuid4().hex
        execute("DELETE FROM head")
        execute("INSERT INTO head VALUES (?, ?, ?)", (revision, zlib.crc32(content), content))
        return revision


@contextmanager
def opened(path: Path, writing: bool = False) -> Iterator[Database]:
    """A file that is not of this kind raises `ValueError`."""
    if not path.is_file():  # SQLite would make one
        raise FileNotFoundError(path)
    with _transaction(path, writing) as connection:
        # Any other table, view or trigger would be a stranger's.
        tables = connection.execute("SELECT sql FROM sqlite_master WHERE sql IS NOT NULL")
        if {sql for (sql,) in tables} != set(_TABLES):
            raise ValueError("it has other tables")
        yield Database(connection, path)


@contextmanager
def created(path: Path) -> Iterator[Database]:
    with _transaction(path, True, "page_size = 16384", "auto_vacuum = FULL") as connection:
        for table in _TABLES:
            connection.execute(table)
        yield Database(connection, path)


@contextmanager
def _transaction(path: Path, writing: bool, *settings: str) -> Iterator[sqlite3.Connection]:
    try:
        # Closing undoes a transaction that was not committed.
        with closing(sqlite3.connect(path, _PATIENCE_S, isolation_level=None)) as connection:
            # A removed note or import must not stay readable in a file that is passed on.
            for setting in (*settings, "trusted_schema = OFF", "secure_delete = ON"):
                connection.execute(f"PRAGMA {setting}")
            connection.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            yield connection
            connection.execute("COMMIT")
    except sqlite3.Error as error:
        cause = getattr(error, "sqlite_errorname", "")
        if cause.startswith("SQLITE_BUSY"):
            raise WakelineError(f"{path}: another program is using it. Try again soon.") from error
        if writing and not cause.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
            raise OSError(str(error)) from error
        raise ValueError(str(error)) from error


def _checked(crc: int, content: bytes) -> bytes:
    if zlib.crc32(content) != crc:
        raise ValueError("a member has changed")
    return content
