"""How well ERL-DTC's groups match the known types, beside shallower methods."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.cluster import KMeans, SpectralClustering
from sklearn.preprocessing import normalize

import wakeline
from tests.benchmarks.speed import peer_python
from wakeline.analysis.clustering import agreement
from wakeline.geo.geodesy import to_local_xy
from wakeline.plugin import Context
from wakeline.tracks.paths import Paths
from wakeline_plugins.erl_dtc.neighbours import alike, diffuse
from wakeline_plugins.erl_dtc.parameters import Design
from wakeline_plugins.erl_dtc.reading import load
from wakeline_plugins.erl_dtc.spans import each_trip
from wakeline_plugins.erl_dtc.spatial_anchors import SpatialAnchors
from wakeline_plugins.erl_dtc.statistics import Scaler, blocks_of

TYPED = {"types-ny": 4, "types-fishing": 3}
SEEDS = range(5)
DTW_MATRIX = """
import sys, numpy as np
from dtaidistance import dtw_ndim
stored = np.load(sys.argv[1])
sequences = np.split(stored["points"], stored["offsets"][1:-1])
np.save(sys.argv[2], dtw_ndim.distance_matrix_fast(sequences, parallel=True))
"""


def show(title, runs, names=("acc", "nmi", "ari")):
    """The mean and the standard deviation of some metrics over the runs."""
    columns = {name: [run[name] for run in runs] for name in names if name in runs[0]}
    figures = (
        f"{name} {np.mean(values):.3f}" + f" ± {np.std(values):.3f}" * (len(runs) > 1)
        for name, values in columns.items()
    )
    print(f"{title}: {', '.join(figures)}", flush=True)


def statistics_of(fleet, features, seed):
    design = Design(features=features)
    series = load(fleet, each_trip(fleet, 0), np.arange(fleet.trips.height), design, Context())
    blocks = blocks_of(series, SpatialAnchors.of(series, np.random.default_rng(seed)), design)
    return Scaler.of(blocks)(blocks)


def plane_sequences(fleet):
    paths = Paths.of(fleet.load(), fleet.trips)
    return {"points": to_local_xy(paths.points, paths.points[0]), "offsets": paths.offsets}


def measure(data):
    for name, k in TYPED.items():
        fleet = wakeline.read(data / f"{name}.csv.gz")
        runs = [wakeline.run("erl-dtc", fleet, k=k, seed=seed).metrics for seed in SEEDS]
        show(f"{name} default", runs, ("acc", "nmi", "ari", "silhouette", "davies_bouldin"))
        runs = [wakeline.run("erl-dtc", fleet, seed=seed).metrics for seed in SEEDS]
        show(f"{name} default, k by the elbow", runs, ("acc", "nmi", "ari", "groups"))
        shallow(name, fleet, k)
        dtw(name, fleet, k)
    raw(wakeline.read(data / "ny-week.csv.gz"))


def shallow(name, fleet, k):
    def scored(vectors, seed):
        clusters = KMeans(k, n_init=10, random_state=seed).fit_predict(vectors)
        return agreement(fleet.trips["label"], clusters)

    paper, rich = ([statistics_of(fleet, kind, s) for s in SEEDS] for kind in ("paper", "rich"))
    diffused = [diffuse(normalize(vectors), alike(vectors), k) for vectors in rich]
    for title, vectors in {"the paper's": paper, "our": rich, "our diffused": diffused}.items():
        show(f"{name} k-means on {title} statistics", list(map(scored, vectors, SEEDS)))


def dtw(name, fleet, k):
    with tempfile.TemporaryDirectory() as folder:
        given, answer = Path(folder, "sequences.npz"), Path(folder, "matrix.npy")
        np.savez(given, **plane_sequences(fleet))
        subprocess.run([peer_python("peers"), "-c", DTW_MATRIX, given, answer], check=True)
        distances = np.load(answer)
    affinity = np.exp(-((distances / np.median(distances)) ** 2)) + 1e-9
    methods = (SpectralClustering(k, affinity="precomputed", random_state=s) for s in SEEDS)
    runs = [agreement(fleet.trips["label"], method.fit_predict(affinity)) for method in methods]
    show(f"{name} DTW with spectral clustering", runs)


def raw(fleet):
    minutes = fleet.trips.group_by("vessel").agg(pl.col("duration_min").sum())
    movers = {vessel for vessel, moved in minutes.rows() if moved >= 30}
    grouped, named = wakeline.run("erl-dtc", fleet), wakeline.run("identify", fleet)
    for result in (grouped, named):
        vessels = result.table("vessels")
        answered = movers & set(vessels.filter(vessels["cluster"] >= 0)["vessel"])
        print(f"ny-week: {len(answered)} of {len(movers)} that move for 30 min.", result.summary)
    print(*grouped.table("clusters").rows(), sep="\n")
