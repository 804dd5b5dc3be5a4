"""What each part of ERL-DTC, each departure from the paper, and the network's size are worth."""

import time

import wakeline
from tests.benchmarks.types_accuracy import TYPED, show

CHANGES = (
    {},
    {"aggregation": False},
    {"motion": False},
    {"position": False},
    {"kmeans_loss": 0},
    {"soft_loss": 0},
    {"inter_loss": 0},
    {"neighbour_loss": 0},
    {"joint_epochs": 0},
    {"diffusion": False},
    {"features": "paper"},
    {"positives": "self"},
    {"temperature": 0.07},
    {"balance": 0.5},
    {"motion_values": False},
    {"crop_fixes": 0},
    {"width": 16},
    {"width": 256},
    {"layers": 1},
    {"layers": 6},
    {"batch": 32},
    {"batch": 256},
)


def timed(fleet, **settings):
    """A run's metrics and its processor seconds, which other work on the machine hardly alters."""
    began = time.process_time()
    metrics = wakeline.run("erl-dtc", fleet, **settings).metrics
    return {**metrics, "cpu_s": time.process_time() - began}


def measure(data):
    fleets = {name: wakeline.read(data / f"{name}.csv.gz") for name in TYPED}
    for change in CHANGES:
        for name, k in TYPED.items():
            runs = [timed(fleets[name], k=k, seed=seed, **change) for seed in range(5)]
            show(f"{name} {change}", runs, ("acc", "nmi", "silhouette", "cpu_s"))
