"""Section 2.3, steps 5 to 7: the kinematic segments of one part of the fleet."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl

from wakeline import Fleet, Tracks, WakelineError
from wakeline.analysis import TIME, Flags, Floats, Ints, offsets_of
from wakeline.plugin import Context
from wakeline_plugins.tug_profile import cleaning, filters
from wakeline_plugins.tug_profile.energy import Engine
from wakeline_plugins.tug_profile.features import IDLE_KN, PHASES, phases_of, tallies_of
from wakeline_plugins.tug_profile.parameters import ProfileParameters
from wakeline_plugins.tug_profile.reference_data import ReferenceData, batches_of
from wakeline_plugins.tug_profile.vessel_selection import Limits, readings_of

_MARGIN_S = 60


@dataclass(frozen=True, eq=False)
class Cut:
    """What cleaning and cutting made of some vessels."""

    source: ReferenceData
    left_out: pl.DataFrame
    """The time between the segments: `track`, `seconds`, and the energy used."""
    fix_values: pl.DataFrame | None
    changes: Counter[str]


def cut_fleet(
    fleet: Fleet,
    chosen: pl.DataFrame,
    params: ProfileParameters,
    limits: Limits,
    engine: Engine | None,
    context: Context,
    per_fix: bool = False,
) -> Cut:
    shared = {"chosen": chosen, "params": params, "limits": limits, "engine": engine}
    parts = context.map_parts(_cut_part, fleet, **shared, per_fix=per_fix)
    cuts = [cut for cut in parts if cut]
    _check([cut.source for cut in cuts if len(cut.source)], params)
    return Cut(
        ReferenceData.concat([cut.source for cut in cuts]),
        pl.concat(cut.left_out for cut in cuts),
        pl.concat(c.fix_values for c in cuts if c.fix_values is not None) if per_fix else None,
        sum((cut.changes for cut in cuts), Counter()),
    )


def _check(sources: list[ReferenceData], params: ProfileParameters) -> None:
    lowest_kn = min((source.speed_kn.min() for source in sources), default=0)
    if lowest_kn >= max(params.idle_kn, IDLE_KN):
        raise WakelineError(
            f"The record never stops: its lowest speed is {lowest_kn:.1f} kn, so no profile can "
            "start and end at rest. Include the departures and arrivals."
        )
    found, wanted = sum(map(len, sources)), params.k or 2
    if found <= wanted:
        ends = "a stop or a gap" if params.open_segments else "a stop"
        raise WakelineError(
            f"The record has too few segments for {wanted} conditions: it has {found}. A segment "
            f"has {ends} at each end, and a stop is over {params.split_s:g} s below "
            f"{params.idle_kn:g} kn. "
            + ("Ask for fewer conditions." if found > 2 else "Give a longer record.")
        )
    if (seconds := sum(len(source.speed_kn) for source in sources)) < params.duration_s:
        raise WakelineError(
            f"The record's segments last {seconds:,} s in all, which is shorter than the "
            f"profile's {params.duration_s:,} s. Give a longer record, or a shorter duration."
        )


def _cut_part(
    tracks: Tracks,
    chosen: pl.DataFrame,
    params: ProfileParameters,
    limits: Limits,
    engine: Engine | None,
    per_fix: bool,
) -> Cut | None:
    readings = readings_of(tracks, chosen, params.power)
    changes = Counter(readings=readings.height)
    record = cleaning.resample(readings, params, limits, changes)
    if record is None:
        return None
    stopped = cleaning.find_stops(record, params, changes)
    whole = cleaning.settled(record, stopped, params.settle_s)

    edges = _edges(stopped, record.offsets, params.split_s)
    first, seconds = edges[:-1], np.diff(edges)
    moving_s = np.add.reduceat((whole >= params.idle_kn) & ~stopped, first, dtype=np.int64)
    used = moving_s >= cleaning.MIN_MOVING_S
    if not params.open_segments:
        used &= np.maximum(whole[first], whole[edges[1:] - 1]) < params.idle_kn
    changes["moving in segments"] += int(moving_s[used].sum())
    changes["berthed"] += int(seconds[moving_s < cleaning.MIN_MOVING_S].sum())
    changes["open"] += int(seconds[~used & (moving_s >= cleaning.MIN_MOVING_S)].sum())

    inside, offsets = np.repeat(used, seconds), offsets_of(seconds[used])
    speed = whole[inside]
    for _, rows, own in batches_of(offsets):
        speed[rows] = _polished(speed[rows], own, limits, changes)
    whole[inside] = speed

    spans = _spans(readings, record, edges)
    if engine:
        spans = spans.hstack(engine.use(whole, record.power, edges, stops=moving_s == 0))
    del whole
    accel = filters.acceleration(speed, offsets) if len(speed) else speed
    power = None if record.power is None else record.power[inside]
    source = ReferenceData(speed, power, spans.filter(used), tallies_of(speed, accel, offsets))
    values = _fix_values(readings, record, inside, speed, accel) if per_fix else None
    return Cut(source, spans.filter(~used), values, changes)


def _spans(readings: pl.DataFrame, record: cleaning.Record, edges: Ints) -> pl.DataFrame:
    """A row for each stretch between the edges, with the place of its middle."""
    first, seconds = edges[:-1], np.diff(edges)
    spell = np.searchsorted(record.offsets, first, side="right") - 1
    start_s = record.start_s[spell] + first - record.offsets[spell]
    spans = pl.DataFrame(
        {
            "track": record.track[spell],
            "start": pl.Series(start_s * 10**6).cast(TIME),
            "end": pl.Series((start_s + seconds - 1) * 10**6).cast(TIME),
            "seconds": seconds,
            "spell": spell,
        }
    )
    latest = np.maximum.accumulate(record.reading_rows)
    middle = np.searchsorted(latest, first + seconds // 2).clip(max=len(latest) - 1)
    return spans.hstack(readings.select("lon", "lat")[middle])


def _edges(stopped: Flags, spells: Ints, split_s: float) -> Ints:
    """Where segments start and end. Each keeps a margin of the stops on either side."""
    runs = cleaning.runs_within(stopped, spells)
    start, stop = runs[:-1][stopped[runs[:-1]]], runs[1:][stopped[runs[:-1]]]
    arrives, leaves = ~np.isin(start, spells), ~np.isin(stop, spells)
    margin = np.minimum(_MARGIN_S, (stop - start) // np.where(arrives & leaves, 2, 1))
    parts = (stop - start > split_s) | ~(arrives & leaves)
    cuts = ((start + margin * arrives)[parts], (stop - margin * leaves)[parts])
    return np.unique(np.concatenate((spells, *cuts)))


def _polished(speed_kn: Floats, offsets: Ints, limits: Limits, changes: Counter[str]) -> Floats:
    """Steps 6 and 7. The filter can overshoot, so the limits are applied once more."""
    eased = filters.limited(speed_kn, offsets, limits.limit_ms2)
    smooth = filters.smoothed(eased, offsets, filters.SAVITZKY_GOLAY).clip(0, limits.top_kn)
    smooth = filters.rounded(filters.limited(smooth, offsets, limits.limit_ms2))
    changes["eased"] += cleaning.changed(speed_kn, eased)
    changes["smoothed"] += cleaning.changed(eased, smooth)
    return smooth


def _fix_values(
    readings: pl.DataFrame, record: cleaning.Record, used: Flags, speed_kn: Floats, accel: Floats
) -> pl.DataFrame:
    """The cleaned acceleration and the phase at each reading that lies in a segment."""
    place = np.full(len(record.speed_kn) + 1, -1)
    place[:-1][used] = np.arange(len(speed_kn))
    at = place[record.reading_rows]
    inside, at = at >= 0, at[at >= 0]
    return (
        readings.select("track", "time")
        .filter(inside)
        .with_columns(
            accel_ms2=accel[at].astype(np.float32),
            phase=pl.Series(PHASES, dtype=pl.Enum(PHASES)).gather(phases_of(speed_kn, accel)[at]),
        )
    )
