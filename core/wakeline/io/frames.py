"""Tables that are already in memory: pandas, Polars, GeoPandas and MovingPandas.

Each is written as Parquet and read as a file, so it is recognised and cleaned like any other.
"""

from pathlib import Path
from typing import Any

import polars as pl

from wakeline.io.columns import recognise

NAME = "data frame"


def is_frame(value: object) -> bool:
    return isinstance(value, pl.DataFrame | pl.LazyFrame) or any(
        hasattr(value, method) for method in ("to_parquet", "to_point_gdf")
    )


def write_frame(frame: Any, path: Path) -> None:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        frame.lazy().sink_parquet(path, compression="lz4")
        return
    if hasattr(frame, "to_point_gdf"):
        frame = _points_of(frame)
    index = frame.index
    if index.dtype.kind == "M" and index.name is None:
        frame = frame.rename_axis("time")
    new = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = (frame.reset_index(new) if new else frame).rename(columns=str)
    # A column of Python objects may mix numbers and text, as one from a spreadsheet does.
    mixed = {
        n: "string"
        for n, kind in frame.dtypes.items()
        if str(kind) == "object" and _is_mixed(frame[n])
    }
    frame.astype(mixed).to_parquet(path, index=False, compression="lz4")


def _is_mixed(column: Any) -> bool:
    import pandas

    return str(pandas.api.types.infer_dtype(column)).startswith("mixed")


def _points_of(trajectories: Any) -> Any:
    """A trajectory's id names its vessel, unless another column does. Wakeline cuts the trips."""
    points, id_column = trajectories.to_point_gdf(), trajectories.get_traj_id_col()
    # `add_speed` works from the positions, in a unit that it does not record. Wakeline does so too.
    first = next(iter(getattr(trajectories, "trajectories", [trajectories])), None)
    points = points.drop(columns=getattr(first, "speed_col_name", []), errors="ignore")
    found = recognise(header := list(map(str, points.columns)), {})
    if "vessel" not in found:
        return points.rename(columns={id_column: "vessel"})
    is_read_as_trip = "trip" in found and header[found["trip"]] == id_column
    return points.drop(columns=id_column) if is_read_as_trip else points
