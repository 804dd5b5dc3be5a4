"""Going through a fleet as legs, a part at a time, with one limit for what is a gap."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import polars as pl

from wakeline import Fleet, Tracks
from wakeline.plugin import Context
from wakeline_plugins.traffic.legs import Legs
from wakeline_plugins.traffic.parameters import TrafficParameters

T = TypeVar("T")

_LONGEST_S = 1800.0
_INTERVALS = 3


@dataclass(frozen=True, eq=False)
class Survey:
    """Runs a function on the `Legs` of each of a fleet's parts."""

    fleet: Fleet
    context: Context
    longest_s: float
    silence_s: float

    @staticmethod
    def of(
        fleet: Fleet, params: TrafficParameters, context: Context, silence_h: float = 0
    ) -> "Survey":
        in_trips_s = 60 * pl.col("duration_min") / (pl.col("fixes") - 1).clip(1)
        usual_s = _INTERVALS * (fleet.trips.select(in_trips_s.median()).item() or 0)
        longest_s = 60 * (params.longest_leg_min or 0) or max(_LONGEST_S, usual_s)
        if (interval_s := fleet.report.interval_s or 0) > longest_s:
            context.warn(
                f"The fixes are about {interval_s / 60:,.0f} min apart, so most legs count as "
                "gaps. To sail them straight, raise the longest leg (--longest-leg-min)."
            )
        return Survey(fleet, context, longest_s, 3600 * silence_h)

    @property
    def chosen(self) -> dict[str, float]:
        return {"longest_leg_min": self.longest_s / 60}

    def map(self, function: Callable[..., T], **shared: Any) -> list[T]:
        limits = self.longest_s, self.silence_s
        found = self.context.map_parts(_on_legs, self.fleet, work=function, limits=limits, **shared)
        return [answer for answer in found if answer is not None]


def _on_legs(
    tracks: Tracks, work: Callable[..., T], limits: tuple[float, float], **shared: Any
) -> T | None:
    if tracks.fixes["lon"].has_nulls():  # a speed log among the files
        placed = tracks.fixes.drop_nulls("lon"), tracks.tracks, tracks.trips.drop_nulls("start_lon")
        tracks = Tracks(*placed)
    return work(Legs(tracks, *limits), **shared) if tracks.fixes.height else None
