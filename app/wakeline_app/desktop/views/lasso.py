"""A plot's box in which a drag can select, as well as pan."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal

from wakeline.arrays import Floats
from wakeline.render import palette
from wakeline_app.desktop.model.state import WindowState

ADDING = Qt.KeyboardModifier.ControlModifier


class LassoBox(pg.ViewBox):  # type: ignore[misc]
    """With the box or the lasso as the tool, or with Shift held, a drag encloses something."""

    enclosed = Signal(object, bool)
    """The outline, and whether it adds to the selection."""

    def __init__(self, state: WindowState, **options: Any) -> None:
        super().__init__(enableMenu=False, **options)
        self._state = state
        self.outline: Floats | None = None
        self._curve = pg.PlotCurveItem(pen=pg.mkPen(palette.LIMIT, width=2))
        self._curve.setZValue(100)
        self.addItem(self._curve, ignoreBounds=True)

    def mouseDragEvent(self, event: Any, axis: Any = None) -> None:
        tool = self._state.tool.value
        shifted = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        encloses = event.isStart() and (tool in ("box", "lasso") or shifted)
        if event.button() != Qt.MouseButton.LeftButton or not (
            encloses or self.outline is not None
        ):
            super().mouseDragEvent(event, axis)
            return
        event.accept()
        start, now = (self.mapToView(at) for at in (event.buttonDownPos(), event.pos()))
        left, top, x, y = start.x(), start.y(), now.x(), now.y()
        if tool == "lasso":
            so_far = [[left, top]] if self.outline is None else self.outline
            outline = np.vstack((so_far, [x, y]))
        else:
            outline = np.array([[left, top], [x, top], [x, y], [left, y]])
        self.outline = None if event.isFinish() else outline
        self._curve.setData(*np.vstack((outline, outline[:1])).T)
        self._curve.setVisible(not event.isFinish())
        if event.isFinish():
            self.enclosed.emit(outline, bool(event.modifiers() & ADDING))
