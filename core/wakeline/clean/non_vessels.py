"""Aircraft, beacons and stations that only their MMSI shows (ITU-R M.585)."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from wakeline.arrays import Ints
from wakeline.clean.values import distinct
from wakeline.geo.geodesy import DEGREE_M
from wakeline.tracks.report import InputFile

_BEACON = r"^97[024]\d{6}$"  # they send a ship's messages
_AIRCRAFT = r"^111[2-7]\d{5}$"
_STATION = r"^(00|99)[2-7]\d{6}$"  # real boats use these numbers too, but they move
_SWING_M = 500.0


def station_rows(rows: pl.DataFrame, sources: Sequence[InputFile]) -> Ints:
    """A file's own word on what sent a report goes first."""
    vessels = distinct(rows["vessel"])
    odd = vessels.filter(vessels.cast(pl.String).str.contains(f"{_BEACON}|{_AIRCRAFT}|{_STATION}"))
    if odd.is_empty():
        return np.zeros(0, np.int64)
    index = rows["vessel"].to_physical().is_in(odd.to_physical().implode()).arg_true()
    own = rows.select("vessel", "source", "lon", "lat", "sog")[index]
    unmarked = ~pl.Series([source.marks_stations for source in sources]).gather(own["source"])
    lon, lat, number = pl.col("lon"), pl.col("lat"), pl.col("vessel").cast(pl.String).str
    east, north = (axis.quantile(0.98) - axis.quantile(0.02) for axis in (lon, lat))
    extent_m = pl.max_horizontal(east * lat.mean().radians().cos(), north) * DEGREE_M
    lies_still = (extent_m < _SWING_M) & (pl.col("sog").mean().fill_null(0) < 1)
    stays = number.contains(_STATION) & lies_still.over("vessel")
    is_station = number.contains(_BEACON) | ((number.contains(_AIRCRAFT) | stays) & unmarked)
    return index.filter(own.select(is_station).to_series()).to_numpy()
