"""The window's state. Views watch it and change it, and never call each other."""

from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, tzinfo
from typing import Any, Generic, Literal, NamedTuple, TypeVar

import polars as pl
from PySide6.QtCore import QObject, Signal

from wakeline import Filter
from wakeline.geo.mercator import View
from wakeline.plugin import Table
from wakeline.project import Project, Run
from wakeline.project.model import is_line
from wakeline.render.map.layers import lists_clusters
from wakeline.render.palette import DAY, Scheme
from wakeline.tracks.model import among
from wakeline_app.desktop.model.run_view import PLACE_LAYERS, FilteredView, RunView
from wakeline_app.desktop.model.selection import Selection
from wakeline_app.desktop.model.styles import DENSITY, Layer, LayerStyles
from wakeline_app.desktop.work.jobs import Job, JobQueue

T = TypeVar("T")
_UNDO_STEPS = 100

Tool = Literal["pan", "box", "lasso", "measure", "lines", "polygons"]
MIN_POINTS = {"measure": 2, "lines": 2, "polygons": 3}
"""The tools that take clicked points."""


class Observable(QObject, Generic[T]):
    changed = Signal()

    def __init__(self, parent: QObject, value: T) -> None:
        super().__init__(parent)
        self.value = value

    def set(self, value: T) -> None:
        if value is not self.value and value != self.value:
            self.value = value
            self.changed.emit()


class Step(NamedTuple):
    """What an undo or a redo brings back. The data is not part of it."""

    text: str
    work: Mapping[str, Any]

    @staticmethod
    def back_to(project: Project, text: str) -> "Step":
        return Step(text, {name: getattr(project, name) for name in ("runs", "places", "overlays")})


