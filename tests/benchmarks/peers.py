"""Runs in the peers' own environment: `python peers.py TASK SEQUENCES.npz`, and prints JSON."""

import json
import sys
import time

import kmedoids
import numpy as np
import traj_dist_rs
from dtaidistance import dtw_ndim

task, path = sys.argv[1:]
stored = np.load(path)
sequences = [np.array(s, float) for s in np.split(stored["points"], stored["offsets"][1:-1])]
answer = {}
began = time.perf_counter()
if task == "traj-dist-rs":
    traj_dist_rs.pdist(sequences, metric=traj_dist_rs.Metric.dtw(type_d="euclidean"), parallel=True)
else:
    matrix = dtw_ndim.distance_matrix_fast(sequences, parallel=True)
    if task == "clustering":
        answer["labels"] = kmedoids.fasterpam(
            matrix, int(stored["k"]), random_state=0
        ).labels.tolist()
print(json.dumps({"seconds": time.perf_counter() - began, **answer}))
