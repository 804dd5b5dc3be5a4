"""Simulated scenes for the traffic tools, in metres about an origin, and brute-force answers."""

from datetime import timedelta
from itertools import pairwise

import numpy as np
import polars as pl
import shapely

from tests.simulated import HOME, KNOT, START, place, track

ORIGINS = [HOME, (179.995, -20.0), (-180.0, 66.0), (0.0, 0.0)]
DOVER = (1.3385, 51.1265)  # by the eastern docks
GAP_S = 1800


def voyage(vessel, *waypoints, origin=HOME, start=START, step_s=60, noise_m=0, **columns):
    """Fixes along waypoints of minutes, metres east and metres north."""
    minutes, *axes = np.array(waypoints, float).T
    at = np.arange(minutes[0] * 60, minutes[-1] * 60 + 1e-6, step_s) / 60
    xy = np.column_stack([np.interp(at, minutes, axis) for axis in axes])
    xy += np.random.default_rng(sum(vessel.encode())).normal(0, noise_m, xy.shape)
    return track(xy, step_s, vessel, start + timedelta(minutes=minutes[0]), origin, **columns)


def silent(rows, first_min, last_min, start=START):
    """Without the fixes between these two minutes."""
    low, high = (start + timedelta(minutes=minute) for minute in (first_min, last_min))
    return rows.filter(~pl.col("time").is_between(low, high, "none"))


def passing(vessel, minute, xy, course_deg, speed_kn=10, minutes=20, **rest):
    """A straight passage through a place at a minute."""
    way = np.array([np.sin(np.radians(course_deg)), np.cos(np.radians(course_deg))])
    run = way * speed_kn * KNOT * 60 * minutes
    ends = (minute - minutes, *(xy - run)), (minute + minutes, *(xy + run))
    return voyage(vessel, *ends, **rest)


def circling(vessel, minute, xy, minutes=120, radius_m=400, **rest):
    """In at 10 kn, slowly round and round a place, and out again."""
    at = np.arange(minutes + 1)
    ring = np.column_stack((at, np.cos(at / 8), np.sin(at / 8))) * (1, radius_m, radius_m)
    way = np.vstack(([-10, -3000, 0] + ring[0], ring, [10, 0, 3000] + ring[-1]))
    return voyage(vessel, *(way + np.array([minute, *xy])), **rest)


def calling(vessel, minute, xy, minutes, side=1, drift_m=0, **rest):
    """In at 10 kn, a stop that drifts east, and out again the same way."""
    (x, y), leaves = xy, minute + minutes
    stop = (minute, x, y), (leaves, x + drift_m, y)
    away = x, y + side * 4500
    return voyage(vessel, (minute - 15, *away), *stop, (leaves + 15, *away), **rest)


def drifting(vessel, minutes, drift_kn, **rest):
    """North at 12 kn, then set east with the bow still to the north, and on again."""
    east_m = drift_kn * KNOT * 60 * minutes
    way = (-20, 0, -7400), (0, 0, 0), (minutes, east_m, 0), (minutes + 20, east_m, 7400)
    return voyage(vessel, *way, heading=0.0, **rest)


def swinging(boats, side_m, minutes, seed=0):
    """Boats at anchor in a square, on 30 m of chain, with a fix every three minutes."""
    rng, at = np.random.default_rng(seed), np.arange(0, minutes, 3)
    anchors = rng.uniform(0, side_m, (boats, 1, 2)) @ [1, 1j]
    xy = (anchors + 30 * np.exp(1j * (at / 120 + rng.normal(0, 0.3, (boats, len(at)))))).ravel()
    lon, lat = place(np.column_stack((xy.real, xy.imag)))
    rows = pl.DataFrame({"vessel": np.repeat(range(boats), len(at)), "lon": lon, "lat": lat})
    return rows.with_columns(time=START + pl.duration(minutes=pl.Series(np.tile(at, boats))))


def random_walks(rng, origin, vessels=4, fixes=40, extent_m=3000):
    """Vessels that wander under way at uneven intervals, with a gap now and then."""
    walks = []
    for n in range(vessels):
        step_s = np.where(rng.random(fixes) < 0.08, 2 * GAP_S, rng.integers(30, 200, fixes))
        heading = rng.uniform(0, 7) + np.cumsum(rng.normal(0, 0.9, fixes))
        legs = np.minimum(step_s, 200) * rng.uniform(2, 6, fixes) * np.exp(1j * heading)
        path = complex(*rng.uniform(-0.3, 0.3, 2) * extent_m) + np.append(0, np.cumsum(legs))
        start = START + timedelta(seconds=int(rng.integers(600)))
        walks.append(track(np.column_stack((path.real, path.imag)), step_s, f"v{n}", start, origin))
    return pl.concat(walks)


def degrees(xy, origin=HOME):
    """Metres as longitudes from -180 to 180 and latitudes, as a user draws them."""
    return np.column_stack(place(xy, origin))


def unwrapped(coordinates, origin):
    """With longitudes that run on across 180 degrees, for shapely."""
    lon, lat = np.asarray(coordinates).T
    return np.column_stack((origin[0] + (lon - origin[0] + 180) % 360 - 180, lat))


def legs_of(fleet, origin):
    """Each leg that is no gap: its vessel, its line, and its two times in seconds."""
    tracks = fleet.load()
    for (number,), fixes in tracks.fixes.group_by("track", maintain_order=True):
        vessel = tracks.tracks.filter(track=number)["vessel"].item()
        seconds = fixes["time"].dt.epoch("us").to_numpy() / 1e6
        places = unwrapped(fixes["lon", "lat"].to_numpy(), origin)
        for (a, b), (began, ended) in zip(pairwise(places), pairwise(seconds), strict=True):
            if ended - began <= GAP_S:
                yield vessel, shapely.LineString([a, b]), began, ended


def seconds(column):
    return column.dt.epoch("us").to_numpy() / 1e6


def minutes(column):
    """Times as minutes since `START`."""
    return (seconds(column) - START.timestamp()) / 60
