"""A scene of bounded size, from a fleet that may not fit in memory."""

import math
from dataclasses import replace

import numpy as np
import polars as pl

from wakeline.arrays import Flags, expand_ranges
from wakeline.compute.workers import Workers
from wakeline.progress import Progress
from wakeline.render.map.legend import legend_of
from wakeline.render.map.scene import Scene, compose
from wakeline.results.outputs import VectorLayer
from wakeline.results.result import Result
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.model import FIX_SCHEMA, SPAN, Tracks, in_one_piece

MAX_FIXES = 3_000_000

_FINE_S = 30  # a map loses little while the fixes are closer than this
_MAX_STOPS = 300_000


def bounded_scene(
    fleet: Fleet, result: Result | None, progress: Progress, workers: Workers | None = None
) -> tuple[Scene, list[str]]:
    """Whole trips are sampled, since lines through fewer fixes would cut across land."""
    fleet = (result and result.fleet) or fleet
    if fleet.whole or fleet.report.rows_kept <= MAX_FIXES:
        return compose(fleet.load(), result), []
    interval_s = fleet.report.interval_s or _FINE_S
    stride = max(min(int(_FINE_S / interval_s), math.ceil(fleet.report.rows_kept / MAX_FIXES)), 1)
    found = result or Result()
    own = {
        layer.name: layer
        for layer in found.layers
        if isinstance(layer, VectorLayer) and "geometry" not in layer.features.columns
    }
    trips = VectorLayer("trips", "Trips", fleet.trips if found.trips is None else found.trips)
    layers = [*own.values(), *([] if found.members else [trips])]
    # Every layer is thinned alike, except the bold ones, which are the findings.
    fixes = sum(likely_fixes(layer.features, fleet) for layer in layers if layer.role != "main")
    fixes += likely_fixes(trips.features, fleet) * (trips in layers)
    share = min(MAX_FIXES * stride / max(fixes, 1), 1)
    sampled, notes = {}, []
    for layer in layers:
        rows = layer.features
        if layer.role == "main" and layer is not trips:
            room = MAX_FIXES * stride / 3 / max(likely_fixes(rows, fleet), 1)
            sampled[layer] = rows.filter(spread(rows, rows.height * room))
        else:
            sampled[layer] = rows.filter(spread(rows, rows.height * share))
        if sampled[layer].height < rows.height:
            notes.append(f"{layer.title}: {sampled[layer].height:,} of {rows.height:,} are drawn.")
    spans = pl.concat([rows.select(SPAN) for rows in sampled.values()], how="vertical_relaxed")
    stride = max(stride, int(likely_fixes(spans, fleet) / 1.5 / MAX_FIXES) + 1)
    loose = 0 if result else fleet.report.rows_kept - int(fleet.trips["fixes"].sum())
    stop_stride = math.ceil(loose / _MAX_STOPS)
    notes += [f"Lines pass through one fix in {stride:,}."] if stride > 1 else []
    notes += [f"Stops show one fix in {stop_stride:,}."] if stop_stride > 1 else []

    wanted = {"spans": spans.sort("track"), "stride": stride, "stop_stride": stop_stride}
    pieces = fleet.map(_wanted, wanted, lambda done: progress(done, "Drawing the map"), workers)
    shown = sampled.get(trips, trips.features)
    tracks = Tracks(in_one_piece(pieces), fleet.tracks, shown)
    if not result:
        return compose(tracks), notes
    thinned = [
        replace(own[x.name], features=sampled[own[x.name]]) if x.name in own else x
        for x in result.layers
    ]
    scene = compose(tracks, replace(result, fleet=None, trips=shown, layers=thinned))
    return replace(scene, legend=legend_of(result)), notes


def likely_fixes(spans: pl.DataFrame, fleet: Fleet) -> float:
    """About how many fixes some spans hold, with none loaded."""

    def seconds(rows: pl.DataFrame) -> float:
        return float((rows["end"] - rows["start"]).dt.total_seconds().sum())

    if sailed_s := seconds(fleet.trips):
        return seconds(spans) * int(fleet.trips["fixes"].sum()) / sailed_s + spans.height
    return seconds(spans) / (fleet.report.interval_s or 1) + spans.height


def spread(rows: pl.DataFrame, most: float) -> Flags:
    """About `most` rows, with the first of each cluster and all that the user explained."""
    if rows.height <= most:
        return np.ones(rows.height, bool)
    # At random, since even steps could fall in with a ferry's there and back.
    kept: Flags = np.random.default_rng(0).permutation(rows.height) < most
    if "trip" in rows.columns:  # so that every layer keeps the same trips
        kept = rows["trip"].hash().to_numpy() / 2**64 < most / rows.height
    kept[0] |= not kept.any()
    if "cluster" in rows.columns:
        kept |= (
            (rows["cluster"].is_first_distinct() & (rows["cluster"] >= 0))
            .fill_null(False)
            .to_numpy()
        )
    if rows.schema.get("explained") == pl.Boolean:
        kept |= rows["explained"].fill_null(False).to_numpy()
    return kept


def _wanted(tracks: Tracks, spans: pl.DataFrame, stride: int, stop_stride: int) -> pl.DataFrame:
    """The spans' fixes and, with no stops to draw, their neighbours: a span may end between two."""
    size = tracks.fixes.height
    kept = np.zeros(size, bool)
    if stop_stride:
        kept[::stop_stride] = True
        kept[expand_ranges(*tracks.rows(tracks.trips))] = False
    first, counts = tracks.rows(tracks.own(spans))
    rows = expand_ranges(first, counts)
    kept[rows[rows % stride == 0]] = True
    ends = [first, first + counts - 1, *([first - 1, first + counts] if not stop_stride else [])]
    kept[np.concatenate(ends).clip(0, size - 1)] = True
    return tracks.fixes.select(FIX_SCHEMA.names()).filter(kept)
