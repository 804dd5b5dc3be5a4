"""Where every vessel is at one moment, and how many are under way over time."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from wakeline.arrays import Flags, Floats, Ints, expand_ranges, offsets_of
from wakeline.tracks.geometries import Geometries
from wakeline.tracks.model import TIME, Tracks, interpolate

_LINGER_S = 180
_TRAIL_POINTS = 12


@dataclass(frozen=True, eq=False)
class Moment:
    crafts: Ints
    """The vessels present, as rows of the track table."""
    fix: Ints
    """The last fix of each."""
    trails: Geometries
    """The recent path of each, which ends where it is now."""


def moment_of(
    tracks: Tracks, gaps: Flags, seconds: float, trail_s: float, kept: Flags | None = None
) -> Moment:
    """`gaps` marks each fix that a gap follows. In a gap, nobody knows where a vessel was."""
    now = round(seconds * 1e6)
    since = pl.lit(now - round(trail_s * 1e6)).cast(TIME)
    spans = tracks.tracks.select("track", start=since, end=pl.lit(now).cast(TIME))
    first, counts = tracks.rows(spans)
    track, time = tracks.fixes["track"].to_numpy(), tracks.fixes["time"].to_physical().to_numpy()
    lon, lat, wanted = tracks.column("lon"), tracks.column("lat"), spans["track"].to_numpy()

    last = np.maximum(first + counts - 1, 0)
    following = np.minimum(last + 1, len(time) - 1)
    leg_us = time[following] - time[last]
    on_leg = (track[following] == wanted) & (leg_us > 0) & ~gaps[last]
    age_us = now - time[last]
    there = (track[last] == wanted) & (age_us >= 0) & (on_leg | (age_us <= _LINGER_S * 1e6))
    there &= ~np.isnan(lon[last]) & (True if kept is None else kept[last])
    crafts = np.flatnonzero(there)
    last, counts = last[crafts], np.maximum(counts[crafts], 1)
    share = np.where(on_leg[crafts], age_us[crafts] / np.maximum(leg_us[crafts], 1), 0)

    # Some of the trail's fixes, evenly spaced, and then the place between the last and the next.
    shown = np.minimum(counts, _TRAIL_POINTS)
    offsets = offsets_of(shown + 1)
    back = np.maximum(np.repeat(shown, shown + 1) - 1 - expand_ranges(0 * shown, shown + 1), 0)
    stride = np.repeat((counts - 1) / np.maximum(shown - 1, 1), shown + 1)
    rows = np.repeat(last, shown + 1) - np.rint(back * stride).astype(int)
    x, y, ends = lon[rows], lat[rows], offsets[1:] - 1
    x[ends], y[ends] = interpolate(lon, lat, last, share)
    return Moment(crafts, last, Geometries("lines", x, y, offsets, crafts))


def under_way(spans: pl.DataFrame, edges: Floats) -> Floats:
    """The most spans in progress at once between each two edges, given in seconds."""
    start, end = (np.sort(spans[name].dt.epoch("us").to_numpy() / 1e6) for name in ("start", "end"))
    times = np.sort(np.append(edges[:-1], start[(edges[0] <= start) & (start <= edges[-1])]))
    at_once = np.searchsorted(start, times, side="right") - np.searchsorted(end, times)
    return np.maximum.reduceat(at_once, np.searchsorted(times, edges[:-1])).astype(float)
