"""A plugin that uses every part of the contract, and some that misbehave."""

import sys
import time
from typing import Literal

import numpy as np
import polars as pl
import shapely

from wakeline.plugin import (
    Algorithm,
    Chart,
    ColumnName,
    Lines,
    Model,
    Panels,
    Parameters,
    Polygons,
    RasterLayer,
    Result,
    SavedModel,
    Table,
    VectorLayer,
    hook,
    parameter,
)
from wakeline.plugin.registry import Registry, installed


class Settings(Parameters):
    act: Literal["work", "wait", "raise", "exit", "nonsense"] = parameter("work", "Act", "")
    limit_kn: float = parameter(5.0, "Limit", "Faster is fast.", unit="kn", low=0, high=50)
    by: ColumnName | None = parameter(None, "Column", "")
    lines: Lines | None = parameter(None, "Lines", "", advanced=True)
    zones: Polygons | None = parameter(None, "Zones", "", advanced=True)
    model: SavedModel | None = parameter(None, "Model", "", advanced=True)


@hook
def wakeline_algorithms():
    return [Algorithm("sink", "Kitchen sink", f"{__name__}:run", Settings)]


def registry():
    made = Registry()
    made.add("sink", "tests", lambda: sys.modules[__name__])
    made.readers, made.exporters = installed().readers, installed().exporters
    return made


def speeds(tracks, factor):
    return tracks.fixes.select("track", "time", doubled=pl.col("sog") * factor)


def run(fleet, params, context):
    while params.act == "wait":
        context.progress(0.5, "Waiting")
        context.plot("loss", time.monotonic(), 1)
        time.sleep(0.01)
    if params.act == "raise":
        raise KeyError("oops")
    if params.act == "exit":
        sys.exit(3)
    if params.act == "nonsense":
        return 42

    context.warn("A warning.")
    cluster = (pl.col("speed_kn") > params.limit_kn).cast(pl.Int64)
    trips = fleet.trips.with_columns(cluster=cluster, nearest_cluster=cluster)
    lon, lat = trips["start_lon"][0], trips["start_lat"][0]
    buoy = pl.DataFrame({"what": ["buoy"], "geometry": [shapely.Point(lon, lat).wkb]})
    bins = pl.DataFrame({"bin": [0, 90, 180, 270], "kind": list("abab"), "n": [1.0, 2, 3, 4]})
    kinds = (
        trips.group_by("cluster").agg(name=pl.col("vessel").min(), trips=pl.len()).sort("cluster")
    )
    panels = [
        Chart("trace", "Trace", "trace", bins, "bin", "n", "Bin", series="kind"),
        Chart("flat", "Flat bars", "bar", bins.head(2), "n", "kind"),
        Chart("shades", "Shades", "heatmap", bins, "n", "bin", value="n", log=True),
    ]
    return Result(
        summary="Sorted by speed.",
        metrics={"fast": trips["cluster"].mean()},
        trips=trips.select("trip", "cluster", "nearest_cluster"),
        tables=[
            Table("longest", "Longest", trips.top_k(3, by=["length_nm", "trip"])),
            Table("kinds", "Kinds", kinds, look="cards"),
        ],
        layers=[
            VectorLayer("buoys", "Buoys", buoy, label="what", on_water=True),
            RasterLayer(
                "heat", "Heat", np.array([[1, np.nan], [3, 4]]), (lon, lat, lon + 0.02, lat + 0.02)
            ),
        ],
        charts=[
            Chart("line", "Line", "line", bins, "bin", "n", series="kind"),
            Chart(
                "scatter", "Scatter", "scatter", trips, "length_nm", "speed_kn", series="cluster"
            ),
            Chart("bar", "Bar", "bar", bins.head(2), "kind", "n"),
            Chart("heatmap", "Heat map", "heatmap", bins, "bin", "kind", value="n"),
            Chart("rose", "Rose", "rose", bins, "bin", "n"),
            Panels("panels", "Panels", panels),
        ],
        fix_values=pl.concat(context.map_parts(speeds, fleet, factor=2)),
        along="doubled",
        vectors=trips.select("length_nm", "speed_kn").to_numpy(),
        model=Model("sink", 3, {"limit": np.array([params.limit_kn])}, {"unit": "kn"}),
        files={"note.txt": b"hello"},
    )
