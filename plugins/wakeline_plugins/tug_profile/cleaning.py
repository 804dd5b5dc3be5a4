"""Section 2.3, steps 2 to 4: from readings to unbroken 1 Hz series, with their stops at zero."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl

from wakeline.analysis import (
    Flags,
    Floats,
    Ints,
    expand_ranges,
    group_ids,
    offsets_of,
    runs_of,
    seconds_of,
)
from wakeline_plugins.tug_profile.filters import MOVING_AVERAGE, smoothed, step_kn
from wakeline_plugins.tug_profile.parameters import ProfileParameters
from wakeline_plugins.tug_profile.vessel_selection import Limits

MIN_MOVING_S = 5

# Readings in hundredths often move by just 0.01, and rounding must not decide whether they did.
_CHANGED_KN = 0.01 - 1e-6
_BERTH_GAP_S = 400.0  # a moored vessel reports every 3 minutes, and one report may be lost


@dataclass(frozen=True, eq=False)
class Record:
    """Spells of unbroken data at 1 Hz, end to end."""

    speed_kn: Floats
    power: Floats | None
    offsets: Ints
    track: Ints
    """Of each spell."""
    start_s: Ints
    """Unix time of each spell's first second."""
    reading_rows: Ints
    """For each reading its second here, or -1."""


def resample(
    readings: pl.DataFrame, params: ProfileParameters, limits: Limits, changes: Counter[str]
) -> Record | None:
    """Steps 2 and 4. Wrong readings go first, or the moving average would spread them.

    One vessel may have many millions of readings, so each step's arrays go with its function.
    """
    kept = _credible(readings, limits, changes)
    if not kept.any():
        return None
    good = readings.drop("lon", "lat").filter(kept)
    spells, filled = _spells(good, params, limits, changes)
    first_s, last_s = (seconds_of(good[rows]) for rows in (spells[:-1], spells[1:] - 1))
    start_s = np.ceil(first_s).astype(np.int64)
    counts = np.floor(last_s).astype(np.int64) - start_s + 1
    offsets = offsets_of(counts)
    if not offsets[-1]:
        return None

    place = seconds_of(good) - np.repeat(start_s, np.diff(spells))
    place += np.repeat(offsets[:-1], np.diff(spells))
    power = _each_second(good[params.power], place, spells, offsets) if params.power else None
    after = np.floor(place[:-1][filled]).astype(np.int64) + 1
    silent = expand_ranges(after, np.ceil(place[1:][filled]).astype(np.int64) - after)
    speed = _each_second(good["sog"], place, spells, offsets)
    speed[silent] = 0
    speed = _averaged(speed, offsets, changes)
    reading_rows = _reading_rows(kept, place, spells, offsets)

    heard = np.zeros(len(speed) + 1, bool)
    heard[reading_rows] = True
    changes["seconds"] += len(speed)
    changes["interpolated"] += len(speed) - len(silent) - int(heard[:-1].sum())
    changes["filled"] += len(silent)
    changes["moving"] += int((speed >= params.idle_kn).sum())
    track, used = good["track"].gather(spells[:-1]).to_numpy(), counts > 0
    return Record(speed, power, np.unique(offsets), track[used], start_s[used], reading_rows)


def _credible(readings: pl.DataFrame, limits: Limits, changes: Counter[str]) -> Flags:
    kept = readings["sog"].to_numpy() <= limits.top_kn
    changes["too fast"] += int((~kept).sum())
    if kept.any():
        rest = readings.select("track", "time", "sog").filter(kept)
        track, speed_kn = rest["track"].to_numpy(), rest["sog"].to_numpy()
        spikes = _spikes(track, seconds_of(rest), speed_kn, limits.limit_ms2)
        changes["spikes"] += int(spikes.sum())
        kept[kept.copy()] = ~spikes
    return kept


