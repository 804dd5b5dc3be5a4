"""The one container for trained models: safetensors, with the plugin's id and a version."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from wakeline.atomic import replacing
from wakeline.errors import WakelineError, too_new

FORMAT = 1


@dataclass(frozen=True, eq=False)
class Model:
    plugin: str
    version: int
    """The plugin's own version of what the tensors and the config mean."""
    tensors: Mapping[str, NDArray[Any]]
    config: Mapping[str, Any] = field(default_factory=dict)

    def save(self, path: str | Path) -> None:
        about = {
            "format": FORMAT,
            "plugin": self.plugin,
            "version": self.version,
            "config": dict(self.config),
        }
        tensors = {
            name: np.require(array, requirements="C") for name, array in self.tensors.items()
        }
        about["crc32"] = _checksum(tensors)
        with replacing(Path(path)) as scratch:
            scratch.write_bytes(save(tensors, metadata={"wakeline": json.dumps(about)}))

    @staticmethod
    def load(path: str | Path, plugin: str | None = None) -> "Model":
        """Open a model, and refuse it if it is not `plugin`'s."""
        try:
            with safe_open(path, framework="np") as file:
                about = json.loads(file.metadata()["wakeline"])
                tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            if about["format"] > FORMAT:
                raise too_new(path)
            if about.get("crc32") not in (None, _checksum(tensors)):  # the first files had none
                raise ValueError("its tensors have changed")
            model = Model(about["plugin"], about["version"], tensors, about["config"])
        except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
            raise WakelineError(f"{path}: it is missing, damaged or no Wakeline model.") from error
        if plugin not in (None, model.plugin):
            raise WakelineError(f"{path}: it is a model for {model.plugin}, not for {plugin}.")
        return model


def _checksum(tensors: Mapping[str, NDArray[Any]]) -> int:
    return zlib.crc32(b"".join(tensors[name].tobytes() for name in sorted(tensors)))
