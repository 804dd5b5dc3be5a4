"""GBWTC, grid-based whole-trajectory clustering: customary routes and the trips that fit none."""

from wakeline.plugin import Algorithm, hook
from wakeline_plugins.gbwtc.parameters import RouteParameters


@hook
def wakeline_algorithms() -> list[Algorithm]:
    return [
        Algorithm(
            id="gbwtc",
            title="Find routes (GBWTC)",
            description="Groups trips into customary routes, and ranks the trips that fit none.",
            parameters=RouteParameters,
            needs=("lon", "lat"),
            run="wakeline_plugins.gbwtc.run:run",
        )
    ]
