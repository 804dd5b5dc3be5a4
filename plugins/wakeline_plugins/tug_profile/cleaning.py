"""Section 2.3, steps 2 to 4: from readings to unbroken 1 Hz series, with their stops at zero."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl

from wakeline.arrays import Flags, Floats, Ints, offsets_of, owners_of, rows_of, runs_of
from wakeline.tracks.model import seconds_of
from wakeline_plugins.tug_profile.craft import Limits
from wakeline_plugins.tug_profile.filters import MOVING_AVERAGE, smoothed, step_kn
from wakeline_plugins.tug_profile.parameters import ProfileParameters

LEAST_MOVING_S = 5
CHANGED_KN = 0.01 - 1e-6
"""Readings in hundredths often move by just 0.01, and rounding must not decide whether they did."""

_BERTH_GAP_S = 400.0  # a moored vessel reports every 3 minutes, and one report may be lost
_RECORD_GAP_S = 1800.0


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
    """Steps 2 and 4. Wrong readings go first, or the moving average would spread them."""
    track, seconds = readings["track"].to_numpy(), seconds_of(readings)
    speed = readings["sog"].to_numpy()
    kept = np.flatnonzero(speed <= limits.top_kn)
    changes["too fast"] += len(speed) - len(kept)
    if not len(kept):
        return None
    if len(kept) < len(speed):
        track, seconds, speed = track[kept], seconds[kept], speed[kept]
    spikes = _spikes(track, seconds, speed, limits.limit_ms2)
    changes["spikes"] += int(spikes.sum())
    if spikes.any():
        good = ~spikes
        kept, track, seconds, speed = kept[good], track[good], seconds[good], speed[good]

    interval, same_track = np.diff(seconds), np.diff(track) == 0
    at_rest = np.maximum(speed[:-1], speed[1:]) < params.idle_kn
    gap = same_track & (interval > limits.gap_s) & ~(at_rest & (interval <= _BERTH_GAP_S))
    filled = gap & (interval <= _RECORD_GAP_S) & params.fill_gaps
    spells = np.flatnonzero(np.r_[True, ~same_track | (gap & ~filled), True])
    start_s = np.ceil(seconds[spells[:-1]]).astype(np.int64)
    counts = np.floor(seconds[spells[1:] - 1]).astype(np.int64) - start_s + 1
    offsets, spell = offsets_of(counts), owners_of(spells)
    if not offsets[-1]:
        return None

    # One clock for all spells, with room between them, lets one call interpolate them all.
    place = seconds - start_s[spell] + offsets[spell]
    clock, grid = place + 2 * spell, np.arange(offsets[-1]) + 2.0 * owners_of(offsets)
    one_hertz = np.interp(grid, clock, speed)
    after = np.floor(place[:-1][filled]).astype(np.int64) + 1
    silent = rows_of(after, np.ceil(place[1:][filled]).astype(np.int64) - after)
    one_hertz[silent] = 0
    smooth = smoothed(one_hertz, offsets, MOVING_AVERAGE)

    rows = np.rint(place).astype(np.int64)
    inside = (offsets[spell] <= rows) & (rows < offsets[spell + 1])
    reading_rows = np.full(readings.height, -1)
    reading_rows[kept[inside]] = rows[inside]
    changes["seconds"] += len(smooth)
    changes["averaged"] += int((np.abs(smooth - one_hertz) > CHANGED_KN).sum())
    changes["interpolated"] += len(smooth) - len(silent) - (len(runs_of(rows[inside])) - 1)
    changes["filled"] += len(silent)
    changes["gaps"] += int((gap & ~filled).sum())
    changes["moving"] += int((smooth >= params.idle_kn).sum())
    power = None
    if params.power:
        power = np.interp(grid, clock, readings[params.power].to_numpy()[kept])
    used = counts > 0
    return Record(
        smooth, power, np.unique(offsets), track[spells[:-1]][used], start_s[used], reading_rows
    )


def _spikes(track: Ints, seconds: Floats, speed_kn: Floats, limit_ms2: float) -> Flags:
    """Readings that jump away and back, beyond both the limit and the track's usual change."""
    change, tracks = np.diff(speed_kn, append=speed_kn[-1]), runs_of(track)
    change[tracks[1:] - 1] = 0
    size = np.abs(change)
    usual = np.add.reduceat(size, tracks[:-1]) / np.diff(tracks)
    great = size > np.repeat(3 * usual, np.diff(tracks))
    great[:-1] &= size[:-1] > step_kn(limit_ms2) * np.diff(seconds)
    jump = np.sign(change).astype(np.int8) * great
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
    blips = np.repeat(lengths < LEAST_MOVING_S, lengths) & ~stopped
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
    return np.asarray(record.speed_kn * weight)
