"""Encoders in the host's model container."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from wakeline import WakelineError
from wakeline.plugin import Model, too_new
from wakeline_plugins.erl_dtc.encoder import Encoder
from wakeline_plugins.erl_dtc.network import Network
from wakeline_plugins.erl_dtc.parameters import Design
from wakeline_plugins.erl_dtc.series import Series
from wakeline_plugins.erl_dtc.spatial_anchors import SpatialAnchors
from wakeline_plugins.erl_dtc.statistics import Scaler

VERSION = 1
"""Raise it when a feature or a constant changes what a saved model's tensors mean."""

_NETWORK = "network."


def to_model(
    plugin: str, encoder: Encoder, tensors: Mapping[str, NDArray[Any]], **config: Any
) -> Model:
    """The encoder, with what the plugin adds to it."""
    weights = encoder.network.state_dict()
    own = {
        **{_NETWORK + name: weight.cpu().numpy() for name, weight in weights.items()},
        "landmarks": encoder.waters.landmarks,
        "districts": encoder.waters.districts,
        "mean": encoder.scaler.mean,
        "scale": encoder.scaler.scale,
    }
    config["design"] = encoder.design.model_dump()
    return Model(plugin, VERSION, own | dict(tensors), config)


@contextmanager
def opened(path: Path, plugins: tuple[str, ...], device: str) -> Iterator[tuple[Model, Encoder]]:
    """A model of one of these plugins. What fails while it is unpacked shows it to be damaged."""
    model = Model.load(path)
    if model.plugin not in plugins:
        raise WakelineError(f"{path}: it is a model for {model.plugin}, not for {plugins[0]}.")
    try:
        if model.version > VERSION:
            raise too_new(path)
        if not all(np.isfinite(tensor).all() for tensor in model.tensors.values()):
            raise ValueError("it holds what is no number")
        weights = (t for name, t in model.tensors.items() if name.startswith(_NETWORK))
        if not all(weight.any() for weight in weights if weight.ndim > 1 and weight.size):
            raise ValueError("its weights are blank")
        encoder = _encoder_of(model)
        encoder.embed(probe := probe_of(encoder), encoder.statistics(probe))
        yield model, replace(encoder, device=device)
    except (IndexError, KeyError, RuntimeError, TypeError, ValueError) as error:
        raise WakelineError(f"{path}: the model is damaged. Train it again.") from error
    encoder.network.to(device)


def probe_of(encoder: Encoder) -> Series:
    """A series to try a model on: shapes that do not fit fail now, and not halfway through."""
    points, zeros = encoder.waters.landmarks[:2], np.zeros(2)
    return Series(points, zeros, zeros, np.arange(2), zeros, zeros, np.array([0, 2]))


def _encoder_of(model: Model) -> Encoder:
    tensors, design = model.tensors, Design.model_validate(model.config["design"])
    with torch.device("meta"):  # no weights are drawn, so the caller's random state stays
        network = Network(design, len(tensors["mean"]))
    weights = {
        name.removeprefix(_NETWORK): torch.tensor(tensor)
        for name, tensor in tensors.items()
        if name.startswith(_NETWORK)
    }
    network.load_state_dict(weights, assign=True)
    waters = SpatialAnchors(tensors["landmarks"], tensors["districts"])
    return Encoder(design, waters, Scaler(tensors["mean"], tensors["scale"]), network, "cpu")
