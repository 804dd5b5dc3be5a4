"""`Fleet`: what a plugin receives. Its fixes stay behind handles until somebody loads them."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import numpy as np
import polars as pl

from wakeline.arrays import Ints, runs_of
from wakeline.compute import memory
from wakeline.compute.workers import CORES, Threads, Workers
from wakeline.errors import WakelineError
from wakeline.progress import Progress, silent
from wakeline.tracks.filtering import Excerpt, trips_within
from wakeline.tracks.filters import Filter
from wakeline.tracks.model import (
    FIX_SCHEMA,
    PLACE,
    Tracks,
    TripIds,
    TripRules,
    among,
    filled_columns,
    in_one_piece,
    period_of,
    reported,
)
from wakeline.tracks.report import FILTERED, ImportReport
from wakeline.tracks.trips import trip_ids

if TYPE_CHECKING:
    from folium import Map
    from geopandas import GeoDataFrame
    from matplotlib.figure import Figure

T = TypeVar("T")

PART_FIXES = 100_000
OVERVIEW_FIXES = 11_000_000

_FIXES_AT_ONCE = 4_000_000
_FIX_BYTES = 130  # in the parts, and again when they are joined


class Part(Protocol):
    """A picklable handle on some whole tracks."""

    def load(self) -> Tracks:
        """Bring the part into memory."""


@dataclass(frozen=True, eq=False)
class MemoryPart:
    tracks: Tracks

    def load(self) -> Tracks:
        return self.tracks


def _of_part(part: Part, function: Callable[..., T], shared: Mapping[str, Any]) -> T:
    return function(part.load(), **shared)


def part_ranges(
    tracks: pl.DataFrame, first_rows: Ints, part_fixes: int | None = None
) -> list[tuple[int, int]]:
    """The first and last track of each part, given the row at which each track starts."""
    vessels = runs_of(tracks["vessel"].rle_id().to_numpy())[:-1]
    starts = vessels[runs_of(first_rows[vessels] // (part_fixes or PART_FIXES))[:-1]]
    cuts = [*tracks["track"].gather(starts), tracks["track"][-1] + 1]
    return [(first, following - 1) for first, following in pairwise(cuts)]


@dataclass(frozen=True, eq=False, repr=False)
class Fleet:
    """The trip table, the track table, and the parts that hold the fixes, all in one order."""

    trips: pl.DataFrame
    tracks: pl.DataFrame
    parts: tuple[Part, ...]
    columns: frozenset[str]
    """The columns of the fixes that hold any value."""
    report: ImportReport = field(default_factory=ImportReport)
    whole: Tracks | None = None
    """The tracks that the parts are slices of, where they are in memory."""

    @staticmethod
    def of(tracks: Tracks, report: ImportReport, part_fixes: int | None = None) -> "Fleet":
        """Cut tracks in memory into parts. The cuts depend on the data alone."""
        first_rows = np.searchsorted(
            tracks.fixes["track"].to_numpy(), tracks.tracks["track"].to_numpy()
        )
        ranges = part_ranges(tracks.tracks, first_rows, part_fixes)
        parts = tuple(MemoryPart(tracks.between(first, last)) for first, last in ranges)
        filled = filled_columns(tracks.fixes)
        return Fleet(tracks.trips, tracks.tracks, parts, filled, report, tracks)

    @property
    def rules(self) -> TripRules:
        """What a gap and a stop are in this fleet, for every plugin and for playback."""
        return self.report.rules

    @property
    def period_s(self) -> tuple[float, float]:
        """The times of the first fix and of the last."""
        first, last = self.report.period or (None, None)
        return (first.timestamp(), last.timestamp()) if first and last else (0.0, 0.0)

    @property
    def measurements(self) -> list[str]:
        """The file's own numeric columns of the fixes."""
        return sorted(self.columns - set(FIX_SCHEMA))

    def require_trips(self) -> None:
        """Refuse, for an algorithm that compares trips, data with none or with some unplaced."""
        if self.trips.is_empty():
            raise WakelineError(
                "There are no trips: no vessel sails 200 m in three fixes between gaps. "
                "If the fixes are far apart in time, allow longer gaps with `gap_min`."
            )
        if blind := self.trips["start_lon"].null_count():
            raise WakelineError(f"{blind:,} trips have no positions. Leave their file out.")

    def filter(self, keep: Filter | None = None, **limits: Any) -> "Fleet":
        """The fixes that pass a `Filter`, or the limits of one, such as `ship_types=["tug"]`."""
        return filter_fleet(self, replace(keep or Filter(), **limits))

    def map(
        self,
        function: Callable[..., T],
        shared: Mapping[str, Any] | None = None,
        progress: Callable[[float], None] = lambda done: None,
        workers: Workers | None = None,
    ) -> Iterator[T]:
        """`function(tracks, **shared)` for each part, in order. Plugins use `context.map_parts`."""
        # A vessel is never divided, so the parts of a long log at 1 Hz are large.
        fitting = _FIXES_AT_ONCE * len(self.parts) // max(self.report.rows_kept, 1)
        workers = workers or Threads(max(min(CORES, fitting), 1))
        job = {"function": function, "shared": shared or {}}
        return workers.map(_of_part, self.parts, job, progress)

    def load(self) -> Tracks:
        """Every fix. A plugin that should scale uses `context.map_parts` or `sample` instead."""
        if self.whole:
            return self.whole
        if (count := self.report.rows_kept) > OVERVIEW_FIXES:  # so that no export ends a long run
            memory.require(count * _FIX_BYTES, f"Holding all {count:,} fixes at once")
        return Tracks.concat([part.load() for part in self.parts])

    def overview(self, most_fixes: int = OVERVIEW_FIXES, progress: Progress = silent) -> Tracks:
        """Every track and trip, to look at. Fixes on disk are thinned to about `most_fixes`."""
        if self.whole:
            return self.whole
        step = max(math.ceil(self.report.rows_kept / most_fixes), 1)
        pieces = self.map(
            lambda tracks: tracks.thinned(step).fixes,
            progress=lambda done: progress(done, "Thinning the fixes to show them"),
        )
        return Tracks(in_one_piece(pieces), self.tracks, self.trips)

    def take(self, trip_ids: TripIds) -> Tracks:
        """These trips, in the fleet's order, with few parts in memory at a time."""
        wanted = among(self.trips.select("trip", "track"), "trip", trip_ids)
        return Tracks.concat(list(self.map(lambda tracks: tracks.take(tracks.own(wanted)["trip"]))))

    def sample(self, n: int, seed: int = 0) -> Tracks:
        """`n` trips drawn at random, or all of them where there are fewer."""
        chosen = np.random.default_rng(seed).permutation(self.trips.height)[:n]
        return self.take(self.trips["trip"].gather(chosen))

    def to_geopandas(self) -> "GeoDataFrame":
        """The trips as lines, in WGS84."""
        from wakeline.export.notebook import to_geopandas

        return to_geopandas(self, None, "trips")

    def plot(self) -> "Figure":
        """The map, as a Matplotlib figure."""
        from wakeline.export.notebook import plot

        return plot(self, None, None)

    def explore(self) -> "Map":
        """The interactive map, as a folium map."""
        from wakeline.export.notebook import explore

        return explore(self, None)

    def _repr_html_(self) -> str:
        from wakeline.export.notebook import fleet_html

        return fleet_html(self)

    def __repr__(self) -> str:
        return (
            f"<Fleet of {self.tracks['vessel'].n_unique():,} vessels, {self.trips.height:,} trips>"
        )


