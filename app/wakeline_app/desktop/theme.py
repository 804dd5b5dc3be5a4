"""The look of the widgets."""

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication, QLabel

from wakeline.chart import palette
from wakeline_resources import ICON

ACCENT = "#0b4f8a"

_SHEET = f"""
QLabel#title {{ font-size: 26pt; font-weight: 600; }}
QTableView::item {{ padding: 0 5px; }}
QTableView::item:selected {{ background: {ACCENT}; color: white; }}
QLabel#key {{ background: white; }}
QLabel#quiet {{ color: #5b6570; }}
QLabel#finding {{ background: white; border: 1px solid #d5dae0; border-radius: 4px; padding: 6px; }}
QPushButton#primary {{ background: {ACCENT}; color: white; border-radius: 4px; padding: 6px; }}
QPushButton#primary:hover {{ background: #1565ab; }}
QPushButton#primary:disabled {{ background: #a9b8c6; }}
"""


def apply_theme(app: QApplication) -> None:
    app.setStyle("Fusion")
    app.styleHints().setColorScheme(Qt.ColorScheme.Light)  # the chart's colours are a day scheme
    app.setStyleSheet(_SHEET)
    app.setWindowIcon(QIcon(str(ICON)))
    pg.setConfigOptions(background="w", foreground=palette.INK)


def plain_label(text: str = "", name: str = "") -> QLabel:
    """A wrapping label that never takes its text for markup."""
    label = QLabel(text, wordWrap=True, textFormat=Qt.TextFormat.PlainText)
    label.setObjectName(name)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return label
