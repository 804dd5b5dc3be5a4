"""Time and memory against the number of trips, on simulated traffic. Each size is a new process."""

import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import polars as pl

import wakeline
from tests.simulated import passages, random_ways

ROUTES = 60
SIZES = (1_500, 15_000, 150_000)


def measure(data):
    fresh = {"mp_context": multiprocessing.get_context("spawn"), "max_tasks_per_child": 1}
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, **fresh) as pool:
        for trips in SIZES:
            pool.submit(simulate, trips, file := Path(folder, f"{trips}.parquet")).result()
            for settings in ({}, {"k": ROUTES}):
                print(
                    f"{trips:,} trips {settings}: {pool.submit(run, file, settings).result()}",
                    flush=True,
                )


def simulate(trips, file):
    """Nine trips in ten follow one of the routes, and the others each go a way of their own."""
    odd = trips // 10
    ways = random_ways(ROUTES + odd, 40_000)
    each = (trips - odd) // ROUTES
    rows = passages(ways, [each] * ROUTES + [1] * odd, noise_m=40, vessels=500)
    rows.with_columns(label=pl.when(pl.col("trip") < each * ROUTES).then("label")).write_parquet(
        file
    )


def run(file, settings):
    wakeline.run(
        "gbwtc", wakeline.read(file.with_stem(str(SIZES[0]))), **settings
    )  # load the kernels
    fleet = wakeline.read(file)
    began = time.perf_counter()
    metrics = wakeline.run("gbwtc", fleet, **settings).metrics
    seconds, peak = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    found = f"{metrics['routes']} routes, ARI {metrics['ari']:.3f}"
    return f"{seconds:.2f} s, peak {peak / 2**20:.2f} GB, {found}"
