"""GBWTC, grid-based whole-trajectory clustering: customary routes and the trips that fit none."""

from wakeline.plugin import Algorithm, hook
from wakeline_plugins.gbwtc.parameters import RouteParameters


@hook
def wakeline_algorithms() -> list[Algorithm]:
    return [
        Algorithm(
            id="gbwtc",
            title="Find routes (GBWTC)",
            description="Finds the fairways and the customary routes, and ranks the unusual trips.",
            parameters=RouteParameters,
            needs=("lon", "lat"),
            run="wakeline_plugins.gbwtc.run:run",
        )
    ]
