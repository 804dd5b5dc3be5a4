"""The distance kernel and the whole clustering, against the peers on the same cores."""

import json
import os
import subprocess
import tempfile
import time
import venv
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_rand_score

import wakeline
from tests.benchmarks.accuracy import LABELLED
from wakeline.geo.geodesy import to_local_xy
from wakeline.plugin import Context
from wakeline.tracks.paths import Paths
from wakeline_plugins.gbwtc.compare import Comparer
from wakeline_plugins.gbwtc.grid import choose_cell_m, serialise
from wakeline_plugins.gbwtc.parameters import RouteParameters
from wakeline_plugins.gbwtc.regions import find_regions

HERE = Path(__file__).parent
PEERS = HERE.parents[1] / ".venv-peers"


@cache
def peer_python(name):
    """Peers pin old libraries, so those of each `NAME.txt` have an environment of their own."""
    python = PEERS / name / ("Scripts" if os.name == "nt" else "bin") / "python"
    if not python.exists():
        venv.create(PEERS / name, with_pip=True)
    subprocess.run([python, "-m", "pip", "install", "-qqr", HERE / f"{name}.txt"], check=True)
    return python


def peer(task, peers="peers", **arrays):
    with tempfile.TemporaryDirectory() as folder:
        np.savez(file := Path(folder, "sequences.npz"), **arrays)
        command = [peer_python(peers), HERE / f"{peers}.py", task, file]
        return json.loads(subprocess.check_output(command))


def best_of_three(work):
    seconds = []
    for _ in range(3):
        began = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - began)
    return min(seconds)


def measure(data):
    for name, k in LABELLED.items():
        fleet = wakeline.read(data / f"{name}.csv.gz")
        kernel(name, fleet)
        clustering(name, fleet, k)


def kernel(name, fleet):
    """All pairs of the same cell sequences. Each side works out half of the square."""
    params, context = RouteParameters(), Context()
    grid = serialise(
        fleet, find_regions(fleet.trips), choose_cell_m(fleet.trips, params), params, context
    )
    comparer = Comparer(grid, context, relative=False, by_berths=False, either_way=False)
    everyone = np.arange(len(grid))
    ours = best_of_three(lambda: comparer.square(everyone))
    sequences = {"points": grid.visits[:, :2], "offsets": grid.offsets}
    theirs = {task: peer(task, **sequences)["seconds"] for task in ("dtaidistance", "traj-dist-rs")}
    print(
        f"{name} distance matrix, merging on: {ours:.3f} s;",
        ", ".join(f"{task} {seconds:.2f} s" for task, seconds in theirs.items()),
        f"= {min(theirs.values()) / ours:.1f} times the faster",
    )


def clustering(name, fleet, k):
    ours = best_of_three(lambda: wakeline.run("gbwtc", fleet, k=k))
    paths = Paths.of(fleet.load(), fleet.trips)
    theirs = peer(
        "clustering", points=to_local_xy(paths.points, paths.points[0]), offsets=paths.offsets, k=k
    )
    print(
        f"{name} clustering: {ours:.2f} s; dtaidistance + FasterPAM {theirs['seconds']:.2f} s",
        f"(ARI {adjusted_rand_score(fleet.trips['label'], theirs['labels']):.3f})",
        f"= {theirs['seconds'] / ours:.1f} times",
    )
