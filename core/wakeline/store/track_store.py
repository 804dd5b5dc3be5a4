"""`TrackStore`: a project's fixes, in chunks that never change once written.

The fixes at the start and at the end of each vessel's record have chunks of their own. Adding the
next day then reads and replaces only those. `merging.py` does that.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl

from wakeline.arrays import Flags, Ints, expand_ranges, offsets_of, runs_of
from wakeline.compute.scratch import Scratch
from wakeline.compute.workers import Threads
from wakeline.progress import Progress, silent
from wakeline.store.serialisation import Blob
from wakeline.threads import on_threads, thread_pool
from wakeline.tracks.fleet import PART_FIXES, Fleet, part_ranges
from wakeline.tracks.model import (
    AFTER_GAP,
    AT_EDGE,
    CLEANING_FLAGS,
    FILTER_COLUMNS,
    FIX_SCHEMA,
    RESUMED,
    STEP_S,
    Tracks,
    between,
)
from wakeline.tracks.report import ImportReport

WHOLE_FIXES = 30_000_000
"""More stay in the file until a part is asked for."""
RECLEANED_ROWS = 6_000_000
"""Up to so many rows are cleaned again whole. With more, only those near the change are."""
CHUNK_ROWS = 2**15
_BUFFER_ROWS = 500_000
_MAX_PART_FIXES = 1_000_000
_MIN_MARGIN_S, _MARGIN_INTERVALS = 3600, 20
_MAX_MARGIN = timedelta(days=1)
_JUMP = timedelta(hours=12)  # a track that ends this near a change may turn out to be a jump
_OWN = (*FIX_SCHEMA, CLEANING_FLAGS, *FILTER_COLUMNS)
_CORRECTIONS = pl.Schema(
    {"chunk": pl.String(), "source": pl.UInt32(), "reason": pl.String(), "rows": pl.Int64()}
)
_first, _last, _start, _end, _margin = map(pl.col, ("first", "last", "start", "end", "margin"))
LEAD_IN = _margin / 2
"""The rows this far beyond a window are cleaned with it, but keep what was decided before."""


@dataclass(frozen=True, eq=False)
class Import:
    """The files that were added together."""

    number: int
    summary: ImportReport
    """Its `report`, without the list of dropped rows."""
    dropped: Sequence[Blob]
    vessels: Blob
    """The track table, as these files gave it."""
    columns: Sequence[str]
    """Of its fixes."""
    filled: Sequence[str]
    """Those that hold any value."""
    overlaps: bool = False
    """Whether another import has the same vessels at the same time."""
    added: datetime = field(default_factory=lambda: datetime.now(UTC))

    @property
    def report(self) -> ImportReport:
        return replace(self.summary, stored=[(blob.load, 0) for blob in self.dropped])

    @property
    def gives_trips(self) -> bool:
        return any(source.gives_trips for source in self.summary.sources)


@dataclass(frozen=True, eq=False)
class TrackStore:
    """A track or a trip keeps its id once it has one, and no id is used twice.

    A chunk has the columns of the fixes, with `extra:` before the files' own, and `source`, which
    is the number of the import. It may have `trip`, where the files gave the trips; `dropped`,
    the reason why a row gives way to another import; and `revived`, the reason why its own import
    had dropped a row that another import bears out.
    """

    imports: Sequence[Import]
    tracks: pl.DataFrame
    trips: pl.DataFrame
    chunks: Mapping[str, Blob]
    index: pl.DataFrame
    """For each `chunk`, `track` and `source`: the `vessel`, the `first` and `last` time, the number
    of `rows`, how many of those are `kept`, and how many of these are reported `fixes`."""
    corrections: pl.DataFrame
    """For each chunk, the `rows` to add to the imports' counts of dropped rows."""
    margin_s: float
    """How far in time a change can affect the cleaning, at least."""
    next_ids: Mapping[str, int]
    """Of an `import`, a `track` and a `trip`."""

    @staticmethod
    def of(
        fleet: Fleet, progress: Progress = silent, scratch: Scratch | None = None
    ) -> "TrackStore":
        margin_s = max(_MIN_MARGIN_S, _MARGIN_INTERVALS * (fleet.report.interval_s or 0))
        writer = ChunkWriter(fleet.tracks, None if fleet.whole else scratch or Scratch())
        if fleet.report.rows_kept > RECLEANED_ROWS:
            writer.set_edges(extents_of(fleet), fleet.trips, margin_s)
        record = writer.record(1, fleet, fleet.tracks)
        shared = {"number": 1, "gives_trips": record.gives_trips}
        for rows in fleet.map(stored_rows, shared, lambda done: progress(done, "Saving")):
            writer.add(rows)
        numbers = fleet.trips["trip"].cast(pl.Int64, strict=False)
        next_ids = {
            "import": 2,
            "track": int(fleet.tracks["track"][-1]) + 1,
            "trip": int(numbers.drop_nulls().to_numpy().max(initial=0)) + 1,
        }
        return TrackStore([record], fleet.tracks, fleet.trips, *writer.finish(), margin_s, next_ids)

    @property
    def blobs(self) -> list[Blob]:
        of_imports = (blob for one in self.imports for blob in (one.vessels, *one.dropped))
        return [*self.chunks.values(), *of_imports]

    @property
    def is_filtered(self) -> bool:
        return any(RESUMED in one.columns for one in self.imports)

    @property
    def fleet_table(self) -> pl.DataFrame | None:
        """The fleet lists of all the imports, the latest last."""
        tables = [t for one in self.imports if (t := one.summary.fleet_table) is not None]
        return pl.concat(tables, how="diagonal_relaxed") if tables else None

    @cached_property
    def report(self) -> ImportReport:
        """The reports of all the imports as one."""
        if len(self.imports) == 1 and self.next_ids["import"] == 2:
            return self.imports[0].report
        reports = [one.report for one in self.imports]
        total, first_sources = ImportReport(rules=reports[0].rules), {}
        for one, report in zip(self.imports, reports, strict=True):
            first_sources[one.number] = len(total.sources)
            total.merge(report)
            total.passed_over += report.passed_over
            total.clocks |= report.clocks
            total.fleet_list = report.fleet_list or total.fleet_list
        changes = self.corrections.group_by("reason").agg(pl.col("rows").sum())
        total.dropped.update(dict(changes.rows()))
        for name in self.corrections.filter(pl.col("rows") > 0)["chunk"].unique().sort():
            total.stored.append((partial(_dropped_rows, self.chunks[name], first_sources), 0))
        vessels = self.tracks["vessel"]
        return replace(
            total,
            dropped=+total.dropped,
            rows_kept=int(self.index["fixes"].sum()),
            vessels=vessels.n_unique(),
            trips=self.trips.height,
            period=self.index.select(_first.min(), _last.max()).row(0),
            interval_s=max(reports, key=lambda report: report.rows_kept).interval_s,
            split=vessels.filter(vessels.is_duplicated()).unique().sort().to_list(),
            filter="; ".join(dict.fromkeys(report.filter for report in reports if report.filter)),
        )

    def fleet(self, progress: Progress = silent) -> Fleet:
        """All the fixes. They are loaded once, unless there are too many."""
        if "_fleet" not in vars(self):
            vars(self)["_fleet"] = self._load(progress)
        loaded: Fleet = vars(self)["_fleet"]
        return loaded

    def _load(self, progress: Progress) -> Fleet:
        extras = list(dict.fromkeys(name for one in self.imports for name in one.columns))
        empty = _empty_fixes([name for name in extras if name not in _OWN], self.is_filtered)
        if self.report.rows_kept <= WHOLE_FIXES:
            # Held in memory, the project can be saved elsewhere whatever happens to its file.
            for blob in self.blobs:
                blob.content = blob.read()
            blobs = list(self.chunks.values())
            pieces = Threads().map(_fixes_of, blobs, {}, lambda done: progress(done, "Opening"))
            return Fleet.of(Tracks(_in_order(empty, pieces), self.tracks, self.trips), self.report)
        return Fleet(
            self.trips,
            self.tracks,
            tuple(self._parts(empty)),
            frozenset(n for one in self.imports for n in one.filled),
            self.report,
        )

    def _parts(self, empty: pl.DataFrame) -> Iterator["StoredPart"]:
        index = self.index.sort("track")
        sizes = index.group_by("track").agg(pl.col("rows").sum(), chunks=pl.len())
        sizes = self.tracks.select("track").join(sizes, "track", maintain_order="left")
        # A part reads some of each chunk that has its tracks. With many, larger parts waste less.
        size = min(PART_FIXES * int(np.median(sizes["chunks"].to_numpy())), _MAX_PART_FIXES)
        for first, last in part_ranges(
            self.tracks, offsets_of(sizes["rows"].to_numpy())[:-1], size
        ):
            names = between(index, first, last)["chunk"].unique(maintain_order=True)
            tables = between(self.tracks, first, last), between(self.trips, first, last)
            yield StoredPart([self.chunks[name] for name in names], empty, *tables)


