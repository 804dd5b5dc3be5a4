"""What the GIS formats share: points in any CRS become a table's longitudes and latitudes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import polars as pl
import pyproj
import shapely
from numpy.typing import NDArray

from wakeline.arrays import Floats
from wakeline.errors import WakelineError
from wakeline.io.columns import recognise
from wakeline.plugin.contract import Sheet

Points = tuple[pl.DataFrame, Floats, Floats]
"""A piece of a layer: the attributes, and x and y, which are NaN where a row is no point."""


def point_sheet(
    names: Sequence[str],
    features: Callable[[], Iterable[Points]],
    crs: object,
    kind: str,
    layer: str = "",
) -> Sheet:
    """Without a `crs`, the points are taken to be in degrees."""
    # Attributes such as X and Y are often stale, or in another CRS. The geometry is right.
    kept = [name for name in names if not {"lon", "lat"} & recognise([name], {}).keys()]

    def rows() -> Iterator[pl.DataFrame]:
        for attributes, x, y in features():
            yield pl.DataFrame(
                [*attributes.select(map(pl.selectors.by_name, kept)), *_degrees(x, y, crs)]
            )

    return Sheet([*kept, "lon", "lat"], rows, kind, name=layer)


def degrees_of_geometries(column: pl.Series) -> list[pl.Series]:
    """From WKT, or from WKB as bytes or in hex. PostGIS adds the code of the CRS to either."""
    if column.dtype != pl.Binary:
        column = (
            column.cast(pl.String)
            .str.normalize("NFKC")
            .str.strip_chars()
            .str.replace(r"^(\\x|0x)", "")
        )
    if column.dtype == pl.String and column.str.contains("(", literal=True).any():
        texts = column.str.replace(r"(?i)^SRID=\d+;", "").to_numpy()
        shapes = shapely.from_wkt(texts, on_invalid="ignore")
        code = column.str.extract(r"(?i)^SRID=(\d{1,9});").cast(pl.Int64).max()
    else:
        shapes = shapely.from_wkb(column.to_numpy(), on_invalid="ignore")
        code = int(shapely.get_srid(shapes).max(initial=0))
    return _degrees(*_xy(shapes), code)


def from_wkb(column: pl.Series) -> tuple[Floats, Floats]:
    return _xy(shapely.from_wkb(column.to_numpy(), on_invalid="ignore"))


def _xy(shapes: NDArray[Any]) -> tuple[Floats, Floats]:
    several = shapely.get_type_id(shapes) == shapely.GeometryType.MULTIPOINT
    single = several & (shapely.get_num_geometries(shapes) == 1)
    shapes[single] = shapely.get_geometry(shapes[single], 0)
    shapes[shapely.is_empty(shapes)] = None
    return shapely.get_x(shapes), shapely.get_y(shapes)


def _degrees(x: Floats, y: Floats, crs: object) -> list[pl.Series]:
    try:
        if crs:
            x, y = pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform(x, y)
    except RuntimeError as error:
        raise WakelineError(
            "its coordinate system is unknown, or not tied to the Earth. Save it in WGS 84."
        ) from error
    return [pl.Series("lon", x, nan_to_null=True), pl.Series("lat", y, nan_to_null=True)]
