"""Wakeline's Python interface.

fleet = wakeline.read("harbour.csv")
result = wakeline.run("gbwtc", fleet, k=12)
result.export("routes")
"""

from typing import TYPE_CHECKING

from wakeline.lazy import import_on_demand

if TYPE_CHECKING:
    from wakeline.api import read
    from wakeline.compute.scheduler import connect
    from wakeline.errors import Cancelled, WakelineError
    from wakeline.plugin.running import run
    from wakeline.results.result import Result
    from wakeline.tracks.filters import Filter
    from wakeline.tracks.fleet import Fleet
    from wakeline.tracks.model import Tracks
    from wakeline_resources import SAMPLE, SIMULATED_TUGS

import_on_demand(globals())
