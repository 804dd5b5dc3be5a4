"""A fleet's typical speed profile, by WOA-K-means++ and a hidden Markov model."""

from wakeline.plugin import Algorithm, hook
from wakeline_plugins.tug_profile.parameters import ProfileParameters


@hook
def wakeline_algorithms() -> list[Algorithm]:
    return [
        Algorithm(
            id="tug-profile",
            title="Typical tug profile (WOA, HMM)",
            description="Builds a speed profile that stands for the whole record, checks it "
            "against that record, and estimates its fuel.",
            parameters=ProfileParameters,
            needs=("sog",),
            run="wakeline_plugins.tug_profile.run:run",
        )
    ]
