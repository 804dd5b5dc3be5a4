"""`Result`: all that a run found, as plain data."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from wakeline.arrays import Floats
from wakeline.compute.workers import Scheduler
from wakeline.errors import WakelineError
from wakeline.progress import Progress, silent
from wakeline.results.model import Model
from wakeline.results.outputs import Chart, Panels, RasterLayer, Table, VectorLayer
from wakeline.tracks.fleet import Fleet

if TYPE_CHECKING:
    from folium import Map
    from geopandas import GeoDataFrame
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class RunRecord:
    """How a result came about."""

    algorithm: str = ""
    title: str = ""
    seed: int = 0
    versions: Mapping[str, str] = field(default_factory=dict)
    inputs: Sequence[Mapping[str, str]] = ()
    seconds: Mapping[str, float] = field(default_factory=dict)
    warnings: Sequence[str] = ()
    filter: str = ""
    """Which of the inputs' fixes it ran on, where that is not all."""
    number: int | None = None
    """Its run's number, if it is from a project."""


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A plugin fills in what it has. The host adds `record` and `fleet`."""

    summary: str = ""
    """The finding, in a few plain sentences."""
    metrics: Mapping[str, float] = field(default_factory=dict)
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """The values that the run chose itself. The host adds the rest."""
    trips: pl.DataFrame | None = None
    """`trip` and the plugin's columns, for every trip. The host adds the fleet's columns.

    A clustering gives `cluster`, which is -1 for a trip in none, and `nearest_cluster`.
    """
    clusters: pl.DataFrame | None = None
    """The legend: `cluster` and `name`. Clusters with one `group` number share a colour."""
    tables: Sequence[Table] = ()
    layers: Sequence[VectorLayer | RasterLayer] = ()
    charts: Sequence[Chart | Panels] = ()
    fix_values: pl.DataFrame | None = None
    """`track`, `time` and values for the time-series view: numbers are curves, an Enum shades."""
    vectors: Floats | None = None
    """A row for each trip of the fleet, near those of the trips that are like it."""
    model: Model | None = None
    files: Mapping[str, bytes] = field(default_factory=dict)
    record: RunRecord = field(default_factory=RunRecord)
    fleet: Fleet | None = None
    charts_lead: bool = False
    """The first chart is the finding, so it is shown before the map."""
    along: str | None = None
    """The column of `fix_values` that the map draws along the selection."""
    links: Mapping[str, str] = field(default_factory=dict)
    """A column of a table or a layer, to the column of `trips` that lists its values with spaces
    between. A click on such a row selects the trips that list it."""
    stable_clusters: bool = False
    """A cluster's number means the same in every run of this algorithm in one project."""
    names: Mapping[str, str] = field(default_factory=dict)
    """The user's names for what was found again, from `context.earlier` or a model."""

    @property
    def members(self) -> VectorLayer | None:
        """The layer of what the clusters hold, where that is not the trips."""
        layers = (layer for layer in self.layers if isinstance(layer, VectorLayer))
        return next((layer for layer in layers if layer.role == "members"), None)

    @property
    def clustered(self) -> pl.DataFrame | None:
        """A row with a span and a `cluster` for each trip, or whatever else the clusters hold."""
        rows = self.members.features if self.members else self.trips
        return rows if rows is not None and "cluster" in rows.columns else None

    @property
    def all_trips(self) -> pl.DataFrame:
        """The fleet's trips, with the plugin's columns if it gave any."""
        return self.source().trips if self.trips is None else self.trips

    def named_clusters(self) -> pl.DataFrame:
        """`clusters` or, where the plugin named none, each cluster called by its number."""
        if self.clusters is not None:
            return self.clusters
        rows = (
            pl.DataFrame(schema={"cluster": pl.Int64}) if self.clustered is None else self.clustered
        )
        numbers = rows.select(pl.col("cluster").unique().sort()).filter(pl.col("cluster") >= 0)
        return numbers.with_columns(name=pl.format("Cluster {}", "cluster"))

    def table(self, name: str) -> pl.DataFrame:
        return {table.name: table.rows for table in self.tables}[name]

    def similar_trips(self, trip: int | str, n: int = 10) -> pl.DataFrame:
        """The `n` trips whose vectors are nearest to this trip's, with a `distance` column."""
        if self.vectors is None:
            raise WakelineError("This result has no trip vectors to compare.")
        trips = self.source().trips
        row = trips["trip"].index_of(trip)
        if row is None:
            raise WakelineError(f"There is no trip {trip}.")
        distance = np.linalg.norm(self.vectors - self.vectors[row], axis=1)
        others = trips.with_columns(distance=distance).filter(pl.col("trip") != trip)
        return others.sort("distance", maintain_order=True).head(n)

    def similar_table(self, trip: int | str) -> Table:
        """The trips most like this one, with what the run says of them."""
        rows = self.similar_trips(trip)
        if self.trips is not None:
            own = self.trips.drop(set(rows.columns) - {"trip"}, strict=False)
            rows = rows.join(own, "trip", maintain_order="left")
        rows = rows.select(
            "trip", pl.col("distance").round(4).alias("difference"), pl.exclude("trip", "distance")
        )
        return Table("similar", f"Like trip {trip}", rows, "The most alike come first.")

    def source(self) -> Fleet:
        """The fleet that the spans refer to."""
        if self.fleet is None:
            raise WakelineError("This result has no fleet. Get results from wakeline.run.")
        return self.fleet

    def with_rows(self, change: Callable[[pl.DataFrame], pl.DataFrame]) -> "Result":
        """With a change to the trips, and to every table, vector layer and chart."""

        def chart(one: Chart) -> Chart:
            return replace(one, rows=change(one.rows))

        return replace(
            self,
            trips=None if self.trips is None else change(self.trips),
            tables=[replace(table, rows=change(table.rows)) for table in self.tables],
            layers=[
                replace(layer, features=change(layer.features))
                if isinstance(layer, VectorLayer)
                else layer
                for layer in self.layers
            ],
            charts=[
                replace(one, charts=list(map(chart, one.charts)))
                if isinstance(one, Panels)
                else chart(one)
                for one in self.charts
            ],
        )

    def to_geopandas(self, name: str = "trips") -> "GeoDataFrame":
        """A layer by its name, or the trips, in WGS84."""
        from wakeline.export.notebook import to_geopandas

        return to_geopandas(self.source(), self, name)

    def plot(self, chart: str | None = None) -> "Figure":
        """The map, or a chart by its name, as a Matplotlib figure."""
        from wakeline.export.notebook import plot

        return plot(self.source(), self, chart)

    def explore(self) -> "Map":
        """The interactive map, as a folium map."""
        from wakeline.export.notebook import explore

        return explore(self.source(), self)

    def _repr_html_(self) -> str:
        from wakeline.export.notebook import result_html

        return result_html(self)

    def export(
        self,
        folder: str | Path,
        progress: Progress = silent,
        formats: Sequence[str] = (),
        scheduler: Scheduler = None,
    ) -> list[Path]:
        """Write the usual files, or those of some `formats`, into `folder`, and list them."""
        from wakeline.export.folder import export  # the exporters stand above the result

        return export(self, Path(folder), progress, formats=formats, scheduler=scheduler)

    def __repr__(self) -> str:
        return f"<Result of {self.record.algorithm or 'no run'}: {self.summary}>"
