"""What KML and GPX share: users' text as XML, and a name for each feature."""

import polars as pl

from wakeline.formatting import TRIP_TITLE
from wakeline.results.outputs import VectorLayer
from wakeline.results.result import Result

_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}
_NOT_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"


def escaped(text: pl.Expr) -> pl.Expr:
    return text.cast(pl.String).str.replace_all(_NOT_XML, " ").str.replace_many(_ESCAPES)


def xml(text: str) -> str:
    return str(pl.select(escaped(pl.lit(text))).item())


def name_of(rows: pl.DataFrame, layer: VectorLayer, result: Result) -> pl.Expr:
    """The cluster's name for a line that stands for one, and else the vessel or the label."""
    names = [pl.lit(layer.title)]
    if layer.label in rows.columns:
        names.insert(0, pl.col(str(layer.label)).cast(pl.String))
    elif {"trip", "name", "vessel"} <= set(rows.columns):
        names.insert(0, TRIP_TITLE)
    if layer.role == "main" and "cluster" in rows.columns:
        known = dict(result.named_clusters().select("cluster", "name").rows())
        names.insert(
            0, pl.col("cluster").replace_strict(known, default=None, return_dtype=pl.String)
        )
    return pl.coalesce(names)
