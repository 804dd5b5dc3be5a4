"""ERL-DTC as published. It is slow, so each set gets one seed."""

import wakeline
from tests.benchmarks.types_ablations import timed
from tests.benchmarks.types_accuracy import TYPED, show


def measure(data):
    for name, k in TYPED.items():
        fleet = wakeline.read(data / f"{name}.csv.gz")
        runs = [timed(fleet, k=k, preset="paper")]
        show(f"{name} paper", runs, ("acc", "nmi", "ari", "silhouette", "davies_bouldin", "cpu_s"))
