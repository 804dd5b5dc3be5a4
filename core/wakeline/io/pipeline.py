"""From files to a `Fleet`.

The rows that `importer` reads are cleaned: all at once where they fit in memory, and otherwise one
partition at a time.
"""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from wakeline.clean.build_tracks import (
    CleanedPartition,
    CleaningConfig,
    build_tracks,
    join_partitions,
)
from wakeline.clean.deduplicate import load_kernels
from wakeline.clean.extra_columns import numeric_columns, vocabulary
from wakeline.clean.overlaps import Overlaps, find_overlaps
from wakeline.clean.vessel_registry import VesselRegistry
from wakeline.compute import memory
from wakeline.compute.scratch import Scratch
from wakeline.compute.workers import Threads, Workers
from wakeline.errors import WakelineError, about
from wakeline.io.dispatch import for_workers
from wakeline.io.fleet_list import read_fleet_list
from wakeline.io.importer import Earlier, ImportConfig, ReadResult, read_rows
from wakeline.io.options import Answers, ReadOptions
from wakeline.plugin.registry import Registry
from wakeline.progress import Progress, silent, within
from wakeline.store.external_sort import (
    Slice,
    cost_bytes,
    discard,
    gather,
    merged,
    plan,
    rows_by_vessel,
)
from wakeline.store.scratch_parts import scratch_parts
from wakeline.threads import thread_pool
from wakeline.tracks.filters import Filter
from wakeline.tracks.fleet import Fleet, filter_fleet
from wakeline.tracks.model import Tracks, TripRules
from wakeline.tracks.report import FILTERED, ImportReport

RUN_BYTES = 3e8
PARTITION_ROWS = 1_500_000

_NO_VESSELS = "it holds only aircraft, beacons or stations, and no vessels."
_MIN_PARTITION_ROWS = 100_000
_PARTITIONS = 16  # at least, where there are rows enough, to keep every worker busy


def import_fleet(
    given: Sequence[Path],
    options: ReadOptions,
    answers: Answers,
    keep: Filter,
    registry: Registry,
    workers: Workers | None,
    scratch: Scratch,
    progress: Progress,
    earlier: Earlier | None = None,
) -> Fleet:
    earlier = earlier or Earlier()
    listed = earlier.fleet_table
    if options.fleet_list:
        listed = read_fleet_list(options.fleet_list, registry)
    readers = for_workers(registry) if workers else registry
    room_bytes = memory.import_bytes()
    run_bytes = RUN_BYTES if workers else min(RUN_BYTES, max(room_bytes, RUN_BYTES / 10))
    config = ImportConfig(
        options, answers, keep, readers, VesselRegistry(listed), scratch, run_bytes, earlier
    )
    try:
        with thread_pool() as aside:
            aside.submit(load_kernels)
            result = read_rows(given, config, room_bytes, workers, within(progress, 0, 0.6))
        result.report.rules = TripRules(options.gap_min and 60 * options.gap_min, options.stop_kn)
        overlaps = find_overlaps(result.buffer.each, result.report.sources)
        late_s = zip(result.report.sources, overlaps.late_s, strict=False)
        result.report.clocks = {source.name: seconds for source, seconds in late_s if seconds}
        if result.spilled:
            fleet = _in_partitions(
                result, config, overlaps, room_bytes, workers, within(progress, 0.6, 1)
            )
        else:
            fleet = _in_memory(result, config, overlaps, within(progress, 0.6, 1))
        if fleet is None:
            cause = f"no usable fix passes the filter ({keep}). Widen it."
            raise WakelineError(f"{given[0]}: {cause if keep else _NO_VESSELS}")
    except BaseException:
        scratch.remove()
        raise
    report = fleet.report
    # The ship types are known only once every row is in, so the rest went then.
    report.dropped[FILTERED] += report.rows_read - report.rows_kept - report.dropped.total()
    if options.fleet_list:
        report.fleet_list = options.fleet_list, result.vessels_known.listed(fleet.tracks)
        report.fleet_table = listed
    # The limits on vessels and types were applied while reading. These need clean tracks.
    if keep.has_edges or keep.speed_kn or keep.length_m or keep.clusters:
        renumber = bool(keep.start or keep.end or keep.area) and not any(
            source.gives_trips for source in fleet.report.sources
        )
        try:
            narrowed = filter_fleet(fleet, keep, renumber=renumber)
        except WakelineError as error:
            raise about(given[0], error) from None
        fleet = Fleet.of(narrowed.load(), narrowed.report) if fleet.whole else narrowed
    fleet.report.filter, fleet.report.keep = str(keep), keep or None
    return fleet


