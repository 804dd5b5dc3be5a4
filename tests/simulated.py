"""Simulated tracks for tests and benchmarks. pyproj places them, not our own geodesy."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
from pyproj import Geod

GEOD = Geod(ellps="WGS84")
START = datetime(2024, 3, 14, 8, tzinfo=UTC)
KNOT = 1852 / 3600
HOME = (-30.0, 45.0)

WAYS = {
    "east": [(0, 0), (4000, 300), (8000, 0)],
    "west": [(8000, 100), (4000, 400), (0, 100)],
    "north": [(0, 0), (-500, 3000), (500, 6000)],
}


def place(xy, origin=HOME):
    """Metres east and north of `origin`, as longitudes and latitudes."""
    x, y = np.asarray(xy, float).T
    lon, lat = (np.full(len(x), value, float) for value in origin)
    return GEOD.fwd(lon, lat, np.degrees(np.arctan2(x, y)), np.hypot(x, y))[:2]


def track(xy, step_s=60, vessel="a", start=START, origin=HOME, **columns):
    """A fix at each of these places, in metres. `step_s` is one interval, or one for each leg."""
    lon, lat = place(xy, origin)
    seconds = np.append(0, np.cumsum(np.broadcast_to(step_s, len(lon) - 1)))
    times = [start + timedelta(seconds=float(s)) for s in seconds]
    return pl.DataFrame({"vessel": vessel, "time": times, "lon": lon, "lat": lat, **columns})


def along(waypoints, fixes):
    """Evenly spaced places along a polyline."""
    points = np.asarray(waypoints, float)
    sailed = np.append(0, np.cumsum(np.hypot(*np.diff(points, axis=0).T)))
    at = np.linspace(0, sailed[-1], fixes)
    return np.column_stack([np.interp(at, sailed, axis) for axis in points.T])


def passages(ways=WAYS, each=20, noise_m=25, seed=0, origin=HOME, fixes=20, step_s=90, vessels=6):
    """`each` trips along every way (one number, or one a way), labelled with its name."""
    rng = np.random.default_rng(seed)
    counts = np.broadcast_to(each, len(ways))
    paths = np.repeat([along(way, fixes) for way in ways.values()], counts, axis=0)
    trips = len(paths)
    paths = paths + rng.normal(0, noise_m, (trips, 1, 2)) + rng.normal(0, noise_m / 2, paths.shape)
    lon, lat = place(paths.reshape(-1, 2), origin)
    trip = np.repeat(np.arange(trips), fixes)
    seconds = (trip // vessels * (fixes + 40) + np.tile(np.arange(fixes), trips)) * step_s
    labels = np.repeat(list(ways), counts * fixes)
    rows = pl.DataFrame({"trip": trip, "s": seconds, "lon": lon, "lat": lat, "label": labels})
    return rows.with_columns(
        vessel=pl.format("v{}", pl.col("trip") % vessels),
        time=pl.lit(START) + pl.duration(seconds="s"),
    ).drop("s")


def random_ways(count, extent_m, seed=0):
    """Dog-legs of 3 to 12 km, scattered over a square."""
    rng = np.random.default_rng(seed)
    ways = {}
    for n in range(count):
        heading = rng.uniform(0, 2 * np.pi) + rng.normal(0, 0.5, 3)
        legs = rng.uniform(1000, 4000) * np.column_stack((np.cos(heading), np.sin(heading)))
        ways[f"way {n}"] = np.cumsum([rng.uniform(0, extent_m, 2), *legs], axis=0)
    return ways
