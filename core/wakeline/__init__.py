"""Wakeline's Python interface.

fleet = wakeline.read("harbour.csv")
result = wakeline.run("gbwtc", fleet, k=12)
result.export("routes")
"""

from wakeline.errors import Cancelled, WakelineError
from wakeline.plugin.result import Result
from wakeline.plugin.running import run
from wakeline.read.files import read
from wakeline.tracks.filters import Filter
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.model import Tracks
from wakeline_resources import SAMPLE

__all__ = [
    "SAMPLE",
    "Cancelled",
    "Filter",
    "Fleet",
    "Result",
    "Tracks",
    "WakelineError",
    "read",
    "run",
]
