"""A radar's tracked targets: TLL gives a position, and TTM a range and bearing from own ship."""

import numpy as np
import polars as pl

from wakeline.clean.dates import DAY_US
from wakeline.clean.validation import first_fault
from wakeline.geo.geodesy import NAUTICAL_MILE_M
from wakeline.io.nmea.gps import position, time_of_day_us
from wakeline.io.nmea.sentences import fields
from wakeline.tracks.model import TIME

_FIELDS = {
    "TLL": "number lat north lon east name clock state",
    "TTM": "number range bearing reference _ _ _ _ _ unit name state _ clock",
}
KINDS = list(_FIELDS)

_UNIT_M = {"N": NAUTICAL_MILE_M, "K": 1000.0, "S": 1609.344}
_NEAR_LINES = 100  # how old own ship's position or heading may be
_SAME_CLOCK_US = 60 * 10**6


def decode(targets: pl.DataFrame, own: pl.DataFrame, lines: pl.DataFrame, log: str) -> pl.DataFrame:
    """A row for each of the `targets`' lines. `own` are own ship's fixes among all the `lines`."""
    if targets.is_empty():
        return targets.select("row")
    split = [fields(targets.filter(kind=kind), names) for kind, names in _FIELDS.items()]
    targets = pl.concat(split, how="diagonal").sort("row").with_columns(**position())
    if (targets["kind"] == "TTM").any():
        targets = _placed(targets, own, lines)

    # Its own time is the more exact, unless the radar's clock is not that of the log.
    logged = pl.col("time").cast(pl.Int64)
    ahead = (time_of_day_us() - logged + DAY_US // 2) % DAY_US - DAY_US // 2
    name = pl.col("name").str.strip_chars()
    return targets.select(
        "row",
        "text",
        "lon",
        "lat",
        time=(logged + pl.when(ahead.abs() < _SAME_CLOCK_US).then(ahead).otherwise(0)).cast(TIME),
        vessel=(pl.lit(f"{log} target ") + pl.col("number").str.zfill(2)).cast(pl.Categorical),
        name=pl.when(name != "").then(name).cast(pl.Categorical),
        fault=first_fault({"the radar had lost the target": pl.col("state") == "L"}),
    )


def _placed(targets: pl.DataFrame, own: pl.DataFrame, lines: pl.DataFrame) -> pl.DataFrame:
    from pyproj import Geod

    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Float64, strict=False)

    headings = fields(lines.filter(kind="HDT"), "heading").select("row", number("heading"))
    for known in (own.select("row", own_lon="lon", own_lat="lat"), headings):
        targets = targets.join_asof(known.drop_nulls().sort("row"), on="row", tolerance=_NEAR_LINES)
    polar = targets.select(
        "own_lon",
        "own_lat",
        number("bearing") + pl.when(reference="R").then("heading").otherwise(0),
        number("range") * pl.col("unit").replace_strict(_UNIT_M, default=NAUTICAL_MILE_M),
    )
    lon, lat, _ = Geod(ellps="WGS84").fwd(*np.array(polar.to_numpy().T, order="C"))
    return targets.with_columns(
        targets[name].fill_null(pl.Series(found, nan_to_null=True))
        for name, found in (("lon", lon), ("lat", lat))
    )
