"""AIS gaps under way: a vessel falls silent where, and while, others are still heard."""

from itertools import product

import numpy as np
import polars as pl
from scipy.spatial import KDTree

from wakeline.arrays import Floats
from wakeline.geo.geodesy import DEGREE_M, KNOT_MS, NAUTICAL_MILE_M, to_space
from wakeline.wording import WHO
from wakeline_plugins.traffic.events import causes
from wakeline_plugins.traffic.events.hearing import BACK_XYZ, WATER_M, Hearing, hearing_of
from wakeline_plugins.traffic.events.outages import find_outages
from wakeline_plugins.traffic.parameters import EventParameters
from wakeline_plugins.traffic.places import XYZ, cube, cubes, points_of, shared_by, with_places
from wakeline_plugins.traffic.rows import lasting, period_s, whole, with_vessels
from wakeline_plugins.traffic.shore import QUAY_M, Shore
from wakeline_plugins.traffic.survey import Survey

_MISSED_REPORTS = 5
_BERTH_M = 500.0
_SAME_BERTH_M, _HOME_M, _LAY_UP_S = 300.0, 2000.0, 3 * 3600.0
_FADE_SHARE, _FADES = 0.2, 2
_ABOUT_DEG, _LITTLE_WAY, _AHEAD_M = 120.0, 0.25, 3000.0
_SETTLING_S = 600.0


def gaps_and_outages(
    survey: Survey, stops: pl.DataFrame, params: EventParameters
) -> tuple[pl.DataFrame, pl.DataFrame]:
    parts = survey.map(hearing_of, params=params)
    hearing = Hearing(*(pl.concat(tables) for tables in zip(*parts, strict=True)))
    in_outage, outages = find_outages(hearing)
    silences = hearing.silences.with_columns(in_outage=in_outage)
    cases = silences.filter(pl.col("speed_kn") >= params.under_way_kn)
    cases = with_vessels(with_places(cases), survey.fleet)

    # Nobody fades at the start or the end of the data, or in an outage.
    first_s, last_s = period_s(survey.fleet)
    excused = silences.filter("in_outage").unpivot(
        ["start", "end"], index="track", value_name="time"
    )
    fades = hearing.fades.filter(
        pl.col("time").is_between(first_s + _SETTLING_S, last_s - _SETTLING_S)
    ).join(excused, on=["track", "time"], how="anti")
    lost, found = points_of(cases), cases.select(BACK_XYZ).to_numpy().reshape(-1, 3)
    passages = hearing.passages.group_by(XYZ).sum()
    at_edge = pl.any_horizontal(_fades_at(end, cases, fades, passages) for end in (lost, found))

    lasts_s, apart_m = pl.col("end") - pl.col("start"), pl.col("distance_m")
    made_good = apart_m / lasts_s / KNOT_MS / pl.col("speed_kn")
    came_back = (pl.col("turn_deg") > _ABOUT_DEG) & (made_good < _LITTLE_WAY)
    laid_up = (apart_m < _SAME_BERTH_M) | (apart_m < _HOME_M) & (lasts_s > _LAY_UP_S)
    berthing = Shore(cases).within(QUAY_M) | shared_by(
        cases, stops.filter("at_berth"), "track", _BERTH_M, 1
    )
    cases = cases.with_columns(
        causes.first_cause(
            (pl.col("in_outage"), causes.OUTAGE),
            (lasts_s < _MISSED_REPORTS * pl.col("usual_s"), causes.SPARSE),
            (berthing & laid_up, causes.AT_BERTH),
            (at_edge | came_back & _unheard_ahead(cases, passages), causes.NO_COVERAGE),
        ),
        explanation=pl.format(
            "{} fell silent at {} kn for {}, and was next heard {} nm away.",
            *(WHO, whole("speed_kn"), lasting(lasts_s / 60), (apart_m / NAUTICAL_MILE_M).round(1)),
        ),
        duration_min=lasts_s / 60,
        time="start",
    )
    return causes.without_repeats(cases, _HOME_M), outages


def _fades_at(
    places: Floats, cases: pl.DataFrame, fades: pl.DataFrame, passages: pl.DataFrame
) -> pl.Expr:
    """Whether other vessels too are lost or found there, on a fair share of the passages."""
    fades = fades.with_columns(cube(WATER_M))
    centres = cubes(places, WATER_M).with_columns(cases["track"]).with_row_index("case")
    around = pl.concat(
        centres.with_columns(pl.col(axis) + step for axis, step in zip(XYZ, steps, strict=True))
        for steps in product((-1, 0, 1), repeat=3)
    )
    counts = (
        around.join(passages, on=XYZ, how="left")
        .join(fades.group_by(XYZ).len("fades"), on=XYZ, how="left")
        .join(fades.group_by(*XYZ, "track").len("own"), on=[*XYZ, "track"], how="left")
        .group_by("case")
        .agg(others=pl.col("fades").sum() - pl.col("own").sum(), busiest=pl.col("len").max())
        .sort("case")
    )
    least = (_FADE_SHARE * pl.col("busiest").fill_null(0)).clip(_FADES)
    return pl.lit(counts.select(pl.col("others") >= least).to_series())


def _unheard_ahead(cases: pl.DataFrame, passages: pl.DataFrame) -> pl.Expr:
    """Whether nobody under way is ever heard where the vessel was heading."""
    lon, lat, course = cases["lon", "lat", "course"].to_numpy().T
    step_deg, course = _AHEAD_M / DEGREE_M, np.radians(course)
    lon = lon + step_deg * np.sin(course) / np.cos(np.radians(lat))
    waters = KDTree((points_of(passages) + 0.5) * WATER_M)
    ahead = to_space(lon, lat + step_deg * np.cos(course))
    return pl.lit(pl.Series(waters.query(ahead)[0] > WATER_M))
