"""An encoder applied to a whole fleet, a part at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from wakeline import Fleet, Tracks
from wakeline.analysis import Floats
from wakeline.plugin import MAX_FIX_VALUES, Context
from wakeline_plugins.erl_dtc.encoder import Encoder
from wakeline_plugins.erl_dtc.parameters import Design
from wakeline_plugins.erl_dtc.reading import Stretch, read_part
from wakeline_plugins.erl_dtc.series import Series
from wakeline_plugins.erl_dtc.spans import Spans, each_trip

_TRIP_BYTES, _FIX_BYTES = 2000, 24

Describe = Callable[[Series, Floats], pl.DataFrame]
"""A row for each series, from the series and their embeddings."""


@dataclass(frozen=True, eq=False)
class Encoded:
    embeddings: Floats
    described: pl.DataFrame
    """A row for each span: what `Describe` gave, and `abroad`, for one outside the known waters."""
    attention: pl.DataFrame | None
    vectors: Floats
    """For each trip. In a vessel's day, its own embedding follows the day's, to tell them apart."""


def check_room(fleet: Fleet, design: Design, context: Context) -> None:
    """Before any training: each trip's vector and row are held twice while the parts are joined."""
    trips, fixes = fleet.trips.height, int(fleet.trips["fixes"].sum())
    needed = trips * (24 * design.width + _TRIP_BYTES) + min(fixes, MAX_FIX_VALUES) * _FIX_BYTES
    context.require_memory(needed, f"Encoding {trips:,} trips")


def encode(
    fleet: Fleet, spans: Spans, encoder: Encoder, describe: Describe, context: Context
) -> Encoded:
    trips = None if spans.noun == "trip" else each_trip(fleet, 0).legs
    attends = encoder.design.aggregation and context.keeps_fix_values(
        int(fleet.trips["fixes"].sum())
    )
    answers = context.map_parts(
        _encode_part,
        fleet,
        legs=spans.legs,
        trips=trips,
        encoder=encoder,
        describe=describe,
        attends=attends,
    )
    parts = [part for part in answers if part]
    encoded = Encoded(
        np.vstack([part.embeddings for part in parts]),
        pl.concat(part.described for part in parts),
        pl.concat(p.attention for p in parts if p.attention is not None) if attends else None,
        np.vstack([part.vectors for part in parts]),
    )
    if abroad := int(encoded.described["abroad"].sum()):
        context.warn(
            f"{abroad:,} of the {spans.noun}s lie far from the waters that the model learnt, and "
            "may be misjudged. Train on those waters, or leave the position out: `position=False`."
        )
    return encoded


def _encode_part(
    tracks: Tracks,
    legs: pl.DataFrame,
    trips: pl.DataFrame | None,
    encoder: Encoder,
    describe: Describe,
    attends: bool,
) -> Encoded | None:
    design = encoder.design
    if not (part := read_part(tracks, legs, design)):
        return None
    embeddings, attention = encoder.embed(part.series, encoder.statistics(part.series))
    described = describe(part.series, embeddings).with_columns(
        abroad=encoder.waters.excludes(part.series) & design.position
    )

    vectors = embeddings
    if trips is not None and (alone := read_part(tracks, trips, design)):
        own = encoder.embed(alone.series, encoder.statistics(alone.series))[0]
        vectors = np.hstack((embeddings[part.of_trip], own))
    return Encoded(embeddings, described, _at_fixes(part, attention) if attends else None, vectors)


def _at_fixes(part: Stretch, attention: Floats) -> pl.DataFrame:
    along = np.interp(np.arange(part.fixes.height), part.source, attention).astype(np.float32)
    return part.fixes.select("track", "time", attention=along.round(3))
