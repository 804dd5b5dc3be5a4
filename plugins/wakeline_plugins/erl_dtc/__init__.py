"""ERL-DTC, deep trajectory clustering, and the naming of vessels that builds on its encoder."""

from wakeline.plugin import Algorithm, hook
from wakeline_plugins.erl_dtc.parameters import ClusterParameters, IdentifyParameters


@hook
def wakeline_algorithms() -> list[Algorithm]:
    return [
        Algorithm(
            id="erl-dtc",
            title="Group by behaviour (ERL-DTC)",
            description="Learns how the vessels move, and groups those that behave alike.",
            parameters=ClusterParameters,
            run="wakeline_plugins.erl_dtc.run:run",
        ),
        Algorithm(
            id="identify",
            title="Identify vessel types",
            description="Names each vessel's type from its behaviour, having learnt from those "
            "whose type is known, and lists the vessels that behave unlike the type they declare.",
            parameters=IdentifyParameters,
            run="wakeline_plugins.erl_dtc.identify.run:run",
        ),
    ]
