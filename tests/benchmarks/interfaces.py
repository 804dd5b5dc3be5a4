"""The main job from a cold process: through Python, the command line and the window."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import wakeline
from tests.benchmarks.scale import simulate

COMMAND = [sys.executable, "-m", "wakeline_app"]


def timed(*command, **environment):
    began = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=os.environ | environment)
    return f"{time.perf_counter() - began:.2f} s"


def window(file, **environment):
    command = [sys.executable, "-m", "tests.benchmarks.window", str(time.time()), file]
    return subprocess.check_output(command, text=True, env=os.environ | environment).strip()


def measure(data):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        simulate(100_000, large := folder / "simulated-100000-trips.parquet")
        timed(*COMMAND, "demo", "-o", folder / "warm")
        print("wakeline --help:", timed(*COMMAND, "--help"))
        print(
            "window, nothing compiled:", window(wakeline.SAMPLE, NUMBA_CACHE_DIR=str(folder / "a"))
        )
        print(
            "command, nothing compiled:",
            timed(*COMMAND, "demo", "-o", folder / "out", NUMBA_CACHE_DIR=str(folder / "b")),
        )
        for file in (
            data / "routes-ny.csv.gz",
            wakeline.SAMPLE,
            data / "us-coastal-day.csv.gz",
            large,
        ):
            script = "import sys, wakeline; wakeline.run('gbwtc', wakeline.read(sys.argv[1]))"
            print(file.name)
            print("  Python, read and run:", timed(sys.executable, "-c", script, file))
            print(
                "  command, with exports:",
                timed(*COMMAND, "run", "gbwtc", file, "-o", folder / "out"),
            )
            print(f"  map.html: {(folder / 'out' / 'map.html').stat().st_size / 1e6:.2f} MB")
            print("  window:", window(file), flush=True)
