"""The map's picture, drawn off the GUI thread. A new selection reuses all that lies beneath it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QImage

from wakeline.arrays import Ints
from wakeline.geo.mercator import View
from wakeline.render.map.labels import Mark, arrows, marks
from wakeline.render.map.layers import NO_CLUSTER, TRAFFIC, TRIPS, RenderedLayer
from wakeline.render.map.scene import Scene
from wakeline.render.palette import Scheme
from wakeline.render.tiles import mosaic
from wakeline_app.desktop.map.highlight import Highlight
from wakeline_app.desktop.model.run_view import FilteredView
from wakeline_app.desktop.model.state import WindowState
from wakeline_app.desktop.model.styles import Layer, LayerStyles
from wakeline_app.desktop.work.jobs import Job, JobQueue

if TYPE_CHECKING:
    from wakeline.render.map.raster import Canvas

_TILES_WAIT_MS = 300


@dataclass(frozen=True)
class Frame:
    view: View
    size: tuple[int, int]
    scale: float


@dataclass(frozen=True)
class RenderRequest:
    """All that the picture beneath the selection depends on."""

    filtered: FilteredView
    layers: tuple[Layer, ...]
    styles: LayerStyles
    frame: Frame
    scheme: Scheme
    focus: int | None
    playing: bool
    tiles: int
    """Counts the arrivals of tiles."""


@dataclass(frozen=True, eq=False)
class RenderedMap:
    request: RenderRequest
    beneath: "Canvas"
    scene: Scene
    """As it was drawn, for an export."""
    marks: Sequence[Mark]
    highlight: Highlight | None = None
    image: QImage | None = None


class Rendering(QObject):
    drawn = Signal()
    failed = Signal(object)

    def __init__(self, state: WindowState, parent: QObject) -> None:
        super().__init__(parent)
        self.jobs, self.fetching = JobQueue(self), JobQueue(self)
        self.picture: RenderedMap | None = None
        self._state = state
        self._frame: Frame | None = None
        self._asked: object = None
        self._mosaics: dict[tuple[str, Frame], Ints] = {}
        self._arrivals = 0
        self._impatient = QTimer(self, singleShot=True, interval=_TILES_WAIT_MS)
        self._impatient.timeout.connect(self._draw)

    def request(self, frame: Frame) -> None:
        """Charts get a moment to arrive, so that they do not blink at each move."""
        self._frame = frame
        charts = {x.name: x.chart for x in self._state.layers() if x.chart and x.visible}
        if all((name, frame) in self._mosaics for name in charts):
            self._draw()
            return
        if self._asked == (frame, list(charts)) and self.fetching.busy:
            if not self._impatient.isActive():
                self._draw()
            return

        def work(job: Job) -> dict[tuple[str, Frame], Ints]:
            view, size = frame.view, frame.size
            return {(n, frame): mosaic(c, view, size, job.progress) for n, c in charts.items()}

        self._asked = (frame, list(charts))
        self.fetching.cancel()
        self.fetching.submit(Job(work, self._arrived, self._no_tiles))
        self._impatient.start(_TILES_WAIT_MS)

    def stop(self) -> None:
        self._frame = None
        self._impatient.stop()

    def _arrived(self, mosaics: dict[tuple[str, Frame], Ints]) -> None:
        self._mosaics, self._arrivals = mosaics, self._arrivals + 1
        self._impatient.stop()
        self._draw()

    def _no_tiles(self, error: BaseException) -> None:
        off = {chart.name: False for chart in self._state.charts.value}
        self._state.restyle(visible={**self._state.styles.value.visible, **off})
        self.failed.emit(error)

    def _draw(self) -> None:
        state, frame, mosaics = self._state, self._frame, self._mosaics
        if state.filtered is None or frame is None:
            return
        selection, similar = state.selection.value, state.similar.value
        focus = selection.cluster if selection.whole_cluster else None
        if (playing := state.moment.value is not None) or selection.several:
            focus = NO_CLUSTER
        # A selected cluster shows its areas, such as its corridor, even from a hidden layer.
        layers = tuple(
            layer
            for layer in state.layers()
            if layer.visible or (selection.whole_cluster and _role(layer) == "area")
        )
        styles, scheme = state.styles.value, state.scheme.value
        request = RenderRequest(
            state.filtered, layers, styles, frame, scheme, focus, playing, self._arrivals
        )

        def work(job: Job) -> RenderedMap:
            picture = self.picture
            if picture is None or picture.request != request:
                picture = _beneath(request, mosaics)
            return _finished(picture, Highlight.of(request.filtered.run_view, selection, similar))

        self.jobs.submit_latest(Job(work, self._show, self.failed.emit))

    def _show(self, picture: RenderedMap) -> None:
        self.picture = picture
        self.drawn.emit()


def _role(layer: Layer) -> str:
    return layer.rendered.role if layer.rendered else ""


def _beneath(request: RenderRequest, mosaics: dict[tuple[str, Frame], Ints]) -> RenderedMap:
    # These import numba.
    from wakeline.render.map.density import density_of
    from wakeline.render.map.picking import warm_up
    from wakeline.render.map.renderer import Tiles, paint

    filtered, frame = request.filtered, request.frame
    view, width = frame.view, round(frame.size[0] / frame.scale)
    layers: list[RenderedLayer | Tiles] = []
    for layer in request.layers:
        if layer.rendered:
            layers.append(layer.rendered.shown_at(layer.opacity))
        elif layer.chart:
            image = mosaics.get((layer.name, frame))
            layers += [] if image is None else [Tiles(image, layer.opacity)]
        elif made := density_of(
            filtered.scene.tracks_drawn,
            filtered.run_view.tracks,
            view,
            width,
            request.styles.measure,
        ):
            layers.append(made.shown_at(layer.opacity))
    canvas = paint(
        layers, view, frame.size, frame.scale, request.focus, request.scheme, filtered.scene.rivers
    )
    rendered_layers = [layer for layer in layers if isinstance(layer, RenderedLayer)]
    scene = replace(filtered.scene, layers=rendered_layers)
    others = [c for c in scene.legend["cluster"] if request.focus not in (None, c)]
    placed = marks(scene, view, width, others)
    if not placed and request.focus is None and all(d.role != TRAFFIC for d in rendered_layers):
        for rendered in [d for d in rendered_layers if d.role == TRIPS and d.kind == "lines"][-1:]:
            placed = arrows(rendered, view, width)
    warm_up()
    return RenderedMap(
        request, canvas, scene, [m for m in placed if m.number or request.styles.arrows]
    )


def _finished(picture: RenderedMap, highlight: Highlight) -> RenderedMap:
    from wakeline.render.map.renderer import lines

    canvas, request = picture.beneath.copy(), picture.request
    for stroke in highlight.strokes:
        lines(canvas, stroke.xy, stroke.offsets, stroke.styles(request.frame.scale, request.scheme))
    image = QImage(canvas.pixels.data, *request.frame.size, QImage.Format.Format_RGBX8888)
    image = image.convertToFormat(QImage.Format.Format_RGB32)  # the quickest to stretch
    return replace(picture, highlight=highlight, image=image)
