"""The known types, and the folds that keep a vessel's own type from its verdict."""

import numpy as np
import polars as pl

from wakeline import Fleet, WakelineError
from wakeline.analysis import UNKNOWN
from wakeline_plugins.erl_dtc.spans import Spans

FOLDS = 5
_MAX_TYPES = 50


def label_column(fleet: Fleet, asked: str | None) -> str:
    untyped = (fleet.trips["ship_type"] == UNKNOWN).all()
    return asked or ("label" if untyped and "label" in fleet.trips.columns else "ship_type")


def commonest(column: str) -> pl.Expr:
    return pl.col(column).drop_nulls().mode().min()


def declared_types(fleet: Fleet, spans: Spans, column: str) -> pl.Series:
    """Each span's type, or null."""
    text = pl.col(column).cast(pl.String).str.strip_chars()
    known = pl.when(~text.str.to_lowercase().is_in(["", UNKNOWN])).then(text)
    trips = fleet.trips.select(declared=known).with_columns(span=spans.of_trip)
    return trips.group_by("span", maintain_order=True).agg(commonest("declared"))["declared"]


def check_learnable(known: pl.DataFrame, column: str) -> None:
    """`known` has the `vessel` and `declared` of the spans to learn from."""
    types = known["declared"].unique()
    if len(types) < 2:
        found = f"only one known type, '{types[0]}'," if len(types) else "no known type"
        raise WakelineError(
            f"The column '{column}' gives {found} and it takes two to tell types apart. "
            "Name another column with `label`, add typed tracks, or apply a saved model."
        )
    if len(types) > _MAX_TYPES:
        raise WakelineError(
            f"The column '{column}' holds {len(types):,} different values, and at most "
            f"{_MAX_TYPES} types can be learnt. Name a column of types with `label`."
        )
    if (vessels := known["vessel"].n_unique()) < FOLDS:
        raise WakelineError(
            f"Only {vessels} vessels have a known type, and it takes {FOLDS} to check the "
            "accuracy. Add typed tracks, or apply a saved model."
        )


def deal_folds(known: pl.DataFrame, seed: int) -> pl.DataFrame:
    """A `fold` for each `vessel`, dealt type by type so that every fold has its share of each."""
    vessels = known.group_by("vessel", maintain_order=True).agg(commonest("declared"))
    order = np.random.default_rng(seed).permutation(vessels.height)
    dealt = vessels[order].sort("declared", maintain_order=True)
    return dealt.select("vessel", fold=pl.int_range(pl.len()) % FOLDS)
