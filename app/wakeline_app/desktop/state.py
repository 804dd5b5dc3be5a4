"""What the window shows, apart from the widgets that show it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl
from PySide6.QtCore import QObject, Signal

from wakeline import Fleet, Result, Tracks
from wakeline.chart.scene import Scene, compose
from wakeline.plugin import Table
from wakeline.tracks.model import SPAN


@dataclass(frozen=True, eq=False)
class Document:
    """A fleet and perhaps a result, with all that is too slow for the GUI thread to derive."""

    fleet: Fleet
    tracks: Tracks
    result: Result | None
    scene: Scene

    @staticmethod
    def of(fleet: Fleet, result: Result | None = None) -> "Document":
        tracks = fleet.load()
        return Document(fleet, tracks, result, compose(tracks, result))

    @property
    def trips(self) -> pl.DataFrame:
        if self.result is None or self.result.trips is None:
            return self.fleet.trips
        return self.result.trips

    def values_at(self, fixes: pl.DataFrame) -> pl.DataFrame:
        """The result's values for these fixes of one track, a row each."""
        if self.result is None or self.result.fix_values is None or fixes.is_empty():
            return pl.DataFrame()
        during = pl.col("time").is_between(fixes["time"][0], fixes["time"][-1])
        near = self.result.fix_values.filter(during, track=fixes["track"][0]).drop("track")
        once = near.unique("time", keep="first")
        return fixes.select("time").join(once, "time", "left", maintain_order="left").drop("time")


@dataclass(frozen=True, eq=False)
class Selection:
    """A stretch of track, a trip or a whole cluster. A cluster's span is its representative."""

    span: pl.DataFrame | None = None
    trip: int | str | None = None
    cluster: int | None = None
    """The selected cluster, or the one that the selected trip is in."""
    whole_cluster: bool = False
    origin: object = None
    """The view that made the selection, which then need not move to show it."""

    @staticmethod
    def of(row: Mapping[str, Any], whole_cluster: bool, origin: object) -> "Selection":
        has_span = all(row.get(name) is not None for name in SPAN)
        span = pl.DataFrame({name: [row[name]] for name in SPAN}) if has_span else None
        cluster = row.get("cluster")
        cluster = cluster if cluster is not None and cluster >= 0 else None
        return Selection(
            span, row.get("trip"), cluster, whole_cluster and cluster is not None, origin
        )

    def row_in(self, rows: pl.DataFrame) -> int | None:
        """The row that stands for the selection."""
        if self.whole_cluster:
            return rows["cluster"].index_of(self.cluster) if lists_clusters(rows) else None
        if (
            self.span is not None
            and set(self.span.columns) <= set(rows.columns)
            and not lists_clusters(rows)
        ):
            same = pl.all_horizontal(pl.col(c.name) == c[0] for c in self.span)
            if (row := rows.select(same).to_series().index_of(True)) is not None:
                return row
        if self.trip is not None and "trip" in rows.columns:
            return rows["trip"].index_of(self.trip)
        return None


def lists_clusters(rows: pl.DataFrame) -> bool:
    """Whether each row stands for a cluster, rather than for something in one."""
    if "cluster" not in rows.columns or "vessel" in rows.columns:
        return False
    return rows["cluster"].n_unique() == rows.height


class WindowState(QObject):
    document_changed = Signal()
    selection_changed = Signal()
    hidden_changed = Signal()
    similar_changed = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.document: Document | None = None
        self.selection = Selection()
        self.hidden: frozenset[int | str] = frozenset()
        """Layers by name, and clusters by number."""
        self.similar: Table | None = None
        """The trips most like one that the user asked about."""

    def show(self, document: Document) -> None:
        self.document, self.selection, self.similar = document, Selection(), None
        self.hidden = frozenset(d.name for d in document.scene.drawings if not d.visible)
        self.document_changed.emit()
        self.selection_changed.emit()

    def select(self, selection: Selection) -> None:
        self.selection = selection
        if self.similar and selection.span is None:
            self.similar = None
            self.similar_changed.emit()
        self.selection_changed.emit()

    def selected_trip(self) -> int | str | None:
        """Where the selection is a longer span, such as a vessel's day, its longest trip."""
        if self.selection.trip is not None or self.selection.span is None or not self.document:
            return self.selection.trip
        track, start, end = self.selection.span.row(0)
        within = self.document.trips.filter(pl.col("start").is_between(start, end), track=track)
        return next(iter(within.top_k(1, by="length_nm")["trip"]), None)

    def find_similar(self) -> None:
        """List the trips most like the selected one, until the selection is cleared."""
        if self.document and self.document.result and (trip := self.selected_trip()) is not None:
            self.similar = self.document.result.similar_table(trip)
            self.similar_changed.emit()

    def select_cluster(self, cluster: int, origin: object) -> None:
        """Select a cluster, with its representative if any layer names one."""
        row: Mapping[str, Any] = {"cluster": cluster}
        for drawing in self.document.scene.drawings if self.document else ():
            if drawing.role == "main" and lists_clusters(drawing.rows):
                row = next(drawing.rows.filter(cluster=cluster).iter_rows(named=True), row)
        self.select(Selection.of(row, True, origin))

    def set_visible(self, keys: Collection[int | str], visible: bool) -> None:
        self.hidden = self.hidden.difference(keys) if visible else self.hidden.union(keys)
        self.hidden_changed.emit()
