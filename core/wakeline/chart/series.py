"""A chart's rows as coloured series and grids, for the window and for figures alike."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from wakeline.arrays import Floats
from wakeline.chart import palette
from wakeline.plugin.outputs import Chart
from wakeline.wording import cell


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
    series = []
    for n, ((key,), group) in enumerate(groups.items()):
        name, colour = known.get(key, (str(key), palette.CLUSTERS[n % len(palette.CLUSTERS)]))
        band = (
            (group[chart.low].to_numpy(), group[chart.high].to_numpy())
            if chart.low and chart.high
            else None
        )
        series.append(
            Series(key, name, colour, group["_x"].to_numpy(), group["_y"].to_numpy(), band, group)
        )
    return series


def grid_of(chart: Chart) -> tuple[Floats, list[str], list[str]]:
    """A heat map's values, by row and column, and the names of its columns and rows."""
    rows = chart.rows
    places, names = [], []
    for column in (rows[chart.x], rows[chart.y]):
        values = (
            column.unique().sort()
            if column.dtype.is_numeric()
            else column.unique(maintain_order=True)
        )
        places.append(
            column.replace_strict(values, range(len(values)), return_dtype=pl.Int64).to_numpy()
        )
        names.append([cell(value) for value in values])
    grid = np.full((len(names[1]), len(names[0])), np.nan)
    grid[places[1], places[0]] = rows[chart.value or chart.y].to_numpy()
    return grid, names[0], names[1]


def bar_width(series: list[Series]) -> float:
    """The room at each position, for the bars or petals of all series together."""
    places = np.unique(np.concatenate([s.x for s in series]))
    return 0.85 * float(np.diff(places).min()) if len(places) > 1 else 0.85


def petal(bearing_deg: float, length: float, width_deg: float) -> Floats:
    """The outline of one petal of a rose, with north up."""
    angles = np.radians(bearing_deg + np.linspace(-0.5, 0.5, 8) * width_deg)
    return np.vstack(([0, 0], length * np.column_stack((np.sin(angles), np.cos(angles))), [0, 0]))
