"""What each route's trips show along its length: its corridor, and the speed with its spread."""

from math import ceil
from typing import Any

import numpy as np
import polars as pl
import shapely
from numpy.typing import NDArray

from wakeline import Fleet, Tracks
from wakeline.analysis import SPAN, Floats, Ints, Paths, offsets_of, runs_backwards
from wakeline.geo import DEGREE_M, NAUTICAL_MILE_M, to_degrees, to_local_xy, wkb_of, wrap_deg
from wakeline.plugin import Context

STATIONS = 25
SHARE = 0.9
"""At each station, the corridor holds this share of the route's trips."""

_MARGIN_M = 10.0


def measure_corridors(
    fleet: Fleet, members: list[Ints], either_way: bool, context: Context
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The corridors with their centre `line`, and the speeds along the routes.

    Each route's first member is the typical one, which gives its centre line.
    """
    rows, offsets = np.concatenate(members), offsets_of(np.array([len(m) for m in members]))
    trips = fleet.trips.select(SPAN)[np.sort(rows)].with_columns(
        is_centre=np.isin(np.sort(rows), rows[offsets[:-1]])
    )
    parts = context.map_parts(_stations, fleet, trips=trips)
    all_points, all_speeds, lengths_m, lines = map(np.concatenate, zip(*parts, strict=True))
    places = np.argsort(np.argsort(rows))

    def describe(route: int) -> tuple[shapely.Geometry, int, Floats]:
        own = places[offsets[route] : offsets[route + 1]]
        points, speed = all_points[own], all_speeds[own]
        if either_way:
            backwards = runs_backwards(points, points[0])
            points[backwards], speed[backwards] = points[backwards, ::-1], speed[backwards, ::-1]
        passing, width_m = _passing(points)
        return _corridor(passing), round(width_m), np.quantile(speed, [0.1, 0.5, 0.9], axis=0)

    shapes, widths_m, speeds = zip(*context.threads(describe, range(len(members))), strict=True)
    centres = places[offsets[:-1]]
    along_m = np.linspace(0, lengths_m[centres], STATIONS, axis=1)
    low, middle, high = np.concatenate(speeds, axis=1).round(2)
    clusters = np.arange(len(members))
    corridors = {
        "cluster": clusters,
        "width_m": widths_m,
        "geometry": wkb_of(shapes),
        "line": lines[centres].tolist(),
    }
    profiles = {
        "cluster": np.repeat(clusters, STATIONS),
        "along_nm": (along_m.ravel() / NAUTICAL_MILE_M).round(3),
        "speed_kn": middle,
        "speed_p10_kn": low,
        "speed_p90_kn": high,
    }
    return pl.DataFrame(corridors), pl.DataFrame(profiles)


def _stations(tracks: Tracks, trips: pl.DataFrame) -> tuple[Floats, Floats, Floats, NDArray[Any]]:
    """Each trip's points and speeds at the stations, its length and, of a centre, its line."""
    trips = tracks.own(trips)
    paths = Paths.of(tracks, trips)
    stations, lines = paths.stations(STATIONS), np.full(len(paths), None)
    for n in np.flatnonzero(trips["is_centre"]):
        lines[n] = _line(paths.points[paths.offsets[n] : paths.offsets[n + 1]]).wkb
    speeds = np.nan_to_num(stations.speed_kn.reshape(-1, STATIONS))
    return stations.points.reshape(-1, STATIONS, 3), speeds, paths.lengths_m, lines


def _line(points: Floats) -> shapely.Geometry:
    lon, lat = to_degrees(points if len(points) > 1 else points[[0, 0]])
    line = shapely.linestrings(np.unwrap(lon, period=360), lat)
    return shapely.simplify(line, _MARGIN_M / DEGREE_M / 2, preserve_topology=False)


def _passing(points: Floats) -> tuple[Floats, float]:
    """Where the nearest `SHARE` of the trips pass each station of the first, and the median
    breadth of those places."""
    paths = to_local_xy(points, points[0, STATIONS // 2]) @ np.array([1, 1j])
    leg = np.diff(paths)[:, None, :]
    offset = paths[0][None, :, None] - paths[:, None, :-1]
    along = np.clip((offset * leg.conj()).real / (np.abs(leg) ** 2 + 1e-9), 0, 1)
    miss = along * leg - offset  # by trip, station and leg
    squared = miss.real**2 + miss.imag**2
    station = np.arange(STATIONS)
    trip = np.argsort(squared.min(axis=2), axis=0, kind="stable")[: ceil(SHARE * len(paths))]
    closest = squared.argmin(axis=2)[trip, station]

    start, end = points[trip, closest], points[trip, closest + 1]
    passing = start + (end - start) * along[trip, station, closest, None]
    across = (miss[trip, station, closest] * np.exp(-1j * np.angle(np.gradient(paths[0])))).imag
    return passing, float(np.median(np.ptp(across, axis=0)))


def _corridor(passing: Floats) -> shapely.Geometry:
    """The water between each station's places and the next's. Longitudes run on across 180."""
    lon, lat = to_degrees(passing)
    places = np.stack((wrap_deg(lon, lon[0, 0]).T, lat.T), axis=-1)
    links = shapely.convex_hull(
        shapely.linestrings(np.concatenate((places[:-1], places[1:]), axis=1))
    )
    return shapely.buffer(shapely.geometrycollections(links), _MARGIN_M / DEGREE_M, quad_segs=2)
