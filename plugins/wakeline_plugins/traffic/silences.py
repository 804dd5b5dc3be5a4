"""How the counting tools treat silences, and what they tell the user of them."""

from dataclasses import replace

import polars as pl

from wakeline import Fleet
from wakeline.analysis import STAY_S, TripRules, counted
from wakeline.plugin import Context, LegMapper
from wakeline_plugins.traffic.parameters import TrafficParameters


def rules_of(fleet: Fleet, params: TrafficParameters) -> TripRules:
    limit_min = params.longest_leg_min
    return fleet.rules if limit_min is None else replace(fleet.rules, gap_s=60 * limit_min)


def mapper_for(
    fleet: Fleet, params: TrafficParameters, context: Context, stay_s: float = STAY_S
) -> LegMapper:
    """A longest leg that the user gives is exact, so no longer silence is bridged."""
    mapper = LegMapper(fleet, context, rules_of(fleet, params), stay_s).bridging()
    if params.longest_leg_min is None:
        return mapper
    return replace(mapper, gaps=mapper.gaps.with_columns(bridged=False))


def unjudged(mapper: LegMapper) -> tuple[dict[str, float], str]:
    """The metrics of the gaps in which nobody knows where the vessel went, and their sentence."""
    gaps = mapper.gaps.filter(bridged=False).join(mapper.fleet.tracks, on="track")
    vessels = gaps["vessel"].n_unique()
    hours = gaps.select((pl.col("end") - pl.col("start")).dt.total_seconds().sum()).item() / 3600
    sentence = (
        f" {counted(vessels, 'vessel')} could not be judged for {hours:,.{int(hours < 10)}f} h in "
        "all, while silent."
    )
    metrics = {"unjudged_vessels": vessels, "unjudged_h": round(hours, 1)}
    return metrics, sentence if vessels else ""


def estimated_sentence(count: int) -> str:
    if not count:
        return ""
    return f" {count:,} {'is' if count == 1 else 'are'} estimated, between fixes far apart."
