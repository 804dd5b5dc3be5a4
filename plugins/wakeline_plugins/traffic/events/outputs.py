"""The events as a `Result`. Each kind is a cluster, which gives it a colour and a switch."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from wakeline import Fleet
from wakeline.analysis import SPAN, counted, reception_areas, time_text, timed
from wakeline.geo import as_points
from wakeline.plugin import Result, Table, VectorLayer
from wakeline_plugins.traffic.events.severity import severity

GAP, LOITERING, APPROACH, RENDEZVOUS, OUTAGE, DRIFTING, SUDDEN_STOP = KINDS = (
    *("gap", "loitering", "close approach", "rendezvous", "outage", "drifting", "sudden stop"),
)
_METRICS = dict(
    zip(
        KINDS,
        ("gaps", "loitering", "approaches", "rendezvous", "outages", "drifting", "sudden_stops"),
        strict=True,
    )
)
_DOTS = {"high": 9, "medium": 2, "low": 0}  # a dot's width goes by the root of this
_OPTIONAL = {
    **dict.fromkeys(("vessel", "name", "ship_type"), pl.String),
    **dict.fromkeys(("other_vessel", "other_name", "other_ship_type"), pl.String),
    **dict.fromkeys(("distance_m", "margin_m", "speed_kn"), pl.Float64),
    **dict.fromkeys(("other_track", "vessels_here", "alike_here"), pl.Int64),
}


def is_asked(kind: str, find: str) -> bool:
    return find in ("all", _METRICS[GAP if kind == OUTAGE else kind].replace("_", "-"))


def result_of(
    cases: Mapping[str, pl.DataFrame], fleet: Fleet, passages: pl.DataFrame | None, routine: bool
) -> Result:
    """`passages` tell of the reception, where gaps were looked for."""
    is_routine = pl.col("routine").is_not_null()
    every = (
        pl.concat(_in_common(rows, kind) for kind, rows in cases.items())
        .sort(is_routine, -pl.col("score").round(6), "time", "cluster", "track", "other_track")
        .with_columns(
            timed("time", "start", "end"),
            pl.col("distance_m", "margin_m").round(),
            pl.col("duration_min", "speed_kn", "score").round(1),
        )
        .with_row_index("rank", 1)
    )
    unusual, usual = every.filter(~is_routine), every.filter(is_routine)
    caused = pl.format("{} Routine: {}.", "explanation", "routine").fill_null(pl.col("explanation"))
    events = every.with_columns(explanation=caused) if routine else unusual.drop("routine")
    causes = usual.group_by("cluster", "event", cause="routine").len("cases")
    causes = causes.sort("cluster", "cases", "cause", descending=[False, True, False])

    counts = {kind: unusual.filter(event=kind).height for kind in KINDS if kind in cases}
    levels = {level: unusual.filter(severity=level).height for level in ("high", "medium", "low")}
    about = pl.format(
        "{}. {}, {}: {}",
        "rank",
        pl.col("severity").str.to_titlecase(),
        time_text("time"),
        "explanation",
    )
    told = events.with_columns(about=about, weight=pl.col("severity").replace_strict(_DOTS))
    layers = [
        VectorLayer("trips", "Trips", fleet.trips, "muted"),
        VectorLayer("events", "Tracks of the events", told, "members", label="about"),
        VectorLayer(
            "places",
            "Events: the larger, the graver",
            as_points(told),
            value="weight",
            label="about",
        ),
    ]
    if passages is not None:
        title, areas = "Reception: good is darker", reception_areas(passages)
        reception = VectorLayer("reception", title, areas, "density", "level", "about")
        layers.insert(0, replace(reception, visible=False, on_water=True))
    note = "These meet an event's definition, but have an ordinary cause."
    return Result(
        summary=_summary(unusual, levels, usual.height, routine),
        metrics={"events": unusual.height, "high": levels["high"]}
        | {_METRICS[kind]: n for kind, n in counts.items()}
        | {"routine_cases": usual.height},
        clusters=pl.DataFrame({"cluster": range(len(KINDS)), "name": map(str.capitalize, KINDS)}),
        tables=[
            Table("events", "Events", events, "The gravest come first."),
            Table("routine", "Routine cases", causes.drop("cluster"), note),
        ],
        layers=layers,
        stable_clusters=True,
    )


def _in_common(cases: pl.DataFrame, kind: str) -> pl.DataFrame:
    absent = (pl.lit(None, t).alias(name) for name, t in _OPTIONAL.items() if name not in cases)
    return cases.with_columns(
        *absent, event=pl.lit(kind), cluster=pl.lit(KINDS.index(kind), pl.Int64)
    ).select(
        severity().alias("severity"),
        *("event", "time", "explanation", "vessel", "other_vessel", "duration_min", "distance_m"),
        *("lon", "lat", "name", "other_name", "ship_type", "other_ship_type", "speed_kn"),
        *("margin_m", "score", "vessels_here", "alike_here", "routine", "cluster", "other_track"),
        *SPAN,
    )


def _summary(events: pl.DataFrame, levels: Mapping[str, int], usual: int, listed: bool) -> str:
    fate = "listed with their causes" if listed else "left out, such as ships at anchor or at work"
    rest = f" Routine cases {fate}: {usual:,}." if usual else ""
    if events.is_empty():
        return "No events." + rest
    found = ", ".join(f"{count:,} {level}" for level, count in levels.items() if count)
    return (
        f"{counted(events.height, 'event')}, by severity: {found}. "
        f"The gravest: {events['explanation'][0]}{rest}"
    )
