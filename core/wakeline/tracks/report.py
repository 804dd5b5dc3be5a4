"""The import report: what was read, and what was done to it."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path

import polars as pl

from wakeline.compute.scratch import Scratch
from wakeline.formatting import first_few, legible
from wakeline.tracks.filters import Filter
from wakeline.tracks.model import ROW_SCHEMA, TripRules

FILTERED = "outside the filter"
SPIKED = "position spike"
NOT_A_VESSEL = "base station, buoy or aircraft"
NO_POSITION = "not a position report"
REPEATED = "duplicate"

_UNLISTED = ("heading", "draught", "status")  # kept in case a project takes the row back
_LISTED = pl.Schema(
    {"source": pl.UInt32(), "row": pl.UInt32(), "reason": pl.Categorical()}
    | {name: ROW_SCHEMA[name] for name in ("vessel", "time", "lon", "lat", "sog", "cog")}
    | {"text": pl.String()}
    | {name: ROW_SCHEMA[name] for name in _UNLISTED}
)
_DROPPED_AT_ONCE = 5_000_000


@dataclass(frozen=True)
class InputFile:
    """One input, and the column of it that gave each field."""

    path: Path
    sha256: str
    layout: str
    columns: Mapping[str, str]
    place: str = ""
    """The path, with the member of an archive and the sheet or layer."""
    settings: Mapping[str, str] = field(default_factory=dict)
    """What the user said of it."""
    speed_unit_known: bool = True
    stand_in: str | None = None
    """The name given to its vessel, where no column that names one was found."""
    gives_trips: bool = False
    assumed: list[str] = field(default_factory=list)
    marks_stations: bool = False
    is_converted: bool = False
    """Whether `wakeline convert` wrote it."""
    rollover_day: int | None = None
    """Its dates before this day, counted from 1970, are 1,024 weeks behind."""
    sound_days: list[int] | None = None
    """The first and the last, if it has stray dates beyond them."""
    size: int | None = None
    """Of the file, in bytes."""
    header: str = ""
    chosen: Mapping[str, str | int] = field(default_factory=dict)
    """The columns that the user named. A project reads later files with this `header` alike."""

    @property
    def name(self) -> str:
        return legible(self.path.name + self.place.removeprefix(str(self.path)))


@dataclass
class ImportReport:
    """Filled in while reading. Rows read always equal rows kept plus rows dropped."""

    sources: list[InputFile] = field(default_factory=list)
    rows_read: int = 0
    rows_kept: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    repaired: Counter[str] = field(default_factory=Counter)
    vessels: int = 0
    trips: int = 0
    period: tuple[datetime, datetime] | None = None
    interval_s: float | None = None
    derived: Counter[str] = field(default_factory=Counter)
    """The fixes whose speed, and whose course, came from the positions."""
    passed_over: list[tuple[str, str]] = field(default_factory=list)
    """The files and sheets that hold no tracks, each with the reason."""
    filter: str = ""
    fleet_list: tuple[Path, int] | None = None
    """The list, and how many of the vessels are on it."""
    rules: TripRules = field(default_factory=TripRules)
    clocks: dict[str, int] = field(default_factory=dict)
    """The seconds by which a file's times were set back, to agree with another file's."""
    split: Sequence[str] = ()
    """The vessels that have several tracks."""
    keep: Filter | None = None
    """The filter that the files were read with."""
    fleet_table: pl.DataFrame | None = field(default=None, repr=False, compare=False)
    """The content of the fleet list."""
    _listed: list[pl.DataFrame] = field(default_factory=list, repr=False, compare=False)
    stored: list[tuple[Callable[[], pl.DataFrame], int]] = field(
        default_factory=list, repr=False, compare=False
    )
    """Dropped rows on disk: a function that reads some, and the number of their first source."""
    listed_bytes: float = field(default=0, repr=False, compare=False)
    """The memory that the dropped rows take, unless they are set aside."""

    @property
    def files(self) -> list[Path]:
        """Every file that went into the result."""
        return [s.path for s in self.sources] + ([self.fleet_list[0]] if self.fleet_list else [])

    def drop(self, rows: pl.DataFrame) -> None:
        """Count and list rows, each under its `reason`. Those outside the filter count as that."""
        if "outside" in rows.columns:
            rows = rows.filter(pl.col("outside").ne_missing(True))
        if rows.height:
            self.dropped.update(dict(rows["reason"].value_counts().iter_rows()))
            full = _conformed(rows)
            # A slice of text keeps its whole block of the file in memory, and a copy does not.
            self._listed.append(full := full.with_columns(pl.col("text") + ""))
            self.listed_bytes += full.estimated_size()

    def set_aside(self, scratch: Scratch) -> None:
        """Move the dropped rows to disk."""
        if self._listed:
            self.stored = [
                *self.stored,
                (partial(scratch.read, scratch.write(pl.concat(self._listed))), 0),
            ]
            self._listed, self.listed_bytes = [], 0

    def merge(self, other: "ImportReport") -> None:
        """Add the report of further files or, where it names none, of some of the same rows."""
        first = len(self.sources) if other.sources else 0
        self._listed += [rows.with_columns(pl.col("source") + first) for rows in other._listed]
        self.stored += [(read, source + first) for read, source in other.stored]
        self.listed_bytes += other.listed_bytes
        self.sources += other.sources
        self.rows_read += other.rows_read
        self.rows_kept += other.rows_kept
        self.dropped.update(other.dropped)
        self.repaired.update(other.repaired)
        self.derived.update(other.derived)
        if times := [*(self.period or ()), *(other.period or ())]:
            self.period = min(times), max(times)

    def dropped_pieces(self) -> Iterator[pl.DataFrame]:
        """The dropped rows in no order, with their `source`."""
        yield pl.concat([pl.DataFrame(schema=_LISTED), *self._listed], how="diagonal")
        for read, first in self.stored:
            yield _conformed(read()).with_columns(pl.col("source") + first)

    def dropped_by_file(self) -> Iterator[pl.DataFrame]:
        """`dropped_rows` some files at a time, for when they are more than memory holds."""
        names = pl.Series([source.name for source in self.sources], dtype=pl.String)
        count = self.dropped.total() - self.dropped[FILTERED]
        step = max(len(names) * _DROPPED_AT_ONCE // max(count, 1), 1)
        for first in range(0, max(len(names), 1), step):
            wanted = pl.col("source").cast(pl.Int64).is_between(first, first + step, closed="left")
            rows = pl.concat(piece.filter(wanted) for piece in self.dropped_pieces())
            rows = rows.sort("source", "row")
            yield rows.select(
                names.gather(rows["source"]).alias("file"), pl.exclude("source", *_UNLISTED)
            )

    @property
    def dropped_rows(self) -> pl.DataFrame:
        """Every dropped row but those outside the filter, which may be more than memory holds."""
        return pl.concat(self.dropped_by_file())

    def facts(self) -> list[tuple[str, str]]:
        """The report as pairs of a heading and a value, for any front end to lay out."""
        facts = list(self._inputs())
        facts += [("Vessels", f"{self.vessels:,}"), ("Trips", f"{self.trips:,}")]
        if self.period:
            first, last = self.period
            facts.append(("Period", f"{first:%Y-%m-%d %H:%M} to {last:%Y-%m-%d %H:%M} UTC"))
        if self.interval_s:
            facts.append(("Usual interval", f"{self.interval_s:g} s"))
        facts += [("Rows read", f"{self.rows_read:,}"), ("Rows kept", f"{self.rows_kept:,}")]
        counts = {"Dropped": self.dropped, "Repaired": self.repaired, "Derived": self.derived}
        for heading, reasons in counts.items():
            commonest = sorted(reasons.items(), key=lambda reason: (-reason[1], reason[0]))
            facts += [(heading, f"{n:,}: {why}") for why, n in commonest if n]
        return facts

    def headline(self) -> str:
        """The files, their period and their size, in one line."""
        names = first_few(list(dict.fromkeys(source.name for source in self.sources)), 3)
        period = (
            "{:%Y-%m-%d %H:%M} to {:%Y-%m-%d %H:%M} UTC".format(*self.period) if self.period else ""
        )
        return f"{names}, {period}, {self.rows_kept:,} of {self.rows_read:,} rows kept"

    def notes(self) -> str:
        """In one line, whatever makes the result other than all of the files read plainly."""
        plain = ("File", "Files", "Columns")
        return ". ".join(f"{h}: {value}" for h, value in self._inputs() if h not in plain)

    def _inputs(self) -> Iterator[tuple[str, str]]:
        alike: dict[tuple[str, ...], list[str]] = {}
        for source in self.sources:
            used = ", ".join(
                f if f == name else f"{f} = {name}" for f, name in source.columns.items()
            )
            said = ", ".join(f"{k.replace('_', ' ')} {v}" for k, v in source.settings.items())
            about = source.layout, used, said, ", ".join(source.assumed)
            alike.setdefault(about, []).append(source.name)
        for (layout, *values), names in alike.items():
            yield "File" + ("s" if len(names) > 1 else ""), f"{first_few(names)} ({layout})"
            facts = zip(("Columns", "Read with", "Assumed"), values, strict=True)
            yield from ((heading, value) for heading, value in facts if value)
        for name, late_s in self.clocks.items():
            size = abs(late_s)
            lag = f"{size / 3600:.3g} h" if size >= 3600 else f"{size:,} s"
            way = "back" if late_s > 0 else "forward"
            yield "Clock", f"{name} was set {way} {lag}, to agree with another file of its vessels"
        if self.split:
            why = "kept as several tracks, since no one craft could have sailed them"
            yield "Split", f"{first_few(list(self.split))}: {why}"
        others: dict[str, list[str]] = {}
        for place, why in self.passed_over:
            others.setdefault(why, []).append(legible(Path(place).name))
        yield from (("Passed over", f"{first_few(names)}: {why}") for why, names in others.items())
        if self.fleet_list:
            path, found = self.fleet_list
            yield (
                "Fleet list",
                f"{legible(path.name)} has {found:,} of the {self.vessels:,} vessels",
            )
        if self.filter:
            yield "Filter", self.filter

    def __str__(self) -> str:
        return "\n".join(f"{heading:<15} {value}" for heading, value in self.facts())


def _conformed(rows: pl.DataFrame) -> pl.DataFrame:
    """With just the columns of the list of dropped rows."""
    present = [pl.col(name).cast(kind) for name, kind in _LISTED.items() if name in rows.columns]
    return pl.concat([pl.DataFrame(schema=_LISTED), rows.select(present)], how="diagonal")
