"""A result's stored form: a zip of JSON, Parquet and safetensors. Opening one runs no code."""

import io
import json
import zipfile
from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from safetensors import SafetensorError
from safetensors import numpy as tensors

from wakeline.atomic import replacing
from wakeline.errors import WakelineError
from wakeline.plugin.model import Model
from wakeline.plugin.outputs import Chart, Panels, RasterLayer, Table, VectorLayer
from wakeline.plugin.result import Result, RunRecord
from wakeline.tracks.fleet import Fleet

FORMAT = 2  # 1 lacks only fields that have defaults

_KINDS = {
    kind.__name__: kind
    for kind in (Result, RunRecord, Table, VectorLayer, RasterLayer, Chart, Panels, Model)
}


def save_result(result: Result, path: Path) -> None:
    """Store all but the fleet, to which the result's spans refer."""
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        tree = _pack(replace(result, fleet=None), archive)
        archive.writestr("result.json", json.dumps({"format": FORMAT, "result": tree}))


def load_result(path: Path, fleet: Fleet | None = None) -> Result:
    try:
        with zipfile.ZipFile(path) as archive:
            stored = json.loads(archive.read("result.json"))
            if stored["format"] > FORMAT:
                raise WakelineError(f"{path}: a newer Wakeline saved it. Update Wakeline.")
            result: Result = _unpack(stored["result"], archive)
            return replace(result, fleet=fleet)
    except (
        OSError,
        zipfile.BadZipFile,
        KeyError,
        TypeError,
        ValueError,
        SafetensorError,
        pl.exceptions.PolarsError,
    ) as error:
        raise WakelineError(f"{path}: it is missing, damaged or no Wakeline result.") from error


def _pack(value: Any, archive: zipfile.ZipFile) -> Any:
    """JSON in which every object is `{kind: content}`, and bulky values name a zip member."""

    def member(kind: str, content: bytes) -> dict[str, str]:
        name = f"{len(archive.filelist)}.{kind}"
        archive.writestr(name, content)
        return {kind: name}

    if isinstance(value, pl.DataFrame):
        value.write_parquet(buffer := io.BytesIO())
        return member("parquet", buffer.getvalue())
    if isinstance(value, np.ndarray):
        return member("safetensors", tensors.save({"array": np.require(value, requirements="C")}))
    if isinstance(value, bytes):
        return member("bytes", value)
    if is_dataclass(value):
        return {
            type(value).__name__: {
                f.name: _pack(getattr(value, f.name), archive) for f in fields(value)
            }
        }
    if isinstance(value, Mapping):
        return {"mapping": {key: _pack(item, archive) for key, item in value.items()}}
    if isinstance(value, list | tuple):
        return [_pack(item, archive) for item in value]
    return value


def _unpack(tree: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(tree, list):
        return [_unpack(item, archive) for item in tree]
    if not isinstance(tree, dict):
        return tree
    ((kind, content),) = tree.items()
    match kind:
        case "parquet":
            return pl.read_parquet(archive.read(content))
        case "safetensors":
            return tensors.load(archive.read(content))["array"]
        case "bytes":
            return archive.read(content)
    items = {key: _unpack(item, archive) for key, item in content.items()}
    return items if kind == "mapping" else _KINDS[kind](**items)
