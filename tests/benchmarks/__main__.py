"""The benchmarks: `python -m tests.benchmarks DATA [SECTION...]`. See docs/performance.md."""

import argparse
from pathlib import Path

from tests.benchmarks import accuracy, interfaces, reading, scale, speed, tug_profile

SECTIONS = {
    "accuracy": accuracy,
    "speed": speed,
    "scale": scale,
    "interfaces": interfaces,
    "reading": reading,
    "tug-profile": tug_profile,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="the folder with routes-ny.csv.gz and the others")
parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; all by default")
arguments = parser.parse_args()
for name in arguments.sections or SECTIONS:
    print(f"\n== {name}", flush=True)
    SECTIONS[name].measure(arguments.data)
