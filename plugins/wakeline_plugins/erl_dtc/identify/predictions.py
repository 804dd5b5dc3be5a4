"""From probabilities to a type for each span, a verdict for each vessel, and the mismatches."""

import numpy as np
import polars as pl

from wakeline.analysis import UNKNOWN, Floats
from wakeline_plugins.erl_dtc.identify.labels import FOLDS, commonest

STRANGE, SHORT = "unlike any known type", "too short"
MAX_DECLARED_CHANCE = 0.1
_CATCH_ALL = "other"


def judge_spans(table: pl.DataFrame, types: list[str]) -> pl.DataFrame:
    """Take each span's answer from the judge that never saw its vessel, and name it."""
    rows, judge = np.arange(table.height), table["fold"].fill_null(FOLDS).to_numpy()
    chances = table["chances"].to_numpy().reshape(table.height, FOLDS + 1, -1)[rows, judge]
    strange = table["strangeness"].to_numpy()[rows, judge] > 1
    return _named(table.with_columns(chances=chances, strange=strange), chances, types)


def judge_vessels(spans: pl.DataFrame, types: list[str]) -> pl.DataFrame:
    """The mean of a vessel's spans by their fixes. Strange ones count only if they are most."""
    judged = pl.col("fixes") * pl.col("judged")
    weight = judged * ~pl.col("strange") + 1e-6
    means = (
        ((pl.col("chances").arr.get(n) * weight).sum() / weight.sum()).alias(f"chance_{n}")
        for n in range(len(types))
    )
    vessels = spans.group_by("vessel", maintain_order=True).agg(
        commonest("declared"),
        pl.col("judged").any(),
        *means,
        strange=(judged * pl.col("strange")).sum() > judged.sum() / 2,
    )
    chances = vessels.select("^chance_.*$").to_numpy()
    own = vessels["declared"].replace_strict(types, range(len(types)), default=-1).to_numpy()
    declared_chance = np.where(own >= 0, chances[np.arange(len(own)), own], 0).round(3)
    return _named(vessels, chances, types).with_columns(declared_chance=declared_chance)


def mismatched(recognised: list[str]) -> pl.Expr:
    """Of a vessel: it declares a type that the model recognises, and does not behave so."""
    familiar = [name for name in recognised if name != _CATCH_ALL]
    differs = pl.col("predicted") != pl.col("declared")
    unlikely = differs & (pl.col("declared_chance") < MAX_DECLARED_CHANCE)
    declared = pl.col("declared").is_in(familiar).fill_null(False)
    return declared & pl.col("judged") & (pl.col("strange") | unlikely)


def _named(rows: pl.DataFrame, chances: Floats, types: list[str]) -> pl.DataFrame:
    best = chances.argmax(axis=1)
    rows = rows.with_columns(
        nearest_cluster=best,
        likeliest=pl.Series(types).gather(best),
        confidence=chances.max(axis=1).astype(float).round(3),
    )
    named = pl.col("judged") & ~pl.col("strange")
    return rows.with_columns(
        cluster=pl.when(named).then("nearest_cluster").otherwise(-1),
        predicted=pl.when(named).then("likeliest").otherwise(pl.lit(UNKNOWN)),
        confidence=pl.when(named).then("confidence").otherwise(0.0),
        note=pl.when(~pl.col("judged")).then(pl.lit(SHORT)).when("strange").then(pl.lit(STRANGE)),
    )
