"""Several results as one, so that their layers are shown and exported together."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from wakeline.formatting import CLUSTER_NUMBERS
from wakeline.results.lines import with_lines
from wakeline.results.outputs import RasterLayer, VectorLayer
from wakeline.results.result import Result


def combined(first: Result, others: Sequence[Result]) -> Result:
    """The first keeps its trips, clusters and charts. The others give their layers and tables."""
    layers, tables, summary = list(first.layers), list(first.tables), first.summary
    for other in others:
        prefix, suffix = f"run{other.record.number}_", f" (run {other.record.number})"
        layers += [
            replace(layer, name=prefix + layer.name, title=layer.title + suffix)
            for layer in _own_layers(other)
        ]
        tables += [
            replace(
                table,
                name=prefix + table.name,
                title=table.title + suffix,
                rows=_unlinked(table.rows),
            )
            for table in other.tables
        ]
        summary += f"\n\n{other.record.title}{suffix}: {other.summary}"
    layers[len(first.layers) :] = _in_own_colours(layers[len(first.layers) :])
    return replace(first, layers=layers, tables=tables, summary=summary) if others else first


def _own_layers(result: Result) -> list[VectorLayer | RasterLayer]:
    """Without the trips, which the first result draws. Each has its own shapes, since the first
    result's fleet may lack its fixes, and takes its colours from the names of its clusters."""
    names = dict(result.named_clusters().select("cluster", "name").rows())
    layers: list[VectorLayer | RasterLayer] = []
    for layer in result.layers:
        if isinstance(layer, RasterLayer):
            layers.append(layer)
        elif layer.role not in ("muted", "members"):
            if "geometry" not in layer.features.columns:
                (layer,) = with_lines([layer], result.source())
            rows, category = layer.features, layer.category
            if "cluster" in rows.columns and not category:
                category = "cluster_name"
                name = pl.col("cluster").replace_strict(names, default=None, return_dtype=pl.String)
                rows = rows.with_columns(name.alias(category))
            layers.append(
                replace(layer, features=_unlinked(rows), category=category, key=None, members=None)
            )
    return layers


def _in_own_colours(layers: list[VectorLayer | RasterLayer]) -> list[VectorLayer | RasterLayer]:
    """Bold layers all have one colour by default, which would not tell the runs apart."""
    plain = [
        layer
        for layer in layers
        if isinstance(layer, VectorLayer) and layer.role == "main" and not layer.category
    ]
    titles = pl.Enum(list(dict.fromkeys(layer.title for layer in plain)))
    coloured = {
        layer.name: replace(
            layer,
            features=layer.features.with_columns(layer=pl.lit(layer.title, titles)),
            category="layer",
        )
        for layer in plain
    }
    return [coloured.get(layer.name, layer) for layer in layers]


def _unlinked(rows: pl.DataFrame) -> pl.DataFrame:
    """Its cluster numbers would pass for those of the first result."""
    return rows.drop(CLUSTER_NUMBERS, strict=False)
