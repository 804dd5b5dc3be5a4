"""Opening projects of formats 1 and 2, which were zips that held one fleet."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import polars as pl

from wakeline.clean.flags import DERIVED_COURSE, DERIVED_SPEED
from wakeline.clean.vessel_registry import VesselRegistry
from wakeline.errors import WakelineError
from wakeline.progress import Progress
from wakeline.project.model import Project
from wakeline.store import track_store
from wakeline.store.serialisation import Tags, damage_reported, opened_zip, unpack
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.model import (
    CLEANING_FLAGS,
    FIX_SCHEMA,
    TRIP_COLUMNS,
    VESSEL_SCHEMA,
    Tracks,
    in_one_piece,
)
from wakeline.tracks.report import ImportReport

_LAST_FORMAT = 2


def is_old(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(2) == b"PK"
    return False


def revision_at(path: Path) -> str | None:
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return _revision(archive)
    return None


def copies_of(path: Path) -> Iterator[Path]:
    """The names under which the old file may be kept when the project is saved."""
    for n in count(1):
        yield path.with_stem(f"{path.stem} (before upgrade{f' {n}' if n > 1 else ''})")


def open_old(path: Path, tags: Tags, progress: Progress) -> Project:
    tags = {**tags, "ImportReport": _report}
    with opened_zip(path, "project", _LAST_FORMAT) as (archive, tree):
        work = {
            name: unpack(tree[name], archive.read, tags) for name in ("runs", "overlays", "view")
        }
        stored, revision = tree["fleet"], _revision(archive)
        tracks, trips, report = (
            unpack(stored[n], archive.read, tags) for n in ("tracks", "trips", "report")
        )
        tracks = pl.concat([tracks, VESSEL_SCHEMA.to_frame()], how="diagonal")
        tracks = VesselRegistry().with_list(tracks.select("track", "vessel", *VESSEL_SCHEMA))
        trips = trips.rename({"length": "file_length"}, strict=False)
        trips = trips.join(tracks.select("track", "length"), "track", "left", maintain_order="left")
        trips = trips.select(*TRIP_COLUMNS, pl.exclude(TRIP_COLUMNS))
        # These formats did not mark a derived value. Where no file had the column, all were.
        flags = sum(
            flag
            for name, flag in (("sog", DERIVED_SPEED), ("cog", DERIVED_COURSE))
            if all(source.columns and name not in source.columns for source in report.sources)
        )
        parts, track, trip = [], 0, 0
        for part in stored["parts"]:
            tables = tracks.slice(track, part["tracks"]), trips.slice(trip, part["trips"])
            parts.append(
                _OldPart(path.resolve(), revision, part["fixes"]["parquet"], flags, *tables)
            )
            track, trip = track + part["tracks"], trip + part["trips"]

        def pieces() -> Iterator[pl.DataFrame]:
            for done, part in enumerate(parts):
                progress(done / len(parts), f"Opening {path.name}")
                yield part.fixes_in(archive)

        if report.rows_kept > track_store.WHOLE_FIXES:
            fleet = Fleet(trips, tracks, tuple(parts), frozenset(stored["columns"]), report)
        else:
            fleet = Fleet.of(Tracks(in_one_piece(pieces()), tracks, trips), report)
        return Project(fleet, **work, revisions={path.resolve(): revision})


@dataclass(frozen=True, eq=False)
class _OldPart:
    path: Path
    revision: str
    member: str
    flags: int
    tracks: pl.DataFrame
    trips: pl.DataFrame

    def load(self) -> Tracks:
        """From the old file, which has another name once the project has been saved."""
        for path in (self.path, *takewhile(Path.exists, copies_of(self.path))):
            if is_old(path):
                with damage_reported(path, "project"), zipfile.ZipFile(path) as archive:
                    if _revision(archive) == self.revision:
                        return Tracks(self.fixes_in(archive), self.tracks, self.trips)
        raise WakelineError(f"{self.path}: it was changed while open. Open it again.")

    def fixes_in(self, archive: zipfile.ZipFile) -> pl.DataFrame:
        fixes = pl.read_parquet(archive.read(self.member)).cast(FIX_SCHEMA)
        return fixes.with_columns(pl.lit(self.flags, pl.UInt16).alias(CLEANING_FLAGS))


def _report(**fields: Any) -> ImportReport:
    set_aside = fields.pop("_set_aside", {})
    report = ImportReport(**fields)
    return replace(report, _listed=[*fields.get("_listed", ()), *set_aside.values()])


def _revision(archive: zipfile.ZipFile) -> str:
    return str(zlib.crc32(str([member.CRC for member in archive.infolist()]).encode()))
