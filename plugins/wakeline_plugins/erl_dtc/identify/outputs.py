"""The verdicts as the tables, layer, charts and sentences of a `Result`."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from wakeline import Fleet
from wakeline.analysis import SPAN, WHO
from wakeline.plugin import Chart, Table, VectorLayer
from wakeline_plugins.erl_dtc.device import device_name
from wakeline_plugins.erl_dtc.identify import accuracy
from wakeline_plugins.erl_dtc.identify.identifier import Identifier
from wakeline_plugins.erl_dtc.identify.predictions import (
    MAX_DECLARED_CHANCE,
    STRANGE,
    judge_vessels,
    mismatched,
)
from wakeline_plugins.erl_dtc.spans import Spans, vessel_table


@dataclass(frozen=True, eq=False)
class Findings:
    fleet: Fleet
    spans: Spans
    judged: pl.DataFrame
    """A row for each span, with its answer."""
    identifier: Identifier
    cross_validated: bool

    @cached_property
    def vessels(self) -> pl.DataFrame:
        verdicts = judge_vessels(self.judged, self.identifier.types)
        vessels = vessel_table(self.fleet).join(verdicts, on="vessel", maintain_order="left")
        return vessels.with_columns(mismatch=mismatched(self.identifier.recognised))

    @cached_property
    def _checked(self) -> pl.DataFrame:
        return accuracy.checkable(self.judged)

    @cached_property
    def metrics(self) -> dict[str, float]:
        counts: dict[str, float] = {
            "trips": self.fleet.trips.height,
            "vessels": self.vessels.height,
            "unknown_vessels": self.vessels.filter(note=STRANGE).height,
            "mismatches": self.vessels.filter("mismatch").height,
            "too_short": self.spans.short_trips,
        }
        if self._checked.is_empty():
            return counts
        return accuracy.metrics_of(self._checked, accuracy.checkable(self.vessels)) | counts

    def summary(self, device: str) -> str:
        named, figures = (self.vessels["cluster"] >= 0).sum(), self.metrics
        text = (
            f"Vessels named from their behaviour: {named:,} of {self.vessels.height:,}. "
            f"Unlike any known type: {figures['unknown_vessels']:,}."
        )
        if "accuracy" in figures:
            how = "Tested on vessels that it had not seen" if self.cross_validated else "Here"
            text += (
                f" Unlike the type they declare: {figures['mismatches']:,}. {how}, the model gave "
                f"the declared type for {figures['accuracy']:.0%} of the {self.spans.noun}s."
            )
        return f"{text}{self.spans.note()} It ran on {device_name(device)}."

    def trips(self) -> pl.DataFrame:
        return self.judged[self.spans.of_trip].select(
            self.fleet.trips["trip"],
            *("predicted", "confidence", "likeliest", "note", "cluster", "nearest_cluster", "fold"),
        )

    def tables(self) -> list[Table]:
        rows = self.vessels.select(
            *("vessel", "name", "declared", pl.col("predicted").alias("verdict"), "confidence"),
            pl.when(pl.col("declared").is_in(self.identifier.types)).then("declared_chance"),
            *("mismatch", "note", "trips", "cluster", *SPAN),
        )
        mismatches = rows.filter("mismatch").sort("declared_chance", "vessel").drop("mismatch")
        doubt = (
            f"Their declared type has a chance under {MAX_DECLARED_CHANCE:.0%}, or they are "
            f"{STRANGE}. This is a reason to look, and no proof."
        )
        blind = "No vessel's own declared type had a part in its verdict." * self.cross_validated
        tables = [
            Table("vessels", "Verdicts", rows, blind),
            Table("mismatches", "Vessels unlike their declared type", mismatches, doubt),
        ]
        if self._checked.height:
            tables.append(accuracy.type_table(self._checked, self.spans.noun))
        return tables

    def layers(self) -> list[VectorLayer]:
        about = pl.format("{}: declares {}, behaves as {}", WHO, "declared", "predicted")
        doubted = self.vessels.filter("mismatch").select("vessel", about=about)
        trips = self.fleet.trips.select("trip", "vessel", *SPAN).join(
            doubted, on="vessel", maintain_order="left"
        )
        return [
            VectorLayer("mismatches", "Unlike their declared type", trips, "alert", label="about")
        ]

    def charts(self) -> list[Chart]:
        return accuracy.charts_of(self._checked, self.spans.noun) if self._checked.height else []
