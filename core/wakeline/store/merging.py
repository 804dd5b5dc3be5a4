"""Adding an import to a `TrackStore`, and taking one out.

Each import was cleaned on its own. Where it meets the others, the rows of its vessels are cleaned
again together, from what the vessels reported. In a small store that is all of their rows. In a
large one it is a *window* for each vessel: the change, a margin around it, and the trips in
progress there. Tracks and trips then take back the ids that they had.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
import polars as pl

from wakeline.arrays import Flags, runs_of
from wakeline.clean.build_tracks import ROW_KEY, CleaningConfig, build_tracks
from wakeline.clean.deduplicate import REASONS, ROUNDED
from wakeline.clean.flags import COARSE, as_reported
from wakeline.clean.overlaps import Overlaps
from wakeline.clean.vessel_registry import VesselRegistry
from wakeline.compute.scratch import Scratch
from wakeline.compute.workers import Threads
from wakeline.errors import WakelineError
from wakeline.progress import Progress, silent, within
from wakeline.store import track_store
from wakeline.store.clocks import compare_clocks, set_back
from wakeline.store.external_sort import RowBuffer, discard, gather, plan
from wakeline.store.serialisation import Blob
from wakeline.store.track_store import (
    LEAD_IN,
    ChunkWriter,
    Import,
    TrackStore,
    extents_of,
    limits_of,
    margins_of,
    overlapping,
    stored_rows,
    track_extents,
    widened,
)
from wakeline.tracks.filtering import trips_within
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.model import (
    AT_EDGE,
    CLEANING_FLAGS,
    FIX_SCHEMA,
    PARTICULARS,
    PLACE,
    RESUMED,
    TRIP_COLUMNS,
    Tracks,
)
from wakeline.tracks.report import ImportReport, InputFile
from wakeline.tracks.ship_types import UNKNOWN

PARTITION_ROWS = 2_500_000
_NEW = 2**48  # is added to the tracks of a new import, until they have their ids
_ALWAYS = datetime(1000, 1, 1, tzinfo=UTC), datetime(9000, 1, 1, tzinfo=UTC)
_first, _last, _start, _end = map(pl.col, ("first", "last", "start", "end"))
_track, _time, _source = map(pl.col, ("track", "time", "source"))


def add_fleet(
    store: TrackStore, fleet: Fleet, scratch: Scratch, progress: Progress = silent
) -> TrackStore:
    extents = extents_of(fleet).with_columns(_track + _NEW)
    overlaps = compare_clocks(store, fleet, extents)
    if late_s := overlaps.late_s and overlaps.late_s[1] - overlaps.late_s[0]:
        fleet = set_back(fleet, late_s)  # the project's own times stay, since notes refer to them
        extents = extents.with_columns(pl.col("first", "last") - timedelta(seconds=late_s))
    number, imports = store.next_ids["import"], list(store.imports)
    if overlaps.sources:
        imports = [
            replace(one, overlaps=one.overlaps or _meet(one.summary, fleet.report))
            for one in imports
        ]
    record = ChunkWriter(fleet.tracks, None if fleet.whole else scratch).record(
        number, fleet, fleet.tracks.clear()
    )
    imports.append(replace(record, overlaps=bool(overlaps.sources)))
    changed = extents.join(store.index, "vessel", "semi")
    periods = _affected(changed, store.index).drop("first", "last")
    merge = _Merge(replace(store, imports=imports), scratch, fleet, extents)
    return merge.run(periods, progress)


def remove_import(
    store: TrackStore, number: int, scratch: Scratch, progress: Progress = silent
) -> TrackStore:
    imports = [one for one in store.imports if one.number != number]
    if len(imports) == len(store.imports):
        known = ", ".join(str(one.number) for one in imports)
        raise WakelineError(f"The project has no import {number}. Its imports are: {known}.")
    if not imports:
        raise WakelineError("That is the project's only import. Add other data first.")
    own = _source == number
    periods = _affected(store.index.filter(own), store.index.filter(~own)).select(
        "vessel", start=pl.min_horizontal(_start, _first), end=pl.max_horizontal(_end, _last)
    )
    return _Merge(replace(store, imports=imports), scratch).run(periods, progress)


def _affected(changed: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    """For each vessel: the `first` and `last` time of the change, and the period in which it meets
    the other rows. That reaches to the nearest of them on each side."""
    whole = changed.group_by("vessel").agg(start=_first.min(), end=_last.max())
    start, end = _start.first(), _end.first()
    before, after = _last.filter(_first < _start).max(), _first.filter(_last > _end).min()
    return (
        whole.join(others.select("vessel", "first", "last"), "vessel", "left")
        .group_by("vessel")
        .agg(
            start=pl.when(before.is_null())
            .then(pl.min_horizontal(_first.min(), end))
            .otherwise(pl.min_horizontal(before, start)),
            end=pl.when(after.is_null())
            .then(pl.max_horizontal(_last.max(), start))
            .otherwise(pl.max_horizontal(after, end)),
            first=start,
            last=end,
        )
    )


@dataclass(frozen=True, eq=False)
class _Cleaned:
    """What cleaning gave for the windows of some vessels. Its tracks are numbered from 0."""

    rows: Callable[[], pl.DataFrame]
    """With the columns of a chunk. `track` is null for a dropped row."""
    trips: pl.DataFrame
    votes: pl.DataFrame
    """How many `rows` of each `track` had each id `before`, and whether the track is `inside`."""
    extents: pl.DataFrame


class _Merge:
    """One change. `store` has the imports that are to remain, and the data as it was."""

    def __init__(
        self,
        store: TrackStore,
        scratch: Scratch,
        fleet: Fleet | None = None,
        extents: pl.DataFrame | None = None,
    ) -> None:
        self.store, self.scratch, self.fleet = store, scratch, fleet
        old = store.index.select("track", "first", "last", "rows", "vessel")
        self.new_extents = old.clear() if extents is None else extents.select(old.columns)
        self.extents = pl.concat([old, self.new_extents])
        self.owners = self.extents.select("track", "vessel").unique().sort("track")
        self.new_trips = fleet.trips.with_columns(_track + _NEW) if fleet else store.trips.clear()
        self.free_tracks = count(store.next_ids["track"])
        self.remains = _source.is_in([one.number for one in store.imports])
        self.total_rows = store.index["rows"].sum() + (fleet.report.rows_kept if fleet else 0)
        self.is_large = self.total_rows > track_store.WHOLE_FIXES

    def run(self, periods: pl.DataFrame, progress: Progress) -> TrackStore:
        store = self.store
        windows = self._windows(periods.join(margins_of(store.index, store.margin_s), "vessel"))
        context = windows.select("vessel", _start - LEAD_IN, _end + LEAD_IN)
        windows = windows.drop("margin")
        touched = overlapping(store.index, context)["chunk"].unique(maintain_order=True)
        of_tracks = self.owners.join(windows, "vessel").sort("track")
        cleaned = list(self._clean(touched, context, windows, within(progress, 0, 0.6)))

        ids: dict[int, int] = {}  # the new id of most of the rows of each track as it was
        new_ids: dict[int, int] = {}  # the same for the new import's tracks, with no id twice
        numberings = [self._number(part.votes, ids, new_ids) for part in cleaned]
        for track in self.new_extents["track"].sort():
            if track not in new_ids:
                new_ids[track] = next(self.free_tracks)
        ids = new_ids | ids
        renumber = [
            _track.replace_strict(n, return_dtype=pl.Int64, default=None) for n in numberings
        ]
        pairs = list(zip(cleaned, renumber, strict=True))
        trips, next_trip = self._trips(
            [part.trips.with_columns(n) for part, n in pairs], windows, ids, new_ids
        )
        extents = pl.concat(
            [
                self._old_extents(),
                self.new_extents.with_columns(_track.replace(new_ids)),
                *(part.extents.with_columns(n) for part, n in pairs),
            ]
        )
        owners = pl.concat([self.owners.filter(_track < _NEW), extents.select("track", "vessel")])
        writer = ChunkWriter(owners, self.scratch if self.is_large else None)
        if self.total_rows > track_store.RECLEANED_ROWS:
            writer.set_edges(extents, trips, store.margin_s)
        first_tracks = owners.group_by("vessel").agg(spare=_track.min())
        for part, number in pairs:
            rows = part.rows().with_columns(number, pl.col("vessel").cast(pl.String))
            rows = rows.join(first_tracks, "vessel", maintain_order="left")
            writer.add(rows.with_columns(_track.fill_null(pl.col("spare"))).drop("vessel", "spare"))
        for rows in self._rows(touched, within(progress, 0.6, 1), "Storing the fixes"):
            writer.add(
                rows.with_columns(_renumbered(rows["track"], new_ids)), ~_during(rows, of_tracks)
            )
        chunks, index, corrections = writer.finish()

        stays, replaced = ~pl.col("chunk").is_in(touched.implode()), set(touched)
        index = pl.concat([store.index.filter(stays), index], how="diagonal")
        imports, tracks = self._vessels(index, ids)
        about = tracks.select("track", *set(PARTICULARS).intersection(TRIP_COLUMNS))
        return replace(
            store,
            imports=imports,
            tracks=tracks,
            trips=trips.update(about, "track", include_nulls=True).rechunk(),
            chunks={n: blob for n, blob in store.chunks.items() if n not in replaced} | chunks,
            index=index,
            corrections=pl.concat([store.corrections.filter(stays), corrections]),
            next_ids={
                "import": store.next_ids["import"] + bool(self.fleet),
                "track": next(self.free_tracks),
                "trip": next_trip,
            },
        )

    def _old_extents(self) -> pl.DataFrame:
        return self.store.index.filter(self.remains).select(self.extents.columns)

    def _windows(self, periods: pl.DataFrame) -> pl.DataFrame:
        index = self.store.index
        chunks = index.join(periods, "vessel", "semi").select("chunk")
        rows = int(index.join(chunks, "chunk", "semi")["rows"].sum())
        rows += self.fleet.report.rows_kept if self.fleet else 0
        # Filtered fixes were cleaned with rows that are gone, so the less is done again the better.
        if rows <= track_store.RECLEANED_ROWS and not self.store.is_filtered:
            return periods.with_columns(start=_ALWAYS[0], end=_ALWAYS[1])
        trips = pl.concat(
            t.select("vessel", "start", "end") for t in (self.store.trips, self.new_trips)
        )
        return widened(periods, self.extents, trips)

    def _rows(self, chunks: pl.Series, progress: Progress, text: str) -> Iterator[pl.DataFrame]:
        """The rows of these chunks, and then those of the new import."""
        blobs = [self.store.chunks[name] for name in chunks]
        for rows in Threads().map(Blob.load, blobs, {}, lambda done: progress(done / 2, text)):
            yield rows.filter(self.remains).drop("vessel", strict=False)
        if self.fleet:
            record = self.store.imports[-1]
            shared = {"number": record.number, "gives_trips": record.gives_trips}
            for rows in self.fleet.map(
                stored_rows, shared, lambda done: progress((1 + done) / 2, text)
            ):
                yield rows.with_columns(_track + _NEW)

    def _clean(
        self, chunks: pl.Series, context: pl.DataFrame, windows: pl.DataFrame, progress: Progress
    ) -> Iterator[_Cleaned]:
        text, buffer, held = "Joining the tracks", RowBuffer(self.scratch), 0
        of_tracks = self.owners.join(context, "vessel").sort("track")
        vessels = of_tracks["vessel"].cast(pl.Categorical)

        def in_context() -> Iterator[pl.DataFrame]:
            for rows in self._rows(chunks, within(progress, 0, 0.3), text):
                rows = rows.filter(_during(rows, of_tracks))
                yield rows.with_columns(
                    vessels.gather(of_tracks["track"].search_sorted(rows["track"]))
                )
            yield from self._dropped_rows(context)

        for rows in in_context():
            if rows.height:
                buffer.add(rows)
            if (held := held + rows.height) > PARTITION_ROWS and buffer.pieces:
                held = 0
                buffer.spill()
        if not buffer.runs:
            if buffer.pieces:
                yield self._clean_partition(buffer.drained(), windows, spill=False)
            return
        buffer.spill()
        partitions = plan(buffer.runs, PARTITION_ROWS // 2)
        for done, slices in enumerate(partitions):
            progress(0.3 + 0.7 * done / len(partitions), text)
            yield self._clean_partition(
                gather(slices, self.scratch, buffer.empty), windows, spill=True
            )
        discard(buffer.runs, self.scratch)

    def _dropped_rows(self, context: pl.DataFrame) -> Iterator[pl.DataFrame]:
        """The rows that an import dropped because of their neighbours, which may now differ."""
        periods = context.cast({"vessel": pl.Categorical})
        start, end = context.select(_start.min(), _end.max()).row(0)
        for one in self.store.imports if context.height else ():
            first, last = one.summary.period or (start, end)
            if one.gives_trips or one.summary.filter or last < start or first > end:
                continue
            for rows in one.report.dropped_pieces():
                rows = rows.filter(pl.col("reason").is_in([*REASONS.values(), ROUNDED]))
                rows = rows.join(periods, "vessel").filter(_time.is_between(_start, _end))
                yield rows.sort("source", "row").select(
                    *(name for name in FIX_SCHEMA if name != "track"),
                    "vessel",
                    ((pl.col("reason") == ROUNDED) * COARSE).cast(pl.UInt16).alias(CLEANING_FLAGS),
                    track=pl.lit(None, pl.Int64),
                    source=pl.lit(one.number, pl.UInt32),
                    revived="reason",
                )

    def _clean_partition(self, rows: pl.DataFrame, windows: pl.DataFrame, spill: bool) -> _Cleaned:
        imports = self.store.imports
        rows = _as_read(rows)
        positions = {one.number: n for n, one in enumerate(imports)}
        key = pl.int_range(pl.len(), dtype=pl.UInt32)
        reported = rows.select(
            pl.col("vessel", "time", "lon", "lat", "trip"),
            *as_reported(),
            pl.col(f"^{RESUMED}$"),
            _source.replace_strict(positions, return_dtype=pl.UInt32),
            key.alias(ROW_KEY),
            row=key,
        )
        shared = [n for n, one in enumerate(imports) if one.overlaps]
        config = CleaningConfig(
            imports[0].summary.rules,
            VesselRegistry(),
            (),
            [_as_one_file(one) for one in imports],
            frozenset(),
            Overlaps(shared, [0] * len(imports)),
        )
        built = build_tracks(reported, config, silent)
        assert not isinstance(built, ImportReport), "each vessel has rows that were kept before"
        fixes, partition = built
        crafts = partition.tracks.select("track", "vessel")
        inside = _during(fixes, crafts.join(windows, "vessel").sort("track"))
        before = rows.select("track", "dropped")[fixes[ROW_KEY]]
        votes = (
            fixes.select("track", before=before["track"], inside=inside)
            .with_columns(pl.when(before["dropped"].is_null()).then("before"))
            .group_by("track", "before")
            .agg(pl.col("inside").any(), rows=pl.len())
        )
        kept = fixes.with_columns(pl.int_range(pl.len()).alias(PLACE), pl.lit(False).alias(RESUMED))
        kept = kept.filter(inside)
        trips = trips_within(Tracks(fixes, partition.tracks, partition.trips), kept)

        rows = rows.drop("track", "dropped")
        good = rows[kept[ROW_KEY]].with_columns(kept.select("track", "sog", "cog", CLEANING_FLAGS))
        reasons = pl.concat(partition.report.dropped_pieces())
        bad = rows[reasons["row"]].with_columns(dropped=reasons["reason"])
        # A row that its own import had dropped is still on that import's list.
        bad = bad.filter(pl.col("revived").is_null())
        bad = bad.join(windows.cast({"vessel": pl.Categorical}), "vessel", maintain_order="left")
        bad = bad.filter(_time.is_between(_start, _end)).drop("start", "end")
        result = pl.concat([good, bad], how="diagonal")
        extents = track_extents(kept).with_columns(pl.col("rows") * 0)  # they are counted already
        load = partial(self.scratch.read, self.scratch.write(result)) if spill else result.clone
        return _Cleaned(load, trips, votes, extents.join(crafts, "track"))

    def _number(
        self, votes: pl.DataFrame, ids: dict[int, int], new_ids: dict[int, int]
    ) -> dict[int, int]:
        """Each cleaned track takes the id that most of its rows had, if that is free."""
        numbers: dict[int, int] = {}
        taken: set[int] = set()
        ranked = votes.drop_nulls().sort(-pl.col("rows").cast(pl.Int64), "before", "track")
        pairs = ranked.select("track", "before").rows()
        for track, before in pairs:
            if before < _NEW and track not in numbers and before not in taken:
                numbers[track] = before
                taken.add(before)
        for track in votes.filter("inside")["track"].unique().sort():
            if track not in numbers:
                numbers[track] = next(self.free_tracks)
        taken.clear()
        for track, before in pairs:
            if track in numbers:
                ids.setdefault(before, numbers[track])
                if before >= _NEW and before not in new_ids and track not in taken:
                    new_ids[before] = numbers[track]
                    taken.add(track)
        return numbers

    def _trips(
        self,
        found: Sequence[pl.DataFrame],
        windows: pl.DataFrame,
        ids: dict[int, int],
        new_ids: dict[int, int],
    ) -> tuple[pl.DataFrame, int]:
        """All the trips, and the next free number. One that is found again keeps its id."""
        old, new = self.store.trips, self.new_trips
        kind = old["trip"].dtype
        gives_trips = self.fleet and self.store.imports[-1].gives_trips
        own_ids = new["trip"].cast(pl.String).cast(kind, strict=False) if gives_trips else None
        new = new.with_columns(trip=pl.lit(None, kind), given=pl.lit(own_ids, kind))
        before = pl.concat([old, new], how="diagonal_relaxed")
        limits = before.select("vessel").join(windows, "vessel", "left", maintain_order="left")
        inside = (before["start"] <= limits["end"]) & (before["end"] >= limits["start"])
        outside = before.filter(~inside.fill_null(False)).with_columns(_track.replace(new_ids))
        replaced = before.filter(inside).with_columns(_track.replace(ids))
        now = pl.concat(
            [replaced.select(TRIP_COLUMNS).drop("trip").clear(), *(t.drop("trip") for t in found)]
        )

        # A trip is found again in the trip that holds its middle. Of several, the least id stays.
        replaced = replaced.with_columns(successor=_holding(replaced, now))
        heirs = replaced.drop_nulls("successor").sort("trip", "start", nulls_last=True)
        heirs = heirs.unique("successor", keep="first", maintain_order=True)
        attributes = [name for name in before.columns if name not in TRIP_COLUMNS]
        inherited = now.select(successor=pl.int_range(pl.len(), dtype=pl.UInt32)).join(
            heirs, "successor", "left", maintain_order="left"
        )
        # A part that was split from a trip has that trip's attributes, and a new id.
        parent = replaced.select(pl.col(attributes).gather(_holding(now, replaced)))
        now = now.with_columns(
            inherited["trip"], *(inherited[name].fill_null(parent[name]) for name in attributes)
        )
        trips = pl.concat([outside, now], how="diagonal")
        trips = trips.sort("track", "start", maintain_order=True)
        given = pl.col("given")
        is_free = given.is_first_distinct() & ~given.is_in(old["trip"].implode())
        trips = trips.with_columns(pl.col("trip").fill_null(pl.when(is_free).then(given)))
        numbers = trips["trip"].cast(pl.Int64, strict=False).drop_nulls().to_numpy()
        first = max(self.store.next_ids["trip"], int(numbers.max(initial=0)) + 1)
        fresh = (pl.col("trip").is_null().cum_sum().cast(pl.Int64) + first - 1).cast(kind)
        next_trip = first + trips["trip"].null_count()
        trips = trips.with_columns(pl.col("trip").fill_null(fresh))
        unsaid = [name for name in attributes if not trips[name].count()]
        return trips.drop({"given", *unsaid}), next_trip

    def _vessels(
        self, index: pl.DataFrame, ids: dict[int, int]
    ) -> tuple[list[Import], pl.DataFrame]:
        """The imports, and the track table. Of each particular, the latest that was said holds."""
        imports = list(self.store.imports)
        if self.fleet:
            new = self.fleet.tracks.with_columns((_track + _NEW).replace(ids))
            imports[-1] = replace(imports[-1], vessels=Blob.of(new))
            is_later = self.new_extents.select(_last.max()).item() >= self.store.index["last"].max()
        if self.fleet and is_later:
            tables = [self.store.tracks, new]
        else:
            in_time = sorted(imports, key=lambda one: (one.summary.period or _ALWAYS)[1])
            tables = [one.vessels.load() for one in in_time]
        said = pl.concat(tables, how="diagonal").with_columns(
            pl.col("ship_type").replace(UNKNOWN, None)
        )
        latest = pl.col(PARTICULARS).last(ignore_nulls=True)
        present = index.filter(pl.col("kept") > 0).select("track", "vessel").unique().sort("track")
        own, of_vessel = (
            present.join(said.group_by(key).agg(latest), key, "left", maintain_order="left")
            for key in ("track", "vessel")
        )
        is_alone = own["vessel"].is_unique() | own["name"].is_null()
        tracks = own.with_columns(
            of_vessel[name].zip_with(is_alone, own[name].fill_null(of_vessel[name]))
            for name in PARTICULARS
        )
        return imports, VesselRegistry(self.store.fleet_table).with_list(tracks).rechunk()


def _as_read(rows: pl.DataFrame) -> pl.DataFrame:
    """In the order of the imports, so that of two equal rows the one that came first stays."""
    marks = {"trip": pl.Categorical, "dropped": pl.Categorical, "revived": pl.Categorical}
    rows = pl.concat([rows, pl.DataFrame(schema=marks)], how="diagonal")
    if (revived := rows.filter(pl.col("revived").is_not_null(), _track.is_not_null())).height:
        # These are in a chunk already, and also on the list of their import's dropped rows.
        keys = ["source", "vessel", "time", "lon", "lat"]
        listed = rows.filter(_track.is_null())
        again = listed.select(keys).with_columns(n=pl.int_range(pl.len()).over(keys))
        taken = again.join(
            revived.group_by(keys).len(), keys, "left", maintain_order="left", nulls_equal=True
        )
        listed = listed.filter(taken["n"] >= taken["len"].fill_null(0))
        rows = pl.concat([rows.filter(_track.is_not_null()), listed])
    rows = rows.sort("source", maintain_order=True)
    if RESUMED in rows.columns:
        # After a vessel has left the filter, the way to its next fix is unknown, in any import.
        rows = rows.with_columns(pl.col(RESUMED, AT_EDGE).fill_null(False))
        left_at = pl.when(pl.col(AT_EDGE) & ~pl.col(RESUMED)).then(_time).shift()
        is_after = (left_at < _time).over("vessel", order_by="time").fill_null(False)
        rows = rows.with_columns(pl.col(RESUMED) | is_after)
    return rows


def _as_one_file(record: Import) -> InputFile:
    """Its dates, units and stations were settled when it was read."""
    is_converted = all(source.is_converted for source in record.summary.sources)
    return InputFile(
        Path(),
        "",
        "",
        {},
        gives_trips=record.gives_trips,
        marks_stations=True,
        is_converted=is_converted,
    )


def _during(rows: pl.DataFrame, periods: pl.DataFrame) -> Flags:
    start, end = limits_of(rows, periods)
    time = rows["time"].to_physical().to_numpy()
    return np.asarray((start <= time) & (time <= end))


def _renumbered(track: pl.Series, ids: dict[int, int]) -> pl.Series:
    runs = runs_of(numbers := track.to_numpy())
    new = [ids.get(old, old) for old in numbers[runs[:-1]].tolist()]
    return pl.Series("track", np.repeat(np.array(new, np.int64), np.diff(runs)))


def _holding(spans: pl.DataFrame, others: pl.DataFrame) -> pl.Series:
    """For each span, the row of `others` that holds its middle, or null."""
    middles = spans.select("track", middle=_start + (_end - _start) / 2).with_row_index("place")
    found = middles.sort("middle").join_asof(
        others.select("track", "start", "end").with_row_index().sort("start"),
        left_on="middle",
        right_on="start",
        by="track",
        check_sortedness=False,
    )
    return found.sort("place").select(pl.when(pl.col("middle") <= _end).then("index")).to_series()


def _meet(one: ImportReport, other: ImportReport) -> bool:
    return bool(
        one.period
        and other.period
        and max(one.period[0], other.period[0]) <= min(one.period[1], other.period[1])
    )
