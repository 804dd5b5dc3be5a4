"""Which places lie by the shore, on the bundled coastline. It lacks most rivers and many docks."""

from typing import Any

import numpy as np
import polars as pl
import shapely

from wakeline.arrays import Floats, Ints, owners_of
from wakeline.chart import coastline
from wakeline.geo.geodesy import DEGREE_M
from wakeline.geo.mercator import View, to_y

QUAY_M = 250.0  # a pier's length, and the coastline's own error
INSHORE_M = 1000.0

_NEAR_DETAIL_DEG, _FAR_DETAIL_DEG = 1e-6, 0.05


class Shore:
    """The coast around some rows' `lon` and `lat`. Its answers are columns for those rows."""

    def __init__(self, rows: pl.DataFrame) -> None:
        lon, lat = rows["lon"].to_numpy(), rows["lat"].to_numpy()
        spots, first, self._spot = np.unique(
            np.round(lon + 1j * to_y(lat), 4), return_index=True, return_inverse=True
        )
        places = np.column_stack((spots.real, spots.imag))
        self._unit_m = DEGREE_M * np.maximum(np.cos(np.radians(lat[first])), 0.05)
        self._points = shapely.points(places)
        self._xy, self._ring = _coast(places)
        step = np.flatnonzero(np.diff(self._ring) == 0)
        edges = shapely.linestrings(np.stack((self._xy[step], self._xy[step + 1]), axis=1))
        self._edges = shapely.STRtree(edges)

    def within(self, distance_m: float) -> pl.Expr:
        return self._marking(self._near(distance_m))

    def confined(self) -> pl.Expr:
        """Inshore, or in what the coastline takes for land: a river, a canal or a dock."""
        whole = np.bincount(self._ring)[self._ring] > 3
        ring = np.unique(self._ring[whole], return_inverse=True)[1]
        land = (
            shapely.polygons(shapely.linearrings(self._xy[whole], indices=ring))
            if whole.any()
            else []
        )
        enclosed = shapely.STRtree(self._points).query(np.array(land, object), "contains")[1]
        inland = np.flatnonzero(np.bincount(enclosed) % 2)
        return self._marking(np.append(self._near(INSHORE_M), inland))

    def _near(self, distance_m: float) -> Any:
        return self._edges.query(self._points, "dwithin", distance_m / self._unit_m)[0]

    def _marking(self, spots: Ints) -> pl.Expr:
        return pl.lit(pl.Series(np.isin(self._spot, spots)))


def _coast(places: Floats) -> tuple[Floats, Ints]:
    """The shores' points in chart coordinates, and the ring that each is of."""
    if not len(places):
        return places, np.zeros(0, np.int64)
    view = View.around(np.vstack((places - 0.1, places + 0.1)), 0)
    xy, offsets = coastline.land(view, _FAR_DETAIL_DEG, places, _NEAR_DETAIL_DEG)
    return xy, owners_of(offsets)
