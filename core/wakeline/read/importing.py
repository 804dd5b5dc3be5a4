"""From files to a `Fleet`: whole in memory where it fits, and otherwise a partition at a time."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from wakeline.errors import WakelineError
from wakeline.plugin.registry import Registry
from wakeline.progress import Progress, silent, within
from wakeline.read.fleet_list import read_fleet_list
from wakeline.read.gathering import haul_in
from wakeline.read.haul import Haul, Terms
from wakeline.read.options import Answers, ReadOptions
from wakeline.read.parts import for_workers
from wakeline.scale import memory
from wakeline.scale.hold import cost_bytes
from wakeline.scale.parts import scratch_parts
from wakeline.scale.runs import Slice, discard, gather, merged, plan, rows_by_vessel
from wakeline.scale.scratch import Scratch
from wakeline.scale.workers import Threads, Workers
from wakeline.threads import helpers
from wakeline.tracks.assembly import Setup, Share, assemble
from wakeline.tracks.extras import numeric_columns, vocabulary
from wakeline.tracks.filters import Filter
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.joining import join
from wakeline.tracks.model import Tracks, TripRules
from wakeline.tracks.ordering import load_kernels
from wakeline.tracks.overlaps import Overlaps, find_overlaps
from wakeline.tracks.particulars import Register
from wakeline.tracks.report import FILTERED, ImportReport

RUN_BYTES = 3e8
PARTITION_ROWS = 1_500_000

_NO_VESSELS = "it holds only aircraft, beacons or stations, and no vessels."
_LEAST_PARTITION_ROWS = 100_000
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
) -> Fleet:
    listed = read_fleet_list(options.fleet_list, registry) if options.fleet_list else None
    readers = for_workers(registry) if workers else registry
    room_bytes = memory.import_bytes()
    run_bytes = RUN_BYTES if workers else min(RUN_BYTES, max(room_bytes, RUN_BYTES / 10))
    terms = Terms(options, answers, keep, readers, Register(listed), scratch, run_bytes)
    try:
        with helpers() as aside:
            aside.submit(load_kernels)
            haul = haul_in(given, terms, room_bytes, workers, within(progress, 0, 0.6))
        haul.report.rules = TripRules(options.gap_min and 60 * options.gap_min, options.stop_kn)
        overlaps = find_overlaps(haul.hold.each, haul.report.sources)
        late_s = zip(haul.report.sources, overlaps.late_s, strict=False)
        haul.report.clocks = {source.name: seconds for source, seconds in late_s if seconds}
        if haul.spilled:
            fleet = _in_partitions(
                haul, terms, overlaps, room_bytes, workers, within(progress, 0.6, 1)
            )
        else:
            fleet = _in_memory(haul, terms, overlaps, within(progress, 0.6, 1))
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
        report.fleet_list = options.fleet_list, haul.register.listed(fleet.tracks)
    return fleet


def _setup(haul: Haul, terms: Terms, overlaps: Overlaps, words: pl.DataFrame) -> Setup:
    rules, sources = haul.report.rules, tuple(haul.report.sources)
    return Setup(
        rules, haul.register, terms.keep.ship_types, sources, numeric_columns(words), overlaps
    )


def _in_memory(haul: Haul, terms: Terms, overlaps: Overlaps, progress: Progress) -> Fleet | None:
    rows = haul.hold.drained()
    assembled = assemble(rows, _setup(haul, terms, overlaps, vocabulary(rows)), progress)
    if isinstance(assembled, ImportReport):
        return None
    fixes, share = assembled
    return Fleet.of(Tracks(fixes, *join([share], haul.report)), haul.report)


def _in_partitions(
    haul: Haul,
    terms: Terms,
    overlaps: Overlaps,
    room_bytes: float,
    workers: Workers | None,
    progress: Progress,
) -> Fleet | None:
    hold, report, scratch = haul.hold, haul.report, terms.scratch
    if not hold.runs:
        return None
    vessels, row_bytes = rows_by_vessel(hold.runs), cost_bytes(hold.empty.clear(1))
    most_rows = min(PARTITION_ROWS, int(vessels["rows"].sum()) // _PARTITIONS)
    if not workers:
        vessel, longest = vessels.sort("rows").row(-1)
        job = f"Cleaning the {longest:,} rows of vessel {vessel}"
        memory.require(longest * row_bytes, job, "Take a shorter period with --start and --end")
        at_once = min(2, max(1, int(room_bytes / row_bytes / max(longest, most_rows))))
        most_rows, workers = min(most_rows, int(room_bytes / row_bytes)), Threads(at_once)
    most_rows, text = max(most_rows, _LEAST_PARTITION_ROWS), "Cleaning and finding the trips"
    runs = merged(hold.runs, most_rows, scratch, hold.empty, workers, lambda _: progress(0, text))
    shared = {
        "scratch": scratch,
        "empty": hold.empty,
        "setup": _setup(haul, terms, overlaps, hold.words),
    }
    answers = workers.map(_clean, plan(runs, most_rows), shared, lambda done: progress(done, text))
    done = []
    for answer in answers:
        if isinstance(answer, ImportReport):
            report.take_over(answer)
        else:
            done.append(answer)
    discard(runs, scratch)
    if not done:
        return None
    files, shares = zip(*done, strict=True)
    tracks, trips = join(shares, report)
    report.set_aside(scratch)
    parts = scratch_parts(scratch, files, [share.track_fixes for share in shares], tracks, trips)
    return Fleet(trips, tracks, parts, frozenset().union(*(s.columns for s in shares)), report)


def _clean(
    slices: Sequence[Slice], scratch: Scratch, empty: pl.DataFrame, setup: Setup
) -> tuple[str, Share] | ImportReport:
    """One partition's fixes go to a file. Only its tracks and trips go back."""
    assembled = assemble(gather(slices, scratch, empty), setup, silent)
    if isinstance(assembled, ImportReport):
        return assembled
    fixes, share = assembled
    share.report.set_aside(scratch)
    return scratch.write(fixes), share
