"""Today against normal: a fleet's trips assigned to the routes of a saved model."""

from dataclasses import fields
from pathlib import Path

import numpy as np
import polars as pl
from scipy.spatial import KDTree

from wakeline import Fleet, WakelineError
from wakeline.analysis.fairways.use import by_direction, describe
from wakeline.cluster.scores import agreement
from wakeline.plugin import Context, Result, Table, VectorLayer
from wakeline.plugin.leg_mapper import LegMapper
from wakeline.tracks.model import SPAN
from wakeline.tracks.trips import midpoints_of
from wakeline.wording import counted
from wakeline_plugins.gbwtc.anomalies import ROUTE, judge, ranked, scored, weighed
from wakeline_plugins.gbwtc.assignment import Standard, assign_trips
from wakeline_plugins.gbwtc.outputs import LINKS, TRIP_FINDINGS, Findings
from wakeline_plugins.gbwtc.pace import with_pace
from wakeline_plugins.gbwtc.parameters import RouteParameters
from wakeline_plugins.gbwtc.regions import Regions
from wakeline_plugins.gbwtc.route_model import Normal, load
from wakeline_plugins.gbwtc.signs import FAST, OFF_LANE, SLOW
from wakeline_plugins.gbwtc.traffic import days_of, survey_vessels
from wakeline_plugins.gbwtc.update import Clustering
from wakeline_plugins.gbwtc.verdicts import hold_against

_UNCHARTED = 0.2  # of the trips, wholly outside the lanes


def compare_with(path: Path, fleet: Fleet, params: RouteParameters, context: Context) -> Result:
    normal = load(path)
    _refuse_other_settings(params, normal.params)
    traffic, scale_m = normal.traffic, normal.params.lane_cell_m or 0
    with context.stage("Assigning the trips to the saved routes", 0, 0.4):
        clustering = _assign(fleet, normal, context)
    with context.stage("Looking for what is unusual", 0.4, 1):
        mapper = LegMapper(fleet, context, fleet.rules).bridging()
        vessels = survey_vessels(mapper)
        verdicts = hold_against(mapper, traffic, vessels, scale_m, own=False)
        signs = weighed(verdicts.signs, vessels.kinds)
        signs = scored(signs, normal.customs, traffic.presence, own=False)
        trips = judge(fleet.trips, clustering, normal.routes, verdicts, signs)
        trips = ranked(with_pace(trips, normal.routes))
    _check_waters(trips, path, context)

    routes = _routes(normal, trips)
    sailed = routes.filter(pl.col("trips") > 0)
    speeds = normal.speeds.join(sailed, on="cluster", how="semi", maintain_order="left")
    fairways = describe(traffic.vertices, verdicts.passages, fleet.tracks).with_columns(
        normal.fairways["one_way"]
    )
    use = by_direction(fairways, verdicts.passages, fleet.tracks)
    findings = Findings(
        trips, sailed, normal.corridors, speeds, traffic, normal.customs, fairways, use
    )
    departures = findings.departure_table("usual_speed_kn")
    paced = departures.rows.filter(pl.col("departure").is_in([FAST, SLOW]))
    metrics = findings.shares() | {"unusual_speed": paced.height / trips.height}
    if "label" in fleet.trips.columns:
        metrics |= agreement(fleet.trips["label"], clustering.nearest)
    return Result(
        summary=_summary(findings, normal),
        metrics=metrics,
        parameters=normal.params.model_dump(mode="json", exclude={"model"}),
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
        model=normal.to_model(),  # or a run into the model's own folder would remove it
    )


def _refuse_other_settings(given: RouteParameters, saved: RouteParameters) -> None:
    for name, about in RouteParameters.model_fields.items():
        if name != "model" and getattr(given, name) not in (about.default, getattr(saved, name)):
            raise WakelineError(
                f"'{about.title}' has no effect on a saved model, whose routes are fixed. "
                "Leave one of the two out."
            )


def _assign(fleet: Fleet, normal: Normal, context: Context) -> Clustering:
    centres = normal.centres
    closest = KDTree(centres.outline[:, [0, -1]].mean(axis=1)).query(midpoints_of(fleet.trips))[1]
    regions = Regions(normal.planes, fleet.trips.select(*SPAN, region=centres.region[closest]))
    # Without the tables, which the workers do not need.
    standard = Standard(*(getattr(normal, field.name) for field in fields(Standard)))
    verdicts = assign_trips(fleet, regions, standard, normal.routes.height > 0, context)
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


def _routes(normal: Normal, trips: pl.DataFrame) -> pl.DataFrame:
    """The saved routes, with the `trips` and `vessels` that they have now."""
    now = trips.group_by("cluster").agg(
        trips=pl.len(),
        vessels=pl.col("vessel").n_unique(),
        speed_now_kn=pl.col("speed_kn").median().round(1),
    )
    expected = (pl.col("trips") * days_of(trips) / normal.days).round(1)
    return (
        normal.routes.with_columns(usual_trips=expected)
        .drop("trips", "vessels")
        .join(now, on="cluster", how="left")
        .join(normal.corridors.select("cluster", geometry="line"), on="cluster")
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


def _summary(findings: Findings, normal: Normal) -> str:
    total, routed, departures = findings.trips.height, findings.count(ROUTE), findings.departures
    off, fast, slow = (departures.filter(departure=sign).height for sign in (OFF_LANE, FAST, SLOW))
    routes = counted(normal.routes["group"].n_unique(), "saved route")
    fairways = f" {findings.on_fairways:.0%} of the distance was on the saved fairways."
    return (
        f"{routed:,} of {counted(total, 'trip')} ({routed / total:.0%}) followed "
        f"{findings.routes['group'].n_unique():,} of {routes}."
        f"{fairways if findings.fairways.height else ''} "
        f"Departures from normal: {off:,} off the lanes, {fast:,} unusually fast, "
        f"{slow:,} unusually slow and {departures.height - off - fast - slow:,} of other kinds."
    )
