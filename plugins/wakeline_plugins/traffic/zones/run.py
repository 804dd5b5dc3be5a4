"""One run of `zones`, from a fleet to a result."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
import shapely

from wakeline import Fleet, WakelineError
from wakeline.analysis import (
    ANCHORAGE,
    BERTH,
    Legs,
    find_places,
    judge_stops,
    number_as_before,
    stops_of,
)
from wakeline.geo import shapes_of, wkb_of
from wakeline.plugin import Context, LegMapper, Result
from wakeline_plugins.traffic.intersections import Edges
from wakeline_plugins.traffic.parameters import ZoneParameters
from wakeline_plugins.traffic.shapes import whole_polygons
from wakeline_plugins.traffic.silences import mapper_for, unjudged
from wakeline_plugins.traffic.tables import warn_of_unused, with_vessels
from wakeline_plugins.traffic.zones.occupancy import choose_steps, occupancy_of
from wakeline_plugins.traffic.zones.outputs import Findings
from wakeline_plugins.traffic.zones.speeding import with_speeds
from wakeline_plugins.traffic.zones.visits import visits_of


def run(fleet: Fleet, params: ZoneParameters, context: Context) -> Result:
    if params.speed_limit_kn and not params.zones:
        raise WakelineError("A speed limit needs zones. Draw one, or give a file with `zones`.")
    period = fleet.period_s
    choose_steps(period, len(params.zones or ()), params.step_min)  # refuses before the work
    stops, names = None, dict[str, str]()
    with context.stage("Finding the visits", 0, 0.9):
        mapper = mapper_for(fleet, params, context, 3600 * params.silence_h)
        if params.zones:
            zones, visits = _in_polygons(params.zones, mapper, params)
        else:
            zones, stops = find_places(judge_stops(pl.concat(mapper.map(stops_of))))
            zones, names = _as_before(zones, context)
            stops = with_vessels(stops, fleet).join(zones["shape", "zone"], on="shape", how="left")
            visits = stops.drop_nulls("shape")
    if params.zones:
        warn_of_unused(zones.join(visits, on="shape", how="anti")["zone"], "enters", context)
    with context.stage("Counting them", 0.9, 1):
        visits = visits.filter(pl.col("end") - pl.col("start") >= 60 * params.least_dwell_min)
        steps = choose_steps(period, zones.height, params.step_min)
        occupancy = occupancy_of(visits, steps, period)
        findings = Findings(zones, visits, stops, occupancy, steps, params.speed_limit_kn)
        silences, of_silences = unjudged(mapper)
        return Result(
            summary=findings.summary() + of_silences,
            metrics=findings.metrics() | silences,
            parameters={"step_min": float(steps[1] - steps[0]) / 60},
            tables=findings.tables(),
            layers=findings.layers(),
            charts=findings.charts(),
            names=names,
        )


def _as_before(zones: pl.DataFrame, context: Context) -> tuple[pl.DataFrame, dict[str, str]]:
    """Berths and anchorages keep the numbers and the user's names that they had."""
    earlier = [result for result in context.earlier if not result.parameters.get("zones")]
    labels, names = zones["zone"].clone(), dict[str, str]()
    for kind in (BERTH, ANCHORAGE) if earlier else ():
        own, word = (zones["kind"] == kind).arg_true(), kind.capitalize()
        numbers, named = number_as_before(
            shapes_of(zones[own]), word, earlier, "zones", pl.col("zone")
        )
        labels.scatter(own, pl.Series([f"{word} {number}" for number in numbers], dtype=pl.String))
        names |= named
    return zones.with_columns(labels), names


def _in_polygons(
    given: Mapping[str, str], mapper: LegMapper, params: ZoneParameters
) -> tuple[pl.DataFrame, pl.DataFrame]:
    named = whole_polygons(given, mapper.context)
    shapes = np.array(list(named.values()))
    found = mapper.map(
        _visits_part,
        zones=shapes,
        edges=Edges.of(shapely.boundary(shapes)),
        steady=params.steady,
        limit_kn=params.speed_limit_kn,
    )
    zones = pl.DataFrame(
        {"shape": range(len(named)), "zone": list(named), "geometry": wkb_of(shapes)}
    )
    visits = with_vessels(pl.concat(found), mapper.fleet)
    return zones, visits.join(zones["shape", "zone"], on="shape")


def _visits_part(legs: Legs, limit_kn: float | None, **where: Any) -> pl.DataFrame:
    return with_speeds(visits_of(legs, **where), legs, limit_kn)
