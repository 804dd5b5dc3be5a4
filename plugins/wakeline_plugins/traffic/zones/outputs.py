"""The visits as the tables, layers, charts and sentences of a `Result`."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl
import shapely

from wakeline.analysis import ANCHORAGE, BERTH, SPAN, WHO, Floats, counted, time_text, timed
from wakeline.geo import as_points, shapes_of, wkb_of
from wakeline.plugin import Chart, Table, VectorLayer
from wakeline_plugins.traffic.silences import estimated_sentence
from wakeline_plugins.traffic.tables import VESSEL
from wakeline_plugins.traffic.zones.flows import flow_chart, flows_of
from wakeline_plugins.traffic.zones.occupancy import occupancy_chart

_DWELL_MIN = (pl.col("end") - pl.col("start")) / 60


@dataclass(frozen=True, eq=False)
class Findings:
    zones: pl.DataFrame
    visits: pl.DataFrame
    stops: pl.DataFrame | None
    """Every stop, where the zones were found from them."""
    occupancy: pl.DataFrame
    steps: Floats
    limit_kn: float | None

    @cached_property
    def _zones(self) -> pl.DataFrame:
        # A visit whose start or end was not seen may have been far longer.
        whole = pl.col("entry_seen") & pl.col("exit_seen")
        figures = self.visits.group_by("shape").agg(
            visits=pl.len(),
            vessels=pl.col("vessel").n_unique(),
            median_dwell_min=_DWELL_MIN.filter(whole).median().round(1),
            total_dwell_h=(_DWELL_MIN.sum() / 60).round(2),
            **({"breaches": self._is_over.sum()} if self.limit_kn else {}),
        )
        peaks = self.occupancy.group_by("shape").agg(pl.col("most_vessels").max())
        return (
            self.zones.join(figures.join(peaks, on="shape"), on="shape", how="left")
            .with_columns(pl.exclude(*self.zones.columns, "median_dwell_min").fill_null(0))
            .sort("shape")
            .drop("shape")
        )

    @property
    def _is_over(self) -> pl.Expr:
        return pl.col("top_speed_kn") > self.limit_kn

    @cached_property
    def _breaches(self) -> pl.DataFrame:
        return (
            self.visits.filter(self._is_over)
            .sort("top_speed_kn", "time", "shape", "track", descending=[True, False, False, False])
            .with_columns(timed("time", "start", "end"), over_min=(pl.col("over_s") / 60).round(2))
            .select("zone", "time", *VESSEL, "top_speed_kn", "over_min", "lon", "lat", *SPAN)
        )

    @cached_property
    def _flows(self) -> pl.DataFrame:
        return flows_of(self.visits)

    @cached_property
    def _occupancy(self) -> pl.DataFrame:
        named = self.occupancy.join(self.zones["shape", "zone"], on="shape", maintain_order="left")
        return named.select("zone", "time", "mean_vessels", "most_vessels")

    def _count(self, kind: str) -> int:
        return self.zones.filter(kind=kind).height

    def metrics(self) -> dict[str, float]:
        metrics: dict[str, float] = {
            "zones": self.zones.height,
            "visits": self.visits.height,
            "vessels": self.visits["vessel"].n_unique(),
        }
        if self.stops is not None:
            metrics |= {"berths": self._count(BERTH), "anchorages": self._count(ANCHORAGE)}
            metrics["stops"] = self.stops.height
        else:
            metrics["estimated"] = int(self.visits["estimated"].sum())
        return metrics | ({"breaches": self._breaches.height} if self.limit_kn else {})

    def summary(self) -> str:
        where = counted(self.zones.height, "zone")
        if self.stops is not None:
            if self.zones.is_empty():
                return f"No berth or anchorage was found in {counted(self.stops.height, 'stop')}."
            where = " and ".join(counted(self._count(kind), kind) for kind in (BERTH, ANCHORAGE))
        vessels = counted(self.visits["vessel"].n_unique(), "vessel")
        text = f"{counted(self.visits.height, 'visit')} to {where}, by {vessels}."
        if self.stops is None:
            text += estimated_sentence(int(self.visits["estimated"].sum()))
        if self.zones.height > 1 and self.visits.height:
            zone, visits = self._zones["zone", "visits"].row(self._zones["visits"].arg_max() or 0)
            text += f" The busiest is {zone}, with {visits:,}."
        if self.limit_kn:
            text += f" {counted(self._breaches.height, 'visit')} exceeded {self.limit_kn:g} kn."
        return text

    def tables(self) -> list[Table]:
        dwell = "The median dwell is of the visits whose entry and exit were both seen."
        moves = "From each visit to the same vessel's next."
        own = ("top_speed_kn", "estimated") if self.stops is None else ("lon", "lat")
        tables = [
            Table("zones", "Zones", self._zones.drop("geometry"), dwell),
            Table("visits", "Visits", _listed(self.visits, *own)),
            Table("origin_destination", "Origins and destinations", self._flows, moves),
            Table("occupancy", "Occupancy", self._occupancy, look="data"),
        ]
        if self.limit_kn:
            note = "A row for each visit over the limit, the fastest first."
            tables.insert(2, Table("breaches", "Speed limit breaches", self._breaches, note))
        if self.stops is not None:
            stops = _listed(self.stops, pl.col("swing_m").round(), "lon", "lat")
            tables.append(Table("stops", "All stops", stops, look="data"))
        return tables

    def layers(self) -> list[VectorLayer]:
        told = pl.format("{}: {} visits by {} vessels", "zone", "visits", "vessels")
        zones = self._zones.with_columns(about=told)
        layers = [
            VectorLayer(
                "zones", "Zones", zones, "area", label="about", key="zone", members="visits"
            )
        ]
        if self.stops is not None:  # a berth's outline is too small to see from afar
            berths = as_points(zones.filter(kind=BERTH))
            layers.append(VectorLayer("berths", "Berths", berths, value="visits", label="about"))
            anchorages = zones.filter(kind=ANCHORAGE)
            shapes = shapely.boundary(shapes_of(anchorages))
            rings = anchorages.with_columns(wkb_of(shapes))
            layers.append(VectorLayer("anchorages", "Anchorages", rings, "alert", label="about"))
        if self.limit_kn:
            told = pl.format("{}: {} kn in {}, {}", WHO, "top_speed_kn", "zone", time_text("time"))
            points = as_points(self._breaches.with_columns(about=told))
            layers.append(VectorLayer("breaches", "Breaches", points, "alert", label="about"))
        return layers

    def charts(self) -> list[Chart]:
        charts = [occupancy_chart(self._occupancy, self.steps)] if self.visits.height else []
        if self.zones.height > 1 and self._flows.height:
            charts.append(flow_chart(self._flows, self._zones))
        return charts


def _listed(visits: pl.DataFrame, *more: str | pl.Expr) -> pl.DataFrame:
    return (
        visits.sort("start", "shape", "track")
        .with_columns(timed("start", "end"), dwell_min=_DWELL_MIN.round(3))
        .select(
            *("zone", *VESSEL, pl.col("start").alias("entry"), pl.col("end").alias("exit")),
            *("dwell_min", "entry_seen", "exit_seen"),
            (pl.col("silent_s") / 60).round(1).alias("silent_min"),
            *more,
            *SPAN,
        )
    )
