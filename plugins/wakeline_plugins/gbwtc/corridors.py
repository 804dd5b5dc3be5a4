"""What each route's trips show along its length: its corridor, and the speed with its spread."""

import numpy as np
import polars as pl
import shapely

from wakeline import Fleet
from wakeline.arrays import Floats, Ints
from wakeline.tracks.geodesy import DEGREE_M, NAUTICAL_MILE_M, to_degrees, to_plane, wrap_deg
from wakeline.tracks.paths import Paths

STATIONS = 25
SHARE = 0.9
"""At each station, the corridor holds this share of the route's trips."""

_LEAST_HALF_WIDTH_M = 10.0
_RING = np.exp(2j * np.pi * np.arange(12) / 12)


def survey(
    fleet: Fleet, members: list[Ints], either_way: bool
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The corridors, and the speeds along the routes. Each route's first member is its centre."""
    rows = np.concatenate(members)
    trips = fleet.trips[rows]
    paths = Paths.of(fleet.take(trips["trip"]), trips)
    stations = paths.stations(STATIONS)
    all_points = stations.points.reshape(-1, STATIONS, 3)
    all_speeds = np.nan_to_num(stations.speed_kn.reshape(-1, STATIONS))

    shapes, widths_m, speeds, along_m = [], [], [], []
    first = 0
    for route in members:
        points, speed = (
            all_points[first : first + len(route)],
            all_speeds[first : first + len(route)],
        )
        if either_way:
            backwards = ((points[:, ::-1] - points[0]) ** 2).sum((1, 2)) < (
                (points - points[0]) ** 2
            ).sum((1, 2))
            points[backwards], speed[backwards] = points[backwards, ::-1], speed[backwards, ::-1]
        half_width_m = _half_widths(to_plane(points, points[0, STATIONS // 2]))
        shapes.append(_corridor(points[0], half_width_m))
        widths_m.append(round(2 * float(np.median(half_width_m))))
        speeds.append(np.quantile(speed, [0.1, 0.5, 0.9], axis=0))
        along_m.append(np.linspace(0, paths.lengths_m[first], STATIONS))
        first += len(route)

    low, middle, high = np.concatenate(speeds, axis=1).round(2)
    clusters = np.arange(len(members))
    corridors = {
        "cluster": clusters,
        "width_m": widths_m,
        "geometry": shapely.to_wkb(shapes).tolist(),
    }
    profiles = {
        "cluster": np.repeat(clusters, STATIONS),
        "along_nm": (np.concatenate(along_m) / NAUTICAL_MILE_M).round(3),
        "speed_kn": middle,
        "speed_p10_kn": low,
        "speed_p90_kn": high,
    }
    return pl.DataFrame(corridors), pl.DataFrame(profiles)


def _half_widths(plane: Floats) -> Floats:
    """At each station of the first trip, the distance within which most of the trips pass."""
    paths = plane[..., 0] + 1j * plane[..., 1]
    start, leg = paths[:, None, :-1], np.diff(paths)[:, None, :]
    offset = paths[0][None, :, None] - start
    along = np.clip((offset * leg.conj()).real / (np.abs(leg) ** 2 + 1e-9), 0, 1)
    passing_m = np.abs(offset - along * leg).min(axis=2)
    half_width_m: Floats = np.maximum(np.quantile(passing_m, SHARE, axis=0), _LEAST_HALF_WIDTH_M)
    return half_width_m


def _corridor(centre: Floats, half_width_m: Floats) -> shapely.Geometry:
    """The water swept by a circle of changing size. Longitudes run on across 180 degrees."""
    lon, lat = to_degrees(centre)
    ring = half_width_m[:, None] * _RING / DEGREE_M
    x = (
        wrap_deg(lon, lon[0])[:, None]
        + ring.real / np.maximum(np.cos(np.radians(lat)), 0.01)[:, None]
    )
    circles = np.stack((x, np.clip(lat[:, None] + ring.imag, -90, 90)), axis=-1)
    links = shapely.convex_hull(
        shapely.linestrings(np.concatenate((circles[:-1], circles[1:]), axis=1))
    )
    return shapely.union_all(links)
