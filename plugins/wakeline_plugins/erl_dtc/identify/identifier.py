"""A trained `identify`: an encoder, and a classifier of the types that it was shown."""

from dataclasses import dataclass, fields

import numpy as np
import polars as pl

from wakeline.analysis import Floats, Ints
from wakeline.plugin import Context, Model
from wakeline_plugins.erl_dtc import saved
from wakeline_plugins.erl_dtc.encoder import Encoder
from wakeline_plugins.erl_dtc.identify.classifier import Classifier
from wakeline_plugins.erl_dtc.identify.features import Features, behaviour_blocks, haunts_of
from wakeline_plugins.erl_dtc.series import Series
from wakeline_plugins.erl_dtc.statistics import Scaler

PLUGIN = "identify"

_CHUNK = 1000  # spans compared with the references at once
_TENSORS = ("folds", "weights", "priors", "recall")
_NUMBERS = ("bandwidth", "sharpness", "strange")


@dataclass(frozen=True, eq=False)
class Identifier:
    encoder: Encoder
    scaler: Scaler
    classifier: Classifier
    types: list[str]

    @property
    def recognised(self) -> list[str]:
        """The types that it names rightly more often than not."""
        return [
            t for t, share in zip(self.types, self.classifier.recall, strict=True) if share > 0.5
        ]

    @staticmethod
    def fit(
        encoder: Encoder, series: Series, known: pl.DataFrame, context: Context
    ) -> "Identifier":
        """`known` has each series' `declared` and `fold`."""

        def pulse() -> None:
            context.progress(0)

        embeddings = encoder.embed(series, encoder.statistics(series), pulse)[0]
        behaviour = behaviour_blocks(series, encoder)
        scaler = Scaler.of(behaviour)
        pulse()
        traits = Features(scaler(behaviour), embeddings, haunts_of(series, encoder))
        numbers: Ints = known["declared"].rank("dense").to_numpy() - 1
        classifier = Classifier.fit(traits, numbers, known["fold"].to_numpy(), pulse)
        return Identifier(encoder, scaler, classifier, known["declared"].unique().sort().to_list())

    def describe(self, series: Series, embeddings: Floats) -> pl.DataFrame:
        """What every judge makes of each series."""
        frames = []
        for chosen in np.array_split(np.arange(len(series)), len(series) // _CHUNK + 1):
            some = series.take(chosen)
            behaviour = self.scaler(behaviour_blocks(some, self.encoder))
            traits = Features(behaviour, embeddings[chosen], haunts_of(some, self.encoder))
            chances, strangeness = self.classifier.judge(traits)
            flat = chances.reshape(len(chosen), -1)
            frames.append(pl.DataFrame({"chances": flat, "strangeness": strangeness}))
        return pl.concat(frames)

    def to_model(self) -> Model:
        tensors = {
            **vars(self.classifier.references),
            **{f"behaviour_{name}": values for name, values in vars(self.scaler).items()},
            **{name: getattr(self.classifier, name) for name in _TENSORS},
        }
        numbers = {name: float(getattr(self.classifier, name)) for name in _NUMBERS}
        return saved.to_model(PLUGIN, self.encoder, tensors, types=self.types, **numbers)

    @staticmethod
    def unpack(model: Model, encoder: Encoder) -> "Identifier":
        tensors = model.tensors
        references = Features(*(tensors[field.name] for field in fields(Features)))
        folds, weights, priors, recall = (tensors[name] for name in _TENSORS)
        numbers = (float(model.config[name]) for name in _NUMBERS)
        identifier = Identifier(
            encoder,
            Scaler(tensors["behaviour_mean"], tensors["behaviour_scale"]),
            Classifier(references, folds, weights, priors, recall, *numbers),
            [str(name) for name in model.config["types"]],
        )
        identifier.describe(saved.probe_of(encoder), np.ones((1, encoder.design.width)))
        if not len(identifier.types) == len(recall) == weights.shape[2]:
            raise ValueError("its types do not match its weights")
        return identifier
