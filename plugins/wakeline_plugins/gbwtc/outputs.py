"""The findings as the tables, layers, chart and sentences of a `Result`."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from wakeline.plugin import Chart, Table, VectorLayer
from wakeline.tracks.model import SPAN
from wakeline.wording import WHO, counted
from wakeline_plugins.gbwtc.lanes import LaneGrid, lanes_of
from wakeline_plugins.gbwtc.status import OFF_LANE, ONE_OFF, ROUTE

TRIP_FINDINGS = (
    *("trip", "cluster", "nearest_cluster", "status", "nearest_route", "distance", "score", "rank"),
    *("outside_lanes_pct", "stretch_nm", "left_lanes", "rejoined_lanes"),
)

_LITTLE_REPEATS = 0.25
_THIN = 0.2


@dataclass(frozen=True, eq=False)
class Findings:
    trips: pl.DataFrame
    """The fleet's trips, with their clusters and statuses."""
    routes: pl.DataFrame
    """A row for each route, with its figures and its representative trip's span or geometry."""
    corridors: pl.DataFrame
    speeds: pl.DataFrame
    lane_grid: LaneGrid
    traffic: pl.DataFrame

    def count(self, status: str) -> int:
        return int((self.trips["status"] == status).sum())

    def shares(self) -> dict[str, float]:
        total = self.trips.height
        return {
            "trips": total,
            "routes": self.routes.height,
            "on_route": self.count(ROUTE) / total,
            "one_off": self.count(ONE_OFF) / total,
            "off_lane": self.count(OFF_LANE) / total,
        }

    def _is_thin(self) -> bool:
        """Whether so many trips are off-lane that it says more about the data than about them."""
        return self.count(OFF_LANE) > _THIN * self.trips.height

    def summary(self) -> str:
        total, routed, routes = self.trips.height, self.count(ROUTE), self.routes.height
        share = f"{routed:,} of {counted(total, 'trip')} ({routed / total:.0%})"
        if not routes:
            opening = f"No route was found in {counted(total, 'trip')}: too few are alike."
        elif routed < _LITTLE_REPEATS * total:
            opening = (
                f"Little of this traffic repeats: only {share} follow one of "
                f"{counted(routes, 'route')}. The lanes show the water that vessels share."
            )
        else:
            opening = f"{share} follow {counted(routes, 'route')}."
        pairs = self.routes["reverse"].count() // 2
        paired = f" The routes include {counted(pairs, 'pair')}, there and back." if pairs else ""
        kept, left = self.count(ONE_OFF), self.count(OFF_LANE)
        keep, leave = "keep" + "s" * (kept == 1), "leave" + "s" * (left == 1)
        rest = f" Of the rest, {kept:,} {keep} to the lanes and {left:,} {leave} them."
        thin = " The traffic is too thin for off-lane to mean unusual." if self._is_thin() else ""
        return opening + paired + (rest if 0 < routed < total else "") + thin

    @cached_property
    def _outliers(self) -> pl.DataFrame:
        return (
            self.trips.filter(pl.col("cluster") < 0)
            .sort("rank")
            .select(
                *("rank", "score", "status", "trip", "vessel", "name", "ship_type"),
                "nearest_route",
                *("stretch_nm", "left_lanes", "rejoined_lanes", "outside_lanes_pct"),
                *("length_nm", "nearest_cluster", *SPAN),
            )
        )

    def tables(self) -> list[Table]:
        routes = self.routes.join(self.corridors.select("cluster", "width_m"), on="cluster")
        figures = ("trips", "vessels", "length_nm", "duration_min", "speed_kn", "width_m")
        routes = routes.sort("cluster").select(
            pl.col("name").alias("route"),
            *figures,
            "ship_types",
            "cluster",
            pl.col("group").alias("pair"),
            pl.col("reverse").alias("reverse_cluster"),
            pl.col("trip").alias("representative_trip"),
            *SPAN,
        )
        return [
            Table(
                "routes",
                "Routes",
                routes,
                "Length, duration and speed are the medians of the trips.",
            ),
            self.outlier_table(),
        ]

    def outlier_table(self) -> Table:
        return Table(
            "outliers", "Trips on no route", self._outliers, "The most unusual come first."
        )

    def layers(self) -> list[VectorLayer]:
        about = pl.format("{}: {} trips, {} nm, {} kn", "name", "trips", "length_nm", "speed_kn")
        routes = self.routes.with_columns(about=about)
        corridors = (
            self.corridors.drop("line")
            .join(routes.select("cluster", "name", "about"), on="cluster")
            .sort("cluster")
        )
        lanes = lanes_of(self.traffic)
        squares = self.lane_grid.squares(lanes["cell"].to_numpy())
        lanes = lanes.drop("cell").with_columns(geometry=squares)

        outliers = self._outliers.with_columns(
            about=pl.format("{}, trip {}: {}, score {}", WHO, "trip", "status", "score")
        )
        off_lane = outliers.filter(status=OFF_LANE)
        stretches = off_lane.with_columns(start="left_lanes", end="rejoined_lanes")
        return [
            VectorLayer("lanes", "Traffic lanes", lanes, "density", value="trips"),
            VectorLayer(
                "corridors", "Route corridors", corridors, "area", label="about", visible=False
            ),
            VectorLayer(
                "one_off", "One-off trips", outliers.filter(status=ONE_OFF), "muted", label="about"
            ),
            VectorLayer(
                "off_lane",
                "Off-lane trips",
                off_lane,
                "muted" if self._is_thin() else "alert",
                label="about",
            ),
            VectorLayer(
                "stretches",
                "Off-lane stretches",
                stretches,
                "main",
                label="about",
                visible=False,
            ),
            VectorLayer("routes", "Routes", routes, "main", value="trips", label="about"),
        ]

    def speed_chart(self) -> Chart:
        return Chart(
            "route_speeds",
            "Speed along the route: median, and 10th to 90th percentile",
            "line",
            self.speeds,
            x="along_nm",
            y="speed_kn",
            x_title="Distance along the route (nm)",
            y_title="Speed (kn)",
            series="cluster",
            low="speed_p10_kn",
            high="speed_p90_kn",
        )