def _spells(
    readings: pl.DataFrame, params: ProfileParameters, limits: Limits, changes: Counter[str]
) -> tuple[Ints, Flags]:
    """The offsets of the unbroken runs of readings, and the intervals to fill with zeros."""
    interval, slow = np.diff(seconds_of(readings)), readings["sog"].to_numpy() < params.idle_kn
    same_track = np.diff(readings["track"].to_numpy()) == 0
    at_berth = slow[:-1] & slow[1:] & (interval <= _BERTH_GAP_S)
    gap = same_track & (interval > limits.gap_s) & ~at_berth
    filled = gap & (interval <= limits.record_gap_s) & params.fill_gaps
    changes["gaps"] += int((gap & ~filled).sum())
    return np.flatnonzero(np.r_[True, ~same_track | (gap & ~filled), True]), filled


def _each_second(values: pl.Series, place: Floats, spells: Ints, offsets: Ints) -> Floats:
    """One clock for all spells, with room between them, lets one call interpolate them all."""
    clock, grid = place + 2 * group_ids(spells), 2.0 * group_ids(offsets)
    grid += np.arange(offsets[-1])
    return np.asarray(np.interp(grid, clock, values.to_numpy()))


def _averaged(speed_kn: Floats, offsets: Ints, changes: Counter[str]) -> Floats:
    smooth = smoothed(speed_kn, offsets, MOVING_AVERAGE)
    changes["averaged"] += changed(speed_kn, smooth)
    return smooth


def changed(before_kn: Floats, after_kn: Floats) -> int:
    return int((np.abs(after_kn - before_kn) > _CHANGED_KN).sum())


def _reading_rows(kept: Flags, place: Floats, spells: Ints, offsets: Ints) -> Ints:
    rows = np.rint(place).astype(np.int64)
    rows[rows < np.repeat(offsets[:-1], np.diff(spells))] = -1
    rows[rows >= np.repeat(offsets[1:], np.diff(spells))] = -1
    reading_rows = np.full(len(kept), -1)
    reading_rows[kept] = rows
    return reading_rows


def _spikes(track: Ints, seconds: Floats, speed_kn: Floats, limit_ms2: float) -> Flags:
    """Readings that jump away and back, beyond both the limit and the track's usual change."""
    size, tracks = np.diff(speed_kn, append=speed_kn[-1]), runs_of(track)
    size[tracks[1:] - 1] = 0
    way = np.sign(size).astype(np.int8)
    size *= way
    usual = np.add.reduceat(size, tracks[:-1]) / np.diff(tracks)
    great = size > np.repeat(3 * usual, np.diff(tracks))
    great[:-1] &= size[:-1] > step_kn(limit_ms2) * np.diff(seconds)
    jump = way * great
    return np.append(False, jump[:-1] * jump[1:] < 0)


def runs_within(flags: Flags, offsets: Ints) -> Ints:
    """The offsets of the runs of equal flags, cut also where a spell ends."""
    return np.union1d(runs_of(flags), offsets)


def find_stops(record: Record, params: ProfileParameters, changes: Counter[str]) -> Flags:
    """Step 3, and step 5's rule that under five seconds of movement is no movement."""
    slow = record.speed_kn < params.idle_kn
    runs = runs_within(slow, record.offsets)
    stopped = np.repeat(slow[runs[:-1]] & (np.diff(runs) > params.stop_s), np.diff(runs))
    changes["stopped"] += int(stopped.sum())
    lengths = np.diff(runs_within(stopped, record.offsets))
    blips = np.repeat(lengths < MIN_MOVING_S, lengths) & ~stopped
    changes["blips"] += int(blips.sum())
    return np.asarray(stopped | blips)


def settled(record: Record, stopped: Flags, settle_s: int) -> Floats:
    """The speeds with the stops at zero. Dropping there at once would invent a hard braking."""
    weight = (~stopped).astype(float)
    changes = np.setdiff1d(runs_of(stopped), record.offsets)
    spell = np.searchsorted(record.offsets, changes) - 1
    low, high = record.offsets[spell], record.offsets[spell + 1] - 1
    for second in range(settle_s):
        rows = np.where(stopped[changes], changes + second, changes - 1 - second).clip(low, high)
        weight[rows] = np.maximum(weight[rows], 1 - (second + 1) / (settle_s + 1))
    weight *= record.speed_kn
    return weight
