"""The timeline: traffic over time, a window to drag over it, and playback."""

import time
from datetime import datetime
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QComboBox, QGridLayout, QLabel, QWidget

from wakeline.render import palette
from wakeline.tracks.model import time_at
from wakeline_app.desktop.icons import icon, icon_button
from wakeline_app.desktop.model.state import WindowState
from wakeline_app.desktop.theme import restyle_plot, tint
from wakeline_app.desktop.views.time_axis import TimeAxis

_SPEEDS = {"10 s/s": 10, "1 min/s": 60, "5 min/s": 300, "20 min/s": 1200, "1 h/s": 3600}
_FRAME_MS = 33
_TRAIL_S = (180, 1800)
_GRIP_PX = 7
_TIP = (
    "Vessels under way. Drag to choose a period, then drag it or its ends.\n"
    "Click to see the vessels at that moment. Double-click for all the time. Scroll to zoom."
)


class _WindowBox(pg.ViewBox):  # type: ignore[misc]
    dragged = Signal(float, float)
    clicked = Signal(object)
    """A time, or None for a double click."""

    def __init__(self) -> None:
        super().__init__(enableMenu=False, defaultPadding=0)
        self.setMouseEnabled(y=False)
        self.window: tuple[float, float] | None = None
        self._grabbed: tuple[float, float] | None = None

    def mouseDragEvent(self, event: Any, axis: Any = None) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            super().mouseDragEvent(event, axis)
            return
        event.accept()
        start, now = (
            self.mapSceneToView(p).x() for p in (event.buttonDownScenePos(), event.scenePos())
        )
        if event.isStart():
            self._grabbed = self.window
        first, last = self._grabbed or (np.inf, np.inf)
        grip = min(_GRIP_PX * self.viewPixelSize()[0], (last - first) / 3 if self._grabbed else 0)
        if first + grip < start < last - grip:
            low, high = self.state["limits"]["xLimits"]
            step = min(max(now - start, low - first), high - last)
            self.dragged.emit(first + step, last + step)
            return
        reach = _GRIP_PX * self.viewPixelSize()[0]
        near, far = sorted((first, last), key=lambda end: abs(end - start))
        self.dragged.emit(*sorted((far if abs(near - start) <= reach else start, now)))

    def mouseClickEvent(self, event: Any) -> None:
        event.accept()
        self.clicked.emit(None if event.double() else self.mapSceneToView(event.scenePos()).x())


