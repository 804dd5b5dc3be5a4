"""The two front ends: the command line and the desktop."""

from pathlib import Path
from typing import NamedTuple

from wakeline_resources import SAMPLE, SIMULATED_TUGS


class Demo(NamedTuple):
    file: Path
    algorithm: str


ROUTES_DEMO = Demo(SAMPLE, "gbwtc")
TUGS_DEMO = Demo(SIMULATED_TUGS, "tug-profile")
