"""A chart's rows as coloured series, for the window and for figures alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from wakeline.arrays import Floats
from wakeline.render import palette
from wakeline.results.outputs import Chart


@dataclass(frozen=True, eq=False)
class Series:
    key: object
    name: str
    colour: str
    x: Floats
    y: Floats
    band: tuple[Floats, Floats] | None
    rows: pl.DataFrame


def axis_of(column: pl.Series) -> tuple[Floats, list[str] | None]:
    """A column as positions on an axis and, unless it is numeric, the name of each position."""
    if column.dtype.is_numeric():
        return column.cast(pl.Float64).to_numpy(), None
    text = column.cast(pl.String).fill_null("")
    names = text.unique(maintain_order=True).to_list()
    return text.replace_strict(names, range(len(names)), return_dtype=pl.Float64).to_numpy(), names


def series_of(chart: Chart, legend: pl.DataFrame) -> list[Series]:
    """Series by `cluster` take their names and colours from the legend."""
    known = (
        {c: look for c, *look in legend.select("cluster", "name", "colour").rows()}
        if chart.series == "cluster"
        else {}
    )
    rows = chart.rows.with_columns(
        _x=axis_of(chart.rows[chart.x])[0], _y=axis_of(chart.rows[chart.y])[0]
    )
    groups = rows.partition_by(chart.series, as_dict=True) if chart.series else {("",): rows}
    if chart.series == "cluster":
        groups = dict(sorted(groups.items(), key=lambda group: (group[0][0] is None, group[0])))
    series = []
    for n, ((key,), group) in enumerate(groups.items()):
        name, colour = known.get(key, (str(key), palette.CLUSTERS[n % len(palette.CLUSTERS)]))
        band = (
            (group[chart.low].to_numpy(), group[chart.high].to_numpy())
            if chart.low and chart.high
            else None
        )
        x, y = group["_x"].to_numpy(), group["_y"].to_numpy()
        if chart.kind == "trace" and chart.series:
            # Each colour runs on to the next one's first point, so that the line is whole.
            own = pl.col(chart.series).eq_missing(key)
            x = rows["_x"].to_numpy()
            y = rows.select(pl.when(own | own.shift()).then("_y")).to_series().to_numpy()
        series.append(Series(key, name, colour, x, y, band, group))
    return series


def lies_flat(chart: Chart) -> bool:
    return chart.kind == "bar" and not chart.rows[chart.y].dtype.is_numeric()


def shared_range(
    chart: Chart, charts: Sequence[Chart], axis: Literal["x", "y"]
) -> tuple[float, float] | None:
    """The range of all the panels whose axis has this one's title, if there are several."""
    title = getattr(chart, f"{axis}_title")
    columns = [
        other.rows[getattr(other, axis)]
        for other in charts
        if getattr(other, f"{axis}_title") == title and other.kind == chart.kind
    ]
    if not title or len(columns) < 2 or not all(column.dtype.is_numeric() for column in columns):
        return None
    values = np.concatenate([axis_of(column)[0] for column in columns])
    from_zero = axis == "y" and chart.kind in ("bar", "trace")
    values = np.append(values[np.isfinite(values)], [0.0] * from_zero)
    if not len(values) or not (margin := 0.03 * np.ptp(values)):
        return None
    return values.min() - margin * bool(values.min() or not from_zero), values.max() + margin


def bar_width(places: Floats) -> float:
    """The room at each place, for the bars or petals of all series together."""
    places = np.unique(places)
    return 0.85 * float(np.diff(places).min()) if len(places) > 1 else 0.85


def bars_of(chart: Chart, series: Sequence[Series], n: int) -> tuple[Floats, Floats, float]:
    """The places, lengths and width of the `n`th series' bars, beside those of the others."""
    sides = [(s.y, s.x) if lies_flat(chart) else (s.x, s.y) for s in series]
    width = bar_width(np.concatenate([places for places, _ in sides])) / len(series)
    return sides[n][0] + (n - (len(series) - 1) / 2) * width, sides[n][1], width


def petal(bearing_deg: float, length: float, width_deg: float) -> Floats:
    """The outline of one petal of a rose, with north up."""
    angles = np.radians(bearing_deg + np.linspace(-0.5, 0.5, 8) * width_deg)
    return np.vstack(([0, 0], length * np.column_stack((np.sin(angles), np.cos(angles))), [0, 0]))
