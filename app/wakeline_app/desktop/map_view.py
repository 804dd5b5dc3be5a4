"""The map. Its picture is drawn off the GUI thread, stretches at once, then sharpens."""

from html import escape
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QHelpEvent, QPainter
from PySide6.QtWidgets import QToolTip

from wakeline.arrays import Floats, Ints
from wakeline.chart import palette
from wakeline.chart.drawing import Drawing
from wakeline.chart.marks import Mark, marks
from wakeline.chart.mercator import View
from wakeline.chart.picking import pick
from wakeline_app.desktop.jobs import Job, JobQueue
from wakeline_app.desktop.map_overlay import draw_overlay
from wakeline_app.desktop.map_selection import MapSelection
from wakeline_app.desktop.state import Document, Selection, WindowState, lists_clusters

_REACH_PX = 6
_SETTLE_MS = 60


class MapView(pg.GraphicsView):  # type: ignore[misc]
    drawn = Signal()
    failed = Signal(object)

    def __init__(self, state: WindowState) -> None:
        super().__init__(background=palette.WATER)
        self.renders = JobQueue(self)
        self.shown: Document | None = None
        """The document that the picture on screen was drawn from."""
        self._state = state
        self._marks: list[Mark] = []
        self._home: View | None = None
        self.box = pg.ViewBox(lockAspect=True, enableMenu=False, defaultPadding=0)
        self.box.setLimits(minXRange=2e-4, maxXRange=1500)
        self.box.disableAutoRange()
        self.setCentralItem(self.box)
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)
        self._picture = pg.ImageItem(axisOrder="row-major")
        self.box.addItem(self._picture, ignoreBounds=True)
        self.selection = MapSelection(self._state, self.box)

        self._settle = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settle.timeout.connect(self._redraw)
        self.box.sigRangeChanged.connect(self._moved)
        self.box.sigResized.connect(self._resized)
        self.box.sigRangeChangedManually.connect(self._leave_home)
        self.scene().sigMouseClicked.connect(self._clicked)
        state.document_changed.connect(self._show_document)
        state.selection_changed.connect(self._show_selection)
        state.hidden_changed.connect(self._moved)

    def view(self) -> View:
        (left, right), (bottom, top) = self.box.viewRange()
        return View(left, bottom, right, top)

    def zoom_to(self, view: View) -> None:
        self._home = view
        self.box.setRange(QRectF(view.left, view.bottom, view.width, view.height), padding=0)

    def zoom_to_all(self) -> None:
        if self._state.document:
            self.zoom_to(self._state.document.scene.view)

    def zoom_by(self, factor: float) -> None:
        view = self.view()
        self.zoom_to(view.resized(view.width / factor, view.height / factor))

    def _leave_home(self) -> None:
        self._home = None

    def _resized(self) -> None:
        if self._home:  # until the user moves the map, it keeps what it was asked to show
            self.zoom_to(self._home)
        self._moved()

    def showEvent(self, event: Any) -> None:
        self._moved()

    def _moved(self) -> None:
        self._settle.start()

    def _show_document(self) -> None:
        document = self._state.document
        is_new = not (document and self.shown and self.shown.fleet is document.fleet)
        if is_new:
            self._picture.clear()
            self._marks = []
        if document and (is_new or self._home):
            self.zoom_to(document.scene.busy_view)

    def _redraw(self) -> None:
        document, hidden, selection = (
            self._state.document,
            self._state.hidden,
            self._state.selection,
        )
        if document is None or not self.isVisible():
            return
        view, ratio, width = self.view(), self.devicePixelRatioF(), max(self.width(), 1)
        size = (round(width * ratio), round(max(self.height(), 1) * ratio))
        focus = selection.cluster if selection.whole_cluster else None
        # A selected cluster shows its areas, such as its corridor, even from a hidden layer.
        drawings = [
            d
            for d in document.scene.drawings
            if d.name not in hidden or (d.role == "area" and focus is not None)
        ]
        clusters = [key for key in hidden if isinstance(key, int)]
        others = [c for c in document.scene.legend["cluster"] if focus not in (None, c)]

        def work(job: Job) -> tuple[Ints, list[Mark]]:
            from wakeline.chart.picture import paint  # imports numba

            pixels = paint(drawings, view, size, ratio, clusters, focus).pixels
            return pixels, marks(document.scene, view, width, hidden.union(others))

        def done(drawn: tuple[Ints, list[Mark]]) -> None:
            self._picture.setImage(drawn[0], autoLevels=False)
            self._picture.setRect(view.left, view.top, view.width, -view.height)
            self._marks, self.shown = drawn[1], document
            self.drawn.emit()

        self.renders.cancel()
        self.renders.submit(Job(work, done, self.failed.emit))

    def _show_selection(self) -> None:
        if len(path := self.selection.path) and self._state.selection.origin is not self:
            self._reveal(path)
        self._moved()

    def _reveal(self, path: Floats) -> None:
        """Move only if the path is out of sight, or too small to see."""
        view, wanted = self.view(), View.around(path, 0)
        inside = (
            view.left < wanted.left
            and wanted.right < view.right
            and view.bottom < wanted.bottom
            and wanted.top < view.top
        )
        if not inside or max(wanted.width / view.width, wanted.height / view.height) < 0.2:
            self.zoom_to(View.around(path, 0.4))

    def _under(self, position: QPoint) -> tuple[Drawing, int] | None:
        if self._state.document is None:
            return None
        at = self.box.mapSceneToView(self.mapToScene(position))
        reach = _REACH_PX * self.view().width / max(self.width(), 1)
        return pick(self._state.document.scene, at.x(), at.y(), reach, self._state.hidden)

    def _clicked(self, event: Any) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        if found := self._under(self.mapFromScene(event.scenePos())):
            rows = found[0].rows
            self._state.select(
                Selection.of(rows.row(found[1], named=True), lists_clusters(rows), self)
            )
        else:
            self._state.select(Selection())

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            found = self._under(event.pos())
            text = found[0].rows["about"][found[1]] if found else None
            QToolTip.showText(
                event.globalPos(), f"<nobr>{escape(text)}</nobr>" if text else "", self
            )
            return True
        return bool(super().viewportEvent(event))

    def drawForeground(self, painter: QPainter, rect: QRectF) -> None:
        if self.shown:
            draw_overlay(
                painter,
                self.view(),
                QRectF(self.viewport().rect()),
                self._marks,
                self.selection.note,
            )
