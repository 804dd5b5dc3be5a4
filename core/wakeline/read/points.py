"""What the GIS formats share: points in any CRS become a table's longitudes and latitudes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import polars as pl
import pyproj
import shapely
from numpy.typing import NDArray

from wakeline.errors import WakelineError
from wakeline.plugin.contract import Sheet
from wakeline.read.columns import recognise

Features = Callable[[], Iterable[tuple[pl.DataFrame, NDArray[Any]]]]
"""Gives a layer in pieces: the attributes, and a shapely geometry or None for each row."""


def point_sheet(
    names: Sequence[str], features: Features, crs: object, kind: str, layer: str = ""
) -> Sheet:
    """Without a `crs`, the points are taken to be in degrees."""
    # Attributes such as X and Y are often stale, or in another CRS. The geometry is right.
    kept = [name for name in names if not {"lon", "lat"} & recognise([name], {}).keys()]

    def rows() -> Iterator[pl.DataFrame]:
        for attributes, shapes in features():
            yield pl.DataFrame(
                [*attributes.select(map(pl.selectors.by_name, kept)), *_degrees(shapes, crs)]
            )

    return Sheet([*kept, "lon", "lat"], rows, kind, name=layer)


def from_wkb(column: pl.Series) -> NDArray[Any]:
    shapes: NDArray[Any] = shapely.from_wkb(column.to_numpy(), on_invalid="ignore")
    return shapes


def _degrees(shapes: NDArray[Any], crs: object) -> list[pl.Series]:
    several = shapely.get_type_id(shapes) == shapely.GeometryType.MULTIPOINT
    single = several & (shapely.get_num_geometries(shapes) == 1)
    shapes[single] = shapely.get_geometry(shapes[single], 0)
    shapes[shapely.is_empty(shapes)] = None
    lon, lat = shapely.get_x(shapes), shapely.get_y(shapes)
    try:
        if crs:
            lon, lat = pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform(lon, lat)
    except RuntimeError as error:
        raise WakelineError(
            "its coordinate system is unknown, or not tied to the Earth. Save it in WGS 84."
        ) from error
    return [pl.Series("lon", lon, nan_to_null=True), pl.Series("lat", lat, nan_to_null=True)]
