"""The page of 100,000 trips, and the memory of exporting 100 million simulated fixes."""

import resource
import tempfile
import time
from pathlib import Path

import wakeline
from tests.benchmarks.processes import WAKELINE, finished, module
from tests.large_fleet import by_label, repeated
from tests.simulated import passages, random_ways
from wakeline.export.folder import export


def measure(data):
    with tempfile.TemporaryDirectory() as folder:
        large = Path(folder, "large.parquet")
        ways = random_ways(10_060, 40_000)
        each = [1500] * 60 + [1] * 10_000
        rows = passages(ways, each, noise_m=40, fixes=100, step_s=20, vessels=500)
        rows.drop("label").write_parquet(large)
        finished(*WAKELINE, "run", "gbwtc", large, "--format", "map", "-o", folder)
        print(f"map.html of 100,000 trips: {Path(folder, 'map.html').stat().st_size / 1e6:.1f} MB")
    print(module("export")[2].decode().strip())


def beyond_memory(copies):
    with tempfile.TemporaryDirectory() as folder:
        part = passages(random_ways(50, 40_000), 20, noise_m=40, fixes=100, step_s=20)
        part.write_parquet(file := Path(folder, "part.parquet"))
        result = by_label(repeated(wakeline.read(file), copies))
        began = time.perf_counter()
        export(result, Path(folder, "out"))
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(
        f"{result.fleet}: the usual files in {time.perf_counter() - began:.0f} s, {peak_gb:.2f} GB"
    )


if __name__ == "__main__":
    beyond_memory(1000)
