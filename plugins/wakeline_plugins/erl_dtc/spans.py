"""What is encoded: a trip or, as berth-to-berth trips are too short, a vessel's day of trips."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from wakeline import Fleet, WakelineError
from wakeline.analysis import SPAN, Flags, Ints
from wakeline_plugins.erl_dtc.parameters import Design

_SHORT_STOP_MIN = 15
_DAWN_H = 3  # a day starts when, by the sun, the fewest craft are out


@dataclass(frozen=True, eq=False)
class Spans:
    legs: pl.DataFrame
    """A row for each trip of the fleet: its `span`, and its `SPAN` with a short stop after it."""
    table: pl.DataFrame
    """A row for each span: `SPAN`, `vessel`, `fixes`, `length_nm`, its longest `trip`, `judged`."""
    noun: str
    least_fixes: int

    def __len__(self) -> int:
        return self.table.height

    @property
    def of_trip(self) -> Ints:
        return self.legs["span"].to_numpy()

    @property
    def judged(self) -> Flags:
        """Whether each span has fixes enough."""
        return self.table["judged"].to_numpy()

    @property
    def short_trips(self) -> int:
        return int((~self.judged[self.of_trip]).sum())

    def note(self) -> str:
        """For a summary: how the trips were judged, and which were not."""
        days = "" if self.noun == "trip" else " Each vessel's day is judged as a whole."
        verb = "trip is" if self.short_trips == 1 else "trips are"
        short = f" {self.short_trips:,} {verb} too short to judge: under {self.least_fixes} fixes."
        return days + (short if self.short_trips else "")


def find_spans(fleet: Fleet, design: Design) -> Spans:
    fleet.require_trips()
    given = any("trip" in source.columns for source in fleet.report.sources)
    if design.span == "day" or (design.span == "auto" and not given):
        spans = _spans(_by_day(fleet.trips, design.least_fixes), design.least_fixes, "vessel-day")
    else:
        spans = each_trip(fleet, design.least_fixes)
    if not spans.judged.any():
        raise WakelineError(
            f"No {spans.noun} has the {design.least_fixes} fixes that it takes to judge behaviour. "
            "Add longer tracks, or lower `least_fixes`."
        )
    return spans


def vessel_table(fleet: Fleet) -> pl.DataFrame:
    """A row for each vessel with a trip. Its span is the whole of its first track's trips."""
    return fleet.trips.group_by("vessel", maintain_order=True).agg(
        pl.col("name", "ship_type", "track", "start").first(),
        pl.col("end").filter(pl.col("track") == pl.col("track").first()).last(),
        trips=pl.len(),
    )


def each_trip(fleet: Fleet, least_fixes: int) -> Spans:
    return _spans(fleet.trips.with_columns(span=np.arange(fleet.trips.height)), least_fixes, "trip")


def _spans(legs: pl.DataFrame, least_fixes: int, noun: str) -> Spans:
    table = legs.group_by("span", maintain_order=True).agg(
        pl.col("track", "start", "vessel").first(),
        pl.col("end").last(),
        pl.col("fixes", "length_nm").sum(),
        pl.col("trip").get(pl.col("length_nm").arg_max()),
        judged=pl.col("fixes").sum() >= least_fixes,
    )
    return Spans(legs.select("span", *SPAN), table, noun, least_fixes)


def _by_day(trips: pl.DataFrame, least_fixes: int) -> pl.DataFrame:
    """A day of too few fixes joins the track's day before it, or else the one after."""
    solar_h = pl.col("start").dt.epoch("s") / 3600 + pl.col("start_lon").first().over("track") / 15
    trips = trips.with_columns(day=(solar_h - _DAWN_H) // 24)
    full = pl.when(pl.col("fixes").sum().over("track", "day") >= least_fixes).then("day")
    trips = trips.with_columns(day=full).with_columns(
        pl.col("day").forward_fill().backward_fill().over("track").fill_null(0)
    )
    trips = trips.with_columns(span=pl.struct("track", "day").rle_id().cast(pl.Int64))
    following = pl.col("start").shift(-1).over("span")
    brief = following - pl.col("end") <= pl.duration(minutes=_SHORT_STOP_MIN)
    return trips.with_columns(
        end=pl.when(brief).then(following - pl.duration(microseconds=1)).otherwise("end")
    )
