"""Rivers, canals and docks that the coastline lacks: land over which several vessels sail."""

from typing import NamedTuple

import numpy as np
import polars as pl

from wakeline.arrays import Flags, Floats, Ints, covered, expand_ranges, marked_runs, offsets_of
from wakeline.geo.cells import cells_of, look_up, vessels_around
from wakeline.geo.geodesy import distance_m, points_along, to_ecef
from wakeline.geo.shore import dry_places, shore_distance_m
from wakeline.tracks.model import Tracks

WIDTH_M = 200.0
"""Of the water that one vessel's track shows."""

_MIN_VESSELS = 3
_CELL_M = 400.0
_SPOTS_A_DEGREE = 1000
_INLAND_M = 60.0  # nearer to the shore, it is a vessel at a quay or the coastline's own error
_MAX_LEG_M = 2000.0  # a longer leg cuts the bends


class _Inland(NamedTuple):
    """Places along the legs that trips sail over land."""

    leg: Ints
    track: Ints
    points: Floats


def inland_traffic(tracks: Tracks) -> pl.DataFrame:
    """The `vessels` that sail over land around each `cell`. The counts of parts add up."""
    _, track, points = _inland(tracks)
    return vessels_around(track, points, _CELL_M)


def crosses_land(start: Floats, end: Floats, traffic: pl.DataFrame | None = None) -> Flags:
    """Whether each straight way between points in space meets land that is no river."""
    way, points = dry_places(start, end)
    if traffic is not None:
        way = way[~_is_river(points, traffic)]
    return np.bincount(way, minlength=len(start)) > 0


def river_lines(tracks: Tracks) -> tuple[Ints, Ints]:
    """Stretches of track that together cover the rivers: their fixes' rows, and their offsets."""
    leg, track, points = _inland(tracks)
    river = _is_river(points, vessels_around(track, points, _CELL_M))
    fresh = pl.Series(cells_of(points[river], WIDTH_M / 2)).is_first_distinct().to_numpy()
    drawn = np.zeros(tracks.fixes.height, bool)
    drawn[leg[river][fresh]] = True
    first, last = marked_runs(drawn)
    return expand_ranges(first, last - first + 1), offsets_of(last - first + 1)


def _is_river(points: Floats, traffic: pl.DataFrame) -> Flags:
    return np.asarray(look_up(traffic, points, _CELL_M)["vessels"].to_numpy() >= _MIN_VESSELS)


def _inland(tracks: Tracks) -> _Inland:
    first, counts = tracks.rows(tracks.trips)
    in_trip = covered(first, np.maximum(counts - 1, 0), tracks.fixes.height)
    inland = _far_inland(tracks.fixes, in_trip)
    leg = np.flatnonzero(in_trip[:-1] & (inland[:-1] | inland[1:]))
    lon, lat = tracks.column("lon"), tracks.column("lat")
    start, end = to_ecef(lon[leg], lat[leg]), to_ecef(lon[leg + 1], lat[leg + 1])
    short = distance_m(start, end) <= _MAX_LEG_M
    way, points = points_along(start[short], end[short], WIDTH_M / 2)
    leg = leg[short][way]
    return _Inland(leg, tracks.fixes["track"].to_numpy()[leg], points)


def _far_inland(fixes: pl.DataFrame, wanted: Flags) -> Flags:
    """Which of the wanted fixes. The shore is asked once for each small spot, however busy."""
    rows = 400 * _SPOTS_A_DEGREE
    x, y = ((pl.col(axis) + 200) * _SPOTS_A_DEGREE for axis in ("lon", "lat"))
    spot = x.cast(pl.Int64, strict=False) * rows + y.cast(pl.Int64, strict=False)
    spots = fixes.lazy().filter(pl.Series(wanted)).select(spot).collect().to_series()
    asked = spots.unique().drop_nulls()
    lon, lat = (np.array(np.divmod(asked.to_numpy(), rows)) + 0.5) / _SPOTS_A_DEGREE - 200
    far = asked.filter(shore_distance_m(to_ecef(lon, lat), 2 * _INLAND_M) < -_INLAND_M)
    inland = wanted.copy()
    inland[wanted] = spots.is_in(far.implode()).fill_null(False).to_numpy()
    return inland
