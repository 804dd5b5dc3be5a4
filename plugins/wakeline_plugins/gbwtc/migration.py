"""Models of version 1, which knew the lanes as square cells, and no fairways."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from wakeline.analysis import COURSE, SHIP, VESSEL_KINDS, XYZ, tree_order
from wakeline.geo import DEGREE_M, spread_around, to_ecef
from wakeline_plugins.gbwtc.signs import MIN_VESSELS
from wakeline_plugins.gbwtc.traffic import PLACE_M

_KIND = pl.Enum(VESSEL_KINDS)


def from_version_1(tables: Mapping[str, pl.DataFrame], cell_m: float) -> dict[str, pl.DataFrame]:
    """Each lane cell becomes two vessels with no course, so any trip through it is in the lanes.

    That version judged every trip near its lanes, so all that water counts as known well enough.
    """
    row, column = np.divmod(tables["traffic"]["cell"].to_numpy(), 2**32)
    lat = (row + 0.5) * cell_m / DEGREE_M - 90
    columns = np.maximum(np.rint(360 * np.cos(np.radians(lat)) * DEGREE_M / cell_m), 1)
    points = to_ecef((column + 0.5) * 360 / columns - 180, lat)
    points = points[tree_order(points)].repeat(2, axis=0)
    stations = pl.DataFrame(points, XYZ, orient="row").with_columns(
        **dict.fromkeys((*COURSE, "speed_kn", "step_m", "length_m"), pl.lit(0, pl.Float32)),
        track=pl.int_range(pl.len()) % 2,
        passage=0.0,
        kind=pl.lit(SHIP, _KIND),
    )
    presence = spread_around(stations.select("kind"), points, PLACE_M).sort("cell")
    empty: dict[str, dict[str, Any]] = {
        "vertices": {**dict.fromkeys(XYZ, pl.Float64), "fairway": pl.Int64, "width_m": pl.Float64},
        "areas": {"kind": pl.String, "vessels": pl.UInt32, "geometry": pl.Binary},
        "customs": {"cell": pl.Int64, "weight": pl.Float64, "sign": pl.String, "kind": _KIND},
        "fairways": {"one_way": pl.Boolean},
    }
    return {
        **tables,
        **{name: pl.DataFrame(schema=schema) for name, schema in empty.items()},
        "routes": tables["routes"].with_columns(at_work=False),
        "stations": stations,
        "presence": presence.with_columns(vessels=2.0 * MIN_VESSELS, poorly=0.0, outside=0.0),
    }