@dataclass(frozen=True, eq=False)
class FilteredPart:
    part: Part
    excerpt: Excerpt
    tracks: pl.DataFrame
    trips: pl.DataFrame

    def load(self) -> Tracks:
        fixes = self.excerpt.taken_from(self.part.load().fixes).drop(PLACE)
        return Tracks(fixes, self.tracks, self.trips)


def filter_fleet(
    fleet: Fleet, keep: Filter, spans: pl.DataFrame | None = None, renumber: bool = False
) -> Fleet:
    """The fixes that pass, and the parts of the legs that lie inside.

    A trip is cut where it leaves. Its later stretches get new ids, or with `renumber` all do.
    """
    if not keep:
        return fleet
    if keep.clusters and spans is None:
        raise WakelineError("Only a project has clusters to filter by. Give its .wakeline file.")
    parts, columns, periods, count = list[FilteredPart](), set[str](), list[datetime](), 0
    spare = fleet.trips["trip"].max() if fleet.trips["trip"].dtype.is_integer() else None
    numbered = 0
    for part in fleet.parts:
        tracks = part.load()
        excerpt = Excerpt.of(tracks, fleet.rules, keep, spans)
        if (fixes := excerpt.taken_from(tracks.fixes)).is_empty():
            continue
        trips = trips_within(tracks, fixes)
        fixes = fixes.drop(PLACE)
        again, nth = ~pl.col("trip").is_first_distinct(), pl.col("trip").cum_count().over("trip")
        if isinstance(spare, int):
            new = spare + again.cum_sum().cast(pl.Int64)
            spare += trips.height - trips["trip"].n_unique()
        else:
            new = pl.format("{} (part {})", "trip", nth).cast(trips["trip"].dtype)
        trips = trips.with_columns(trip=pl.when(again).then(new).otherwise("trip"))
        if renumber:
            trips = trips.with_columns(trip=trip_ids(trips.with_columns(trip=None)) + numbered)
            numbered += trips.height
        crafts = among(tracks.tracks, "track", fixes["track"].unique())
        parts.append(FilteredPart(part, excerpt, crafts, trips))
        columns |= filled_columns(fixes)
        periods += period_of(fixes)
        count += reported(fixes).height
    if not parts:
        raise WakelineError(f"No fix passes the filter ({keep}). Widen it.")
    trips, crafts = pl.concat(p.trips for p in parts), pl.concat(p.tracks for p in parts)
    before = fleet.report
    report = replace(
        before,
        rows_kept=count,
        dropped=before.dropped.copy(),
        vessels=crafts["vessel"].n_unique(),
        trips=trips.height,
        split=crafts["vessel"]
        .filter(crafts["vessel"].is_in(before.split))
        .unique()
        .sort()
        .to_list(),
        period=(min(periods), max(periods)),
        filter="; ".join(dict.fromkeys(filter(None, (before.filter, str(keep))))),
    )
    report.dropped[FILTERED] += before.rows_kept - count
    return Fleet(trips.rechunk(), crafts.rechunk(), tuple(parts), frozenset(columns), report)
