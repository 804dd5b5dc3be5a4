"""The speeds during visits, and the breaches of a limit."""

import numpy as np
import polars as pl

from wakeline.analysis import Legs, expand_ranges, group_ids, offsets_of


def with_speeds(visits: pl.DataFrame, legs: Legs, limit_kn: float | None) -> pl.DataFrame:
    """Add `top_speed_kn` and its `time`, `lon` and `lat`, and the `over_s` above the limit.

    The evidence is the fixes inside. A speed that was worked out from the positions takes in the
    water outside, so the first and last fix count for no more than their leg within the zone.
    A visit between two fixes counts for the least of their speeds and of its leg's.
    """
    visits = visits.with_row_index("visit")
    first, last = visits["first"].to_numpy(), visits["last"].to_numpy()
    low, high = np.ceil(first).astype(np.int64), np.floor(last).astype(np.int64)
    counts = np.maximum(high - low + 1, 1)
    visit, fix = group_ids(offsets_of(counts)), expand_ranges(np.minimum(low, high), counts)
    following = np.minimum(fix + 1, len(legs.seconds) - 1)
    leg_kn = np.pad(legs.leg_kn, 1, constant_values=np.nan)
    before, after, speed = leg_kn[fix], leg_kn[fix + 1], legs.sog[fix]
    enters = (fix == low[visit]) & visits["entry_seen"].to_numpy()[visit]
    leaves = (fix == high[visit]) & visits["exit_seen"].to_numpy()[visit]
    between = (low > high)[visit]
    speed = np.where(enters | between, np.fmin(speed, after), speed)
    speed = np.where(leaves & ~between, np.fmin(speed, before), speed)
    speed = np.where(between, np.fmin(speed, legs.sog[following]), speed)

    # A fix speaks for half of the leg on either side, and an outer one up to the zone's edge.
    rows = np.arange(len(legs.seconds))
    since = np.where(fix <= low[visit], first[visit], fix - 0.5)
    until = np.where(fix >= high[visit], last[visit], fix + 0.5)
    heard_s = np.append(0, np.cumsum(legs.leg_s * legs.sailed))
    part = np.where(between, (since + until) / 2 - fix, 0)
    lon, lat, time = legs.lon[fix], legs.lat[fix], legs.seconds[fix]
    lon[between], lat[between] = legs.place(fix[between], part[between])
    time[between] = legs.between(legs.seconds, fix[between], part[between])
    fixes = pl.DataFrame(
        {
            "visit": visit.astype(np.uint32),
            "top_speed_kn": speed.round(2),
            "time": time,
            "lon": lon,
            "lat": lat,
            "share_s": np.interp(until, rows, heard_s) - np.interp(since, rows, heard_s),
        },
        nan_to_null=True,
    )
    top = pl.col("top_speed_kn")
    figures = fixes.group_by("visit").agg(
        pl.col("top_speed_kn", "time", "lon", "lat").get(top.fill_null(-1).arg_max()),
        over_s=(pl.col("share_s") * (top > (limit_kn or np.inf))).sum(),
    )
    return visits.join(figures, on="visit", maintain_order="left").drop("visit", "first", "last")
