"""Where a map's route numbers and direction arrows go, so that none covers another."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from wakeline.arrays import Flags, offsets_of
from wakeline.geo.mercator import View
from wakeline.render import palette
from wakeline.render.map.layers import RenderedLayer
from wakeline.render.map.scene import Scene

_PLACES = np.array([0.5, 0.35, 0.65, 0.2, 0.8])
_MIN_LENGTH_PX = 36
_SPECK_PX = 8
_CLEAR_PX = 32
_ARROWS_APART_PX = 64
_TRIED_LEGS = 30_000


@dataclass(frozen=True)
class Mark:
    x: float
    y: float
    heading_deg: float
    """Anticlockwise from east, as drawn."""
    colour: str
    number: str | None
    """A group's number, or None for an arrow."""


def marks(
    scene: Scene, view: View, width_px: int, hidden: Collection[int | str] = ()
) -> list[Mark]:
    """A number for each group and an arrow for each cluster, busiest first, as room allows."""
    pixel = view.width / width_px
    groups = dict(scene.legend.select("cluster", "group").rows())
    numbers, specks, pointers = [], [], []
    for layer in scene.layers:
        if layer.role != "main" or layer.kind != "lines" or layer.name in hidden:
            continue
        rows = layer.rows[layer.feature].select("cluster", "colour").rows()
        for n, (cluster, colour) in enumerate(rows):
            if cluster not in groups or cluster in hidden:
                continue
            path = layer.piece(n) @ np.array([1, 1j])
            along = np.append(0, np.cumsum(np.abs(np.diff(path))))
            at, ahead = (np.interp((_PLACES + step) * along[-1], along, path) for step in (0, 0.02))
            if along[-1] >= _MIN_LENGTH_PX * pixel:
                numbers.append((at, ahead, colour, str(groups[cluster])))
                pointers.append((at[::-1], ahead[::-1], colour, None))
            elif along[-1] < _SPECK_PX * pixel:  # a number would hide it, so goes beside it
                specks.append((at[:1] + 12j * pixel, ahead[:1], colour, str(groups[cluster])))

    placed: list[Mark] = []
    taken = np.empty(0, complex)
    for at, ahead, colour, number in (*numbers, *specks, *pointers):
        if number and any(mark.number == number for mark in placed):
            continue
        in_view = view.holds(at.real, at.imag)
        clear = in_view & (np.abs(at[:, None] - taken) > _CLEAR_PX * pixel).all(axis=1)
        if clear.any():
            spot, heading = at[clear][0], np.angle((ahead - at)[clear][0], deg=True)
            placed.append(Mark(spot.real, spot.imag, float(heading), colour, number))
            taken = np.append(taken, spot)
    for layer in scene.layers:
        if layer.name not in hidden and layer.rows["arrow"].any():
            one_way = layer.rows["arrow"].to_numpy()[layer.feature]
            placed += arrows(layer, view, width_px, one_way)
    return placed


def arrows(
    layer: RenderedLayer, view: View, width_px: int, chosen: Flags | bool = True
) -> list[Mark]:
    """Which way the `chosen` lines run: an arrow on one of them in each square of the screen."""
    pixel = view.width / width_px
    pieces = np.flatnonzero(layer.in_view(view) & (np.diff(layer.offsets) > 1) & chosen)
    legs = offsets_of(np.diff(layer.offsets)[pieces] - 1)
    tried = np.linspace(0, legs[-1] - 1, min(legs[-1], _TRIED_LEGS)).astype(int)
    owner = np.searchsorted(legs, tried, side="right") - 1
    row = layer.offsets[pieces][owner] + tried - legs[owner]
    start, end = layer.xy[row] @ [1, 1j], layer.xy[row + 1] @ [1, 1j]
    at = (start + end) / 2
    square = (at - complex(view.left, view.bottom)) / (_ARROWS_APART_PX * pixel)
    off_centre = np.abs(square - np.floor(square.real) - 1j * np.floor(square.imag) - (0.5 + 0.5j))
    fit = np.flatnonzero(view.holds(at.real, at.imag) & (start != end) & (off_centre < 0.4))
    fit = fit[np.argsort(off_centre[fit])]
    best = fit[np.unique(np.floor(square.real[fit]) * 1e4 + np.floor(square.imag[fit]), True)[1]]
    colours = layer.rows["colour"].gather(layer.feature[pieces[owner[best]]]).to_list()
    if layer.shades is not None:
        colours = [palette.RAMP[shade] for shade in layer.shades[row[best] + 1]]
    headings = np.angle((end - start)[best], deg=True)
    return [
        Mark(spot.real, spot.imag, heading, colour, None)
        for spot, heading, colour in zip(at[best], headings, colours, strict=True)
    ]
