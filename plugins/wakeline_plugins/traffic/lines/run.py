"""One run of `passage-lines`, from a fleet to a result."""

import numpy as np
import polars as pl

from wakeline import Fleet, WakelineError
from wakeline.analysis import SPAN, WHO, counted, time_text, timed
from wakeline.geo import as_points, wkb_of
from wakeline.plugin import Context, Result, Table, VectorLayer
from wakeline_plugins.traffic.intersections import Edges
from wakeline_plugins.traffic.lines.counts import (
    breakdowns,
    panels,
    recorded_times,
    slots_of,
    totals,
)
from wakeline_plugins.traffic.lines.crossings import crossings_of, directions_of
from wakeline_plugins.traffic.parameters import LineParameters
from wakeline_plugins.traffic.shapes import Shapes, whole_lines
from wakeline_plugins.traffic.silences import estimated_sentence, mapper_for, unjudged
from wakeline_plugins.traffic.tables import VESSEL, warn_of_unused, with_vessels

_TOLD_LINES = 3


def run(fleet: Fleet, params: LineParameters, context: Context) -> Result:
    if not params.lines:
        raise WakelineError("There is no line to count at. Draw one, or give it with `lines`.")
    lines = whole_lines(params.lines)
    edges = Edges.of(np.array(list(lines.values())))
    with context.stage("Finding the crossings", 0, 1):
        mapper = mapper_for(fleet, params, context)
        found = pl.concat(mapper.map(crossings_of, edges=edges, steady=params.steady))
        recorded = recorded_times(mapper.map(slots_of), params.local_time)

    ways = _ways(lines, edges)
    crossings = _crossings(with_vessels(found, fleet).join(ways, on=["shape", "leftward"]))
    first_s, last_s = fleet.period_s
    counts = totals(crossings, ways, (last_s - first_s) / 86_400)
    tables = breakdowns(crossings, ways, recorded, params.local_time)
    about = _about(counts)
    warn_of_unused(about.filter(crossings=0)["line"], "crosses", context)

    shapes = about.with_columns(wkb_of(edges.outlines))
    told = pl.format("{}: {} at {} kn, {}", WHO, "direction", "speed_kn", time_text("time"))
    points = as_points(crossings.with_columns(about=told))
    silences, of_silences = unjudged(mapper)
    figures = {"crossings": crossings.height, "vessels": crossings["vessel"].n_unique()}
    return Result(
        summary=_summary(crossings, about) + of_silences,
        metrics=figures | {"estimated": int(crossings["estimated"].sum())} | silences,
        tables=[
            Table("lines", "Lines", counts, "Distances run from the line's first point."),
            Table("crossings", "Crossings", crossings),
            *tables,
        ],
        layers=[
            VectorLayer("crossings", "Crossings", points, "muted", label="about", visible=False),
            VectorLayer(
                "lines", "Passage lines", shapes, label="about", key="line", members="crossings"
            ),
        ],
        charts=panels(tables, crossings, params.local_time),
    )


def _ways(lines: Shapes, edges: Edges) -> pl.DataFrame:
    """A row for each line and direction."""
    lengths_m = edges.extent_m(np.arange(len(lines)))[1]
    rows = [
        (shape, name, direction, leftward, lengths_m[shape])
        for shape, (name, line) in enumerate(lines.items())
        for direction, leftward in sorted(zip(directions_of(line), (True, False), strict=True))
    ]
    return pl.DataFrame(rows, ["shape", "line", "direction", "leftward", "length_m"], orient="row")


def _crossings(found: pl.DataFrame) -> pl.DataFrame:
    return (
        found.sort("time", "shape", "track")
        .with_columns(
            timed("time", "start", "end"),
            pl.col("along_m").round(1),
            along_pct=(100 * pl.col("along_m") / pl.col("length_m")).round(2),
        )
        .select(
            *("line", "time", "direction", *VESSEL, "trip", "speed_kn", "course"),
            *("along_m", "along_pct", "lon", "lat", "estimated", *SPAN),
        )
    )


def _about(counts: pl.DataFrame) -> pl.DataFrame:
    each = pl.format("{} {}", "crossings", "direction").str.join(" and ")
    lines = counts.group_by("line", maintain_order=True).agg(pl.col("crossings").sum(), about=each)
    return lines.with_columns(about=pl.format("{}: {}", "line", "about"))


def _summary(crossings: pl.DataFrame, about: pl.DataFrame) -> str:
    vessels = counted(crossings["vessel"].n_unique(), "vessel")
    busiest = about.filter(pl.col("crossings") > 0).sort("crossings", "line", descending=True)
    return " ".join(
        [
            f"{counted(crossings.height, 'crossing')} of {counted(about.height, 'line')}, "
            f"by {vessels}.{estimated_sentence(int(crossings['estimated'].sum()))}",
            *(f"{text}." for text in busiest["about"].head(_TOLD_LINES)),
        ]
    )
