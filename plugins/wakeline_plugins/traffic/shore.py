"""Which places lie by the shore, on the bundled coastline. It lacks most rivers and many docks."""

import numpy as np
import polars as pl
import shapely

from wakeline.arrays import owners_of
from wakeline.chart import coastline
from wakeline.chart.mercator import View, to_y
from wakeline.tracks.geodesy import DEGREE_M

QUAY_M = 250.0  # a pier's length, and the coastline's own error
INSHORE_M = 1000.0

_FULL_DETAIL_DEG = 1e-6
_NO_DETAIL_DEG = 1e6


def by_the_shore(rows: pl.DataFrame, within_m: float) -> pl.Expr:
    """Whether each row's `lon` and `lat` are this near to the shore."""
    if rows.is_empty():
        return pl.lit(pl.Series(dtype=pl.Boolean))
    lon, lat = rows["lon"].to_numpy(), rows["lat"].to_numpy()
    cells, of_place = np.unique(np.round(lon + 1j * to_y(lat), 4), return_inverse=True)
    places = np.column_stack((cells.real, cells.imag))
    view = View.around(np.vstack((places - 0.1, places + 0.1)), 0)
    xy, offsets = coastline.land(view, _NO_DETAIL_DEG, places, _FULL_DETAIL_DEG)
    step = np.flatnonzero(np.diff(owners_of(offsets)) == 0)
    shores = shapely.STRtree(shapely.linestrings(np.stack((xy[step], xy[step + 1]), axis=1)))
    reach = np.empty(len(cells))
    reach[of_place] = within_m / DEGREE_M / np.maximum(np.cos(np.radians(lat)), 0.05)
    near = shores.query(shapely.points(places), "dwithin", reach)[0]
    return pl.lit(pl.Series(np.isin(of_place, near)))
