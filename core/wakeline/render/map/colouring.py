"""A scene's tracks coloured by ship type, length, speed or time, in the place of their clusters."""

from dataclasses import replace
from datetime import UTC, datetime
from itertools import pairwise
from typing import Literal

import numpy as np
import polars as pl

from wakeline.arrays import Floats, Ints
from wakeline.render import palette
from wakeline.render.map.layers import (
    TRIPS,
    LegendEntry,
    RenderedLayer,
    line_opacity,
    lists_clusters,
)
from wakeline.render.map.scene import Scene
from wakeline.tracks.model import Tracks

ColourBy = Literal["cluster", "ship type", "length", "speed", "time"]

_CLASSES = len(palette.RAMP)
_STEPS_KN = (0.5, 1, 2, 3, 4, 5, 10, 20)
_LENGTHS_M = (20, 50, 100, 200, 300)
_SAMPLED = 200_000


def coloured(scene: Scene, tracks: Tracks, by: ColourBy) -> Scene:
    lines = scene.tracks_drawn
    if by == "cluster" or not lines:
        return scene
    if by == "ship type":
        new = [_by_type(layer, tracks) for layer in lines]
        key = type_key(tracks.tracks)
    elif by == "length":
        new, key = _by_length(lines, tracks)
    else:
        values = tracks.fixes["sog" if by == "speed" else "time"].to_physical()
        own = [values.gather(d.fix).fill_null(0).to_numpy() for d in lines if d.fix is not None]
        edges, key = (_speed_classes if by == "speed" else _time_classes)(own)
        new = [replace(d, shades=_shades(v, edges)) for d, v in zip(lines, own, strict=True)]
    opacity = max(line_opacity(sum(len(layer.feature) for layer in lines)), 0.3)
    changed = {d.name: replace(d, role=TRIPS, opacity=opacity, key=key) for d in new}
    # The clusters' own lines would cover the tracks, in colours that now mean something else.
    layers = [changed.get(d.name, d) for d in scene.layers if not lists_clusters(d.rows)]
    return replace(scene, layers=layers)


def type_key(crafts: pl.DataFrame) -> LegendEntry:
    present = set(crafts["ship_type"].unique())
    kinds = [(kind.capitalize(), c) for kind, c in palette.TYPE_COLOURS.items() if kind in present]
    return LegendEntry("Ship type", kinds)


def _by_type(layer: RenderedLayer, tracks: Tracks) -> RenderedLayer:
    crafts = tracks.tracks
    kind = pl.col("track").replace_strict(crafts["track"], crafts["ship_type"], default=None)
    colour = kind.replace_strict(palette.TYPE_COLOURS, default=palette.MUTED)
    return replace(layer, rows=layer.rows.with_columns(colour=colour))


def _by_length(
    lines: list[RenderedLayer], tracks: Tracks
) -> tuple[list[RenderedLayer], LegendEntry]:
    lengths = tracks.tracks["length"].to_numpy()
    colours = np.array(palette.RAMP)[np.searchsorted(_LENGTHS_M, lengths, side="right")]
    known = pl.Series(np.where(np.isnan(lengths), palette.MUTED, colours))
    colour = pl.col("track").replace_strict(tracks.tracks["track"], known, default=palette.MUTED)
    labels = [f"{a} to {b}" for a, b in pairwise((0, *_LENGTHS_M))] + [f"{_LENGTHS_M[-1]} or more"]
    entries = [*zip(labels, palette.RAMP, strict=True), ("Unknown", palette.MUTED)]
    coloured = [replace(line, rows=line.rows.with_columns(colour=colour)) for line in lines]
    return coloured, LegendEntry("Vessel length (m)", entries)


def _shades(values: Floats, edges: Floats) -> Ints:
    shades = np.zeros(len(values), np.uint8)
    for edge in edges:
        shades += values >= edge
    return shades


def _speed_classes(speeds: list[Floats]) -> tuple[Floats, LegendEntry]:
    stride = sum(map(len, speeds)) // _SAMPLED + 1
    fast = np.quantile(np.concatenate([some[::stride] for some in speeds]), 0.9)
    step = next((step for step in _STEPS_KN if step * (_CLASSES - 1) >= fast), _STEPS_KN[-1])
    edges = np.arange(1.0, _CLASSES) * step
    labels = [f"{edge - step:g} to {edge:g}" for edge in edges] + [f"{edges[-1]:g} or more"]
    return edges, LegendEntry("Speed (kn)", list(zip(labels, palette.RAMP, strict=True)))


def _time_classes(times: list[Floats]) -> tuple[Floats, LegendEntry]:
    first, last = min(some.min() for some in times), max(some.max() for some in times)
    starts = np.linspace(first, last, _CLASSES, endpoint=False)
    labels = [f"{datetime.fromtimestamp(start / 1e6, UTC):%Y-%m-%d %H:%M}" for start in starts]
    return starts[1:], LegendEntry("From (UTC)", list(zip(labels, palette.RAMP, strict=True)))
