"""What a project holds. It never changes: each edit gives a new one."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from threading import Lock
from typing import Any
from weakref import WeakKeyDictionary

import polars as pl

from wakeline.errors import WakelineError
from wakeline.progress import Progress, silent
from wakeline.project.notes import Note, with_notes
from wakeline.results.combining import combined
from wakeline.results.names import FEATURE, name_key, with_names
from wakeline.results.outputs import VectorLayer, has_spans
from wakeline.results.result import Result
from wakeline.store.track_store import TrackStore
from wakeline.tracks.filters import Filter
from wakeline.tracks.fleet import Fleet, Part, filter_fleet
from wakeline.tracks.model import SPAN, Tracks, among

RUN, PLACE = "run:", "place:"
"""A setting that starts so names another run's output, or some of the project's places."""
_stores: WeakKeyDictionary[Fleet, TrackStore] = WeakKeyDictionary()
_storing = Lock()


def is_line(wkt: str) -> bool:
    """A place is a line or a zone."""
    return "LINESTRING" in wkt.upper()[:20]


@dataclass(frozen=True, eq=False)
class Run:
    number: int
    settings: Mapping[str, Any]
    """What the user gave, without the values that the run chose itself."""
    keep: Filter
    result: Result
    """As the plugin returned it, less its fleet. `Project.result` gives it whole."""
    finished: datetime = field(default_factory=lambda: datetime.now(UTC))
    names: Mapping[str, str] = field(default_factory=dict)
    """The user's names; `results/names.py` has their keys."""
    notes: Sequence[Note] = ()
    imports: Sequence[int] = (1,)
    """The numbers of those that the project had when it ran."""

    @property
    def sources(self) -> list[int]:
        """The runs whose clusters or outputs it used."""
        named = (re.match(rf"{RUN}(\d+)", str(value)) for value in self.settings.values())
        numbers = [int(found[1]) for found in named if found]
        return [*numbers, self.keep.run] if self.keep.clusters else numbers

    def renamed(self, what: int | str, name: str) -> "Run":
        """With a name for a cluster and its group, or for a feature by its label, such as
        "Berth 3". An empty name brings back the plugin's."""
        names = dict(self.names)
        key = name_key(self.result, what) if isinstance(what, int) else FEATURE + what
        for cluster in self.result.named_clusters()["cluster"]:
            if str(cluster) in names and name_key(self.result, cluster) == key:
                del names[str(cluster)]
        names[key] = " ".join(name.split())
        return replace(self, names={key: name for key, name in names.items() if name})


