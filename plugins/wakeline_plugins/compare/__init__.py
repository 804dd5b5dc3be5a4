"""What changed between two runs, or between two periods of one run."""

from wakeline.plugin import Algorithm, EarlierRun, Parameters, hook, parameter


class CompareParameters(Parameters):
    before: EarlierRun = parameter(..., "Run", "The run to compare from.")
    after: EarlierRun | None = parameter(
        None,
        "With run",
        "The run to compare with. Without one, the first is split into two periods.",
    )
    split: str | None = parameter(
        None,
        "Or split at (UTC)",
        "The date or time at which the second period starts, such as 2024-03-14. "
        "The default is the middle of the run's period.",
    )


@hook
def wakeline_algorithms() -> list[Algorithm]:
    return [
        Algorithm(
            id="compare",
            title="Compare runs or periods",
            description="Shows which routes, fairways, berths, zones, lines or kinds of event are "
            "new, gone, busier or quieter.",
            parameters=CompareParameters,
            needs=(),
            run="wakeline_plugins.compare.run:run",
        )
    ]
