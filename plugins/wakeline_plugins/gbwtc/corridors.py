"""What each route's trips show along its length: its corridor, and the speed with its spread."""

from math import ceil

import numpy as np
import polars as pl
import shapely

from wakeline import Fleet
from wakeline.arrays import Floats, Ints
from wakeline.tracks.geodesy import DEGREE_M, NAUTICAL_MILE_M, to_degrees, to_plane, wrap_deg
from wakeline.tracks.paths import Paths, runs_backwards

STATIONS = 25
SHARE = 0.9
"""At each station, the corridor holds this share of the route's trips."""

_MARGIN_M = 10.0


def survey(
    fleet: Fleet, members: list[Ints], either_way: bool
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The corridors with their centre `line`, and the speeds along the routes.

    Each route's first member is its centre.
    """
    rows = np.concatenate(members)
    trips = fleet.trips[rows]
    paths = Paths.of(fleet.take(trips["trip"]), trips)
    stations = paths.stations(STATIONS)
    all_points = stations.points.reshape(-1, STATIONS, 3)
    all_speeds = np.nan_to_num(stations.speed_kn.reshape(-1, STATIONS))

    shapes, lines, widths_m, speeds, along_m = [], [], [], [], []
    first = 0
    for route in members:
        points, speed = (
            all_points[first : first + len(route)],
            all_speeds[first : first + len(route)],
        )
        if either_way:
            backwards = runs_backwards(points, points[0])
            points[backwards], speed[backwards] = points[backwards, ::-1], speed[backwards, ::-1]
        passing, width_m = _passing(points)
        shapes.append(_corridor(passing))
        lines.append(_line(paths.points[paths.offsets[first] : paths.offsets[first + 1]]))
        widths_m.append(round(width_m))
        speeds.append(np.quantile(speed, [0.1, 0.5, 0.9], axis=0))
        along_m.append(np.linspace(0, paths.lengths_m[first], STATIONS))
        first += len(route)

    low, middle, high = np.concatenate(speeds, axis=1).round(2)
    clusters = np.arange(len(members))
    corridors = {
        "cluster": clusters,
        "width_m": widths_m,
        "geometry": shapely.to_wkb(shapes).tolist(),
        "line": shapely.to_wkb(lines).tolist(),
    }
    profiles = {
        "cluster": np.repeat(clusters, STATIONS),
        "along_nm": (np.concatenate(along_m) / NAUTICAL_MILE_M).round(3),
        "speed_kn": middle,
        "speed_p10_kn": low,
        "speed_p90_kn": high,
    }
    return pl.DataFrame(corridors), pl.DataFrame(profiles)


def _line(points: Floats) -> shapely.Geometry:
    lon, lat = to_degrees(points if len(points) > 1 else points[[0, 0]])
    line = shapely.linestrings(np.unwrap(lon, period=360), lat)
    return shapely.simplify(line, _MARGIN_M / DEGREE_M / 2, preserve_topology=False)


def _passing(points: Floats) -> tuple[Floats, float]:
    """Where the nearest `SHARE` of the trips pass each station of the first, and the median
    breadth of those places."""
    paths = to_plane(points, points[0, STATIONS // 2]) @ np.array([1, 1j])
    leg = np.diff(paths)[:, None, :]
    offset = paths[0][None, :, None] - paths[:, None, :-1]
    along = np.clip((offset * leg.conj()).real / (np.abs(leg) ** 2 + 1e-9), 0, 1)
    miss = along * leg - offset  # by trip, station and leg
    distance = np.abs(miss)
    station = np.arange(STATIONS)
    trip = np.argsort(distance.min(axis=2), axis=0, kind="stable")[: ceil(SHARE * len(paths))]
    closest = distance.argmin(axis=2)[trip, station]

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
