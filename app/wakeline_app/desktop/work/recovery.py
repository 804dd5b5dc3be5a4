"""A copy of unsaved work, which outlives a crash."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from PySide6.QtCore import QLockFile

from wakeline.atomic import replacing
from wakeline.progress import Progress
from wakeline.project import Project, open_project, save_project
from wakeline.project.file import revision_at

_COPY, _UNSAVED, _LOCK, _ORIGIN = "copy.wakeline", "unsaved", "lock", "origin"


@dataclass(eq=False)
class Recovery:
    """One folder, for one project. Whoever holds its lock is still working on it."""

    folder: Path
    lock: QLockFile

    @staticmethod
    def claim(folder: Path) -> "Recovery | None":
        lock = QLockFile(str(folder / _LOCK))
        lock.setStaleLockTime(0)  # a lock is stale only when its process has gone
        return Recovery(folder, lock) if lock.tryLock(0) else None

    @staticmethod
    def begin(home: Path) -> "Recovery | None":
        (folder := home / uuid4().hex).mkdir(mode=0o700, parents=True)
        return Recovery.claim(folder)

    @staticmethod
    def abandoned(home: Path) -> "Recovery | None":
        """The latest that a crash left with work in it."""
        for folder in sorted(home.glob("*/"), key=lambda f: f.stat().st_mtime, reverse=True):
            if recovery := Recovery.claim(folder):
                if (folder / _UNSAVED).exists():
                    return recovery
                if (folder / "work.wakeline").exists():  # an earlier release's, for it to recover
                    recovery.lock.unlock()
                else:
                    recovery.discard()
        return None

    @property
    def origin(self) -> Path | None:
        """The project's own file, if it had one that nobody has saved since."""
        with suppress(OSError):
            revision, _, name = (self.folder / _ORIGIN).read_bytes().partition(b" ")
            if name and revision.decode(errors="replace") == str(
                revision_at(path := Path(os.fsdecode(name)))
            ):
                return path
        return None

    def write(self, project: Project, origin: Path | None, progress: Progress) -> None:
        save_project(project, self.folder / _COPY, progress, overwrite=True)
        if origin:
            with replacing(self.folder / _ORIGIN) as file:
                revision = project.revisions.get(origin.resolve())
                file.write_bytes(os.fsencode(f"{revision} {origin.absolute()}"))
        (self.folder / _UNSAVED).touch()

    def read(self, progress: Progress) -> Project:
        project = open_project(self.folder / _COPY, progress)
        if (origin := self.origin) and (revision := revision_at(origin)) is not None:
            project.revisions[origin.resolve()] = revision
        return project

    def forget_work(self) -> None:
        """It is saved. The copy stays, so that the next change has little to write."""
        (self.folder / _UNSAVED).unlink(missing_ok=True)

    def discard(self) -> None:
        self.lock.unlock()
        shutil.rmtree(self.folder, ignore_errors=True)