class WindowState(QObject):
    run_view_changed = Signal()
    """Other data, or another run, is shown."""
    filtered_changed = Signal()
    """It follows `run_view_changed`, and also a change of filter, colours, names or notes."""
    edited = Signal()
    """The project has gained something that only saving keeps."""
    drawn = Signal(object, object)
    """The user drew a shape: who asked for it, and its corners in degrees."""
    failed = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.project = Observable[Project | None](self, None)
        self.run = Observable[int | None](self, None)
        self.also = Observable[tuple[int, ...]](self, ())
        """The other runs whose layers and tables are shown with it."""
        self.keep = Observable(self, Filter())
        self.styles = Observable(self, LayerStyles())
        self.filtered: FilteredView | None = None
        """It is derived from the five above, in the background."""
        self.deriving = JobQueue(self)
        self.jobs = JobQueue(self)
        """Reading, running and exporting, one at a time."""
        self.scale: Mapping[str, str] = {}
        """The `scheduler` and the `scratch` folder, where the user has set them."""
        self.undo_steps, self.redo_steps = deque[Step](maxlen=_UNDO_STEPS), deque[Step]()
        self.selection = Observable(self, Selection())
        self.similar = Observable[Table | None](self, None)
        """The trips most like one that the user asked about."""
        self.charts = Observable[tuple[Layer, ...]](self, ())
        self.scheme = Observable[Scheme](self, DAY)
        self.zone = Observable[tzinfo](self, UTC)
        self.view: View | None = None
        """What the map shows."""
        self.wanted_view = Observable[View | None](self, None)
        self.cursor = Observable[tuple[float, ...] | None](self, None)
        """The time under the pointer in the time series, in seconds, for each of its curves."""
        self.moment = Observable[float | None](self, None)
        """The time of playback."""
        self.trail_s = 0.0
        self.tool = Observable[Tool](self, "pan")
        self.drawing_for: object = None
        self._asked: tuple[object, ...] = ()
        for observable in (self.project, self.run, self.also, self.keep, self.styles):
            observable.changed.connect(self._derive)

    @property
    def run_view(self) -> RunView | None:
        return self.filtered.run_view if self.filtered else None

    def open(
        self, project: Project, run_view: RunView, keep: Filter | None, styles: LayerStyles | None
    ) -> None:
        """Show other data, whose first document is ready."""
        self.deriving.cancel()
        self.project.value = None  # nothing is derived until all is set
        self.undo_steps.clear()
        self.redo_steps.clear()
        self.run.set(run_view.run.number if run_view.run else None)
        self.also.set(tuple(run.number for run in run_view.runs[1:]))
        self.keep.set(keep or Filter())
        self.styles.set(styles or LayerStyles())
        self.moment.set(None)
        self.project.value = project
        self._derive(run_view)
        self.project.changed.emit()

    def edit(self, project: Project, text: str) -> None:
        """Change the runs, places or overlays. `text` follows "Undo" in the menu."""
        if before := self.project.value:
            self._record(before, text)
            self._replace(project)

    def set_data(self, changed: Project) -> None:
        """Take another project's imports and its folder. That is no step to undo."""
        if now := self.project.value:
            self._replace(replace(now, data=changed.data, folder=changed.folder, seen=changed.seen))

    def add_run(self, project: Project, run: Run, worth_saving: bool = True) -> None:
        """Keep it and show it, with nothing derived in between."""
        if before := self.project.value:
            self.project.value = project = project.with_run(run)
            self._record(before, f"run {run.number}")
            self.show_run(run.number)
            self.project.changed.emit()
            if worth_saving:
                self.edited.emit()

    def shown_runs(self) -> tuple[int, ...]:
        """The run in front, and then the others."""
        front = self.run.value
        return (front, *(n for n in self.also.value if n != front)) if front else ()

    def undo(self) -> None:
        self._step(self.undo_steps, self.redo_steps)

    def redo(self) -> None:
        self._step(self.redo_steps, self.undo_steps)

    def _record(self, before: Project, text: str) -> None:
        self.undo_steps.append(Step.back_to(before, text))
        self.redo_steps.clear()

    def _step(self, steps: deque[Step], opposite: deque[Step]) -> None:
        if steps and (now := self.project.value):
            text, work = steps.pop()
            opposite.append(Step.back_to(now, text))
            self._replace(replace(now, **work))

    def _replace(self, project: Project) -> None:
        """A run that is gone is no longer shown, and one that is back is."""
        before, numbers = self.project.value, [run.number for run in project.runs]
        back = set(numbers) - {run.number for run in before.runs} if before else set()
        self.project.value = None
        self.also.set(tuple(n for n in self.also.value if n in numbers))
        self.project.value = project
        if back or not {self.run.value, self.keep.value.run} <= {None, 0, *numbers}:
            self.show_run(max(back or numbers, default=None))
        self.project.changed.emit()
        self.edited.emit()

    def show_run(self, number: int | None) -> None:
        """A run is shown with the filter that it had."""
        if project := self.project.value:
            self.project.value = None
            self.keep.set(project.run(number).keep if number else Filter())
            self.run.set(number)
            self.project.value = project
            self._derive()

    def narrow(self, **limits: Any) -> None:
        self.keep.set(replace(self.keep.value, **limits))

    def restyle(self, **choices: Any) -> None:
        self.styles.set(replace(self.styles.value, **choices))

    def show_view(self, view: View) -> None:
        self.wanted_view.value = None
        self.wanted_view.set(view)

    def draw(self, kind: Tool, asker: object) -> None:
        """Let the user draw a shape. `drawn` brings it."""
        self.drawing_for = asker
        self.tool.set(kind)

    def layers(self) -> list[Layer]:
        """From the bottom up."""
        if self.filtered is None:
            return []
        overlays, rendered_layers = (
            [Layer(d.name, d.title, d.visible, d.opacity, d) for d in group]
            for group in (self.filtered.overlays, self.filtered.scene.layers)
        )
        density = Layer(DENSITY, "Traffic density", False, 0.9)
        return self.styles.value.arranged(
            [*self.charts.value, *rendered_layers, density, *overlays]
        )

    def shown_places(self) -> Mapping[str, str]:
        project, shown = self.project.value, {x.name for x in self.layers() if x.visible}
        dimensions = {dimension for name, (_, dimension) in PLACE_LAYERS.items() if name in shown}
        places = project.places if project else {}
        return {
            name: wkt for name, wkt in places.items() if (1 if is_line(wkt) else 2) in dimensions
        }

    def select(self, selection: Selection, adding: bool = False) -> None:
        if self.filtered and (result := self.filtered.run_view.result):
            selection = selection.linked(result, self.filtered.trips)
        if adding:
            selection = self.selection.value.plus(selection)
        if selection.spans.is_empty():
            self.similar.set(None)
        self.selection.set(selection)

    def select_cluster(self, cluster: int, origin: object) -> None:
        """Select a cluster, with its representative if any layer names one."""
        row: Mapping[str, Any] = {"cluster": cluster}
        for layer in self.run_view.scene.layers if self.run_view else ():
            if layer.role == "main" and lists_clusters(layer.rows):
                row = next(layer.rows.filter(cluster=cluster).iter_rows(named=True), row)
        self.select(Selection.of(row, True, origin))

    def select_vessel(self, vessel: str, origin: object) -> None:
        """Select its trips or, if it has none, all of its time."""
        if self.filtered:
            tracks = self.filtered.run_view.tracks
            spans = self.filtered.trips.filter(vessel=vessel)
            if spans.is_empty():
                own = tracks.tracks.filter(vessel=vessel)["track"]
                spans = among(tracks.between(own[0], own[-1]).whole_spans(), "track", own)
            self.select(Selection.of_rows(spans, origin))

    def selected_vessels(self) -> list[str]:
        spans = self.selection.value.spans
        crafts = (
            spans.join(self.run_view.fleet.tracks, "track", maintain_order="left")
            if self.run_view
            else None
        )
        return [] if crafts is None else crafts["vessel"].unique(maintain_order=True).to_list()

    def selected_trip(self) -> int | str | None:
        """Where the selection is a longer span, such as a vessel's day, its longest trip."""
        selection = self.selection.value
        if selection.trip is not None or selection.span is None or not self.run_view:
            return selection.trip
        track, start, end = selection.span.row(0)
        within = self.run_view.trips.filter(pl.col("start").is_between(start, end), track=track)
        return next(iter(within.top_k(1, by="length_nm")["trip"]), None)

    def find_similar(self) -> None:
        """List the trips most like the selected one, until the selection is cleared."""
        if self.run_view and self.run_view.result and (trip := self.selected_trip()) is not None:
            self.similar.set(self.run_view.result.similar_table(trip))

    def _derive(self, ready: RunView | None = None) -> None:
        project, numbers = self.project.value, self.shown_runs()
        keep, by = self.keep.value, self.styles.value.colour_by
        if project is None or self._asked == (project, numbers, keep, by):
            return
        self._asked = (project, numbers, keep, by)
        runs = tuple(map(project.run, numbers))

        def work(job: Job) -> FilteredView:
            run_view = ready or self.run_view
            tracks = run_view.tracks if run_view and run_view.fleet is project.fleet else None
            if not run_view or not tracks or run_view.runs != runs:
                run_view = RunView.of(project, numbers, tracks, job.progress)
            return FilteredView.of(project, run_view, keep, by)

        self.deriving.submit_latest(Job(work, self._show, self.failed.emit))

    def _show(self, filtered: FilteredView) -> None:
        before, self.filtered = self.run_view, filtered
        is_new = before is None or _subject(before) != _subject(filtered.run_view)
        if is_new:
            self.similar.set(None)
            self.selection.set(Selection())
            self.run_view_changed.emit()
        self.filtered_changed.emit()


def _subject(run_view: RunView) -> tuple[object, ...]:
    return run_view.fleet, run_view.run.finished if run_view.run else None
