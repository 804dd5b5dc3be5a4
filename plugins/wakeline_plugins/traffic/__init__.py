"""The everyday questions: how many passed here, who stayed there, and what was unusual."""

from wakeline.plugin import Algorithm, hook
from wakeline_plugins.traffic.parameters import (
    DensityParameters,
    EventParameters,
    LineParameters,
    ZoneParameters,
)


@hook
def wakeline_algorithms() -> list[Algorithm]:
    return [
        Algorithm(
            id="passage-lines",
            title="Count passages over lines",
            description="Lists who crosses each line, when, which way, how fast and where.",
            parameters=LineParameters,
            run="wakeline_plugins.traffic.lines.run:run",
        ),
        Algorithm(
            id="zones",
            title="Visits to zones and berths",
            description="Lists the visits to each zone, with its occupancy, speeding and flows. "
            "With no zones, it finds the berths and anchorages.",
            parameters=ZoneParameters,
            run="wakeline_plugins.traffic.zones.run:run",
        ),
        Algorithm(
            id="events",
            title="Find events",
            description="Ranks AIS gaps, loitering, close approaches, rendezvous, drifting and "
            "sudden stops, the gravest first.",
            parameters=EventParameters,
            run="wakeline_plugins.traffic.events.run:run",
        ),
        Algorithm(
            id="density",
            title="Traffic density",
            description="Counts transits or vessel-hours on a grid, and writes it as a GeoTIFF.",
            parameters=DensityParameters,
            run="wakeline_plugins.traffic.density:run",
        ),
    ]
