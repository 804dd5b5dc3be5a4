"""Whole commands on simulated data larger than memory, with the peak of all their processes.

The files take about 14 GB in the temporary folder, which TMPDIR sets.
"""

import subprocess
import tempfile
import time
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

import psutil

from tests.benchmarks.processes import WAKELINE
from tests.benchmarks.scale_data import write_days, write_tugs
from tests.simulated import passages, random_ways

VESSELS = 1740  # 5 million rows a day


def timed(label, *arguments, cap_gb=None, workers=None):
    """The peak is the summed resident memory of the command, and of a cluster made for it."""
    with cluster_of(workers) if workers else nullcontext(()) as flags:
        began, peak = time.perf_counter(), 0
        cap = ["prlimit", f"--as={cap_gb * 10**9}"] if cap_gb else []
        command = subprocess.Popen(
            [*cap, *WAKELINE, *map(str, arguments), *flags], stdout=subprocess.DEVNULL
        )
        while command.poll() is None:
            with suppress(psutil.Error):
                processes = psutil.Process().children(recursive=True)
                peak = max(peak, sum(process.memory_info().rss for process in processes))
            time.sleep(0.25)
        seconds = time.perf_counter() - began
    assert command.returncode == 0
    print(f"{label}: {seconds:.1f} s, peak {peak / 1e9:.2f} GB", flush=True)
    return seconds


@contextmanager
def cluster_of(workers):
    from wakeline.compute.local_cluster import local_cluster

    with local_cluster(workers) as address:
        yield "--scheduler", address


def routes(folder, label, days, *flags, **settings):
    files = write_days(folder / "days", days, VESSELS)
    label = f"{5 * days} million fixes to routes, {label}"
    return timed(label, "run", "gbwtc", *files, "-o", folder / "out", *flags, **settings)


def days(folder):
    for count in (2, 20):
        routes(folder, "no scheduler", count, cap_gb=6)


def workers(folder, days=8):
    one, two = (
        routes(folder, f"tables only, {n} workers", days, "--format", "tables", workers=n)
        for n in (1, 2)
    )
    print(f"two workers are {one / two:.2f} times as fast as one")


def tugs(folder):
    for rows, vessels in ((3_000_000, 12), (30_000_000, 12), (30_000_000, 3)):
        file = write_tugs(folder / f"tugs-{rows}-{vessels}.csv", rows, vessels)
        timed(
            f"tug profile, {rows:,} rows of {vessels} tugs",
            "run",
            "tug-profile",
            file,
            "-o",
            folder / "out",
        )


def erl_dtc(folder):
    """A model is trained on the first file, and applied to both."""
    for trips in (10_000, 100_000):
        if not (file := folder / f"trips-{trips}.parquet").exists():
            rows = passages(random_ways(50, 40_000), trips // 50, fixes=100, step_s=30, vessels=500)
            rows.write_parquet(file)
        if trips == 10_000:
            timed("ERL-DTC trained on 10,000 trips", "run", "erl-dtc", file, "-o", folder / "model")
        model = ("--model", folder / "model" / "model.safetensors")
        timed(
            f"ERL-DTC applied to {trips:,} trips",
            "run",
            "erl-dtc",
            file,
            *model,
            "-o",
            folder / "out",
        )


def measure(data):
    with tempfile.TemporaryDirectory() as folder:
        for trial in (days, workers, tugs, erl_dtc):
            trial(Path(folder))
