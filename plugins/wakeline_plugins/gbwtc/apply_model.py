"""Today against normal: a fleet's trips assigned to the routes of a saved model."""

from dataclasses import fields
from pathlib import Path

import numpy as np
import polars as pl
from scipy.spatial import KDTree

from wakeline import Fleet, WakelineError
from wakeline.analysis import (
    SPAN,
    agreement,
    by_direction,
    counted,
    describe_fairways,
    midpoints_of,
    with_cluster_numbers,
)
from wakeline.plugin import Context, LegMapper, Result, Table, VectorLayer
from wakeline_plugins.gbwtc.anomalies import ROUTE, judge, ranked, scored, weighed
from wakeline_plugins.gbwtc.assignment import Standard, assign_trips
from wakeline_plugins.gbwtc.outputs import LINKS, TRIP_FINDINGS, Findings
from wakeline_plugins.gbwtc.pace import with_pace
from wakeline_plugins.gbwtc.parameters import RouteParameters
from wakeline_plugins.gbwtc.regions import Regions
from wakeline_plugins.gbwtc.route_model import RouteModel, load
from wakeline_plugins.gbwtc.signs import FAST, OFF_LANE, SLOW
from wakeline_plugins.gbwtc.traffic import days_of, survey_vessels
from wakeline_plugins.gbwtc.update import Clustering
from wakeline_plugins.gbwtc.verdicts import hold_against

_UNCHARTED = 0.2  # of the trips, wholly outside the lanes


def compare_with(path: Path, fleet: Fleet, params: RouteParameters, context: Context) -> Result:
    route_model = load(path)
    _refuse_other_settings(params, route_model.params)
    traffic, scale_m = route_model.traffic, route_model.params.lane_cell_m or 0
    with context.stage("Assigning the trips to the saved routes", 0, 0.4):
        clustering = _assign(fleet, route_model, context)
    with context.stage("Looking for what is unusual", 0.4, 1):
        mapper = LegMapper(fleet, context, fleet.rules).bridging()
        vessels = survey_vessels(mapper)
        verdicts = hold_against(mapper, traffic, vessels, scale_m, own=False)
        signs = weighed(verdicts.signs, vessels.kinds)
        signs = scored(signs, route_model.customs, traffic.presence, own=False)
        trips = judge(fleet.trips, clustering, route_model.routes, verdicts, signs)
        trips = ranked(with_pace(trips, route_model.routes))
    _check_waters(trips, path, context)

    routes = _routes(route_model, trips)
    sailed = routes.filter(pl.col("trips") > 0)
    speeds = route_model.speeds.join(sailed, on="cluster", how="semi", maintain_order="left")
    fairways = describe_fairways(traffic.vertices, verdicts.passages, fleet.tracks).with_columns(
        route_model.fairways["one_way"]
    )
    use = by_direction(fairways, verdicts.passages, fleet.tracks)
    findings = Findings(
        trips, sailed, route_model.corridors, speeds, traffic, route_model.customs, fairways, use
    )
    departures = findings.departure_table("usual_speed_kn")
    paced = departures.rows.filter(pl.col("departure").is_in([FAST, SLOW]))
    metrics = findings.shares() | {"unusual_speed": paced.height / trips.height}
    if "label" in fleet.trips.columns:
        metrics |= agreement(fleet.trips["label"], clustering.nearest)
    result = Result(
        summary=_summary(findings, route_model),
        metrics=metrics,
        parameters=route_model.params.model_dump(mode="json", exclude={"model"}),
        trips=trips.select(*TRIP_FINDINGS, "pace", "usual_speed_kn"),
        clusters=routes.select("cluster", "name", "group"),
        tables=[
            departures,
            _route_table(routes),
            findings.fairway_table(),
            findings.outlier_table(),
        ],
        layers=[
            *findings.layers(),
            VectorLayer("unusual_speed", "Unusual speed", paced, "main", label="reason"),
        ],
        charts=[findings.speed_chart()] if sailed.height else [],
        links=LINKS,
        model=route_model.to_model(),  # or a run into the model's own folder would remove it
        stable_clusters=True,
        names=route_model.names,
    )
    return with_cluster_numbers(result, routes["number"].to_list())


