"""The benchmarks: `python -m tests.benchmarks DATA [SECTION...]`. See docs/performance.md."""

import argparse
from importlib import import_module
from pathlib import Path

SECTIONS = (
    *("accuracy", "speed", "scale", "interfaces", "reading", "tug_profile", "export"),
    *("types_accuracy", "types_identify", "types_speed", "types_ablations", "types_paper"),
    *("traffic", "traffic_planted"),
)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="the folder with routes-ny.csv.gz and the others")
parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; all by default")
arguments = parser.parse_args()
for name in arguments.sections or SECTIONS:
    print(f"\n== {name}", flush=True)
    import_module(f"tests.benchmarks.{name}").measure(arguments.data)
