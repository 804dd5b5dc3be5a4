"""Where a map's route numbers and direction arrows go, so that none covers another."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from wakeline.chart.mercator import View
from wakeline.chart.scene import Scene

_PLACES = np.array([0.5, 0.35, 0.65, 0.2, 0.8])
_LEAST_LENGTH_PX = 36
_SPECK_PX = 8
_CLEAR_PX = 32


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
    numbers, specks, arrows = [], [], []
    for drawing in scene.drawings:
        if drawing.role != "main" or drawing.kind != "lines" or drawing.name in hidden:
            continue
        rows = drawing.rows[drawing.feature].select("cluster", "colour").rows()
        for n, (cluster, colour) in enumerate(rows):
            if cluster not in groups or cluster in hidden:
                continue
            path = drawing.piece(n) @ np.array([1, 1j])
            along = np.append(0, np.cumsum(np.abs(np.diff(path))))
            at, ahead = (np.interp((_PLACES + step) * along[-1], along, path) for step in (0, 0.02))
            if along[-1] >= _LEAST_LENGTH_PX * pixel:
                numbers.append((at, ahead, colour, str(groups[cluster])))
                arrows.append((at[::-1], ahead[::-1], colour, None))
            elif along[-1] < _SPECK_PX * pixel:  # a number would hide it, so goes beside it
                specks.append((at[:1] + 12j * pixel, ahead[:1], colour, str(groups[cluster])))

    placed: list[Mark] = []
    taken = np.empty(0, complex)
    for at, ahead, colour, number in (*numbers, *specks, *arrows):
        if number and any(mark.number == number for mark in placed):
            continue
        in_view = (
            (view.left < at.real)
            & (at.real < view.right)
            & (view.bottom < at.imag)
            & (at.imag < view.top)
        )
        clear = in_view & (np.abs(at[:, None] - taken) > _CLEAR_PX * pixel).all(axis=1)
        if clear.any():
            spot, heading = at[clear][0], np.angle((ahead - at)[clear][0], deg=True)
            placed.append(Mark(spot.real, spot.imag, float(heading), colour, number))
            taken = np.append(taken, spot)
    return placed
