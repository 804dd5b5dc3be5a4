"""The paper's two experiments (section 5.3): silhouette against k, and against the cell size."""

import time

import numpy as np
import polars as pl

from wakeline import Fleet
from wakeline.plugin import Chart, Context, Table
from wakeline_plugins.gbwtc.centres import Seeding
from wakeline_plugins.gbwtc.clustering import PAPER_KS, comparer_for, with_k
from wakeline_plugins.gbwtc.grid import GridTrips, serialise
from wakeline_plugins.gbwtc.metrics import route_silhouette
from wakeline_plugins.gbwtc.parameters import RouteParameters
from wakeline_plugins.gbwtc.regions import Regions

_CELL_FACTORS = np.arange(1, 9) / 4  # the paper tries 0.025 to 0.2 around its 0.1
_K_FACTORS = (0.5, 0.75, 1, 1.25, 1.5)
_LARGEST_K = 1000


def sweep(
    fleet: Fleet,
    regions: Regions,
    cell_m: float,
    k: int,
    params: RouteParameters,
    context: Context,
) -> tuple[Table, list[Chart]]:
    """Vary k at the run's cell size, and the cell size at the run's k."""
    k = min(k, _LARGEST_K)
    params = params.model_copy(update={"k": k})
    around = (round(k * factor) for factor in _K_FACTORS)
    ks = sorted(
        n for n in {*PAPER_KS, *around} if 2 <= n <= min(regions.of_trip.height, _LARGEST_K)
    )
    with context.stage("Sweeping the number of routes", 0, 0.5):
        rows = _trials("k", serialise(fleet, regions, cell_m, params, context), ks, params, context)
    for n, factor in enumerate(_CELL_FACTORS):
        start, share = 0.5 + 0.5 * n / len(_CELL_FACTORS), 0.5 / len(_CELL_FACTORS)
        with context.stage("Sweeping the cell size", start, start + share):
            other = serialise(fleet, regions, cell_m * float(factor), params, context)
            rows += _trials("cell_m", other, [k], params, context)

    table = pl.DataFrame(rows, schema_overrides={"silhouette": pl.Float64})
    titles = {"k": ("the number of routes", "Routes"), "cell_m": ("the cell size", "Cell size (m)")}
    charts = [
        Chart(
            f"sweep_{x}",
            f"Silhouette by {what}",
            "line",
            table.filter(varied=x),
            x,
            "silhouette",
            axis,
            "Silhouette",
        )
        for x, (what, axis) in titles.items()
    ]
    return Table("sweep", "Sweep", table), charts


def _trials(
    varied: str, grid: GridTrips, ks: list[int], params: RouteParameters, context: Context
) -> list[dict[str, object]]:
    comparer = comparer_for(grid, params, context)
    seeding = Seeding(comparer, params, max(ks, default=1))
    rows = []
    for k in ks:
        began = time.perf_counter()
        clustering = with_k(comparer, seeding, k, params)
        rows.append(
            {
                "varied": varied,
                "k": k,
                "cell_m": grid.cell_m,
                "silhouette": route_silhouette(comparer, clustering),
                "on_route": float(clustering.fits.mean()),
                "seconds": round(time.perf_counter() - began, 3),
            }
        )
    return rows