@dataclass(frozen=True, eq=False)
class StoredPart:
    chunks: Sequence[Blob]
    empty: pl.DataFrame
    tracks: pl.DataFrame
    trips: pl.DataFrame

    def load(self) -> Tracks:
        first, last = self.tracks["track"][[0, -1]]
        pieces = (between(_fixes_of(blob), first, last) for blob in self.chunks)
        return Tracks(_in_order(self.empty, pieces), self.tracks, self.trips)


class ChunkWriter:
    """Takes rows in any order, and cuts them into chunks that are sorted by track and time."""

    def __init__(self, owners: pl.DataFrame, scratch: Scratch | None) -> None:
        """`owners` has the `vessel` of each `track`. With a `scratch`, the chunks wait on disk."""
        self._owners, self._scratch = owners.select("track", "vessel").unique("track"), scratch
        self._inner: pl.DataFrame | None = None
        self._buffers: dict[int, list[pl.DataFrame]] = {}
        self._aside = thread_pool()
        self._flushing: Future[None] | None = None
        self._chunks: dict[str, Blob] = {}
        self._index: list[pl.DataFrame] = []
        self._corrections = [_CORRECTIONS.to_frame()]

    def set_edges(self, extents: pl.DataFrame, trips: pl.DataFrame, margin_s: float) -> None:
        """Set apart the rows that a file before or after each vessel's record would affect."""
        whole = extents.group_by("vessel").agg(_first.min(), _last.max())
        # A little more than an add will ask for, since its counts of rows may differ slightly.
        whole = whole.join(margins_of(extents, margin_s), "vessel").with_columns(_margin * 1.05)
        head, tail = (
            widened(whole.select("vessel", "margin", start=edge, end=edge), extents, trips)
            for edge in (_first, _last)
        )
        inner = head.select("vessel", start=_end + LEAD_IN).join(
            tail.select("vessel", end=_start - LEAD_IN), "vessel"
        )
        self._inner = self._owners.join(inner, "vessel").sort("track")

    def record(self, number: int, fleet: Fleet, vessels: pl.DataFrame) -> Import:
        dropped = [self._blob(rows) for rows in fleet.report.dropped_pieces() if rows.height]
        summary = replace(fleet.report, _listed=[], stored=[], listed_bytes=0)
        columns = fleet.parts[0].load().fixes.columns
        return Import(number, summary, dropped, self._blob(vessels), columns, sorted(fleet.columns))

    def add(self, rows: pl.DataFrame, wanted: Flags | None = None) -> None:
        """All the rows, or the `wanted` ones."""
        side = np.zeros(rows.height, np.int8)  # the start, the middle or the end of the record
        if self._inner is not None and rows.height:
            start, end = limits_of(rows, self._inner)
            time = rows["time"].to_physical().to_numpy()
            side[time <= start], side[time >= end] = -1, 1
        for n in (-1, 0, 1):
            own = side == n if wanted is None else (side == n) & wanted
            if own.any():
                (buffer := self._buffers.setdefault(n, [])).append(
                    rows if own.all() else rows.filter(own)
                )
                if sum(piece.height for piece in buffer) >= _BUFFER_ROWS:
                    self._flush_aside(self._buffers.pop(n))

    def finish(self) -> tuple[dict[str, Blob], pl.DataFrame, pl.DataFrame]:
        """The chunks, their index and their corrections."""
        while self._buffers:
            self._flush_aside(self._buffers.popitem()[1])
        self._wait()
        index = pl.concat(self._index) if self._index else pl.DataFrame()
        return self._chunks, index, pl.concat(self._corrections)

    def _wait(self) -> None:
        if self._flushing:
            self._flushing.result()

    def _flush_aside(self, pieces: list[pl.DataFrame]) -> None:
        """The caller gathers the next rows meanwhile."""
        self._wait()
        self._flushing = self._aside.submit(self._flush, pieces)

    def _flush(self, pieces: list[pl.DataFrame]) -> None:
        rows = pl.concat(pieces, how="diagonal", rechunk=False).clone()
        pieces.clear()
        rows = _sorted(rows)
        blobs = on_threads(self._encoded, rows.iter_slices(CHUNK_ROWS))
        self._chunks |= {blob.name: blob for blob in blobs}
        names = pl.Series("chunk", [blob.name for blob in blobs])
        kept = pl.all_horizontal(pl.repeat(True, pl.len()), pl.col("^dropped$").is_null())
        rows = rows.with_columns(chunk=pl.int_range(pl.len(), dtype=pl.UInt32) // CHUNK_ROWS)
        time, keys = pl.col("time"), ["chunk", "source"]
        index = (
            rows.with_columns(kept=kept, fixes=kept & _is_reported(rows))
            .group_by(*keys, "track")
            .agg(pl.col("kept", "fixes").sum(), first=time.min(), last=time.max(), rows=pl.len())
        )
        self._index.append(
            index.with_columns(names.gather(index["chunk"])).join(self._owners, "track")
        )
        for column, sign in (("dropped", 1), ("revived", -1)):
            if column in rows.columns:
                marked = rows.drop_nulls(column).filter(_is_reported(rows))
                counts = marked.group_by(*keys, reason=column).agg(rows=pl.len())
                counts = counts.with_columns(names.gather(counts["chunk"])).cast(_CORRECTIONS)
                self._corrections.append(counts.with_columns(pl.col("rows") * sign))

    def _encoded(self, rows: pl.DataFrame) -> Blob:
        if "dropped" in rows.columns and rows["dropped"].count():  # for the list of dropped rows
            rows = rows.join(self._owners, "track", maintain_order="left")
        return self._blob(rows.select(c.name for c in rows if c.count() or c.name in FIX_SCHEMA))

    def _blob(self, rows: pl.DataFrame) -> Blob:
        blob = Blob.of(rows)
        if self._scratch:
            name = self._scratch.write_bytes(blob.read())
            return Blob(blob.name, sources={None: partial(self._scratch.read_bytes, name)})
        return blob


def stored_rows(tracks: Tracks, number: int, gives_trips: bool) -> pl.DataFrame:
    """Some fixes of an import, with the columns of a chunk."""
    fixes = tracks.fixes
    rows = fixes.rename({name: f"extra:{name}" for name in fixes.columns if name not in _OWN})
    rows = rows.with_columns(source=pl.lit(number, pl.UInt32))
    if RESUMED in rows.columns:  # the step to a track's first fix comes from another import
        is_known = pl.col(RESUMED) | pl.col("track").eq_missing(pl.col("track").shift())
        rows = rows.with_columns(pl.when(is_known).then(pl.col(AFTER_GAP, STEP_S)))
    if gives_trips:
        rows = rows.with_columns(tracks.trip_of_fixes().cast(pl.String).cast(pl.Categorical))
    return rows


def extents_of(fleet: Fleet) -> pl.DataFrame:
    """Each `track` with its `vessel`, its `first` and `last` time, and its number of `rows`."""
    spans = pl.concat(fleet.map(lambda tracks: track_extents(tracks.fixes)))
    return spans.join(fleet.tracks.select("track", "vessel"), "track")


def track_extents(fixes: pl.DataFrame) -> pl.DataFrame:
    runs = runs_of(fixes["track"].to_numpy())
    first, last = (fixes.select("track", "time")[rows] for rows in (runs[:-1], runs[1:] - 1))
    return first.select(
        "track", first="time", last=last["time"], rows=pl.Series(np.diff(runs), dtype=pl.UInt32)
    )


def overlapping(index: pl.DataFrame, periods: pl.DataFrame) -> pl.DataFrame:
    """The rows that reach into their vessel's period."""
    joined = index.join(periods, "vessel", maintain_order="left")
    return joined.filter(_first <= _end, _last >= _start)


def margins_of(extents: pl.DataFrame, margin_s: float) -> pl.DataFrame:
    """Each `vessel`'s `margin`. It is longer for one that is seldom heard, and so has few rows."""
    interval = (_last.max() - _first.min()) / pl.col("rows").sum()
    least, most = timedelta(seconds=margin_s), max(timedelta(seconds=margin_s), _MAX_MARGIN)
    return extents.group_by("vessel").agg(margin=(interval * _MARGIN_INTERVALS).clip(least, most))


def widened(periods: pl.DataFrame, extents: pl.DataFrame, trips: pl.DataFrame) -> pl.DataFrame:
    """Each `vessel`'s period with its `margin` around it, and with no trip cut."""
    tracks = extents.group_by("vessel", "track").agg(_first.min(), _last.max())
    ended = _last.filter(_last.is_between(_start - _JUMP, _start)).min()
    begun = _first.filter(_first.is_between(_end, _end + _JUMP)).max()
    periods = (
        periods.join(tracks, "vessel", "left")
        .group_by("vessel")
        .agg(
            _margin.first(),
            start=ended.fill_null(_start.first()) - _margin.first(),
            end=begun.fill_null(_end.first()) + _margin.first(),
        )
    )
    spans = trips.select("vessel", first="start", last="end")
    while True:
        near = spans.join(periods, "vessel").filter(_first <= _end, _last >= _start)
        wider = near.filter((_first < _start) | (_last > _end)).group_by("vessel")
        wider_periods = wider.agg(
            start=pl.min_horizontal(_first, _start).min(), end=pl.max_horizontal(_last, _end).max()
        )
        if wider_periods.is_empty():
            return periods
        periods = periods.update(wider_periods, "vessel")


def limits_of(rows: pl.DataFrame, periods: pl.DataFrame) -> tuple[Ints, Ints]:
    """For each row, the `start` and `end` of its track's period. With none, the period is empty."""
    track, known = rows["track"].to_numpy(), periods["track"].to_numpy()
    runs = runs_of(track)
    place = np.searchsorted(known, own := track[runs[:-1]])
    place[np.append(known, -1)[place] != own] = len(known)
    start, end = (
        np.repeat(np.append(periods[name].to_physical().to_numpy(), none)[place], np.diff(runs))
        for name, none in (("start", 1), ("end", 0))
    )
    return start, end


def _is_reported(rows: pl.DataFrame) -> pl.Expr:
    return (
        pl.col(AT_EDGE).ne_missing(True) if AT_EDGE in rows.columns else pl.repeat(True, pl.len())
    )


def _empty_fixes(measurements: Sequence[str], filtered: bool) -> pl.DataFrame:
    schema: dict[str, Any] = {
        **FIX_SCHEMA,
        **dict.fromkeys(measurements, pl.Float32),
        CLEANING_FLAGS: pl.UInt16,
    }
    of_filter = {name: pl.Float32 if name == STEP_S else pl.Boolean for name in FILTER_COLUMNS}
    return pl.DataFrame(schema=schema | of_filter if filtered else schema)


def _fixes_of(blob: Blob) -> pl.DataFrame:
    rows = blob.load()
    if "dropped" in rows.columns:
        rows = rows.filter(pl.col("dropped").is_null())
    rows = rows.drop("source", "trip", "dropped", "revived", "vessel", strict=False)
    return rows.rename(lambda name: name.removeprefix("extra:"))


def _dropped_rows(blob: Blob, first_sources: Mapping[int, int]) -> pl.DataFrame:
    rows = blob.load().drop_nulls("dropped")
    return rows.filter(_is_reported(rows)).with_columns(
        pl.col("source").replace_strict(first_sources), reason="dropped"
    )


def _in_order(empty: pl.DataFrame, pieces: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Fixes with the columns of `empty`, sorted."""
    fixes = _sorted(pl.concat([empty, *pieces], how="diagonal", rechunk=False))
    return fixes.with_columns(pl.col(f"^({RESUMED}|{AT_EDGE})$").fill_null(False))


def _sorted(rows: pl.DataFrame) -> pl.DataFrame:
    """By track and time. `rows` is emptied. Whole runs are moved, which is quicker than a sort."""
    track, time = rows["track"].to_numpy(), rows["time"].to_physical().to_numpy()
    breaks = np.flatnonzero((track[1:] != track[:-1]) | (time[1:] < time[:-1])) + 1
    runs = np.union1d(breaks, offsets_of(np.array(rows["track"].chunk_lengths())))
    first, counts = runs[:-1], np.diff(runs)
    order = np.lexsort((time[first], track[first]))
    first, counts = first[order], counts[order]
    # Where two runs of a track overlap in time, that track's rows are sorted one by one.
    overlap = (track[first[1:]] == track[first[:-1]]) & (
        time[first[1:]] < time[(first + counts - 1)[:-1]]
    )
    columns = {name: rows.drop_in_place(name) for name in rows.columns}
    if (np.diff(order) > 0).all() and not overlap.any():
        return pl.DataFrame(on_threads(lambda name: columns.pop(name).rechunk(), list(columns)))
    index = expand_ranges(first, counts)
    mixed = np.flatnonzero(np.repeat(np.isin(track[first], track[first[1:]][overlap]), counts))
    index[mixed] = index[mixed][np.lexsort((time[index[mixed]], track[index[mixed]]))]
    places = pl.Series(index, dtype=pl.UInt32)
    return pl.DataFrame(
        on_threads(lambda name: columns.pop(name).rechunk().gather(places), list(columns))
    )
