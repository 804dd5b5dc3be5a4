"""The tug profile: its scores, WOA against its peers, and three million rows end to end."""

import io
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import wakeline
from tests import tug_oracle
from tests.benchmarks.processes import WAKELINE
from tests.benchmarks.speed import best_of_three, peer
from wakeline.simulation import TUG_TRANSITIONS, simulate_tugs
from wakeline_plugins.tug_profile.features import FEATURES
from wakeline_plugins.tug_profile.parameters import ProfileParameters
from wakeline_plugins.tug_profile.woa import woa_kmeans

MAY, JUNE, CARS = "tugs-singapore-may", "tugs-singapore-june", "cars-1hz"
SEEDS = range(5)
SEGMENTS = 5271
VESSELS, JOBS = 16, 335  # three million rows


def measure(data):
    real = scores(data)
    simulated = recovery()
    whales({"Singapore, resampled": real, "simulated": simulated})
    end_to_end()


def spread(values):
    return f"{np.mean(values):.2f} ({min(values):.2f} to {max(values):.2f})"


def source_of(result):
    return tug_oracle.segments_of(pl.read_parquet(io.BytesIO(result.files["source.parquet"])))


def scores(data):
    """Each is recomputed from the profile and the source by the tests' plain twin."""
    runs = {}
    for name in (MAY, JUNE, CARS):
        fleet = wakeline.read(data / f"{name}.csv.gz")
        for settings in (
            {},
            {"preset": "paper"},
            {"selection": "nearest"},
            {"selection": "random"},
        ):
            results = [wakeline.run("tug-profile", fleet, seed=s, **settings) for s in SEEDS]
            runs.setdefault(name, results)
            report(f"{name} {settings}", results, source_of(results[0]))
    report("May against June", runs[MAY], source_of(runs[JUNE][0]))
    return pl.concat(runs[name][0].table("segments") for name in (MAY, JUNE))


def report(title, results, source):
    limit = results[0].parameters["limit_ms2"]
    profiles = [result.table("profile")["speed_kn"].to_numpy() for result in results]
    figures = ("held_out_score", "moving_time_kept_pct", "share_gap_pct", "conditions")
    print(
        f"{title}: score {spread([tug_oracle.score(p, source, limit) for p in profiles])};",
        "; ".join(f"{name} {spread([r.metrics[name] for r in results])}" for name in figures),
        flush=True,
    )


def recovery():
    ari, errors = [], []
    for seed in SEEDS:
        rows = simulate_tugs(VESSELS, JOBS, seed)
        with tempfile.TemporaryDirectory() as folder:
            rows.write_parquet(file := Path(folder, "tugs.parquet"))
            result = wakeline.run("tug-profile", wakeline.read(file))
        middle = pl.col("start") + pl.duration(seconds=pl.col("length_s") // 2)
        truth = result.table("segments").with_columns(time=middle).join(rows, on=["vessel", "time"])
        found = next(chart for chart in result.charts if chart.name == "transitions").rows
        ari.append(adjusted_rand_score(truth["label"], truth["cluster"]))
        errors.append(abs(found["probability"].to_numpy() - TUG_TRANSITIONS.ravel()).max())
    print(f"simulated: ARI {np.round(ari, 4)}; largest transition error {np.round(errors, 3)}")
    return result.table("segments")


def whales(tables):
    for name, segments in tables.items():
        random = np.random.default_rng(0)
        features = segments.select(list(FEATURES)).to_numpy()
        features = random.choice(features, SEGMENTS, replace=len(features) < SEGMENTS)
        standard = (features - features.mean(axis=0)) / features.std(axis=0)
        points = standard @ np.linalg.svd(standard, full_matrices=False)[2][:3].T
        ours = best_of_three(lambda p=points, r=random: woa_kmeans(p, 6, ProfileParameters(), r))
        theirs = peer("mealpy", "peers_woa", points=points, k=6)
        ratios = [
            woa_kmeans(points, k, ProfileParameters(), np.random.default_rng(seed)).sse
            / KMeans(k, n_init=10, random_state=seed).fit(points).inertia_
            for k in range(2, 11)
            for seed in SEEDS
        ]
        print(
            f"WOA, {name}: {ours:.3f} s; mealpy {theirs['seconds']:.2f} s",
            f"= {theirs['seconds'] / ours:.0f} times. SSE over scikit-learn's best of 10:",
            f"k = 6 {np.round(ratios[20:25], 6)};",
            f"k from 2 to 10: {min(ratios):.4f} to {max(ratios):.4f},",
            f"higher in {sum(ratio > 1 + 1e-9 for ratio in ratios)} of {len(ratios)}",
            flush=True,
        )


def end_to_end():
    with tempfile.TemporaryDirectory() as folder:
        file, out = Path(folder, "tugs.csv"), Path(folder, "out")
        rows = simulate_tugs(VESSELS, JOBS).drop("label")
        rows.write_csv(file, datetime_format="%Y-%m-%dT%H:%M:%SZ")
        bare = best_of_three(lambda: pl.read_csv(file))
        for _ in range(3):
            began = time.perf_counter()
            command = [*WAKELINE, "run", "tug-profile", file, "-o", out]
            # A small parent, since a child's peak counts from the memory that it was forked with.
            peak = subprocess.check_output([sys.executable, "-c", PEAK, *command])
            print(
                f"{rows.height:,} rows, file to export: {time.perf_counter() - began:.1f} s,",
                f"peak {int(peak) / 2**20:.2f} GB; bare read {bare:.2f} s",
            )


PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""
