"""A heat map's rows as a grid with a colour scale, for the window and for figures alike."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from wakeline.arrays import Floats, Ints
from wakeline.formatting import cell
from wakeline.render import palette
from wakeline.results.outputs import Chart

_MAX_WRITTEN = 200
_DECADES = 4


@dataclass(frozen=True)
class Side:
    """An axis of cells. Evenly spaced floats keep their scale; others are named."""

    low: float
    high: float
    names: list[str] | None


@dataclass(frozen=True, eq=False)
class Grid:
    values: Floats
    """By row and column, on the colour scale."""
    x: Side
    y: Side
    colours: tuple[str, ...]
    levels: tuple[float, float]
    ticks: list[tuple[float, str]] | None
    """Of a logarithmic scale."""

    def written(self) -> list[tuple[float, float, str, str]]:
        """In a small grid, each cell's place, its value, and a colour that shows against it."""
        if self.values.size > _MAX_WRITTEN or self.ticks or not (self.x.names and self.y.names):
            return []
        dark = np.abs(self.values) > 0.55 * self.levels[1]
        return [
            (x, y, cell(round(value, 2) + 0.0, 3), "#ffffff" if dark[y, x] else palette.INK)
            for (y, x), value in np.ndenumerate(self.values)
            if not np.isnan(value)
        ]


def grid_of(chart: Chart, charts: Sequence[Chart]) -> Grid:
    """Those of `charts` that show the same value share this one's colour scale."""
    (column, x), (row, y) = _side(chart.rows[chart.x]), _side(chart.rows[chart.y])
    values = np.full((row.max(initial=0) + 1, column.max(initial=0) + 1), np.nan)
    values[row, column] = _values(chart)
    alike = np.concatenate([_values(other) for other in charts if other.value == chart.value])
    alike = alike[np.isfinite(alike)]
    if chart.log:
        high = float(alike.max()) if len(alike) else 0.0
        decades = range(int(np.ceil(high - _DECADES)), int(np.floor(high)) + 1)
        ticks = [(float(n), cell(10.0**n)) for n in decades]
        return Grid(values, x, y, palette.SEQUENTIAL, (high - _DECADES, high), ticks)
    reach = float(np.abs(alike).max(initial=0)) or 1.0
    if (alike < 0).any():
        return Grid(values, x, y, palette.DIVERGING, (-reach, reach), None)
    return Grid(values, x, y, palette.SEQUENTIAL, (0.0, reach), None)


def _values(chart: Chart) -> Floats:
    value = pl.col(chart.value or chart.y).cast(pl.Float64)
    shown = pl.when(value > 0).then(value.log10()) if chart.log else value
    return chart.rows.select(shown).to_series().to_numpy()


def _side(column: pl.Series) -> tuple[Ints, Side]:
    """Each row's place along an axis, and that axis."""
    values = column.unique(maintain_order=True)
    values = values.sort() if column.dtype.is_numeric() else values
    places = column.replace_strict(values, range(len(values)), return_dtype=pl.Int64).to_numpy()
    if column.dtype.is_float() and len(values) > 2:
        steps = np.diff(values.to_numpy())
        if np.allclose(steps, steps[0], rtol=0.01):
            return places, Side(values[0] - steps[0] / 2, values[-1] + steps[0] / 2, None)
    return places, Side(-0.5, len(values) - 0.5, [cell(value) for value in values])
