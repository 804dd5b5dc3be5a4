"""The benchmarks: `python -m tests.benchmarks DATA [SECTION...]`. See docs/performance.md."""

import argparse
import subprocess
import sys
from pathlib import Path

SECTIONS = (
    *("features", "accuracy", "speed", "scale", "reading", "tug_profile", "export"),
    *("types_accuracy", "types_identify", "types_speed", "types_ablations", "types_paper"),
    *("traffic", "traffic_planted", "desktop"),
)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="the folder with routes-ny.csv.gz and the others")
parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; all by default")
arguments = parser.parse_args()
for name in arguments.sections or SECTIONS:
    print(f"\n== {name}", flush=True)
    # Each in a process of its own, so that none inherits another's memory.
    script = (
        f"import sys, pathlib, tests.benchmarks.{name} as m; m.measure(pathlib.Path(sys.argv[1]))"
    )
    subprocess.run([sys.executable, "-c", script, arguments.data], check=True)