def _refuse_other_settings(given: RouteParameters, saved: RouteParameters) -> None:
    for name, about in RouteParameters.model_fields.items():
        if name != "model" and getattr(given, name) not in (about.default, getattr(saved, name)):
            raise WakelineError(
                f"'{about.title}' has no effect on a saved model, whose routes are fixed. "
                "Leave one of the two out."
            )


def _assign(fleet: Fleet, route_model: RouteModel, context: Context) -> Clustering:
    centres = route_model.centres
    closest = KDTree(centres.outline[:, [0, -1]].mean(axis=1)).query(midpoints_of(fleet.trips))[1]
    regions = Regions(route_model.planes, fleet.trips.select(*SPAN, region=centres.region[closest]))
    # Without the tables, which the workers do not need.
    standard = Standard(*(getattr(route_model, field.name) for field in fields(Standard)))
    verdicts = assign_trips(fleet, regions, standard, route_model.routes.height > 0, context)
    return Clustering(np.arange(len(centres)), *verdicts)


def _check_waters(trips: pl.DataFrame, path: Path, context: Context) -> None:
    outside = int((trips["outside_lanes_pct"] == 100).sum())
    if outside == trips.height:
        context.warn(f"No trip touches the lanes of {path.name}. Is it a model of these waters?")
    elif outside > _UNCHARTED * trips.height:
        context.warn(
            f"{outside:,} of the trips never touch the lanes of {path.name}. The model may cover "
            "other waters, or too few days to judge them by."
        )


def _routes(route_model: RouteModel, trips: pl.DataFrame) -> pl.DataFrame:
    """The saved routes, with the `trips` and `vessels` that they have now."""
    now = trips.group_by("cluster").agg(
        trips=pl.len(),
        vessels=pl.col("vessel").n_unique(),
        speed_now_kn=pl.col("speed_kn").median().round(1),
    )
    expected = (pl.col("trips") * days_of(trips) / route_model.days).round(1)
    return (
        route_model.routes.with_columns(usual_trips=expected)
        .drop("trips", "vessels")
        .join(now, on="cluster", how="left")
        .join(route_model.corridors.select("cluster", geometry="line"), on="cluster")
        .with_columns(pl.col("trips", "vessels").fill_null(0))
        .sort("cluster")
    )


def _route_table(routes: pl.DataFrame) -> Table:
    rows = routes.select(
        pl.col("name").alias("route"),
        *("trips", "usual_trips", "vessels"),
        pl.col("speed_now_kn").alias("speed_kn"),
        pl.col("speed_kn").alias("usual_speed_kn"),
        *("slowest_kn", "fastest_kn", "length_nm", "cluster"),
        pl.col("group").alias("pair"),
        pl.col("reverse").alias("reverse_cluster"),
    )
    return Table("routes", "Routes", rows, "Usual trips are the model's, for as long a time.")


def _summary(findings: Findings, route_model: RouteModel) -> str:
    total, routed, departures = findings.trips.height, findings.count(ROUTE), findings.departures
    off, fast, slow = (departures.filter(departure=sign).height for sign in (OFF_LANE, FAST, SLOW))
    routes = counted(route_model.routes["group"].n_unique(), "saved route")
    fairways = f" {findings.on_fairways:.0%} of the distance was on the saved fairways."
    return (
        f"{routed:,} of {counted(total, 'trip')} ({routed / total:.0%}) followed "
        f"{findings.routes['group'].n_unique():,} of {routes}."
        f"{fairways if findings.fairways.height else ''} "
        f"Departures from normal: {off:,} off the lanes, {fast:,} unusually fast, "
        f"{slow:,} unusually slow and {departures.height - off - fast - slow:,} of other kinds."
    )
