"""The findings as the tables, layers, chart and sentences of a `Result`."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import TypeVar

import polars as pl

from wakeline.analysis import FAIRWAY_NAME, SPAN, WHO, counted, rounded, shapes_of_fairways
from wakeline.plugin import Chart, Table, VectorLayer
from wakeline_plugins.gbwtc.anomalies import ONE_OFF, ROUTE, THIN
from wakeline_plugins.gbwtc.signs import OFF_LANE
from wakeline_plugins.gbwtc.traffic import Traffic

TRIP_FINDINGS = (
    *("trip", "cluster", "nearest_cluster", "status", "nearest_route", "distance", "score", "rank"),
    *("departure", "reason", "fairways", "fairway_pct"),
    *("outside_lanes_pct", "stretch_nm", "left_lanes", "rejoined_lanes"),
)
LINKS = {"fairway": "fairways"}

T = TypeVar("T")

_MOSTLY = 0.7
_UNUSUAL = pl.col("departure").is_not_null()


@dataclass(frozen=True, eq=False)
class Findings:
    trips: pl.DataFrame
    """The fleet's trips, with their clusters and statuses."""
    routes: pl.DataFrame
    """A row for each route, with its figures and its representative trip's span or geometry."""
    corridors: pl.DataFrame
    speeds: pl.DataFrame
    traffic: Traffic
    customs: pl.DataFrame
    fairways: pl.DataFrame
    use: pl.DataFrame
    """The fairways' traffic in each direction."""

    def count(self, status: str) -> int:
        return int((self.trips["status"] == status).sum())

    @cached_property
    def on_fairways(self) -> float:
        """The share of the distance sailed."""
        sailed_m = pl.col("sailed_m").fill_null(0)
        share = (sailed_m * pl.col("fairway_pct")).sum() / sailed_m.sum().clip(1) / 100
        return round(float(self.trips.select(share).item()), 4)

    def shares(self) -> dict[str, float]:
        total = self.trips.height
        return {
            "trips": total,
            "fairways": self.fairways.height,
            "on_fairways": self.on_fairways,
            "routes": self.routes.height,
            "on_route": self.count(ROUTE) / total,
            "one_off": self.count(ONE_OFF) / total,
            "off_lane": self.count(OFF_LANE) / total,
            "not_enough_data": self.count(THIN) / total,
            "unusual": self.departures.height,
        }

    def summary(self) -> str:
        """It leads with the routes where most trips follow one, and else with the fairways."""
        leads = self._in_order(self._of_routes(), self._of_fairways())
        return " ".join(filter(None, [*leads, self._of_the_rest()]))

    def _in_order(self, of_routes: T, of_fairways: T) -> tuple[T, T]:
        most = 2 * self.count(ROUTE) > self.trips.height
        return (of_routes, of_fairways) if most else (of_fairways, of_routes)

    def _of_routes(self) -> str:
        trips, routed = counted(self.trips.height, "trip"), self.count(ROUTE)
        if not routed:
            return f"No route was found in {trips}: too few are alike."
        numbers, directions = self.routes["group"].n_unique(), self.routes.height
        both = f" ({directions:,} counting each direction)" if directions > numbers else ""
        return (
            f"{routed:,} of {trips} ({routed / self.trips.height:.0%}) follow "
            f"{counted(numbers, 'route')}{both} from end to end."
        )

    def _of_fairways(self) -> str:
        if self.fairways.is_empty():
            return ""
        length_nm, one_way = self.fairways.select(
            pl.col("length_nm").sum(), one_way=pl.col("length_nm").filter("one_way").sum()
        ).row(0)
        lanes = f", {one_way:,.0f} nm of them one-way" if one_way >= 0.5 else ""
        areas = self.traffic.areas["kind"].value_counts(sort=False).sort("kind").rows()
        kinds = [counted(n, kind.replace("open use", "other open area")) for kind, n in areas]
        beside = f" Beside them: {', '.join(kinds)}." if kinds else ""
        return (
            f"{self.on_fairways:.0%} of the distance is sailed on {length_nm:,.0f} nm of "
            f"fairways{lanes}.{beside}"
        )

    def _of_the_rest(self) -> str:
        unusual, thin = self.departures.height, self.count(THIN)
        text = (
            f"{counted(unusual, 'trip')} {'is' if unusual == 1 else 'are'} unusual"
            if unusual
            else "No trip is unusual"
        )
        return text + (
            f", and {thin:,} had too little traffic around to judge by." if thin else "."
        )

    @cached_property
    def _outliers(self) -> pl.DataFrame:
        return self.trips.drop_nulls("rank").sort("rank")

    @cached_property
    def departures(self) -> pl.DataFrame:
        return self._outliers.filter(_UNUSUAL)

    def tables(self) -> list[Table]:
        routes = self.routes.join(self.corridors.select("cluster", "width_m"), on="cluster")
        figures = ("trips", "vessels", "length_nm", "duration_min", "speed_kn", "width_m")
        routes = routes.sort("cluster").select(
            pl.col("name").alias("route"),
            *figures,
            "ship_types",
            "at_work",
            "cluster",
            pl.col("group").alias("pair"),
            pl.col("reverse").alias("reverse_cluster"),
            pl.col("trip").alias("representative_trip"),
            *SPAN,
        )
        note = "Length, duration and speed are the medians of the trips."
        table = Table("routes", "Routes", routes, note)
        leads = self._in_order(table, self.fairway_table())
        return [*leads, self.departure_table(), self.outlier_table()]

    def fairway_table(self) -> Table:
        note = (
            "A row for each direction. The offset is to starboard of the centre line, and the "
            "spread is its standard deviation."
        )
        return Table("fairways", "Fairways", self.use.with_columns(name=FAIRWAY_NAME), note)

    def departure_table(self, *more: str) -> Table:
        rows = self.departures.select(
            *("rank", "score", "departure", "reason", "trip", "vessel", "name", "ship_type"),
            *("status", "nearest_route", "speed_kn", *more, "stretch_nm", "nearest_cluster", *SPAN),
        )
        return Table("departures", "Unusual trips", rows, "The most unusual come first.")

    def outlier_table(self) -> Table:
        rows = self._outliers.select(
            *("rank", "score", "status", "departure", "trip", "vessel", "name", "ship_type"),
            *("nearest_route", "fairway_pct", "stretch_nm", "outside_lanes_pct", "left_lanes"),
            *("rejoined_lanes", "length_nm", "reason", "nearest_cluster", *SPAN),
        )
        note = "The unusual trips, and then the others that follow no route from end to end."
        return Table("outliers", "Outliers", rows, note, look="data")

    def layers(self) -> list[VectorLayer]:
        about = pl.format("{}: {} trips, {} nm, {} kn", "name", "trips", "length_nm", "speed_kn")
        routes = self.routes.drop("number").with_columns(
            about=about, weight=pl.col("trips") * ~pl.col("at_work")
        )
        corridors = (
            self.corridors.drop("line")
            .join(routes.select("cluster", "name", "about"), on="cluster")
            .sort("cluster")
        )
        plain = pl.format("{}, trip {}: {}", WHO, "trip", "status")
        outliers = self._outliers.select(
            *("rank", "score", "status", "departure", "trip", "vessel", "name", "ship_type"),
            *("nearest_route", "stretch_nm", "length_nm", "nearest_cluster", *SPAN),
            *("departure_start", "departure_end"),
            about=pl.format("{}. {}", "rank", "reason").fill_null(plain),
        )
        stretches = outliers.filter(_UNUSUAL).with_columns(
            start="departure_start", end="departure_end"
        )
        stretches, outliers = (rows.drop("^departure_.*$") for rows in (stretches, outliers))
        one_off = outliers.filter(pl.col("status").is_in([ONE_OFF, THIN]))
        off_lane = outliers.filter(status=OFF_LANE)
        # Where the fairways stand for most of the traffic, whole trips would only hide them.
        whole_trips = self.on_fairways < _MOSTLY
        layer = partial(VectorLayer, label="about")
        return [
            *self._network_layers(),
            layer("corridors", "Route corridors", corridors, "area", visible=False),
            layer("one_off", "Trips on no route", one_off, "muted", visible=whole_trips),
            layer("routes", "Routes", routes, "main", value="weight", key="name", members="trips"),
            layer("off_lane", "Off-lane trips", off_lane, "alert", visible=whole_trips),
            layer("stretches", "Unusual stretches", stretches, "main"),
        ]

    def _network_layers(self) -> list[VectorLayer]:
        centre_lines, bands = shapes_of_fairways(self.traffic.vertices)
        about = pl.format(
            "Fairway {}{}: {} passages {} and {} {}{}. {} nm long, {} m wide{}.",
            *("fairway", pl.when("one_way").then(pl.lit(", one-way")).otherwise(pl.lit(""))),
            *("passages_forward", "forward", "passages_back", "back"),
            pl.format(" ({})", "ship_types").fill_null(""),
            *(pl.col("length_nm").round(1), rounded("width_m")),
            pl.format(", sailed at {} kn", "speed_kn").fill_null(""),
        )
        lines = self.fairways.with_columns(centre_lines, about=about, name=FAIRWAY_NAME)
        widths = lines.select("fairway", "width_m", "passages", "vessels", bands)
        kind = pl.col("kind").str.slice(0, 1).str.to_uppercase() + pl.col("kind").str.slice(1)
        areas = self.traffic.areas.with_columns(about=pl.format("{}: {} vessels", kind, "vessels"))
        layer = partial(VectorLayer, label="about")
        return [
            VectorLayer("lanes", "Widths of fairways", widths, "density", on_water=True),
            layer("areas", "Anchorages and open areas", areas, "outline", on_water=True),
            layer(
                "fairways",
                "Fairways",
                lines,
                "network",
                value="passages",
                arrows="one_way",
                key="name",
                members="trips",
            ),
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