class Timeline(QWidget):
    def __init__(self, state: WindowState) -> None:
        super().__init__()
        self._state = state
        self._period = (0.0, 1.0)
        self._ticked = 0.0
        self.box = _WindowBox()
        self.plot = pg.PlotWidget(viewBox=self.box, axisItems={"bottom": TimeAxis(state)})
        self.plot.hideAxis("left")
        self.plot.hideButtons()
        self.plot.setToolTip(_TIP)
        self.plot.setFixedHeight(round(3.6 * self.fontMetrics().height()))
        self.bars = pg.PlotCurveItem([0, 1], [0], stepMode="center", fillLevel=0, pen=None)
        self._shades = [pg.LinearRegionItem(movable=False) for _ in range(2)]
        self.chosen = pg.LinearRegionItem(movable=False, brush=tint(palette.HIGHLIGHT, 130))
        self._now = pg.InfiniteLine(pen=pg.mkPen(palette.ALERT, width=2))
        for item in (self.bars, *self._shades, self.chosen, self._now):
            self.box.addItem(item, ignoreBounds=True)
        self.play_button = icon_button("play", "Play or pause (Space)")
        self.stop_button = icon_button("stop", "Leave playback")
        self.speed = QComboBox()
        self.speed.setToolTip("The speed of playback")
        self.speed.addItems(list(_SPEEDS))
        self.speed.setCurrentIndex(2)
        self.clock = QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
        self.clock.setFixedWidth(self.fontMetrics().horizontalAdvance("0000-00-00 00:00:00 WWW"))
        layout = QGridLayout(self)
        layout.setContentsMargins(2, 1, 0, 0)
        layout.setSpacing(2)
        for column, widget in enumerate((self.play_button, self.stop_button, self.speed)):
            layout.addWidget(widget, 0, column)
        layout.addWidget(self.clock, 1, 0, 1, 3)
        layout.addWidget(self.plot, 0, 3, 2, 1)
        layout.setColumnStretch(3, 1)

        self._timer = QTimer(self, interval=_FRAME_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._advance)
        self.play_button.clicked.connect(self.toggle)
        self.stop_button.clicked.connect(lambda: state.moment.set(None))
        self.box.dragged.connect(self._dragged)
        self.box.clicked.connect(self._clicked)
        state.run_view_changed.connect(self._show_run_view)
        state.filtered_changed.connect(self._show_traffic)
        state.keep.changed.connect(self._show_window)
        state.moment.changed.connect(self._show_moment)
        state.zone.changed.connect(self._show_moment)
        state.selection.changed.connect(self._show_selection)
        state.scheme.changed.connect(self._restyle)
        self._restyle()
        self._show_selection()

    def toggle(self) -> None:
        playing, (first, last) = not self._timer.isActive(), self.box.window or self._period
        self._set_playing(playing)
        if playing and not first <= (self._state.moment.value or np.inf) < last:
            self._go(first if self.box.window else self._first_busy())

    def hideEvent(self, event: Any) -> None:
        self._set_playing(False)

    def _first_busy(self) -> float:
        edges, vessels = self.bars.getData()
        return float(edges[np.argmax(vessels >= 0.2 * vessels.max())])

    def _set_playing(self, playing: bool) -> None:
        self.play_button.setIcon(icon("pause" if playing else "play"))
        self._ticked = time.monotonic()
        (self._timer.start if playing else self._timer.stop)()

    def _go(self, seconds: float) -> None:
        self._state.trail_s = float(np.clip(2 * _SPEEDS[self.speed.currentText()], *_TRAIL_S))
        self._state.moment.set(seconds)

    def _advance(self) -> None:
        before, self._ticked = self._ticked, time.monotonic()
        step = (self._ticked - before) * _SPEEDS[self.speed.currentText()]
        last = (self.box.window or self._period)[1]
        self._go(min((self._state.moment.value or last) + step, last))
        if self._state.moment.value == last:
            self._set_playing(False)

    def _dragged(self, first: float, last: float) -> None:
        step = 60 if self.box.viewPixelSize()[0] > 20 else 1
        ends = np.round(np.clip([first, last], *self._period) / step) * step
        start, end = (time_at(seconds) for seconds in ends)
        self._state.narrow(start=start, end=end)

    def _clicked(self, seconds: float | None) -> None:
        if seconds is None:
            self._state.moment.set(None)
            self._state.narrow(start=None, end=None)
            self.box.setXRange(*self._period)
        else:
            self._go(seconds)

    def _show_run_view(self) -> None:
        if run_view := self._state.run_view:
            edges = run_view.traffic[0]
            self._period = (float(edges[0]), float(edges[-1]))
            self.box.setLimits(xMin=edges[0], xMax=edges[-1], minXRange=30)
            self.box.setXRange(*self._period)
        self._show_window()
        self._show_moment()

    def _show_traffic(self) -> None:
        if filtered := self._state.filtered:
            self.bars.setData(*filtered.traffic)
            self.box.setYRange(0, 1.08 * self._busiest() or 1)
        self._show_moment()

    def _show_window(self) -> None:
        keep, (low, high) = self._state.keep.value, self._period
        first = keep.start.timestamp() if isinstance(keep.start, datetime) else low
        last = keep.end.timestamp() if isinstance(keep.end, datetime) else high
        self.box.window = (first, last) if keep.start or keep.end else None
        for shade, ends in zip(self._shades, ((low - 1e6, first), (last, high + 1e6)), strict=True):
            shade.setRegion(ends)
            shade.setVisible(self.box.window is not None)

    def _show_moment(self) -> None:
        seconds = self._state.moment.value
        self._now.setVisible(seconds is not None)
        self.stop_button.setEnabled(seconds is not None)
        if seconds is None:
            self._set_playing(False)
            self.clock.setText(f"Up to {self._busiest():,.0f} under way")
        else:
            self._now.setValue(seconds)
            now = time_at(seconds, self._state.zone.value)
            self.clock.setText(f"{now:%Y-%m-%d %H:%M:%S %Z}")

    def _busiest(self) -> float:
        filtered = self._state.filtered
        return float(filtered.traffic[1].max()) if filtered else 0

    def _show_selection(self) -> None:
        span = self._state.selection.value.span
        self.chosen.setVisible(span is not None)
        if span is not None:
            self.chosen.setRegion([span[end][0].timestamp() for end in ("start", "end")])

    def _restyle(self) -> None:
        scheme = self._state.scheme.value
        self.plot.setBackground(scheme.paper)
        restyle_plot(self.plot, scheme)
        self.bars.setBrush(tint(scheme.line(palette.TRACK), 170))
        for shade in self._shades:
            shade.setBrush(tint(scheme.paper, 175))
        for region, colour in (*((s, scheme.ink) for s in self._shades), (self.chosen, "#d9a400")):
            for line in region.lines:
                line.setPen(pg.mkPen(colour, width=2))
