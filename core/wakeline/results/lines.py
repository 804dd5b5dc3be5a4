"""Spans as lines in WKB, made where the fixes are: on this machine's threads, or on the workers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl

from wakeline.arrays import Ints, offsets_of, runs_of
from wakeline.compute.workers import Workers
from wakeline.geo.mercator import unwrap
from wakeline.progress import Progress, silent
from wakeline.results.outputs import VectorLayer
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.geometries import lines_of, span_geometries
from wakeline.tracks.model import SPAN, Tracks
from wakeline.wkb import wkb_of

_POINTS = 100_000
_SHAPE_POINTS = 40  # what a shape costs beside its points


def cuts_of(points: Ints, most: int) -> Iterator[tuple[int, int]]:
    """Ranges of shapes that each hold about `most` points."""
    return pairwise(runs_of(offsets_of(points + _SHAPE_POINTS)[:-1] // most).tolist())


def lined(
    spans: pl.DataFrame, fleet: Fleet, progress: Progress = silent, workers: Workers | None = None
) -> Iterator[pl.DataFrame]:
    """The rows with a `geometry`, by track, with few parts of the fleet in memory at a time."""
    spans, done = spans.sort("track", nulls_last=True, maintain_order=True), 0
    for start, lines in fleet.map(
        _own_lines,
        {"spans": spans.select(SPAN).with_row_index().drop_nulls("track")},
        lambda share: progress(share, "Drawing the lines"),
        workers,
    ):
        if len(lines):  # the rows before `start` name tracks that the fleet lacks
            lines = pl.concat([lines.clear(start - done), lines], rechunk=False)
            yield spans.slice(done, len(lines)).with_columns(lines)
            done += len(lines)
    if done < spans.height:
        yield spans.slice(done).with_columns(geometry=pl.lit(None, pl.Binary))


def with_lines(
    layers: Sequence[VectorLayer],
    fleet: Fleet,
    progress: Progress = silent,
    workers: Workers | None = None,
) -> list[VectorLayer]:
    """Layers of spans with a `geometry`, in their own order, from one pass through the fleet."""
    spans = [layer.features.select(SPAN) for layer in layers if layer.features.height]
    lines = pl.Series("geometry", dtype=pl.Binary)
    if spans:
        numbered = pl.concat(spans, how="vertical_relaxed").with_row_index()
        lines = pl.concat(lined(numbered, fleet, progress, workers)).sort("index")["geometry"]
    offsets = offsets_of(np.array([layer.features.height for layer in layers], int)).tolist()
    return [
        replace(layer, features=layer.features.with_columns(lines[start:stop]))
        for layer, (start, stop) in zip(layers, pairwise(offsets), strict=True)
    ]


def _own_lines(tracks: Tracks, spans: pl.DataFrame) -> tuple[int, pl.Series]:
    """The `index` of the first span on these tracks, and the lines of all of them."""
    own = tracks.own(spans)
    if own.is_empty():
        return 0, pl.Series(dtype=pl.Binary)
    cuts = cuts_of(tracks.rows(own)[1], _POINTS)
    return own["index"][0], pl.concat([_lines(own[a:b], tracks) for a, b in cuts], rechunk=False)


def _lines(spans: pl.DataFrame, tracks: Tracks) -> pl.Series:
    pieces = span_geometries(spans, tracks)
    xy = np.column_stack((unwrap(pieces.lon, pieces.offsets, 0), pieces.lat))
    lines = np.full(spans.height, None)
    lines[pieces.feature] = lines_of(xy, pieces.offsets)
    return wkb_of(lines)
