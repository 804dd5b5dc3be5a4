"""The user's names for clusters and features, written into a result for every view and export.

A name's key is a cluster's number as text, `group:N` for all the clusters of a group, such as both
directions of a route, or `feature:LABEL` for a feature that its layer's `key` column calls LABEL.
"""

import re
from collections.abc import Mapping
from dataclasses import replace

import polars as pl
import polars.selectors as cs

from wakeline.formatting import CLUSTER_NUMBERS
from wakeline.results.result import Result

GROUP, FEATURE = "group:", "feature:"
_TEXT = cs.string() | cs.enum() | cs.categorical()


def with_names(result: Result, names: Mapping[str, str]) -> Result:
    if result.model and (names or "names" in result.model.config):
        config = {**result.model.config, "names": dict(names)}
        result = replace(result, model=replace(result.model, config=config))
    labels = {k.removeprefix(FEATURE): name for k, name in names.items() if k.startswith(FEATURE)}
    own = cluster_names(result, {})
    changed = {n: name for n, name in cluster_names(result, names).items() if name != own[n]}
    result = _with_cluster_names(result, own, changed) if changed else result
    return replace(_with_labels(result, labels) if labels else result, names=names)


def cluster_names(result: Result, names: Mapping[str, str]) -> dict[int, str]:
    """Each cluster's name: the user's, or else the plugin's."""
    clusters, named = result.named_clusters(), {}
    group = "group" if "group" in clusters.columns else pl.lit(None).alias("group")
    for cluster, name, number, size in clusters.select(
        "cluster", "name", group, size=pl.len().over(group)
    ).rows():
        if shared := names.get(f"{GROUP}{number}"):
            # The plugin's name ends in what tells the group's clusters apart, as in "Route 1 N".
            own = re.sub(rf"^.*?\b{number}\b ?", "", name)
            name = f"{shared} {own}".strip() if size > 1 else shared
        named[cluster] = names.get(str(cluster), name)
    return named


def name_key(result: Result, cluster: int) -> str:
    """The key under which a new name for this cluster is kept."""
    clusters = result.named_clusters().filter(cluster=cluster)
    has_group = "group" in clusters.columns and clusters["group"].count()
    return f"{GROUP}{clusters['group'][0]}" if has_group else str(cluster)


def _with_cluster_names(result: Result, old: Mapping[int, str], names: Mapping[int, str]) -> Result:
    def rename(rows: pl.DataFrame) -> pl.DataFrame:
        """A cluster's name goes wherever it stands, alone or before a colon, in a row about it."""
        keys = [pl.col(key) for key in CLUSTER_NUMBERS if key in rows.columns]
        for column in rows.select(_TEXT).columns if keys else ():
            text = pl.col(column).cast(pl.String)
            # All from the first text, since one cluster may take the name that another had.
            new = pl.coalesce(
                _new_text(text, _looked_up(k, old), _looked_up(k, names)) for k in keys
            )
            if rows.select(new.count()).item():
                rows = rows.with_columns(new.fill_null(text).alias(column))
        return rows

    result = replace(result.with_rows(rename), clusters=rename(result.named_clusters()))
    if result.trips is None or "cluster" not in result.trips.columns:
        return result
    name = _looked_up(pl.col("cluster"), {**old, **names})
    return replace(result, trips=result.trips.with_columns(cluster_name=name))


def _with_labels(result: Result, names: Mapping[str, str]) -> Result:
    """A label such as "Berth 3" is replaced wherever it stands as whole words."""
    labels = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))

    def renamed(text: str) -> str:
        return re.sub(rf"(?<!\w)({labels})(?!\w)", lambda found: names[found[0]], text)

    def rename(rows: pl.DataFrame) -> pl.DataFrame:
        of_vessels = ("vessel", "name") if "vessel" in rows.columns else ()
        for column in rows.select(_TEXT).drop(of_vessels, strict=False):
            texts = column.cast(pl.String)
            said = texts.filter(texts.str.contains_any(list(names))).unique()
            if len(said):
                rows = rows.with_columns(texts.replace(said, list(map(renamed, said))))
        return rows

    return replace(result.with_rows(rename), summary=renamed(result.summary))


def _looked_up(cluster: pl.Expr, names: Mapping[int, str]) -> pl.Expr:
    return cluster.replace_strict(names, default=None, return_dtype=pl.String)


def _new_text(text: pl.Expr, was: pl.Expr, now: pl.Expr) -> pl.Expr:
    """Null where the text does not begin with the name, or the name stays."""
    begins = (text == was) | text.str.starts_with(was + ":")
    return pl.when(begins).then(now + text.str.strip_prefix(was))
