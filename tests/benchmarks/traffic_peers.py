"""Runs in the reading peers' environment: `python traffic_peers.py TASK FIXES.npz`; prints JSON.

Only the analysis is timed. Building the peer's trajectories is reported apart.
"""

import json
import sys
import time
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import movingpandas
import numpy as np
import pandas as pd
import shapely
from tracktable.applications.cluster import cluster_trajectories_rendezvous
from tracktable.domain.terrestrial import Trajectory, TrajectoryPoint

task, path = sys.argv[1:]
given = dict(np.load(path))
offsets, seconds, lon, lat = (given[name] for name in ("offsets", "seconds", "lon", "lat"))


def for_movingpandas():
    path = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    rows = pd.DataFrame({"id": path, "t": pd.to_datetime(seconds, unit="s"), "x": lon, "y": lat})
    return movingpandas.TrajectoryCollection(rows, "id", t="t", x="x", y="y", crs=4326)


def for_tracktable():
    def point(row):
        fix = TrajectoryPoint(lon[row], lat[row])
        fix.timestamp = datetime.fromtimestamp(seconds[row], UTC)
        return fix

    paths = (range(*ends) for ends in pairwise(offsets))
    return [Trajectory.from_position_list([*map(point, rows)]) for rows in paths if len(rows) > 1]


def visits(tracks):
    return sum(len(tracks.clip(shapely.box(*box))) for box in given["boxes"])


def stops(tracks):
    detector = movingpandas.TrajectoryStopDetector(tracks)
    return len(detector.get_stop_time_ranges(max_diameter=100, min_duration=timedelta(minutes=1)))


def rendezvous(tracks):
    return len(cluster_trajectories_rendezvous(tracks).keys() - {0})


began = time.perf_counter()
tracks = for_tracktable() if task == "rendezvous" else for_movingpandas()
built_s, runs = time.perf_counter() - began, []
for _ in range(3 if task == "rendezvous" else 1):
    began = time.perf_counter()
    found = {"visits": visits, "stops": stops, "rendezvous": rendezvous}[task](tracks)
    runs.append(time.perf_counter() - began)
print(json.dumps({"seconds": min(runs), "built_s": built_s, "found": found}))
