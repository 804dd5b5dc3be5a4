"""All that a plugin needs from the host. `docs/plugins.md` is the guide."""

from wakeline.plugin.context import Context
from wakeline.plugin.contract import CONTRACT, Algorithm, Batch, Exporter, Reader, Sheet, hook
from wakeline.plugin.model import Model
from wakeline.plugin.outputs import Chart, Panels, RasterLayer, Table, VectorLayer
from wakeline.plugin.parameters import (
    ColumnName,
    Lines,
    Measurement,
    Parameters,
    Polygons,
    SavedModel,
    parameter,
)
from wakeline.plugin.result import Result

__all__ = [
    "CONTRACT",
    "Algorithm",
    "Batch",
    "Chart",
    "ColumnName",
    "Context",
    "Exporter",
    "Lines",
    "Measurement",
    "Model",
    "Panels",
    "Parameters",
    "Polygons",
    "RasterLayer",
    "Reader",
    "Result",
    "SavedModel",
    "Sheet",
    "Table",
    "VectorLayer",
    "hook",
    "parameter",
]
