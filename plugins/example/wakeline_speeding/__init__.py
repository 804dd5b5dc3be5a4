"""What the plugin offers. This module is imported at every start, so it stays light."""

from wakeline.plugin import Algorithm, Exporter, Parameters, hook, parameter


class Settings(Parameters):
    limit_kn: float = parameter(12, "Speed limit", "Faster fixes are over it.", unit="kn", low=0)
    least_s: float = parameter(
        60, "Least duration", "A shorter spell is ignored.", unit="s", low=0, advanced=True
    )


@hook
def wakeline_algorithms() -> list[Algorithm]:
    return [
        Algorithm(
            "speeding",
            "Over the speed limit",
            "wakeline_speeding.spells:run",
            Settings,
            needs=("sog",),
            description="Finds each stretch of track that was sailed over a speed limit.",
        )
    ]


@hook
def wakeline_exporters() -> list[Exporter]:
    return [
        Exporter(
            "summary-text",
            "Summary as text",
            "wakeline_speeding.summary:write",
            description="To paste into an e-mail",
            usual=False,
        )
    ]
