"""Wakeline's Python interface.

fleet = wakeline.read("harbour.csv")
result = wakeline.run("gbwtc", fleet, k=12)
result.export("routes")
"""

from typing import TYPE_CHECKING

from wakeline import allocator  # noqa: F401  (before anything imports Polars)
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
