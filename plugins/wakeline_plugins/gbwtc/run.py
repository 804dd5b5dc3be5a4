"""One run of GBWTC, from a fleet to a result."""

from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from wakeline import Fleet, WakelineError
from wakeline.analysis import (
    SPAN,
    Flags,
    Ints,
    agreement,
    by_direction,
    describe_fairways,
    number_fairways,
    number_fairways_as_before,
    summarise,
    with_cluster_numbers,
)
from wakeline.plugin import Context, LegMapper, Result
from wakeline_plugins.gbwtc.anomalies import customs_of, judge, ranked, scored, weighed
from wakeline_plugins.gbwtc.apply_model import compare_with
from wakeline_plugins.gbwtc.assignment import Standard, extended
from wakeline_plugins.gbwtc.clustering import comparer_for, find_routes
from wakeline_plugins.gbwtc.compare import Comparer
from wakeline_plugins.gbwtc.corridors import measure_corridors
from wakeline_plugins.gbwtc.grid import choose_cell_m, serialise
from wakeline_plugins.gbwtc.metrics import closeness
from wakeline_plugins.gbwtc.outputs import LINKS, TRIP_FINDINGS, Findings
from wakeline_plugins.gbwtc.parameters import RouteParameters
from wakeline_plugins.gbwtc.regions import Regions, find_regions
from wakeline_plugins.gbwtc.route_model import learn
from wakeline_plugins.gbwtc.routes import as_before, name_routes
from wakeline_plugins.gbwtc.sweep import sweep
from wakeline_plugins.gbwtc.traffic import (
    MAX_STATIONS,
    Traffic,
    Vessels,
    choose_scale_m,
    learn_traffic,
    sample_traffic,
)
from wakeline_plugins.gbwtc.update import Clustering
from wakeline_plugins.gbwtc.verdicts import hold_against

MAX_FITTED = 100_000
"""The routes are found among this many trips at most. The others are then assigned to them."""

_TRIP_BYTES, _FITTED_BYTES, _CELL_BYTES = 1200, 2000, 60
_STATION_BYTES, _STATIONS_A_TRIP = 300, 50
_TYPICAL_RATIO = 1.1


@dataclass(frozen=True, eq=False)
class _Network:
    """All that is needed of the trips on the grid, so that their memory can go."""

    clustering: Clustering
    routes: pl.DataFrame
    members: list[Ints]
    """For each route, rows of the fleet's trips: a typical one, and a sample of the others."""
    standard: Standard
    metrics: dict[str, float]


def run(fleet: Fleet, params: RouteParameters, context: Context) -> Result:
    fleet.require_trips()
    _check_memory(fleet.trips.height, params, context)
    if params.model:
        return compare_with(params.model, fleet, params, context)
    _check(fleet, params)
    cell_m = choose_cell_m(fleet.trips, params)
    scale_m = choose_scale_m(fleet.trips, params.lane_cell_m)
    sizes = {"cell_m": cell_m, "lane_cell_m": scale_m}
    main = 0.25 if params.sweep else 1.0
    regions, fitted = find_regions(fleet.trips), _fitted(fleet, context)
    sized = params.model_copy(update=sizes)
    with context.stage("Following the traffic", 0, 0.25 * main):
        mapper = LegMapper(fleet, context, fleet.rules).bridging()
        sample = sample_traffic(mapper, scale_m)
    # Tracing keeps one core busy, so the routes are found meanwhile. A cancel does not wait for it.
    pool = ThreadPoolExecutor(1)
    tracing, vessels = pool.submit(learn_traffic, sample), sample.vessels
    pool.shutdown(wait=False)
    del sample
    network = _find(fleet, regions, fitted, cell_m, sized, 0.25 * main, 0.6 * main, context)
    with context.stage("Tracing the fairways", 0.6 * main, 0.7 * main):
        while wait([tracing], timeout=0.05).not_done:
            context.progress(0.5)
    findings, names = _describe(mapper, network, tracing.result(), vessels, scale_m, main)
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
    result = Result(
        summary=findings.summary(),
        metrics=metrics,
        parameters={"k": params.k or found, **sizes},
        trips=findings.trips.select(TRIP_FINDINGS),
        clusters=findings.routes.select("cluster", "name", "group"),
        tables=tables,
        layers=findings.layers(),
        charts=charts,
        links=LINKS,
        model=learn(network.standard, regions.centres, findings).to_model(),
        stable_clusters=True,
        names=names,
    )
    return with_cluster_numbers(result, findings.routes["number"].to_list())


