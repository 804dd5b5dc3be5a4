"""The `.wakeline` file: `project.json`, with the tables and arrays that it names, in one zip."""

import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from wakeline.errors import ChangedFileError
from wakeline.plugin import stored
from wakeline.progress import Progress, silent
from wakeline.project.annotation import Note
from wakeline.project.model import Project, Run
from wakeline.store import serialisation as packing
from wakeline.store.serialisation import pack, unpack
from wakeline.tracks.filters import Filter
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.model import FIX_SCHEMA, Tracks, TripRules, in_one_piece
from wakeline.tracks.report import ImportReport, InputFile

SUFFIX = ".wakeline"
FORMAT = 2  # the first lacks only fields that have defaults

_TAGS = stored.TAGS | {
    "Run": Run,
    "Note": Note,
    "Filter": Filter,
    "ImportReport": ImportReport,
    "Source": InputFile,
    "TripRules": TripRules,
}
_WHOLE_FIXES = 30_000_000  # more stay in the file until a part is asked for


def is_project(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX


def save_project(
    project: Project,
    path: str | Path,
    progress: Progress = silent,
    *,
    fixes: bool = True,
    overwrite: bool = False,
) -> None:
    """Without `fixes` the file is small, and opens only with the fleet at hand.

    If somebody else has saved the file meanwhile, it is replaced only with `overwrite`.
    """
    place = (path := Path(path)).resolve()

    def check() -> None:
        known = None if overwrite else project.revisions.get(place)
        if known is not None and revision_at(path) not in (None, known):
            raise ChangedFileError(
                f"{path.name} was saved by another window or person after you opened it. "
                "Saving over it would lose their work."
            )

    def content(archive: zipfile.ZipFile) -> dict[str, Any]:
        work = {"runs": project.runs, "overlays": project.overlays, "view": project.view}
        packed = {name: pack(value, archive, _TAGS) for name, value in work.items()}
        if fixes:
            packed["fleet"] = _pack_fleet(project.fleet, archive, progress)
        progress(1, "Saving")
        return packed

    check()
    project.revisions[place] = packing.write(path, "project", FORMAT, content, check)


def revision_at(path: Path) -> int | None:
    """None where there is no project to lose."""
    try:
        with zipfile.ZipFile(path) as archive:
            return packing.revision_of(archive)
    except (OSError, zipfile.BadZipFile):
        return None


def open_project(
    path: str | Path, progress: Progress = silent, *, fleet: Fleet | None = None
) -> Project:
    with packing.reading(path := Path(path), "project", FORMAT) as (archive, tree):
        work = {name: unpack(tree[name], archive, _TAGS) for name in ("runs", "overlays", "view")}
        work["revisions"] = {path.resolve(): packing.revision_of(archive)}
        return Project(fleet or _unpack_fleet(tree["fleet"], archive, path, progress), **work)


def holds_work(path: Path) -> bool:
    """Whether it has more than fixes, which could be read again."""
    with packing.reading(path, "project", FORMAT) as (_, tree):
        return bool(tree["runs"] or tree["overlays"])


@dataclass(frozen=True, eq=False)
class StoredPart:
    path: Path
    fingerprint: tuple[int, int]
    """Of the member with its fixes. That, unlike the member's name, outlasts saving again."""
    tracks: pl.DataFrame
    trips: pl.DataFrame

    def load(self) -> Tracks:
        content = packing.member_of(self.path, "project", self.fingerprint)
        return Tracks(pl.read_parquet(content), self.tracks, self.trips)


def _pack_fleet(fleet: Fleet, archive: zipfile.ZipFile, progress: Progress) -> dict[str, Any]:
    parts = []
    for n, part in enumerate(fleet.parts):
        progress(n / len(fleet.parts), "Saving")
        tracks = part.load()
        sizes = {"tracks": tracks.tracks.height, "trips": tracks.trips.height}
        parts.append({"fixes": pack(tracks.fixes, archive, {}), **sizes})
    whole = {"tracks": fleet.tracks, "trips": fleet.trips, "report": fleet.report}
    packed = {name: pack(value, archive, _TAGS) for name, value in whole.items()}
    return {**packed, "columns": sorted(fleet.columns), "parts": parts}


def _unpack_fleet(tree: Any, archive: zipfile.ZipFile, path: Path, progress: Progress) -> Fleet:
    tracks, trips, report = (
        unpack(tree[name], archive, _TAGS) for name in ("tracks", "trips", "report")
    )
    if report.rows_kept > _WHOLE_FIXES:
        parts, track, trip = [], 0, 0
        for part in tree["parts"]:
            own = tracks.slice(track, part["tracks"]), trips.slice(trip, part["trips"])
            member = archive.getinfo(part["fixes"]["parquet"])
            parts.append(StoredPart(path.absolute(), (member.CRC, member.file_size), *own))
            track, trip = track + part["tracks"], trip + part["trips"]
        return Fleet(trips, tracks, tuple(parts), frozenset(tree["columns"]), report)

    def pieces() -> Iterator[pl.DataFrame]:
        for n, part in enumerate(tree["parts"]):
            progress(n / len(tree["parts"]), f"Opening {path.name}")
            yield unpack(part["fixes"], archive, {}).cast(dict(FIX_SCHEMA))

    return Fleet.of(Tracks(in_one_piece(pieces()), tracks, trips), report)
