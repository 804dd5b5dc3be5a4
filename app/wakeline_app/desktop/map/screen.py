"""Between the chart and the pixels of the map, and the small things drawn on it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from wakeline.arrays import Floats
from wakeline.geo.mercator import View
from wakeline.render.palette import Scheme
from wakeline_app.desktop.theme import tint

_PADDING_PX = 5


@dataclass(frozen=True)
class Screen:
    painter: QPainter
    view: View
    rect: QRectF
    scheme: Scheme

    @property
    def scale(self) -> float:
        return self.rect.width() / self.view.width

    def pixels(self, xy: Floats) -> Floats:
        return np.asarray((xy - (self.view.left, self.view.top)) * (self.scale, -self.scale))

    def point(self, x: float, y: float) -> QPointF:
        return QPointF((x - self.view.left) * self.scale, (self.view.top - y) * self.scale)

    def polygon(self, xy: Floats) -> QPolygonF:
        return QPolygonF([QPointF(x, y) for x, y in self.pixels(xy)])

    def size_of(self, lines: Sequence[str]) -> QSizeF:
        metrics = self.painter.fontMetrics()
        width = max(map(metrics.horizontalAdvance, lines))
        return QSizeF(width + 2 * _PADDING_PX + 1, len(lines) * metrics.height() + _PADDING_PX)

    def card(self, lines: Sequence[str], at: QPointF, indent: float = 0) -> QRectF:
        """Plain text on paper, with its top left corner at `at` or as near as fits."""
        box = QRectF(at, self.size_of(lines) + QSizeF(indent, 0))
        box.moveRight(min(box.right(), self.rect.right() - 4))
        box.moveBottom(min(box.bottom(), self.rect.bottom() - 4))
        box.moveTopLeft(QPointF(max(round(box.left()), 4) + 0.5, max(round(box.top()), 4) + 0.5))
        self.painter.setPen(QPen(tint(self.scheme.ink, 70), 1))
        self.painter.setBrush(tint(self.scheme.paper, 232))
        self.painter.drawRoundedRect(box, 3, 3)
        self.painter.setPen(QColor(self.scheme.ink))
        text = box.adjusted(_PADDING_PX + indent, _PADDING_PX / 2, 0, 0)
        for n, line in enumerate(lines):
            top = n * self.painter.fontMetrics().height()
            self.painter.drawText(text.translated(0, top), Qt.TextFlag.TextSingleLine, line)
        return box