def _check(fleet: Fleet, params: RouteParameters) -> None:
    if params.k and params.k > fleet.trips.height:
        raise WakelineError(
            f"{params.k} routes cannot be made of {fleet.trips.height:,} trips. "
            "Ask for fewer, or leave the number out."
        )


def _check_memory(trips: int, params: RouteParameters, context: Context) -> None:
    fitted = 0 if params.model else min(trips, MAX_FITTED)
    needed = trips * _TRIP_BYTES + fitted * (_FITTED_BYTES + params.most_cells * _CELL_BYTES)
    needed += _STATION_BYTES * min(trips * _STATIONS_A_TRIP, MAX_STATIONS)
    context.require_memory(needed, f"Finding the routes of {trips:,} trips")


def _fitted(fleet: Fleet, context: Context) -> Flags:
    count = fleet.trips.height
    if count > MAX_FITTED:
        context.warn(
            f"The routes were found among {MAX_FITTED:,} of the {count:,} trips, drawn at random, "
            "and then every trip was assigned. The rarest routes may pass for one-off trips."
        )
    return np.random.default_rng(context.seed).permutation(count) < MAX_FITTED


def _find(
    fleet: Fleet,
    regions: Regions,
    fitted: Flags,
    cell_m: float,
    params: RouteParameters,
    start: float,
    end: float,
    context: Context,
) -> _Network:
    """This fills the progress from `start` to `end`."""
    laid, found = start + 0.2 * (end - start), start + 0.85 * (end - start)
    with context.stage("Laying the trips on the grid", start, laid):
        grid = serialise(fleet, regions.only(fitted), cell_m, params, context)
        comparer = comparer_for(grid, params, context)
    with context.stage("Finding the routes", laid, found):
        clustering = find_routes(comparer, params)
    with context.stage("Assigning the trips", found, end):
        clustering = extended(fleet, regions, fitted, comparer, clustering, params)
        clustering, routes = name_routes(comparer, clustering, fleet.trips)
        sample, rows = clustering.only(fitted), np.flatnonzero(fitted)
        members: list[Ints] = [
            rows[_typical_first(route, comparer, sample)] for route in sample.members(comparer)
        ]
        return _Network(
            clustering,
            routes.hstack(fleet.trips[[route[0] for route in members]].select("trip", *SPAN)),
            members,
            Standard.of(comparer, sample, params),
            closeness(comparer, sample),
        )


def _typical_first(members: Ints, comparer: Comparer, clustering: Clustering) -> Ints:
    """The centre stands for its route unless its length is far from the usual. The distance is a
    share of the lengths, which favours a long trip. Then the nearest of a usual length does."""
    length_m = np.maximum(comparer.grid.length_m[members], 1)
    excess = np.abs(np.log(length_m / np.median(length_m))) - np.log(_TYPICAL_RATIO)
    first = np.lexsort((clustering.distance[members], np.maximum(excess, 0)))[0]
    return np.append(members[first], np.delete(members, first))


def _describe(
    mapper: LegMapper,
    network: _Network,
    traffic: Traffic,
    vessels: Vessels,
    scale_m: float,
    share: float,
) -> tuple[Findings, dict[str, str]]:
    """With the user's names for what was found before.

    This fills the last 0.3 of a `share` of the progress."""
    fleet, context = mapper.fleet, mapper.context
    clustering, either_way = network.clustering, network.standard.params.ignore_direction
    with context.stage("Looking for what is unusual", 0.7 * share, 0.95 * share):
        verdicts = hold_against(mapper, traffic, vessels, scale_m, own=True)
        vertices, passages = number_fairways(traffic.vertices, verdicts.passages)
        vertices, passages, names = number_fairways_as_before(vertices, passages, context.earlier)
        traffic, verdicts = (
            replace(traffic, vertices=vertices),
            verdicts._replace(passages=passages),
        )
        signs = weighed(verdicts.signs, vessels.kinds)
        customs = customs_of(signs)
        signs = scored(signs, customs, traffic.presence, own=True)
    with context.stage("Describing the routes", 0.95 * share, share):
        figures = summarise(fleet.trips, clustering.cluster)
        routes = network.routes.join(figures, on="cluster").sort("cluster")
        corridors, speeds = measure_corridors(fleet, network.members, either_way, context)
        lines = corridors["line"].head(routes.height)
        routes, of_routes = as_before(routes, lines, context.earlier, either_way)
        trips = ranked(judge(fleet.trips, clustering, routes, verdicts, signs))
        fairways = describe_fairways(vertices, passages, fleet.tracks)
        use = by_direction(fairways, passages, fleet.tracks)
        return Findings(
            trips, routes, corridors, speeds, traffic, customs, fairways, use
        ), names | of_routes
