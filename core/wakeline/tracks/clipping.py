"""Where legs meet the edge of a filter, in time or on the chart."""

from datetime import datetime
from typing import Any

import numpy as np
import polars as pl
import shapely

from wakeline.arrays import Flags, Floats, Ints
from wakeline.geo.geodesy import wrap_deg
from wakeline.geo.shore import dry_places
from wakeline.tracks.filters import Filter
from wakeline.tracks.legs import Legs
from wakeline.tracks.model import AT_EDGE, PLACE, TIME

_INWARD = 1e-9  # of a leg, so that rounding leaves no position outside
_MIN_PIECE_S = 0.002


def outline_of(keep: Filter) -> Any:
    lon, lat = np.array(keep.outline).T
    return shapely.make_valid(shapely.Polygon(np.column_stack((np.unwrap(lon, period=360), lat))))


def middle_of(shape: Any) -> float:
    return float(np.mean(shape.bounds[::2]))


def edge_fixes(legs: Legs, keep: Filter, kept: Flags, eligible: Flags) -> pl.DataFrame:
    """The positions at which known legs enter and leave, each with its `PLACE` among the fixes.

    The `eligible` fixes pass the filter's other limits.
    """
    leaving = legs.same_track & eligible[:-1] & eligible[1:] & ~(kept[:-1] & kept[1:])
    leg = np.flatnonzero(leaving)
    low, high = np.zeros(len(leg)), np.ones(len(leg))
    for limit, part, bound in ((keep.start, low, np.maximum), (keep.end, high, np.minimum)):
        if isinstance(limit, datetime):
            part[:] = bound(part, (limit.timestamp() - legs.seconds[leg]) / legs.leg_s[leg])
    for shape in _shapes(keep):
        leg, low, high = leg[low < high], low[low < high], high[low < high]
        enters, leaves = _parts_inside(legs, leg, shape)
        low, high = np.maximum(low, enters), np.minimum(high, leaves)
    cut = (high - low) * legs.leg_s[leg] > _MIN_PIECE_S
    cut[cut] = _is_known(legs, leg[cut])
    inbound, outbound = cut & ~kept[leg], cut & ~kept[leg + 1]
    part = np.append(low[inbound] + _INWARD, high[outbound] - _INWARD)
    return _between(legs, np.append(leg[inbound], leg[outbound]), part)


def _shapes(keep: Filter) -> list[Any]:
    shapes = [outline_of(keep)] if keep.outline else []
    if keep.area:
        west, south, east, north = keep.area
        width = east - west if east >= west else (east - west) % 360
        shapes.append(shapely.box(west, south, west + width, north))
    return shapes


def _parts_inside(legs: Legs, leg: Ints, shape: Any) -> tuple[Floats, Floats]:
    """How far along each leg it first enters, and last leaves. They are 1 and 0 if it misses."""
    x = wrap_deg(legs.lon[leg], middle_of(shape))
    start = np.column_stack((x, legs.lat[leg]))
    end = np.column_stack((wrap_deg(legs.lon[leg + 1], x), legs.lat[leg + 1]))
    reaches = (np.maximum(start, end) >= shape.bounds[:2]) & (
        np.minimum(start, end) <= shape.bounds[2:]
    )
    near = np.flatnonzero(reaches.all(axis=1))
    shapely.prepare(shape)
    within = shapely.intersects_xy(shape, start[near]) & shapely.intersects_xy(shape, end[near])
    enters, leaves = np.ones(len(leg)), np.zeros(len(leg))
    whole = np.append(near[within], np.flatnonzero(np.isnan(x)))  # a speed log has no positions
    enters[whole], leaves[whole] = 0, 1

    near = near[~within]
    lines = shapely.linestrings(np.stack((start[near], end[near]), axis=1))
    meets = shapely.intersects(shape, lines)
    places, line = shapely.get_coordinates(
        shapely.intersection(lines[meets], shape), return_index=True
    )
    of = near[meets][line]
    step = end[of] - start[of]
    part = ((places - start[of]) * step).sum(axis=1) / (step * step).sum(axis=1)
    np.minimum.at(enters, of, part)
    np.maximum.at(leaves, of, part)
    return enters, leaves


def _is_known(legs: Legs, leg: Ints) -> Flags:
    """Sailed, or a gap in which the vessel lay still or held on over open water."""
    if not (legs.gap[leg] | (legs.step_s[leg] > legs.silence_s)).any():
        return np.ones(len(leg), bool)
    held = np.intersect1d(legs.held_on(), leg)
    bridged = np.delete(held, dry_places(*legs.ends(held))[0]) if len(held) else held
    return (legs.sailed & ~legs.overland | legs.stayed)[leg] | np.isin(leg, bridged)


def _between(legs: Legs, leg: Ints, part: Floats) -> pl.DataFrame:
    """What cannot be interpolated is that of the nearer fix."""
    fixes = legs.tracks.fixes
    time = fixes["time"].to_physical().to_numpy()
    at_us = time[leg] + (part * (time[leg + 1] - time[leg]) / 1000).round().astype(np.int64) * 1000
    lon, lat = legs.place(leg, part)
    values = {"lon": lon, "lat": lat, "sog": legs.between(legs.sog, leg, part)}
    return fixes[leg + (part > 0.5)].with_columns(
        *pl.DataFrame(values, nan_to_null=True),
        pl.lit(True).alias(AT_EDGE),
        pl.Series(PLACE, leg + part.clip(1e-6, 1 - 1e-6)),
        time=pl.Series(at_us.clip(time[leg] + 1, time[leg + 1] - 1)).cast(TIME),
    )
