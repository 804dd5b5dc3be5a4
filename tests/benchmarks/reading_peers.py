"""Runs in the peers' own environment: `python reading_peers.py PEER FILE`, and prints JSON.

Each peer reads MarineCadastre rows, cleans them as far as it can, and splits them at gaps.
"""

import json
import sys
import time
from datetime import timedelta
from pathlib import Path

import movingpandas
import pandas as pd
from tracktable.applications.assemble_trajectories import AssembleTrajectoryFromPoints
from tracktable.domain.terrestrial import TrajectoryPointReader

GAP = timedelta(minutes=30)


def with_tracktable(path):
    with Path(path).open("rb") as file:
        reader = TrajectoryPointReader()
        reader.input = file
        reader.object_id_column, reader.timestamp_column = 0, 1
        reader.coordinates[0], reader.coordinates[1] = 3, 2
        reader.set_real_field_column("sog", 4)
        reader.set_real_field_column("cog", 5)
        reader.set_string_field_column("name", 7)
        builder = AssembleTrajectoryFromPoints()
        builder.input = reader
        builder.separation_time, builder.separation_distance = GAP, 50  # km: parts off spikes
        builder.minimum_length = 3
        return len(list(builder.trajectories()))


def with_movingpandas(path):
    rows = pd.read_csv(path, parse_dates=["BaseDateTime"]).drop_duplicates(["MMSI", "BaseDateTime"])
    tracks = movingpandas.TrajectoryCollection(
        rows, "MMSI", t="BaseDateTime", x="LON", y="LAT", crs=4326
    )
    return len(movingpandas.ObservationGapSplitter(tracks).split(gap=GAP))


peer, path = sys.argv[1:]
began = time.perf_counter()
tracks = {"Tracktable": with_tracktable, "MovingPandas": with_movingpandas}[peer](path)
print(json.dumps({"seconds": time.perf_counter() - began, "tracks": tracks}))
