"""ERL-DTC as published. It takes about an hour, so types-fishing gets one seed."""

import wakeline
from tests.benchmarks.types_ablations import timed
from tests.benchmarks.types_accuracy import SEEDS, TYPED, show


def measure(data):
    for (name, k), seeds in zip(TYPED.items(), (SEEDS, [0]), strict=True):
        fleet = wakeline.read(data / f"{name}.csv.gz")
        runs = [timed(fleet, k=k, seed=seed, preset="paper") for seed in seeds]
        show(f"{name} paper", runs, ("acc", "nmi", "ari", "silhouette", "davies_bouldin", "cpu_s"))