def _cleaning_config(
    result: ReadResult, config: ImportConfig, overlaps: Overlaps, words: pl.DataFrame
) -> CleaningConfig:
    rules, sources = result.report.rules, tuple(result.report.sources)
    return CleaningConfig(
        rules,
        result.vessels_known,
        config.keep.ship_types,
        sources,
        numeric_columns(words),
        overlaps,
    )


def _in_memory(
    result: ReadResult, config: ImportConfig, overlaps: Overlaps, progress: Progress
) -> Fleet | None:
    rows = result.buffer.drained()
    assembled = build_tracks(
        rows, _cleaning_config(result, config, overlaps, vocabulary(rows)), progress
    )
    if isinstance(assembled, ImportReport):
        return None
    fixes, partition = assembled
    return Fleet.of(Tracks(fixes, *join_partitions([partition], result.report)), result.report)


def _in_partitions(
    result: ReadResult,
    config: ImportConfig,
    overlaps: Overlaps,
    room_bytes: float,
    workers: Workers | None,
    progress: Progress,
) -> Fleet | None:
    buffer, report, scratch = result.buffer, result.report, config.scratch
    if not buffer.runs:
        return None
    vessels, row_bytes = rows_by_vessel(buffer.runs), cost_bytes(buffer.empty.clear(1))
    most_rows = min(PARTITION_ROWS, int(vessels["rows"].sum()) // _PARTITIONS)
    if not workers:
        vessel, longest = vessels.sort("rows").row(-1)
        job = f"Cleaning the {longest:,} rows of vessel {vessel}"
        memory.require(
            longest * row_bytes, job, "Take a shorter period with `Filter.start` and `Filter.end`"
        )
        at_once = min(2, max(1, int(room_bytes / row_bytes / max(longest, most_rows))))
        most_rows, workers = min(most_rows, int(room_bytes / row_bytes)), Threads(at_once)
    most_rows, text = max(most_rows, _MIN_PARTITION_ROWS), "Cleaning and finding the trips"
    runs = merged(
        buffer.runs, most_rows, scratch, buffer.empty, workers, lambda _: progress(0, text)
    )
    shared = {
        "scratch": scratch,
        "empty": buffer.empty,
        "config": _cleaning_config(result, config, overlaps, buffer.words),
    }
    answers = workers.map(_clean, plan(runs, most_rows), shared, lambda done: progress(done, text))
    done = []
    for answer in answers:
        if isinstance(answer, ImportReport):
            report.merge(answer)
        else:
            done.append(answer)
    discard(runs, scratch)
    if not done:
        return None
    files, partitions = zip(*done, strict=True)
    tracks, trips = join_partitions(partitions, report)
    report.set_aside(scratch)
    parts = scratch_parts(
        scratch, files, [partition.track_fixes for partition in partitions], tracks, trips
    )
    return Fleet(trips, tracks, parts, frozenset().union(*(s.columns for s in partitions)), report)


def _clean(
    slices: Sequence[Slice], scratch: Scratch, empty: pl.DataFrame, config: CleaningConfig
) -> tuple[str, CleanedPartition] | ImportReport:
    """One partition's fixes go to a file. Only its tracks and trips go back."""
    assembled = build_tracks(gather(slices, scratch, empty), config, silent)
    if isinstance(assembled, ImportReport):
        return assembled
    fixes, partition = assembled
    partition.report.set_aside(scratch)
    return scratch.write(fixes), partition
