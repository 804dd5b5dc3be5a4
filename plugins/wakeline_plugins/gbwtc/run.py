"""One run of GBWTC, from a fleet to a result."""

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
from wakeline_plugins.gbwtc.compare import Comparer
from wakeline_plugins.gbwtc.corridors import survey
from wakeline_plugins.gbwtc.grid import choose_cell_m, serialise
from wakeline_plugins.gbwtc.normal import learn
from wakeline_plugins.gbwtc.outputs import TRIP_FINDINGS, Findings
from wakeline_plugins.gbwtc.parameters import RouteParameters
from wakeline_plugins.gbwtc.regions import find_regions
from wakeline_plugins.gbwtc.routes import name_routes
from wakeline_plugins.gbwtc.status import judge
from wakeline_plugins.gbwtc.sweep import sweep
from wakeline_plugins.gbwtc.today import compare_with
from wakeline_plugins.gbwtc.update import Clustering

MOST_FITTED = 100_000
"""The routes are found among this many trips at most. The others are then assigned to them."""

_TRIP_BYTES, _FITTED_BYTES, _CELL_BYTES = 700, 2000, 60


def run(fleet: Fleet, params: RouteParameters, context: Context) -> Result:
    fleet.require_trips()
    _check_memory(fleet.trips.height, params, context)
    if params.model:
        return compare_with(params.model, fleet, params, context)
    _check(fleet, params)
    cell_m = choose_cell_m(fleet.trips, params)
    lane_grid = lanes.choose_lane_grid(fleet.trips, params.lane_cell_m)
    main = 0.25 if params.sweep else 1.0

    with context.stage("Laying the trips on the grid", 0, 0.15 * main):
        regions, fitted = find_regions(fleet.trips), _fitted(fleet, context)
        grid = serialise(fleet, regions.only(fitted), cell_m, params, context)
        comparer = comparer_for(grid, params, context)
    with context.stage("Finding the routes", 0.15 * main, 0.6 * main):
        clustering = find_routes(comparer, params)
    with context.stage("Assigning the trips", 0.6 * main, 0.7 * main):
        clustering = extended(fleet, regions, fitted, comparer, clustering, params)
        clustering, routes = name_routes(comparer, clustering)
    with context.stage("Describing the routes and lanes", 0.7 * main, main):
        findings = _describe(fleet, fitted, comparer, clustering, routes, lane_grid)
        metrics = findings.shares() | closeness(comparer, clustering.only(fitted))
        if "label" in fleet.trips.columns:
            metrics |= agreement(fleet.trips["label"], clustering.nearest)

    found = findings.routes.height
    if params.k and found < params.k:
        context.warn(f"Only {found} of the {params.k} routes asked for have enough distinct trips.")
    tables, charts = findings.tables(), [findings.speed_chart()] if found else []
    if params.sweep:
        with context.stage("Sweeping", main, 1):
            table, more = sweep(fleet, regions.only(fitted), grid, max(found, 1), params, context)
        tables, charts = [*tables, table], charts + more
    sizes = {"cell_m": cell_m, "lane_cell_m": lane_grid.cell_m}
    standard = Standard.of(comparer, clustering.only(fitted), params.model_copy(update=sizes))
    return Result(
        summary=findings.summary(),
        metrics=metrics,
        parameters={"k": params.k or found, **sizes},
        trips=findings.trips.select(TRIP_FINDINGS),
        clusters=findings.routes.select("cluster", "name", "group"),
        tables=tables,
        layers=findings.layers(),
        charts=charts,
        model=learn(standard, regions.centres, findings).to_model(),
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


def _describe(
    fleet: Fleet,
    fitted: Flags,
    comparer: Comparer,
    clustering: Clustering,
    routes: pl.DataFrame,
    grid: lanes.LaneGrid,
) -> Findings:
    context, on_route, rows = comparer.context, clustering.fits, np.flatnonzero(fitted)
    traffic = lanes.count_traffic(fleet, grid, on_route, context)
    cells = lanes.lanes_of(traffic, own_vessels=1)["cell"]
    straying = lanes.measure_straying(fleet, grid, cells, on_route, context)
    routes = pl.concat(
        [routes, fleet.trips[rows[clustering.centres]].select("trip", *SPAN)], how="horizontal"
    )
    routes = routes.join(summarise(fleet.trips, clustering.cluster), on="cluster").sort("cluster")
    members: list[Ints] = [rows[route] for route in clustering.only(fitted).members(comparer)]
    corridors, speeds = survey(fleet, members, comparer.either_way, context)
    trips = judge(fleet.trips, clustering, routes, straying, grid)
    return Findings(trips, routes, corridors, speeds, grid, traffic)
