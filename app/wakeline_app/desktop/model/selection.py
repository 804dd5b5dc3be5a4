"""What is selected, in terms that every view can follow."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from wakeline.render.map.layers import lists_clusters
from wakeline.results.outputs import VectorLayer, has_other_track, has_spans
from wakeline.results.result import Result
from wakeline.tracks.model import SPAN, TIME

_SPANS = pl.Schema({"track": pl.Int64(), "start": TIME, "end": TIME})


@dataclass(frozen=True, eq=False)
class Selection:
    """Stretches of track, such as trips, or a whole cluster, whose span is its representative."""

    spans: pl.DataFrame = field(default_factory=_SPANS.to_frame)
    trip: int | str | None = None
    cluster: int | None = None
    """The selected cluster, or the one that the selected trip is in."""
    whole_cluster: bool = False
    several: bool = False
    """The spans are separate choices, and not the two vessels of one event."""
    place: tuple[float, float] | None = None
    origin: object = None
    """The view that made the selection, which then need not move to show it."""
    row: Mapping[str, Any] | None = None
    """A chosen row that has no span of its own, such as a fairway. Trips may be linked to it."""
    link: tuple[str, Any] | None = None
    """The column and the value by which they are."""

    @staticmethod
    def of(row: Mapping[str, Any], whole_cluster: bool, origin: object) -> "Selection":
        spans = []
        if all(row.get(name) is not None for name in SPAN):
            tracks = (row["track"], row.get("other_track"))
            spans = [
                (track, row["start"], row["end"]) for track in tracks if isinstance(track, int)
            ]
        cluster = row.get("cluster")
        cluster = cluster if cluster is not None and cluster >= 0 else None
        place = row.get("lon"), row.get("lat")
        return Selection(
            pl.DataFrame(spans, _SPANS, orient="row"),
            row.get("trip"),
            cluster,
            whole_cluster and cluster is not None,
            place=(row["lon"], row["lat"]) if all(isinstance(x, float) for x in place) else None,
            origin=origin,
            row=None if spans or cluster is not None else row,
        )

    def linked(self, result: Result, trips: pl.DataFrame) -> "Selection":
        """With the trips that list the chosen row, or else with the feature that it names."""
        for key, column in result.links.items():
            if self.row and self.row.get(key) is not None:
                lists = (
                    pl.col(column).cast(pl.String).str.split(" ").list.contains(str(self.row[key]))
                )
                spans = trips.filter(lists).select(SPAN).cast(_SPANS)
                return replace(
                    self, spans=spans, several=spans.height > 0, link=(key, self.row[key])
                )
        keys = [layer.key for layer in result.layers if isinstance(layer, VectorLayer)]
        for name in filter(None, keys):
            if self.row and not self.place and self.row.get(name) is not None:
                return replace(self, link=(name, self.row[name]))
        return self

    @staticmethod
    def of_row(rows: pl.DataFrame, row: int, origin: object) -> "Selection":
        return Selection.of(rows.row(row, named=True), lists_clusters(rows), origin)

    @staticmethod
    def of_rows(rows: pl.DataFrame, origin: object) -> "Selection":
        if rows.height == 1:
            return Selection.of(rows.row(0, named=True), False, origin)
        if not has_spans(rows):
            return Selection(origin=origin)
        spans = rows.select(SPAN).drop_nulls().cast(_SPANS).unique(maintain_order=True)
        return Selection(spans, several=spans.height > 0, origin=origin)

    def plus(self, other: "Selection") -> "Selection":
        if self.whole_cluster or other.whole_cluster or self.spans.is_empty():
            return other
        return Selection.of_rows(pl.concat([self.spans, other.spans]), other.origin)

    @property
    def span(self) -> pl.DataFrame | None:
        """The one span that it is about."""
        return None if self.several or self.spans.is_empty() else self.spans.head(1)

    def among(self, rows: pl.DataFrame) -> pl.Series:
        """Which rows are one of its spans."""
        if not has_spans(rows) or lists_clusters(rows):
            return pl.zeros(rows.height, pl.Boolean, eager=True)
        mine = self.spans.with_columns(chosen=True).unique()
        theirs = rows.select(SPAN).cast(_SPANS)
        return theirs.join(mine, SPAN, "left", maintain_order="left")["chosen"].fill_null(False)

    def row_in(self, rows: pl.DataFrame) -> int | None:
        """The row that stands for a single selection."""
        if self.link:
            column, value = self.link
            names = rows.get_column(column, default=pl.Series([])).cast(pl.String)
            return names.index_of(str(value))
        if self.whole_cluster:
            return rows["cluster"].index_of(self.cluster) if lists_clusters(rows) else None
        if self.span is not None and has_spans(rows) and not lists_clusters(rows):
            same = [pl.col(column.name) == column[0] for column in self.span]
            if self.spans.height > 1 and has_other_track(rows):
                same.append(pl.col("other_track") == self.spans["track"][1])
            if (row := rows.select(pl.all_horizontal(same)).to_series().index_of(True)) is not None:
                return row
        if self.trip is not None and "trip" in rows.columns:
            return rows["trip"].index_of(self.trip)
        return None
