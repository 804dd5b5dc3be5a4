"""All that a plugin needs from the host. `docs/plugins.md` is the guide."""

from typing import TYPE_CHECKING

from wakeline.lazy import on_demand
from wakeline.plugin.contract import CONTRACT, Algorithm, Batch, Exporter, Reader, Sheet, hook
from wakeline.plugin.parameters import (
    ColumnName,
    Lines,
    Measurement,
    Parameters,
    Polygons,
    SavedModel,
    parameter,
)

if TYPE_CHECKING:
    from wakeline.plugin.context import Context
    from wakeline.plugin.model import Model
    from wakeline.plugin.outputs import Chart, Panels, RasterLayer, Table, VectorLayer
    from wakeline.plugin.result import Result
else:  # a plugin's description needs none of these
    __getattr__, __dir__ = on_demand(
        globals(),
        {
            "context": "Context",
            "model": "Model",
            "outputs": "Chart Panels RasterLayer Table VectorLayer",
            "result": "Result",
        },
    )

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
