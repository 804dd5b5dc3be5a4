"""One run of GBWTC, from a fleet to a result."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from wakeline import Fleet, WakelineError
from wakeline.arrays import Flags, Ints
from wakeline.cluster.scores import agreement
from wakeline.cluster.summary import summarise
from wakeline.plugin import Context, Result
from wakeline.tracks.model import SPAN
from wakeline_plugins.gbwtc import lanes
from wakeline_plugins.gbwtc.assignment import Standard, extended
from wakeline_plugins.gbwtc.closeness import closeness
from wakeline_plugins.gbwtc.clustering import comparer_for, find_routes
from wakeline_plugins.gbwtc.corridors import survey
from wakeline_plugins.gbwtc.grid import choose_cell_m, serialise
from wakeline_plugins.gbwtc.normal import learn
from wakeline_plugins.gbwtc.outputs import TRIP_FINDINGS, Findings
from wakeline_plugins.gbwtc.parameters import RouteParameters
from wakeline_plugins.gbwtc.regions import Regions, find_regions
from wakeline_plugins.gbwtc.routes import name_routes
from wakeline_plugins.gbwtc.status import judge
from wakeline_plugins.gbwtc.sweep import sweep
from wakeline_plugins.gbwtc.today import compare_with
from wakeline_plugins.gbwtc.update import Clustering

MOST_FITTED = 100_000
"""The routes are found among this many trips at most. The others are then assigned to them."""

_TRIP_BYTES, _FITTED_BYTES, _CELL_BYTES = 700, 2000, 60


@dataclass(frozen=True, eq=False)
class _Network:
    """All that is needed of the trips on the grid, so that their memory can go."""

    clustering: Clustering
    routes: pl.DataFrame
    members: list[Ints]
    """For each route, rows of the fleet's trips: its centre, and a sample of the others."""
    standard: Standard
    metrics: dict[str, float]


def run(fleet: Fleet, params: RouteParameters, context: Context) -> Result:
    fleet.require_trips()
    _check_memory(fleet.trips.height, params, context)
    if params.model:
        return compare_with(params.model, fleet, params, context)
    _check(fleet, params)
    cell_m = choose_cell_m(fleet.trips, params)
    lane_grid = lanes.choose_lane_grid(fleet.trips, params.lane_cell_m)
    sizes = {"cell_m": cell_m, "lane_cell_m": lane_grid.cell_m}
    main = 0.25 if params.sweep else 1.0
    regions, fitted = find_regions(fleet.trips), _fitted(fleet, context)
    sized = params.model_copy(update=sizes)
    network = _find(fleet, regions, fitted, cell_m, sized, main, context)
    with context.stage("Describing the routes and lanes", 0.7 * main, main):
        findings = _describe(fleet, network, lane_grid, context)
        metrics = findings.shares() | network.metrics
        if "label" in fleet.trips.columns:
            metrics |= agreement(fleet.trips["label"], network.clustering.nearest)

    found = findings.routes.height
    if params.k and found < params.k:
        context.warn(f"Only {found} of the {params.k} routes asked for have enough distinct trips.")
    tables, charts = findings.tables(), [findings.speed_chart()] if found else []
    if params.sweep:
        with context.stage("Sweeping", main, 1):
            table, more = sweep(fleet, regions.only(fitted), cell_m, max(found, 1), params, context)
        tables, charts = [*tables, table], charts + more
    return Result(
        summary=findings.summary(),
        metrics=metrics,
        parameters={"k": params.k or found, **sizes},
        trips=findings.trips.select(TRIP_FINDINGS),
        clusters=findings.routes.select("cluster", "name", "group"),
        tables=tables,
        layers=findings.layers(),
        charts=charts,
        model=learn(network.standard, regions.centres, findings).to_model(),
    )


def _check(fleet: Fleet, params: RouteParameters) -> None:
    if params.k and params.k > fleet.trips.height:
        raise WakelineError(
            f"{params.k} routes cannot be made of {fleet.trips.height:,} trips. "
            "Ask for fewer, or leave the number out."
        )


def _check_memory(trips: int, params: RouteParameters, context: Context) -> None:
    fitted = 0 if params.model else min(trips, MOST_FITTED)
    needed = trips * _TRIP_BYTES + fitted * (_FITTED_BYTES + params.most_cells * _CELL_BYTES)
    context.require_memory(needed, f"Finding the routes of {trips:,} trips")


def _fitted(fleet: Fleet, context: Context) -> Flags:
    count = fleet.trips.height
    if count > MOST_FITTED:
        context.warn(
            f"The routes were found among {MOST_FITTED:,} of the {count:,} trips, drawn at random, "
            "and then every trip was assigned. The rarest routes may pass for one-off trips."
        )
    return np.random.default_rng(context.seed).permutation(count) < MOST_FITTED


def _find(
    fleet: Fleet,
    regions: Regions,
    fitted: Flags,
    cell_m: float,
    params: RouteParameters,
    share: float,
    context: Context,
) -> _Network:
    """This fills the first 0.7 of a `share` of the progress."""
    with context.stage("Laying the trips on the grid", 0, 0.15 * share):
        grid = serialise(fleet, regions.only(fitted), cell_m, params, context)
        comparer = comparer_for(grid, params, context)
    with context.stage("Finding the routes", 0.15 * share, 0.6 * share):
        clustering = find_routes(comparer, params)
    with context.stage("Assigning the trips", 0.6 * share, 0.7 * share):
        clustering = extended(fleet, regions, fitted, comparer, clustering, params)
        clustering, routes = name_routes(comparer, clustering)
        sample, rows = clustering.only(fitted), np.flatnonzero(fitted)
        return _Network(
            clustering,
            routes.hstack(fleet.trips[rows[sample.centres]].select("trip", *SPAN)),
            [rows[route] for route in sample.members(comparer)],
            Standard.of(comparer, sample, params),
            closeness(comparer, sample),
        )


def _describe(fleet: Fleet, network: _Network, grid: lanes.LaneGrid, context: Context) -> Findings:
    clustering, either_way = network.clustering, network.standard.params.ignore_direction
    traffic = lanes.count_traffic(fleet, grid, clustering.fits, context)
    cells = lanes.lanes_of(traffic, own_vessels=1)["cell"]
    straying = lanes.measure_straying(fleet, grid, cells, clustering.fits, context)
    figures = summarise(fleet.trips, clustering.cluster)
    routes = network.routes.join(figures, on="cluster").sort("cluster")
    corridors, speeds = survey(fleet, network.members, either_way, context)
    trips = judge(fleet.trips, clustering, routes, straying, grid)
    return Findings(trips, routes, corridors, speeds, grid, traffic)