@dataclass(frozen=True, eq=False, repr=False)
class Project:
    data: Fleet | TrackStore
    """A fleet that was just read, or the store that holds one or more imports."""
    runs: Sequence[Run] = ()
    overlays: Sequence[VectorLayer] = ()
    view: Mapping[str, Any] = field(default_factory=dict)
    """How the window showed it."""
    places: Mapping[str, str] = field(default_factory=dict)
    """The user's lines and zones by name, as WKT in WGS84."""
    folder: Path | None = None
    """The folder that it follows."""
    seen: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """The size and time of each file there, when it was last taken."""
    revisions: dict[Path, str] = field(default_factory=dict)
    """Of each file as it was opened or last saved. Projects made from this one share the dict."""

    @property
    def fleet(self) -> Fleet:
        return self.data if isinstance(self.data, Fleet) else self.data.fleet()

    @property
    def import_numbers(self) -> list[int]:
        return [1] if isinstance(self.data, Fleet) else [one.number for one in self.data.imports]

    def store(self, progress: Progress = silent) -> TrackStore:
        """A fleet is cut into chunks only when it is first saved or added to."""
        if isinstance(self.data, TrackStore):
            return self.data
        with _storing:
            if self.data not in _stores:
                _stores[self.data] = TrackStore.of(self.data, progress)
            return _stores[self.data]

    def run(self, number: int) -> Run:
        for run in self.runs:
            if run.number == number:
                return run
        known = ", ".join(str(run.number) for run in self.runs) or "none"
        raise WakelineError(f"The project has no run {number}. Its runs are: {known}.")

    def with_run(self, run: Run) -> "Project":
        """With this run added, or in the place of the one that has its number."""
        runs = {old.number: old for old in self.runs} | {run.number: run}
        return replace(self, runs=list(runs.values()))

    def without_run(self, number: int) -> "Project":
        for run in self.runs:
            if number in run.sources:
                raise WakelineError(
                    f"Run {run.number} was made from this run's output. Remove that one first."
                )
        return replace(self, runs=[run for run in self.runs if run.number != number])

    def members(self, keep: Filter) -> pl.DataFrame | None:
        """The spans in the filter's clusters, if it has any."""
        if not keep.clusters:
            return None
        rows = self.run(keep.run).result.clustered
        if rows is None:
            raise WakelineError(f"Run {keep.run} has no clusters to filter by.")
        return keep.of_clusters(rows).select(SPAN)

    def filtered(self, keep: Filter) -> Fleet:
        return filter_fleet(self.fleet, keep, self.members(keep))

    def result(self, number: int, *others: int) -> Result:
        """A run's result, with the fleet that it ran on and the user's names and notes.

        The layers and tables of `others` are added to it, so that they are exported together.
        """
        run = self.run(number)
        if list(run.imports) == self.import_numbers and not self._has_newer_source(run):
            result = replace(run.result, fleet=self.filtered(run.keep))
        else:
            result = self._as_it_was(run)
        result = replace(result, record=replace(result.record, number=number))
        result = with_notes(with_names(result, run.names), run.notes)
        return combined(result, [self.result(other) for other in others if other != number])

    def _has_newer_source(self, run: Run) -> bool:
        return bool(run.keep.clusters) and self.run(run.keep.run).finished > run.finished

    def _as_it_was(self, run: Run) -> Result:
        """The data has changed since. The fleet is cut to the run's period, with the run's own
        trips, and rows whose fixes were taken out are left out."""
        result, fleet = run.result, self.fleet
        with suppress(WakelineError):  # nothing may pass the filter any more
            fleet = self.filtered(run.keep)
        index = self.store().index
        index = index.filter(pl.col("source").is_in(run.imports), pl.col("kept") > 0)
        index = among(index, "track", fleet.tracks["track"])
        if index.is_empty():
            summary = "The data of this run was taken out. Update the run, or remove it."
            return Result(summary, record=result.record, fleet=fleet)
        periods = index.group_by("track", "source").agg(pl.col("first").min(), pl.col("last").max())
        start, end = periods.select(pl.col("first").min(), pl.col("last").max()).row(0)

        def is_present(rows: pl.DataFrame) -> pl.Series:
            spans = rows.select(pl.col("track").cast(pl.Int64), "start", "end").with_row_index()
            found = spans.join(periods, "track").filter(
                pl.col("start") <= pl.col("last"), pl.col("end") >= pl.col("first")
            )
            return spans["index"].is_in(found["index"].implode()) | spans["track"].is_null()

        def present(rows: pl.DataFrame) -> pl.DataFrame:
            # A route's row stays, even where its representative trip has gone.
            is_of_vessels = has_spans(rows) and "vessel" in rows.columns
            return rows.filter(is_present(rows)) if is_of_vessels else rows

        if result.vectors is not None:
            known = result.trips is not None
            vectors = result.vectors[is_present(result.all_trips).to_numpy()] if known else None
            result = replace(result, vectors=vectors)
        result = result.with_rows(present)
        if result.trips is None:
            trips = present(fleet.trips)
        else:
            trips = result.trips.select(n for n in fleet.trips.columns if n in result.trips.columns)
        tracks = among(fleet.tracks, "track", periods["track"])
        report = replace(
            fleet.report,
            period=fleet.report.period
            and (max(start, fleet.report.period[0]), min(end, fleet.report.period[1])),
            vessels=tracks["vessel"].n_unique(),
            trips=trips.height,
        )
        parts = tuple(_EarlierPart(part, start, end, tracks, trips) for part in fleet.parts)
        return replace(result, fleet=Fleet(trips, tracks, parts, fleet.columns, report))

    def __repr__(self) -> str:
        return f"<Project of {len(self.import_numbers)} imports and {len(self.runs)} runs>"


@dataclass(frozen=True, eq=False)
class _EarlierPart:
    part: Part
    start: datetime
    end: datetime
    tracks: pl.DataFrame
    trips: pl.DataFrame

    def load(self) -> Tracks:
        now = self.part.load()
        tracks, trips = now.own(self.tracks), now.own(self.trips)
        fixes = among(now.fixes, "track", tracks["track"])
        return Tracks(fixes.filter(pl.col("time").is_between(self.start, self.end)), tracks, trips)
