"""Traffic density for one view, on cells of a round size that stay put as the map is panned."""

from collections.abc import Sequence

import numpy as np

from wakeline.geo.geodesy import DEGREE_M
from wakeline.geo.grid import transits, vessel_hours
from wakeline.geo.mercator import View, to_lat
from wakeline.render.map.grids import grid_layer, nearest_round
from wakeline.render.map.layers import TRAFFIC, RenderedLayer
from wakeline.tracks.model import Tracks

_CELL_PX = 3.5


def density_of(
    lines: Sequence[RenderedLayer], tracks: Tracks, view: View, width_px: int, measure: str
) -> RenderedLayer | None:
    """The "transits" or "vessel-hours" of the lines, or None where the view has no traffic."""
    metres = DEGREE_M * np.cos(np.radians(np.round(to_lat((view.top + view.bottom) / 2))))
    cell_m = nearest_round(np.array([view.width / width_px * _CELL_PX * metres]))[0]
    cell = cell_m / metres
    corner = np.floor(np.array([view.left, view.bottom]) / cell)
    shape = int(view.height / cell) + 2, int(view.width / cell) + 2
    grid, time = np.zeros(shape), tracks.fixes["time"].to_physical().to_numpy()
    for layer in lines:
        x, y = (layer.xy[:, axis] / cell - corner[axis] for axis in (0, 1))
        if measure == "transits":
            grid += transits(x, y, layer.offsets, shape)
        else:
            grid += vessel_hours(x, y, time[layer.fix] / 1e6, layer.offsets, shape)
    x, y = ((corner[axis] + np.arange(shape[1 - axis] + 1)) * cell for axis in (0, 1))
    what = "Transits" if measure == "transits" else "Vessel-hours under way"
    title = f"{what} in {cell_m:,g} m squares"
    return grid_layer(TRAFFIC, title, np.where(grid > 0, grid, np.nan), x, y)
