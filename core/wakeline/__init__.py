"""Wakeline's Python interface.

fleet = wakeline.read("harbour.csv")
result = wakeline.run("gbwtc", fleet, k=12)
result.export("routes")
"""

import os

# Polars' allocator would hold freed memory a second longer, which adds a fifth to a large import.
os.environ.setdefault("_RJEM_MALLOC_CONF", "muzzy_decay_ms:0")

from wakeline.errors import Cancelled, WakelineError
from wakeline.plugin.result import Result
from wakeline.plugin.running import run
from wakeline.read.files import read
from wakeline.tracks.filters import Filter
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.model import Tracks
from wakeline_resources import SAMPLE, SIMULATED_TUGS

__all__ = [
    "SAMPLE",
    "SIMULATED_TUGS",
    "Cancelled",
    "Filter",
    "Fleet",
    "Result",
    "Tracks",
    "WakelineError",
    "read",
    "run",
]
