"""Going through a fleet as legs, a part at a time, under the fleet's own rules."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
import polars as pl

from wakeline.analysis.rivers import crosses_land, inland_traffic
from wakeline.arrays import Floats
from wakeline.geo.cells import summed
from wakeline.plugin.context import Context
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.legs import STAY_S, Legs
from wakeline.tracks.model import SPAN, TIME, Tracks, TripRules

T = TypeVar("T")

_GAPS = pl.Schema({"track": pl.Int64(), "start": TIME, "end": TIME, "bridged": pl.Boolean()})


@dataclass(frozen=True, eq=False)
class LegMapper:
    """Runs a function on the `Legs` of each of a fleet's parts."""

    fleet: Fleet
    context: Context
    rules: TripRules
    stay_s: float = STAY_S
    gaps: pl.DataFrame = field(default_factory=_GAPS.to_frame)
    """After `bridging`: the steps on which the vessel's way is unknown, and which are `bridged`."""

    def bridging(self) -> "LegMapper":
        """The same, but bridging each gap where the vessel held on and no land lies between."""
        tables, starts, ends = zip(*self.map(_gaps), strict=True)
        gaps, start, end = pl.concat(tables), np.concatenate(starts), np.concatenate(ends)
        dry = np.flatnonzero(crosses_land(start, end)) if len(start) else np.zeros(0, np.int64)
        if len(dry):
            traffic = summed(self.context.each_part(inland_traffic, self.fleet))
            dry = dry[crosses_land(start[dry], end[dry], traffic)]
        bridged = gaps["bridged"].scatter(gaps["bridged"].arg_true().gather(dry), False)
        return replace(self, gaps=gaps.with_columns(bridged))

    def map(self, function: Callable[..., T], **shared: Any) -> list[T]:
        return list(self.each(function, **shared))

    def each(self, function: Callable[..., T], **shared: Any) -> Iterator[T]:
        """As `map`, an answer at a time."""
        bridges = self.gaps.filter("bridged").select(SPAN).rechunk()
        shared |= {"work": function, "settings": (self.rules, self.stay_s, bridges)}
        found = self.context.each_part(_on_legs, self.fleet, **shared)
        return (answer for answer in found if answer is not None)


def _on_legs(
    tracks: Tracks,
    work: Callable[..., T],
    settings: tuple[TripRules, float, pl.DataFrame],
    **shared: Any,
) -> T | None:
    if tracks.fixes["lon"].has_nulls():  # a speed log among the files
        placed = tracks.fixes.drop_nulls("lon"), tracks.tracks, tracks.trips.drop_nulls("start_lon")
        tracks = Tracks(*placed)
    return work(Legs(tracks, *settings), **shared) if tracks.fixes.height else None


def _gaps(legs: Legs) -> tuple[pl.DataFrame, Floats, Floats]:
    """And both ends of those across which the vessel held on."""
    leg, held = np.flatnonzero(legs.gap & ~legs.stayed | legs.overland), legs.held_on()
    gaps = legs.spans(leg, leg + 1).with_columns(bridged=np.isin(leg, held))
    return gaps, *legs.ends(np.intersect1d(leg, held))
