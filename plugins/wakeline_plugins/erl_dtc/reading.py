"""The spans' fixes, a part at a time."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from wakeline import Fleet, Tracks
from wakeline.analysis import Floats, Ints, group_ids, runs_of
from wakeline.plugin import Context
from wakeline_plugins.erl_dtc.parameters import Design
from wakeline_plugins.erl_dtc.series import MAX_FIXES, Series, series_of
from wakeline_plugins.erl_dtc.spans import Spans

_MAX_SPANS, _MAX_TRAINING_FIXES = 3000, 1_500_000


@dataclass(frozen=True, eq=False)
class Stretch:
    """The spans of one part."""

    series: Series
    fixes: pl.DataFrame
    source: Floats
    """For each row of the series, its row in `fixes`."""
    of_trip: Ints
    """For each trip of the part, its series."""


def read_part(tracks: Tracks, legs: pl.DataFrame, design: Design) -> Stretch | None:
    legs = tracks.own(legs)
    if legs.is_empty():
        return None
    fixes, offsets = tracks.gather(legs)
    if fixes.height == tracks.fixes.height:  # a result then shares the fleet's memory
        fixes = tracks.fixes
    runs = runs_of(legs["span"].to_numpy())
    series, source = series_of(fixes, offsets[runs], design)
    return Stretch(series, fixes, source, group_ids(runs))


def draw(spans: Spans, candidates: Ints, seed: int) -> Ints:
    """A sample of the candidates that is small enough to train on, in order."""
    drawn = np.random.default_rng(seed).permutation(candidates)[:_MAX_SPANS]
    fixes = np.minimum(spans.table["fixes"].to_numpy()[drawn], MAX_FIXES)
    return np.sort(drawn[np.cumsum(fixes) <= _MAX_TRAINING_FIXES])


def load(fleet: Fleet, spans: Spans, chosen: Ints, design: Design, context: Context) -> Series:
    legs = spans.legs.filter(np.isin(spans.of_trip, chosen)).rechunk()
    parts = context.map_parts(_series, fleet, legs=legs, design=design)
    return Series.concat([series for series in parts if series])


def _series(tracks: Tracks, legs: pl.DataFrame, design: Design) -> Series | None:
    stretch = read_part(tracks, legs, design)
    return stretch.series if stretch else None
