"""A short line in a layer's or a cluster's colour."""

from functools import cache

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPen, QPixmap

SWATCH = QSize(22, 12)


@cache
def swatch(colour: str, width: int, dashed: bool = False) -> QIcon:
    pixmap = QPixmap(SWATCH * 2)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
        painter.setPen(QPen(QColor(colour), 2 * width, style))
        painter.drawLine(0, pixmap.height() // 2, pixmap.width(), pixmap.height() // 2)
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon
