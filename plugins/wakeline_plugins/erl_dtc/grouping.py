"""A trained ERL-DTC: an encoder, the centres of its groups, and its picture of them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wakeline import Fleet, WakelineError
from wakeline.analysis import Floats, elbow_of
from wakeline.plugin import Chart, Context, Model
from wakeline_plugins.erl_dtc import saved
from wakeline_plugins.erl_dtc.centres import MAX_K, assign, spreads
from wakeline_plugins.erl_dtc.charts import elbow_chart, loss_chart
from wakeline_plugins.erl_dtc.encoder import Encoder
from wakeline_plugins.erl_dtc.joint import guide, train_jointly
from wakeline_plugins.erl_dtc.layout import Layout
from wakeline_plugins.erl_dtc.parameters import ClusterParameters
from wakeline_plugins.erl_dtc.spans import Spans
from wakeline_plugins.erl_dtc.training import pre_trained

PLUGIN = "erl-dtc"


@dataclass(frozen=True, eq=False)
class Grouping:
    encoder: Encoder
    centres: Floats
    layout: Layout

    def to_model(self) -> Model:
        return saved.to_model(PLUGIN, self.encoder, {"centres": self.centres, **vars(self.layout)})

    @staticmethod
    def load(path: Path, device: str) -> "Grouping":
        with saved.opened(path, (PLUGIN,), device) as (model, encoder):
            centres = model.tensors["centres"]
            layout = Layout(model.tensors["references"], model.tensors["places"])
            probe = np.ones((1, encoder.design.width))  # fails where a shape does not fit
            assign(probe, centres)
            layout.place(probe).reshape(2)
            return Grouping(encoder, centres, layout)


def learn(
    fleet: Fleet, spans: Spans, params: ClusterParameters, context: Context
) -> tuple[Grouping, list[Chart]]:
    """Train, and chart how it went. This fills the progress up to 0.9."""
    if params.k and params.k > (usable := int(spans.judged.sum())):
        raise WakelineError(
            f"{params.k} groups cannot be made of {usable:,} {spans.noun}s with "
            f"{params.least_fixes} fixes or more. Ask for fewer groups, or add data."
        )
    middle = 0.05 + 0.75 * params.epochs / (params.epochs + params.joint_epochs)
    trainer = pre_trained(fleet, spans, params, params.joint_epochs, middle, context)
    k, charts, embeddings = params.k, [], trainer.embeddings()
    if k is None:
        with context.stage("Choosing the number of groups", middle, middle + 0.03):
            guiding = guide(trainer, embeddings, MAX_K, params)
            spread = spreads(guiding, context.seed, context.progress)
            k = elbow_of(spread)
            charts.append(elbow_chart(spread, k))
    with context.stage("Joint training", middle + 0.03, 0.83):
        embeddings, centres = train_jointly(trainer, embeddings, k, params)
    with context.stage("Laying out the embedding", 0.83, 0.9):
        layout = Layout.of(embeddings, context.seed, trainer.pulse)

    sizes = np.bincount(assign(embeddings, centres))
    largest_first = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    if len(largest_first) < k:
        context.warn(f"Only {len(largest_first)} of the {k} groups could be told apart.")
    grouping = Grouping(trainer.encoder, centres[largest_first], layout)
    return grouping, [loss_chart(trainer.history), *charts]
