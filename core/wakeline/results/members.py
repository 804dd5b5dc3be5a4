"""Which trips, visits or crossings belong to each route, fairway, zone or line of a result."""

import polars as pl
import polars.selectors as cs

from wakeline.results.outputs import VectorLayer
from wakeline.results.result import Result

_ABOUT = ("vessel", "start")


def members_of_layer(result: Result, layer: VectorLayer) -> pl.DataFrame:
    """The `vessel` and `start` of each member, with the row of its `feature` in the layer."""
    features = layer.features.with_row_index("feature")
    rows = result.all_trips if layer.members == "trips" else result.table(str(layer.members))
    if link := next((name for name in result.links if name in features.columns), None):
        listed = pl.col(result.links[link]).cast(pl.String).str.split(" ").alias(link)
        rows = rows.select(*_ABOUT, listed).explode(link)
        features = features.with_columns(pl.col(link).cast(pl.String))
    key = link or ("cluster" if "cluster" in {*rows.columns} & {*features.columns} else layer.key)
    return rows.select(*_ABOUT, key).join(features.select("feature", key), key).drop(str(key))


def recounted(rows: pl.DataFrame, whole: Result, shown: Result) -> pl.DataFrame | None:
    """A summary table with its counts taken from the rows that are `shown`, or None if it has none.

    A count is a column that is named after a table of the result, or `vessels`. It is counted again
    only if the same count of the `whole` result gives the table's own figures.
    """
    tables = [
        {"trips": one.all_trips, **{t.name: t.rows for t in one.tables}} for one in (whole, shown)
    ]
    if whole.members and shown.members:
        for listed, one in zip(tables, (whole, shown), strict=True):
            listed["trips"] = one.clustered if one.clustered is not None else listed["trips"]
    for name in (name for name in rows.select(cs.integer()).columns if name in tables[0]):
        members, passing = (listed[name] for listed in tables)
        labels = rows.select(cs.string() | cs.enum() | cs.by_name("cluster", require_all=False))
        keys = [key for key in labels.columns if members.schema.get(key) == rows.schema[key]]
        keys = ["cluster"] if "cluster" in keys else keys
        counts = {name: pl.len(), "vessels": pl.col("vessel").n_unique()}
        if not keys or "vessel" not in members.columns:
            continue
        before, after = (
            rows.select(keys)
            .join(some.group_by(keys).agg(**counts), keys, "left", maintain_order="left")
            .fill_null(0)
            for some in (members, passing)
        )
        same = [c for c in counts if c in rows.columns and (before[c] == rows[c]).all()]
        if name in same:
            changed = rows.with_columns(after[c].cast(rows[c].dtype) for c in same)
            return _with_counts_in_texts(rows, changed, same)
    return None


def _with_counts_in_texts(
    before: pl.DataFrame, after: pl.DataFrame, counts: list[str]
) -> pl.DataFrame:
    """A label such as "57 trips" follows its column."""
    if after.schema.get("about") != pl.String:
        return after
    texts = after["about"].to_list()
    for name in counts:
        pairs = zip(texts, before[name], after[name], strict=True)
        texts = [
            text and text.replace(f" {old} {name}", f" {new} {name}") for text, old, new in pairs
        ]
    return after.with_columns(pl.Series("about", texts, pl.String))
