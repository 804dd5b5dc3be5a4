"""All that a plugin needs from the host. `docs/plugins.md` is the guide."""

from typing import TYPE_CHECKING

from wakeline.lazy import import_on_demand

if TYPE_CHECKING:
    from wakeline.errors import too_new
    from wakeline.plugin.context import MAX_FIX_VALUES, Context
    from wakeline.plugin.contract import CONTRACT, Algorithm, Batch, Exporter, Reader, Sheet, hook
    from wakeline.plugin.leg_mapper import LegMapper
    from wakeline.plugin.parameters import (
        ColumnName,
        EarlierRun,
        Lines,
        Measurement,
        Parameters,
        Polygons,
        SavedModel,
        parameter,
    )
    from wakeline.progress import Progress, silent, within
    from wakeline.results.model import Model
    from wakeline.results.outputs import Chart, Panels, RasterLayer, Table, VectorLayer
    from wakeline.results.result import Result

import_on_demand(globals())
