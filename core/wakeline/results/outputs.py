"""The tables, layers and charts of a result. They are data: the host draws and exports them.

A row with the `SPAN` columns refers to that stretch of a track, and a row with `cluster` to that
cluster. That links the views.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import polars as pl

from wakeline.arrays import Floats
from wakeline.tracks.model import SPAN

Role = Literal["main", "members", "alert", "area", "density", "muted", "network", "outline"]
ChartKind = Literal["line", "trace", "scatter", "bar", "heatmap", "rose"]


def has_spans(rows: pl.DataFrame) -> bool:
    return set(SPAN) <= set(rows.columns)


def has_other_track(rows: pl.DataFrame) -> bool:
    """Whether its spans are of two vessels, as an encounter is."""
    return rows.schema.get("other_track", pl.Null()).is_integer()


@dataclass(frozen=True, eq=False)
class Output:
    name: str
    """The name of its file or GeoPackage layer: lower-case letters, digits, `_` and `-`."""
    title: str

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9_-]*", self.name):
            raise ValueError(f"'{self.name}' cannot be a file's name")

    def _need(self, rows: pl.DataFrame, *columns: str | None) -> None:
        for column in columns:
            if column is not None and column not in rows.columns:
                raise ValueError(f"'{self.name}' lacks the column '{column}'")


@dataclass(frozen=True, eq=False)
class Table(Output):
    rows: pl.DataFrame
    note: str = ""
    look: Literal["table", "cards", "data"] = "table"
    """Cards suit a few rows with a `name` each. Data is for programs, so the report omits it."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._need(self.rows, "name" if self.look == "cards" else None)


@dataclass(frozen=True, eq=False)
class VectorLayer(Output):
    """Features that are spans, or have a `geometry` column of WKB in WGS84.

    `role` says what they mean, and the host picks the look: `main` is bold and in its cluster's
    colour, `alert` stands out, `area` is a tint, `density` is shaded by `value`, `muted` recedes.
    `network` is a quiet line beneath the bold ones, and `outline` an area with its edge drawn.
    Where clusters hold something other than trips, `members` are drawn in the trips' place.
    """

    features: pl.DataFrame
    role: Role = "main"
    value: str | None = None
    """The column that sets a line's weight or a density's shade."""
    label: str | None = None
    """The column that describes a feature under the pointer."""
    visible: bool = True
    on_water: bool = False
    """Its areas are drawn only where there is water."""
    arrows: str | None = None
    """The column that is true for the lines that have one direction, which arrows then show."""
    category: str | None = None
    """A column whose values give the colours, for features that are in no cluster."""
    key: str | None = None
    """The column that names each feature. The user can rename it, and `compare` lists it."""
    members: str | None = None
    """The table whose rows are counted for each feature, such as `visits`, or else `trips`."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._need(self.features, "cluster" if self.role == "members" else None)
        self._need(
            self.features,
            self.value,
            self.label,
            self.arrows,
            self.category,
            self.key,
            None if has_spans(self.features) else "geometry",
        )


@dataclass(frozen=True, eq=False)
class RasterLayer(Output):
    """A grid of longitude and latitude, with row 0 in the north. NaN is no value."""

    values: Floats
    bounds: tuple[float, float, float, float]
    """West, south, east, north."""
    visible: bool = True

    @property
    def cell_deg(self) -> tuple[float, float]:
        """A cell's width and height."""
        (west, south, east, north), (rows, columns) = self.bounds, self.values.shape
        return ((east - west) % 360 or 360) / columns, (north - south) / rows


@dataclass(frozen=True, eq=False)
class Chart(Output):
    """Columns of `rows`, plotted. A chart by `cluster` shows the selected cluster on screen.

    A trace is one filled line whose colour changes with `series`. Bars lie flat where `y` is text.
    A heat map colours the cell at `x`, `y` by `value`. A rose has bearings in `x`.
    """

    kind: ChartKind
    rows: pl.DataFrame
    x: str
    y: str
    x_title: str = ""
    y_title: str = ""
    series: str | None = None
    low: str | None = None
    high: str | None = None
    """With `low`, a band around a line."""
    value: str | None = None
    log: bool = False
    """Shade a heat map by the logarithm of its values."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._need(self.rows, self.x, self.y, self.series, self.low, self.high, self.value)
        if self.kind == "heatmap" and self.value is None:
            raise ValueError(f"the heat map '{self.name}' needs a value column")


@dataclass(frozen=True, eq=False)
class Panels(Output):
    """Charts that are shown together, row by row. Axes with one title have one range."""

    charts: Sequence[Chart]
    columns: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.columns < 1 or {type(chart) for chart in self.charts} != {Chart}:
            raise ValueError(f"'{self.name}' needs charts, and a column to put them in")


def charts_of(output: Chart | Panels) -> Sequence[Chart]:
    return output.charts if isinstance(output, Panels) else [output]
