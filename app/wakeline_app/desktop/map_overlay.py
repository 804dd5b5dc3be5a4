"""What lies over the map at a fixed size: route numbers, arrows, the scale bar and the credit."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF, QTransform

from wakeline.chart import coastline, palette
from wakeline.chart.marks import Mark
from wakeline.chart.mercator import View

_ARROW = QPolygonF([QPointF(6, 0), QPointF(-6, 5), QPointF(-3, 0), QPointF(-6, -5)])
_ALIGN = Qt.AlignmentFlag


def draw_overlay(
    painter: QPainter, view: View, screen: QRectF, marks: Sequence[Mark], note: str
) -> None:
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    font = painter.font()
    font.setPixelSize(11)
    painter.setFont(font)
    scale = screen.width() / view.width
    for mark in marks:
        _draw_mark(
            painter, mark, QPointF((mark.x - view.left) * scale, (view.top - mark.y) * scale)
        )

    length, text = view.scale_bar()
    bar = QRectF(12, screen.bottom() - 28, length * scale, 16)
    painter.setPen(QPen(QColor(palette.INK), 2))
    painter.drawLine(bar.bottomLeft(), bar.bottomRight())
    painter.drawText(bar, _ALIGN.AlignCenter, text)
    painter.drawText(screen.adjusted(10, 6, 0, 0), _ALIGN.AlignLeft | _ALIGN.AlignTop, note)
    painter.setPen(QColor(palette.MUTED))
    painter.drawText(
        screen.adjusted(0, 0, -6, -4), _ALIGN.AlignRight | _ALIGN.AlignBottom, coastline.CREDIT
    )
    painter.restore()


def _draw_mark(painter: QPainter, mark: Mark, at: QPointF) -> None:
    if mark.number is None:
        painter.setPen(QPen(QColor("white"), 0.7))
        painter.setBrush(QColor(mark.colour))
        painter.drawPolygon(
            QTransform().translate(at.x(), at.y()).rotate(-mark.heading_deg).map(_ARROW)
        )
        return
    box = QRectF(0, 0, painter.fontMetrics().horizontalAdvance(mark.number) + 8, 15)
    box.moveCenter(at)
    painter.setPen(QPen(QColor(mark.colour), 1.5))
    painter.setBrush(QColor("white"))
    painter.drawRoundedRect(box, 4, 4)
    painter.setPen(QColor(palette.INK))
    painter.drawText(box, _ALIGN.AlignCenter, mark.number)
