"""A simulated fleet of any size, whose parts are made when they are loaded."""

from dataclasses import dataclass, replace

import polars as pl

from wakeline import Fleet, Result, Tracks
from wakeline.plugin import VectorLayer
from wakeline.results.result import RunRecord


@dataclass(frozen=True, eq=False)
class Copy:
    """Some tracks again, as other vessels a few metres further north."""

    tracks: Tracks
    number: int

    def shifted(self, rows):
        steps = {
            "track": self.tracks.tracks["track"].max() + 1,
            "trip": self.tracks.trips["trip"].max() + 1,
            **dict.fromkeys(("lat", "start_lat", "end_lat"), 2e-6),
        }
        new = [pl.col(c) + step * self.number for c, step in steps.items() if c in rows.columns]
        names = [pl.lit(f"{self.number:04}") + pl.col(c) for c in rows.columns if c == "vessel"]
        return rows.with_columns(*new, *(name.alias("vessel") for name in names))

    def load(self):
        tracks = self.tracks
        return Tracks(*map(self.shifted, (tracks.fixes, tracks.tracks, tracks.trips)))


def repeated(fleet, copies):
    parts = tuple(Copy(fleet.load(), n) for n in range(copies))
    trips = pl.concat([part.shifted(fleet.trips) for part in parts], rechunk=True)
    tracks = pl.concat([part.shifted(fleet.tracks) for part in parts], rechunk=True)
    report = replace(fleet.report, rows_kept=fleet.report.rows_kept * copies, trips=trips.height)
    return Fleet(trips, tracks, parts, fleet.columns, report)


def by_label(fleet):
    """A result like a route finder's: the simulated ways as clusters, and a tenth set apart."""
    way = pl.col("label").rank("dense").cast(pl.Int64) - 1
    cluster = pl.when(pl.col("trip") % 10 > 0).then(way).otherwise(-1)
    trips = fleet.trips.with_columns(cluster=cluster, nearest_cluster=way)
    rows = trips.with_columns(about=pl.format("{}, trip {}", "vessel", "trip"))
    routes = rows.filter(pl.col("cluster") >= 0).unique("cluster", keep="first").sort("cluster")
    layers = [
        VectorLayer("apart", "Trips apart", rows.filter(cluster=-1), "muted", label="about"),
        VectorLayer("routes", "Routes", routes.drop("vessel"), label="about"),
    ]
    record = RunRecord(title="Simulated routes", versions={"wakeline": ""})
    return Result(trips=trips, layers=layers, record=record, fleet=fleet)
