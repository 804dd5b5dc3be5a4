"""Between shapely's shapes and the `geometry` column of a layer, which holds WKB."""

from typing import Any

import polars as pl
import shapely
from numpy.typing import NDArray


def wkb_of(shapes: NDArray[Any]) -> pl.Series:
    return pl.Series("geometry", shapely.to_wkb(shapes).tolist(), pl.Binary)


def shapes_of(features: pl.DataFrame) -> NDArray[Any]:
    shapes: NDArray[Any] = shapely.from_wkb(features["geometry"].to_numpy())
    return shapes


def as_points(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows with their `lon` and `lat` as their geometry."""
    return rows.with_columns(wkb_of(shapely.points(rows["lon"].to_numpy(), rows["lat"].to_numpy())))
