"""The `.wakeline` file: the project's document and its members, in one SQLite database."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields
from functools import partial
from pathlib import Path

from wakeline.atomic import replacing
from wakeline.errors import ChangedFileError, WakelineError, too_new
from wakeline.plugin import stored
from wakeline.progress import Progress, silent, within
from wakeline.project import migration
from wakeline.project.model import Project, Run
from wakeline.project.notes import Note
from wakeline.store import database
from wakeline.store.serialisation import Packer, damage_reported, unpack
from wakeline.store.track_store import WHOLE_FIXES, Import, TrackStore
from wakeline.tracks.filters import Filter
from wakeline.tracks.model import TripRules
from wakeline.tracks.report import ImportReport, InputFile

SUFFIX = ".wakeline"
FORMAT = 3
TAGS = stored.TAGS | {
    "Run": Run,
    "Note": Note,
    "Filter": Filter,
    "ImportReport": ImportReport,
    "Source": InputFile,
    "TripRules": TripRules,
    "TrackStore": TrackStore,
    "Import": Import,
}
_WORK = [field.name for field in fields(Project) if field.name not in ("data", "revisions")]


def is_project(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX


def save_project(
    project: Project, path: str | Path, progress: Progress = silent, *, overwrite: bool = False
) -> None:
    """Write what the file does not have yet.

    If somebody else has saved the file meanwhile, it is replaced only with `overwrite`. A file of
    an earlier format is kept beside the new one.
    """
    place = (path := Path(path)).resolve()

    def check(revision: str | None) -> None:
        if not overwrite and revision and project.revisions.get(place, revision) != revision:
            raise ChangedFileError(
                f"{path.name} was saved by another window or person after you opened it. "
                "Saving over it would lose their work."
            )

    check(revision := revision_at(path))
    store, packer = project.store(within(progress, 0, 0.6)), Packer(TAGS)
    content = {"data": store, **{name: getattr(project, name) for name in _WORK}}
    document = {"format": FORMAT, "project": packer.pack(content)}
    step = within(progress, 0.6, 1)
    try:
        if revision and not migration.is_old(path):
            with database.opened(path, writing=True) as file:
                check(file.revision())
                revision = file.write(document, packer.members, step)
        else:
            with replacing(place) as new:
                with database.created(new) as file:
                    revision = file.write(document, packer.members, step)
                check(revision_at(path))
                if migration.is_old(path):
                    _keep_copy(place)
                # It would be played back into the new file.
                place.with_name(f"{place.name}-journal").unlink(missing_ok=True)
    except (OSError, ValueError) as error:
        raise WakelineError(
            f"{path}: it cannot be saved ({error}), and is as it was. "
            "Make room on its disk, or save under another name."
        ) from error
    project.revisions[place] = revision
    for blob in store.blobs:
        blob.saved_as(place, partial(_member, place, blob.name))
        if store.report.rows_kept > WHOLE_FIXES:
            blob.content = None


def open_project(path: str | Path, progress: Progress = silent, *, load: bool = True) -> Project:
    """Without `load`, no fixes are read until they are needed."""
    place = (path := Path(path)).resolve()
    if migration.is_old(path):
        return migration.open_old(path, TAGS, progress)
    with _opened(path) as file:
        if (document := file.document())["format"] > FORMAT:
            raise too_new(path)
        content = unpack(document["project"], file.member, TAGS, partial(_member, place))
        project = Project(**content, revisions={place: file.revision()})
        if load:
            project.store().fleet(progress)
    return project


def revision_at(path: Path) -> str | None:
    """None where there is no project to lose."""
    if migration.is_old(path):
        return migration.revision_at(path)
    with suppress(OSError, ValueError, TypeError), database.opened(path) as file:
        return file.revision()
    return None


def holds_work(path: Path) -> bool:
    """Whether it has more than one import's fixes, which could be read again."""
    project = open_project(path, load=False)
    return bool(project.runs or project.overlays or project.places or project.import_numbers != [1])


@contextmanager
def _opened(path: Path) -> Iterator[database.Database]:
    with damage_reported(path, "project"), database.opened(path) as file:
        yield file


def _member(path: Path, name: str) -> bytes:
    with _opened(path) as file:
        return file.member(name)


def _keep_copy(path: Path) -> None:
    copy = next(name for name in migration.copies_of(path) if not name.exists())
    try:
        os.link(path, copy)
    except OSError:  # not every file system has links
        with replacing(copy) as new:
            shutil.copyfile(path, new)
