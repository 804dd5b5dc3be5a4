"""The events as a `Result`. Each kind is a cluster, which gives it a colour and a switch."""

from collections.abc import Mapping

import polars as pl

from wakeline.plugin import Result, Table, VectorLayer
from wakeline.tracks.model import SPAN
from wakeline.wkb import as_points
from wakeline.wording import counted
from wakeline_plugins.traffic.rows import clock, timed
from wakeline_plugins.traffic.survey import Survey

GAP, LOITERING, APPROACH, RENDEZVOUS, OUTAGE = KINDS = (
    "gap",
    "loitering",
    "close approach",
    "rendezvous",
    "outage",
)
_METRICS = dict(
    zip(KINDS, ("gaps", "loitering", "approaches", "rendezvous", "outages"), strict=True)
)
_OPTIONAL = {
    **dict.fromkeys(("vessel", "name", "ship_type"), pl.String),
    **dict.fromkeys(("other_vessel", "other_name", "other_ship_type"), pl.String),
    **dict.fromkeys(("distance_m", "margin_m", "speed_kn"), pl.Float64),
    "other_track": pl.Int64,
}


def result_of(cases: Mapping[str, pl.DataFrame], survey: Survey, routine: bool) -> Result:
    every = pl.concat(_in_common(rows, kind) for kind, rows in cases.items())
    every = every.sort("time", "cluster", "track", "other_track").with_columns(
        timed("time", "start", "end"),
        pl.col("distance_m", "margin_m").round(),
        pl.col("duration_min", "speed_kn").round(1),
    )
    unusual, usual = (every.filter(pl.col("routine").is_null() == kept) for kept in (True, False))
    caused = pl.format("{} Routine: {}.", "explanation", "routine").fill_null(pl.col("explanation"))
    events = every.with_columns(explanation=caused) if routine else unusual.drop("routine")
    causes = usual.group_by("cluster", "event", cause="routine").len("cases")
    causes = causes.sort("cluster", "cases", "cause", descending=[False, True, False])

    counts = {kind: unusual.filter(event=kind).height for kind in cases}
    told = events.with_columns(about=pl.format("{}: {}", clock("time"), "explanation"))
    note = "These meet an event's definition, but have an ordinary cause."
    return Result(
        summary=_summary(counts, usual.height, routine),
        metrics={"events": unusual.height, **{_METRICS[kind]: n for kind, n in counts.items()}}
        | {"routine_cases": usual.height},
        parameters=survey.chosen,
        clusters=pl.DataFrame({"cluster": range(len(KINDS)), "name": map(str.capitalize, KINDS)}),
        tables=[
            Table("events", "Events", events),
            Table("routine", "Routine cases", causes.drop("cluster"), note),
        ],
        layers=[
            VectorLayer("trips", "Trips", survey.fleet.trips, "muted"),
            VectorLayer("events", "Tracks of the events", told, "members", label="about"),
            VectorLayer("places", "Places of the events", as_points(told), label="about"),
        ],
    )


def _in_common(cases: pl.DataFrame, kind: str) -> pl.DataFrame:
    absent = (pl.lit(None, t).alias(name) for name, t in _OPTIONAL.items() if name not in cases)
    return cases.with_columns(
        *absent, event=pl.lit(kind), cluster=pl.lit(KINDS.index(kind), pl.Int64)
    ).select(
        *("event", "time", "explanation", "vessel", "other_vessel", "duration_min", "distance_m"),
        *("lon", "lat", "name", "other_name", "ship_type", "other_ship_type", "speed_kn"),
        *("margin_m", "routine", "cluster", "other_track", *SPAN),
    )


def _summary(counts: Mapping[str, int], usual: int, listed: bool) -> str:
    found = ", ".join(f"{kind} {count:,}" for kind, count in counts.items() if count)
    opening = f"{counted(sum(counts.values()), 'event')}: {found}." if found else "No events."
    fate = (
        "listed with their causes" if listed else "left out, such as ships in company or at anchor"
    )
    return opening + f" Routine cases {fate}: {usual:,}." * bool(usual)
