"""The map. Its picture stretches at once when it is moved, and then sharpens."""

from textwrap import wrap
from typing import TYPE_CHECKING, Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QPainter

from wakeline.arrays import Floats
from wakeline.geo import land
from wakeline.geo.mercator import View, position_text, to_lat
from wakeline.render.map.colouring import type_key
from wakeline.render.map.playback import moment_of
from wakeline.render.map.scene import view_of
from wakeline_app.desktop.map import draw_tool as sketching
from wakeline_app.desktop.map import overlay, vessels
from wakeline_app.desktop.map.rendering import Frame, RenderedMap, Rendering
from wakeline_app.desktop.map.screen import Screen
from wakeline_app.desktop.map.tools import Tools
from wakeline_app.desktop.model.state import WindowState
from wakeline_app.desktop.views.lasso import LassoBox

if TYPE_CHECKING:
    from wakeline import Fleet

_MOVING_MS = 80
_NOTE_LETTERS = 70


class MapView(pg.GraphicsView):  # type: ignore[misc]
    drawn = Signal()

    def __init__(self, state: WindowState) -> None:
        super().__init__()
        self._state = state
        self._home: View | None = None
        self._first: View | None = None
        """The view that it chose itself. Until the user moves it, each result chooses anew."""
        self._fleet: Fleet | None = None
        self._revealed: object = None
        self.setMinimumSize(300, 180)
        self.box = LassoBox(state, lockAspect=True, defaultPadding=0)
        self.box.setLimits(minXRange=2e-4, maxXRange=1500)
        self.box.disableAutoRange()
        self.setCentralItem(self.box)
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)
        self.rendering = Rendering(state, self)
        self.tools = Tools(state, self, self.box, self.rendering)

        self._soon = QTimer(self, singleShot=True)
        self._soon.timeout.connect(self._redraw)
        self.box.sigRangeChanged.connect(self._moved)
        self.box.sigResized.connect(self._resized)
        self.box.sigRangeChangedManually.connect(self._leave_home)
        self.rendering.drawn.connect(self._show_picture)
        state.run_view_changed.connect(self._show_run_view)
        state.filtered_changed.connect(self._changed)
        state.wanted_view.changed.connect(self._go)
        state.moment.changed.connect(self._show_moment)
        for observable in (
            state.selection,
            state.similar,
            state.styles,
            state.charts,
            state.scheme,
        ):
            observable.changed.connect(self._changed)
        for other in (state.cursor, state.keep, state.tool):
            other.changed.connect(self.viewport().update)

    @property
    def picture(self) -> RenderedMap | None:
        return self.rendering.picture

    @property
    def busy(self) -> bool:
        return self._soon.isActive() or self.rendering.jobs.busy or self.rendering.fetching.busy

    def view(self) -> View:
        (left, right), (bottom, top) = self.box.viewRange()
        return View(left, bottom, right, top)

    def zoom_to(self, view: View) -> None:
        self._home = view
        self.box.setRange(QRectF(view.left, view.bottom, view.width, view.height), padding=0)

    def zoom_to_all(self) -> None:
        if filtered := self._state.filtered:
            self.zoom_to(view_of(filtered.scene.layers or filtered.run_view.scene.layers))

    def zoom_by(self, factor: float) -> None:
        view = self.view()
        self.zoom_to(view.resized(view.width / factor, view.height / factor))

    def showEvent(self, event: Any) -> None:
        self._changed()

    def hideEvent(self, event: Any) -> None:
        self.rendering.stop()

    def _go(self) -> None:
        if view := self._state.wanted_view.value:
            self.zoom_to(view)
            self._fleet = project.fleet if (project := self._state.project.value) else None

    def _leave_home(self) -> None:
        self._home = None

    def _resized(self) -> None:
        if self._home:  # until the user moves the map, it keeps what it was asked to show
            self.zoom_to(self._home)
        self._moved()

    def _moved(self) -> None:
        self._state.view = self.view()
        self.viewport().update()
        if not self._soon.isActive():
            self._soon.start(_MOVING_MS)

    def _changed(self) -> None:
        self._soon.start(0)

    def _show_moment(self) -> None:
        if self.picture and self.picture.request.playing != (self._state.moment.value is not None):
            self._changed()
        self.viewport().update()

    def _show_run_view(self) -> None:
        if run_view := self._state.run_view:
            if self.picture and self.picture.request.filtered.run_view.fleet is not run_view.fleet:
                self.rendering.picture = None
            if run_view.fleet is not self._fleet or (self._home and self._home is self._first):
                self.zoom_to(first := run_view.scene.busy_view)
                self._first = first
            self._fleet = run_view.fleet

    def _redraw(self) -> None:
        if self.isVisible():
            ratio = self.devicePixelRatioF()
            size = max(round(self.width() * ratio), 1), max(round(self.height() * ratio), 1)
            self.rendering.request(Frame(self.view(), size, ratio))

    def _show_picture(self) -> None:
        if self.picture and (highlight := self.picture.highlight):
            selection = highlight.selection
            if selection is not self._revealed and selection.origin is not self.tools:
                self._reveal(highlight.path)
            self._revealed = selection
        self.viewport().update()
        self.drawn.emit()

    def _reveal(self, path: Floats) -> None:
        """Move only if the path is out of sight, or too small to see."""
        view, wanted = self.view(), View.around(path, 0)
        inside = view.holds(*np.array([[wanted.left, wanted.right], [wanted.bottom, wanted.top]]))
        small = max(wanted.width / view.width, wanted.height / view.height) < 0.2
        if len(path) and (small or not inside.all()):
            self.zoom_to(View.around(path, 0.4))

    def paintEvent(self, event: Any) -> None:
        with QPainter(self.viewport()) as painter:
            scheme, rect = self._state.scheme.value, QRectF(self.viewport().rect())
            painter.fillRect(rect, QColor(scheme.water))
            font = painter.font()
            font.setPixelSize(11)
            painter.setFont(font)
            if self.picture and self.picture.image:
                screen, drawn = (
                    Screen(painter, self.view(), rect, scheme),
                    self.picture.request.frame,
                )
                corners = (drawn.view.left, drawn.view.top), (drawn.view.right, drawn.view.bottom)
                painter.drawImage(QRectF(*(screen.point(*c) for c in corners)), self.picture.image)
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                self._paint_over(screen, self.picture)

    def _paint_over(self, screen: Screen, picture: RenderedMap) -> None:
        state, filtered, keys = self._state, picture.request.filtered, list(picture.scene.key)
        run_view, notes = filtered.run_view, [sketching.HINTS.get(self._state.tool.value, "")]
        if state.styles.value.graticule:
            overlay.draw_graticule(screen)
        overlay.draw_marks(screen, picture.marks)
        sketching.draw_limits(screen, state.keep.value, state.shown_places(), filtered.scene.middle)
        if (seconds := state.moment.value) is not None:
            moment = moment_of(
                run_view.tracks, run_view.gaps, seconds, state.trail_s, filtered.kept
            )
            vessels.draw_playback(screen, run_view, moment)
            keys = list({k.title: k for k in (type_key(run_view.tracks.tracks), *keys)}.values())
        if times := state.cursor.value:
            spans = state.selection.value.spans
            vessels.draw_markers(screen, vessels.markers_at(run_view, spans, times))
        charts = [layer.chart for layer in picture.request.layers if layer.chart]
        credits = [chart.credit for chart in charts if chart.credit]
        overlay.draw_margin(screen, " · ".join([*credits, land.CREDIT]))
        overlay.draw_keys(screen, keys)
        notes += wrap(picture.highlight.note, _NOTE_LETTERS) if picture.highlight else []
        notes += [getattr(chart, "trouble", "") for chart in charts]
        if not picture.scene.layers and filtered.keep:
            notes.append("Nothing passes the filter.")
        if any(notes):
            screen.card([note for note in notes if note], QPointF(8, 18))
        if pointer := self.tools.pointer:
            text = position_text(pointer[0], float(to_lat(pointer[1])))
            screen.card([text], QPointF(screen.rect.right(), 18))
        self.tools.paint(screen)

    def keyPressEvent(self, event: Any) -> None:
        key, view = Qt.Key, self.view()
        steps = {key.Key_Left: -1, key.Key_Right: 1, key.Key_Up: 1j, key.Key_Down: -1j}
        if step := steps.get(event.key()):
            self._leave_home()
            self.box.translateBy(x=step.real * view.width / 5, y=step.imag * view.height / 5)
        else:
            self.tools.press(event.key())

    def leaveEvent(self, event: Any) -> None:
        self.tools.leave()
