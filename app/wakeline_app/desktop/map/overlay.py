"""What lies over the map at a fixed size: the graticule, route numbers, arrows, scale and keys."""

from collections.abc import Sequence

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF, QTransform

from wakeline.render.map.labels import Mark
from wakeline.render.map.layers import LegendEntry
from wakeline_app.desktop.map.screen import Screen
from wakeline_app.desktop.theme import tint

_ARROW = QPolygonF([QPointF(6, 0), QPointF(-6, 5), QPointF(-3, 0), QPointF(-6, -5)])
_ALIGN = Qt.AlignmentFlag
_LINES_APART_PX = 130
_SWATCH_PX = 18


def draw_graticule(screen: Screen) -> None:
    painter, rect, ink = screen.painter, screen.rect, screen.scheme.ink
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    for axis, room in (("x", rect.width()), ("y", rect.height())):
        for place, text in screen.view.graticule(axis, round(room / _LINES_APART_PX)):
            at = screen.point(place, place)
            x, y = round(at.x()), round(at.y())
            painter.setPen(QPen(tint(ink, 28), 1))
            across = QLineF(0, y, rect.right(), y)
            painter.drawLine(QLineF(x, 0, x, rect.bottom()) if axis == "x" else across)
            painter.setPen(tint(ink, 150))
            if axis == "x" or 26 < y < rect.bottom() - 34:  # clear of the corners' other texts
                painter.drawText(QPointF(x + 3, 12) if axis == "x" else QPointF(3, y - 3), text)
    painter.restore()


def draw_marks(screen: Screen, marks: Sequence[Mark]) -> None:
    painter, scheme = screen.painter, screen.scheme
    for mark in marks:
        at, colour = screen.point(mark.x, mark.y), QColor(scheme.line(mark.colour))
        if mark.number is None:
            painter.setPen(QPen(QColor(scheme.paper), 0.7))
            painter.setBrush(colour)
            turned = QTransform().translate(at.x(), at.y()).rotate(-mark.heading_deg)
            painter.drawPolygon(turned.map(_ARROW))
            continue
        box = QRectF(0, 0, painter.fontMetrics().horizontalAdvance(mark.number) + 8, 15)
        box.moveCenter(at)
        painter.setPen(QPen(colour, 1.5))
        painter.setBrush(QColor(scheme.paper))
        painter.drawRoundedRect(box, 4, 4)
        painter.setPen(QColor(scheme.ink))
        painter.drawText(box, _ALIGN.AlignCenter, mark.number)


def draw_margin(screen: Screen, credits: str) -> None:
    """The scale bar and the credits."""
    painter, rect = screen.painter, screen.rect
    length, text = screen.view.scale_bar()
    bar = QRectF(12, rect.bottom() - 34, length * screen.scale, 16)
    painter.fillRect(bar.adjusted(-3, 1, 3, 3), tint(screen.scheme.paper, 150))
    painter.setPen(QPen(QColor(screen.scheme.ink), 2))
    painter.drawLine(bar.bottomLeft(), bar.bottomRight())
    painter.drawText(bar, _ALIGN.AlignCenter, text)
    credits = painter.fontMetrics().elidedText(
        credits, Qt.TextElideMode.ElideRight, int(rect.width())
    )
    corner = _ALIGN.AlignRight | _ALIGN.AlignBottom
    box = painter.boundingRect(rect.adjusted(0, 0, -4, 0), corner, credits)
    painter.fillRect(box.adjusted(-3, 0, 4, 0), tint(screen.scheme.paper, 150))
    painter.setPen(tint(screen.scheme.ink, 170))
    painter.drawText(box, corner, credits)


def draw_keys(screen: Screen, keys: Sequence[LegendEntry]) -> None:
    """Side by side in the lower right corner."""
    painter, right = screen.painter, screen.rect.right() - 6
    row = painter.fontMetrics().height()
    gap = " " * round(_SWATCH_PX / painter.fontMetrics().horizontalAdvance(" ") + 1)
    for key in keys:
        lines = [key.title, *(gap + label for label, _ in key.entries)]
        size = screen.size_of(lines)
        top = screen.rect.bottom() - size.height() - row - 4
        box = screen.card(lines, QPointF(right - size.width(), top))
        right = box.left() - 6
        for n, (_, colour) in enumerate(key.entries, 1):
            height = row - 3 if key.filled else 4
            swatch = QRectF(box.left() + 5, 0, _SWATCH_PX - 2, height)
            swatch.moveTop(box.top() + 2 + (n + 0.5) * row - height / 2)
            adapt = screen.scheme.wash if key.filled else screen.scheme.line
            painter.fillRect(swatch, QColor(adapt(colour)))
