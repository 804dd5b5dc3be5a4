"""Wakeline's Python interface.

fleet = wakeline.read("harbour.csv")
result = wakeline.run("gbwtc", fleet, k=12)
result.export("routes")
"""

import os
from typing import TYPE_CHECKING

# Polars' allocator would hold freed memory a second longer, which adds a fifth to a large import.
os.environ.setdefault("_RJEM_MALLOC_CONF", "muzzy_decay_ms:0")

from wakeline.errors import Cancelled, WakelineError
from wakeline.lazy import on_demand
from wakeline.read.files import read  # not on demand, or the subpackage would take its name
from wakeline_resources import SAMPLE, SIMULATED_TUGS

if TYPE_CHECKING:
    from wakeline.plugin.result import Result
    from wakeline.plugin.running import run
    from wakeline.scale.workers import connect
    from wakeline.tracks.filters import Filter
    from wakeline.tracks.fleet import Fleet
    from wakeline.tracks.model import Tracks
else:
    __getattr__, __dir__ = on_demand(
        globals(),
        {
            "plugin.result": "Result",
            "plugin.running": "run",
            "scale.workers": "connect",
            "tracks.filters": "Filter",
            "tracks.fleet": "Fleet",
            "tracks.model": "Tracks",
        },
    )

__all__ = [
    "SAMPLE",
    "SIMULATED_TUGS",
    "Cancelled",
    "Filter",
    "Fleet",
    "Result",
    "Tracks",
    "WakelineError",
    "connect",
    "read",
    "run",
]
