"""One run of `identify`, from a fleet to a result."""

from pathlib import Path

import numpy as np
import polars as pl

from wakeline import Fleet
from wakeline.plugin import Context, Result
from wakeline_plugins.erl_dtc import grouping, saved
from wakeline_plugins.erl_dtc.device import torch_session
from wakeline_plugins.erl_dtc.encoder import Encoder
from wakeline_plugins.erl_dtc.identify.identifier import PLUGIN, Identifier
from wakeline_plugins.erl_dtc.identify.labels import (
    check_learnable,
    deal_folds,
    declared_types,
    label_column,
)
from wakeline_plugins.erl_dtc.identify.outputs import Findings
from wakeline_plugins.erl_dtc.identify.predictions import judge_spans
from wakeline_plugins.erl_dtc.inference import check_room, encode
from wakeline_plugins.erl_dtc.parameters import IdentifyParameters
from wakeline_plugins.erl_dtc.reading import draw, load
from wakeline_plugins.erl_dtc.spans import Spans, find_spans
from wakeline_plugins.erl_dtc.training import pre_trained


def run(fleet: Fleet, params: IdentifyParameters, context: Context) -> Result:
    encoder, identifier = _opened(params.model, context.device) if params.model else (None, None)
    learns, design = identifier is None, encoder.design if encoder else params
    check_room(fleet, design, context)
    spans, column = find_spans(fleet, design), label_column(fleet, params.label)
    table = spans.table.with_columns(
        declared=declared_types(fleet, spans, column), fold=pl.lit(None, pl.Int64)
    )
    with torch_session(design, context.seed):
        if identifier is None:
            identifier, table = _learn(fleet, spans, table, column, encoder, params, context)
        with context.stage("Naming the trips", 0.85 if learns else 0, 1):
            encoded = encode(fleet, spans, identifier.encoder, identifier.describe, context)

    if missed := [name for name in identifier.types if name not in identifier.recognised]:
        context.warn(
            f"The model misses half or more of these types, and so doubts no vessel that declares "
            f"one: {', '.join(missed)}. More vessels of each would help."
        )
    judged = judge_spans(table.hstack(encoded.described), identifier.types)
    findings = Findings(fleet, spans, judged, identifier, learns)
    chosen = {"label": column, "device": context.device}
    return Result(
        summary=findings.summary(context.device),
        metrics=findings.metrics,
        parameters=identifier.encoder.design.model_dump() | chosen,
        trips=findings.trips(),
        clusters=pl.DataFrame({"name": identifier.types}).select(
            pl.int_range(pl.len()).alias("cluster"), "name"
        ),
        tables=findings.tables(),
        layers=findings.layers(),
        charts=findings.charts(),
        fix_values=encoded.attention,
        along=None if encoded.attention is None else "attention",
        vectors=encoded.vectors,
        model=identifier.to_model(),
    )


def _opened(path: Path, device: str) -> tuple[Encoder, Identifier | None]:
    """A model of ERL-DTC has only its encoder to give."""
    with saved.opened(path, (PLUGIN, grouping.PLUGIN), device) as (model, encoder):
        return encoder, Identifier.unpack(model, encoder) if model.plugin == PLUGIN else None


def _learn(
    fleet: Fleet,
    spans: Spans,
    table: pl.DataFrame,
    column: str,
    encoder: Encoder | None,
    params: IdentifyParameters,
    context: Context,
) -> tuple[Identifier, pl.DataFrame]:
    """The identifier, and the table with the fold of each vessel that it learnt from."""
    typed = np.flatnonzero(spans.judged & table["declared"].is_not_null().to_numpy())
    chosen = draw(spans, typed, context.seed)
    check_learnable(table[chosen], column)
    folds = deal_folds(table[chosen], context.seed)
    table = table.drop("fold").join(folds, on="vessel", how="left", maintain_order="left")

    # The encoder learns from all spans, typed or not, and never sees a type.
    encoder = encoder or pre_trained(fleet, spans, params, 0, 0.7, context).encoder
    with context.stage("Learning the types", 0.7, 0.85):
        series = load(fleet, spans, chosen, encoder.design, context)
        identifier = Identifier.fit(encoder, series, table[chosen], context)
    return identifier, table
