"""One run of `zones`, from a fleet to a result."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
import shapely

from wakeline import Fleet, WakelineError
from wakeline.plugin import Context, Result
from wakeline.wkb import wkb_of
from wakeline_plugins.traffic.cuts import Edges
from wakeline_plugins.traffic.legs import Legs
from wakeline_plugins.traffic.parameters import ZoneParameters
from wakeline_plugins.traffic.rows import period_s, warn_of_unused, with_vessels
from wakeline_plugins.traffic.shapes import whole_polygons
from wakeline_plugins.traffic.stops import stops_of
from wakeline_plugins.traffic.survey import Survey
from wakeline_plugins.traffic.zones.berths import find_places
from wakeline_plugins.traffic.zones.occupancy import choose_steps, occupancy_of
from wakeline_plugins.traffic.zones.outputs import Findings
from wakeline_plugins.traffic.zones.speeding import with_speeds
from wakeline_plugins.traffic.zones.visits import visits_of


def run(fleet: Fleet, params: ZoneParameters, context: Context) -> Result:
    if params.speed_limit_kn and not params.zones:
        raise WakelineError("A speed limit needs zones. Draw one, or give a file with --zones.")
    survey, period = Survey.of(fleet, params, context, params.silence_h), period_s(fleet)
    choose_steps(period, len(params.zones or ()), params.step_min)  # refuses before the work
    stops = None
    with context.stage("Finding the visits", 0, 0.9):
        if params.zones:
            zones, visits = _in_polygons(params.zones, survey, params)
        else:
            zones, stops = find_places(pl.concat(survey.map(stops_of)))
            stops = with_vessels(stops, fleet).join(zones["shape", "zone"], on="shape", how="left")
            visits = stops.drop_nulls("shape")
    if params.zones:
        warn_of_unused(zones.join(visits, on="shape", how="anti")["zone"], "enters", context)
    with context.stage("Counting them", 0.9, 1):
        visits = visits.filter(pl.col("end") - pl.col("start") >= 60 * params.least_dwell_min)
        steps = choose_steps(period, zones.height, params.step_min)
        occupancy = occupancy_of(visits, steps, period)
        findings = Findings(zones, visits, stops, occupancy, steps, params.speed_limit_kn)
        return Result(
            summary=findings.summary(),
            metrics=findings.metrics(),
            parameters=survey.chosen | {"step_min": float(steps[1] - steps[0]) / 60},
            tables=findings.tables(),
            layers=findings.layers(),
            charts=findings.charts(),
        )


def _in_polygons(
    given: Mapping[str, str], survey: Survey, params: ZoneParameters
) -> tuple[pl.DataFrame, pl.DataFrame]:
    named = whole_polygons(given, survey.context)
    shapes = np.array(list(named.values()))
    found = survey.map(
        _visits_part,
        zones=shapes,
        edges=Edges.of(shapely.boundary(shapes)),
        steady=params.steady,
        limit_kn=params.speed_limit_kn,
    )
    zones = pl.DataFrame(
        {"shape": range(len(named)), "zone": list(named), "geometry": wkb_of(shapes)}
    )
    visits = with_vessels(pl.concat(found), survey.fleet)
    return zones, visits.join(zones["shape", "zone"], on="shape")


def _visits_part(legs: Legs, limit_kn: float | None, **where: Any) -> pl.DataFrame:
    return with_speeds(visits_of(legs, **where), legs, limit_kn)
