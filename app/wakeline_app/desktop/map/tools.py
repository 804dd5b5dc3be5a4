"""The pointer on the map: hovering, selecting, measuring and drawing."""

from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtCore import QObject, QPoint, QPointF, Qt, QTimer
from PySide6.QtWidgets import QGraphicsView

from wakeline.arrays import Floats
from wakeline.render.map.layers import STOPS
from wakeline.render.map.playback import moment_of
from wakeline_app.desktop.map import draw_tool as sketching
from wakeline_app.desktop.map.hover import details_of, selection_within
from wakeline_app.desktop.map.rendering import Rendering
from wakeline_app.desktop.map.screen import Screen
from wakeline_app.desktop.map.vessels import symbols_of
from wakeline_app.desktop.model.selection import Selection
from wakeline_app.desktop.model.state import MIN_POINTS, WindowState
from wakeline_app.desktop.views.lasso import ADDING, LassoBox
from wakeline_app.desktop.work.jobs import Job, JobQueue

if TYPE_CHECKING:
    from wakeline.render.map.picking import Hit

_REACH_PX = 6


class Tools(QObject):
    def __init__(
        self, state: WindowState, widget: QGraphicsView, box: LassoBox, rendering: Rendering
    ) -> None:
        super().__init__(widget)
        self._state, self._widget, self._box, self._rendering = state, widget, box, rendering
        self.jobs = JobQueue(self)
        self.pointer: tuple[float, float] | None = None
        self.details: list[str] = []
        self.points: list[tuple[float, float]] = []
        self._finished = False
        self._resting = QTimer(self, singleShot=True, interval=0)  # after any moves that wait
        self._resting.timeout.connect(self._hover)
        scene: Any = widget.scene()
        scene.sigMouseMoved.connect(self._moved)
        scene.sigMouseClicked.connect(self._clicked)
        widget.customContextMenuRequested.connect(self._pick_for_menu)
        box.enclosed.connect(self._enclosed)
        box.sigRangeChanged.connect(self.details.clear)
        state.tool.changed.connect(self._take_tool)

    def paint(self, screen: Screen) -> None:
        if self._box.outline is not None:
            sketching.draw_shape(screen, self._box.outline, closed=True)
        elif self.points:
            ahead = [self.pointer] if self.pointer and not self._finished else []
            ahead = [point for point in ahead if point != self.points[-1]]
            sketching.draw_sketch(screen, np.array(self.points + ahead), self._state.tool.value)
        elif self.details and self.pointer:
            at, size = screen.point(*self.pointer), screen.size_of(self.details)
            below = at.y() + 16 + size.height() < screen.rect.bottom()
            screen.card(self.details, at + QPointF(14, 16 if below else -10 - size.height()))

    def press(self, key: int) -> None:
        if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._finish()
        elif key == Qt.Key.Key_Backspace:
            del self.points[-1:]
        self._widget.viewport().update()

    def leave(self) -> None:
        self.pointer = None
        self._widget.viewport().update()

    def _take_tool(self) -> None:
        self.points, self._finished = [], False
        self.details.clear()
        shapes = Qt.CursorShape
        panning = self._state.tool.value == "pan"
        self._widget.viewport().setCursor(shapes.ArrowCursor if panning else shapes.CrossCursor)
        if not panning:
            self._widget.setFocus()

    def _place(self, position: QPointF) -> tuple[float, float]:
        at = self._box.mapSceneToView(position)
        return at.x(), at.y()

    def _moved(self, position: QPointF) -> None:
        self.pointer = self._place(position)
        scene: Any = self._widget.scene()
        if self._state.tool.value == "pan" and not scene.dragButtons:
            self._resting.start()
        self._widget.viewport().update()

    def _under(self, x: float, y: float) -> "Hit | None":
        if (picture := self._rendering.picture) is None:
            return None
        from wakeline.render.map.picking import pick  # the picture's thread has imported it

        reach, filtered = _REACH_PX * self._box.viewPixelSize()[0], picture.request.filtered
        if (seconds := self._state.moment.value) is not None:
            moment = moment_of(
                filtered.run_view.tracks, filtered.run_view.gaps, seconds, 0, filtered.kept
            )
            return pick([symbols_of(filtered.run_view, moment)], x, y, 2 * reach)
        return pick(picture.scene.layers, x, y, reach)

    def _hover(self) -> None:
        hit, picture = self._under(*self.pointer) if self.pointer else None, self._rendering.picture
        run_view = picture.request.filtered.run_view if picture else None
        self.details[:] = (
            details_of(run_view, hit, self._state.zone.value) if hit and run_view else []
        )
        self._widget.viewport().update()

    def _clicked(self, event: Any) -> None:
        place, left = self._place(event.scenePos()), event.button() == Qt.MouseButton.LeftButton
        if self._state.tool.value in MIN_POINTS:
            if self._finished and left and not event.double():
                self.points, self._finished = [], False
            if left and not event.double():
                self.points.append(place)
            else:
                self._finish()
            self._widget.viewport().update()
        elif left and not event.double():
            self._take(self._under(*place), bool(event.modifiers() & ADDING))

    def _pick_for_menu(self, at: QPoint) -> None:
        """A right click is about what lies under it, unless several things are selected."""
        hit = self._under(*self._place(self._widget.mapToScene(at)))
        if hit and self._state.tool.value == "pan" and not self._state.selection.value.several:
            self._take(hit, False)

    def _take(self, hit: "Hit | None", adding: bool) -> None:
        if hit and hit.layer.role == STOPS:
            self._state.select_vessel(hit.layer.rows["vessel"][hit.row], self)
        else:
            found = Selection.of_row(hit.layer.rows, hit.row, self) if hit else Selection()
            self._state.select(found, adding)

    def _finish(self) -> None:
        kind, points = self._state.tool.value, self.points
        if len(points) < MIN_POINTS.get(kind, np.inf):
            return
        self._finished = True
        if kind != "measure":
            self._state.tool.set("pan")
            self._state.drawn.emit(self._state.drawing_for, sketching.in_degrees(np.array(points)))

    def _enclosed(self, outline: Floats, adding: bool) -> None:
        if picture := self._rendering.picture:
            self.jobs.submit(
                Job(
                    lambda _: selection_within(picture.scene.layers, outline, self),
                    lambda found: self._state.select(found, adding),
                    self._state.failed.emit,
                )
            )
