"""The benchmarks: `python -m tests.benchmarks DATA [SECTION...]`. See docs/performance.md."""

import argparse
import subprocess
import sys
import time
from pathlib import Path

SECTIONS = (
    *("features", "desktop", "export", "scale", "scale_large", "reading", "accuracy", "speed"),
    *("project", "traffic", "events", "fairways", "tug_profile"),
    *("types_accuracy", "types_identify", "types_speed"),
)
STUDIES = ("types_ablations", "types_paper")  # an hour each, so only when named

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="the folder with routes-ny.csv.gz and the others")
parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS + STUDIES)}")
arguments = parser.parse_args()
if unknown := set(arguments.sections) - {*SECTIONS, *STUDIES}:
    parser.error(f"there is no section {min(unknown)}")

failed = []
for name in arguments.sections or SECTIONS:
    print(f"\n== {name}", flush=True)
    began = time.perf_counter()
    # Each in a process of its own, so that none inherits another's memory.
    script = (
        f"import sys, pathlib, tests.benchmarks.{name} as m; m.measure(pathlib.Path(sys.argv[1]))"
    )
    if subprocess.call([sys.executable, "-u", "-c", script, arguments.data]):
        failed.append(name)
    print(f"({(time.perf_counter() - began) / 60:.1f} min)", flush=True)
sys.exit(f"These sections failed: {', '.join(failed)}" if failed else 0)
