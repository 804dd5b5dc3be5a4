"""The look of the widgets, by day and by night."""

from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication, QLabel

from wakeline.render.palette import Scheme

_Role = QPalette.ColorRole

# For each role, its colour by day and by night.
_COLOURS = {
    _Role.Window: ("#f0f1f3", "#1f262e"),
    _Role.AlternateBase: ("#f5f7f9", "#1b222a"),
    _Role.Button: ("#f3f4f6", "#2a333d"),
    _Role.Light: ("#ffffff", "#39444f"),
    _Role.Mid: ("#d0d5db", "#3b4652"),
    _Role.PlaceholderText: ("#5b6570", "#93a0ad"),
    _Role.Highlight: ("#0b4f8a", "#2a649c"),
    _Role.HighlightedText: ("#ffffff", "#ffffff"),
    _Role.Link: ("#0b4f8a", "#84b9ee"),
}
_DISABLED = ("#9aa2ab", "#5d6873")
# Every icon paints with these two objects, so changing them changes all.
INK, FAINT = QColor(), QColor()

_SHEET = """
QLabel#title { font-size: 26pt; font-weight: 600; }
QLabel#heading { font-weight: 600; }
QLabel#key { background: palette(base); }
QLabel#quiet { color: palette(placeholder-text); }
QLabel#finding {
    background: palette(base); border: 1px solid palette(mid); border-radius: 4px; padding: 6px;
}
QTableView::item { padding: 0 5px; }
QTableView::item:selected { background: palette(highlight); color: white; }
QPushButton#primary {
    background: palette(highlight); color: white; border-radius: 4px; padding: 6px;
}
QPushButton#primary:hover { background: #1565ab; }
QPushButton#primary:disabled { background: palette(mid); }
QPushButton#link { color: palette(link); border: none; padding: 3px; }
"""
# Fusion outlines menus and empty boxes in a darker shade of the window, which cannot be seen.
_AT_NIGHT = """
QMenu { border: 1px solid #66737f; background: palette(window); }
QMenu::item:selected { background: palette(highlight); }
QCheckBox::indicator:unchecked, QAbstractItemView::indicator:unchecked {
    border: 1px solid #66737f; background: palette(base); width: 12px; height: 12px;
}
"""


def apply_theme(scheme: Scheme) -> None:
    colours = {role: pair[scheme.night] for role, pair in _COLOURS.items()}
    palette = QPalette(QColor(colours[_Role.Button]), QColor(colours[_Role.Window]))
    colours |= dict.fromkeys((_Role.Base, _Role.ToolTipBase), scheme.paper)
    texts = (_Role.Text, _Role.WindowText, _Role.ButtonText, _Role.ToolTipText)
    for role, colour in (colours | dict.fromkeys(texts, scheme.ink)).items():
        palette.setColor(role, QColor(colour))
    for role in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(_DISABLED[scheme.night]))
    INK.setRgb(QColor(scheme.ink).rgb())
    FAINT.setRgb(QColor(_DISABLED[scheme.night]).rgb())
    app: Any = QApplication.instance()
    if app.palette() != palette or not app.styleSheet():
        schemes = Qt.ColorScheme
        app.styleHints().setColorScheme(schemes.Dark if scheme.night else schemes.Light)
        app.setPalette(palette)
        app.setStyleSheet(_SHEET + _AT_NIGHT * scheme.night)


def tint(colour: str, alpha: int) -> QColor:
    made = QColor(colour)
    made.setAlpha(alpha)
    return made


def restyle_plot(plot: Any, scheme: Scheme) -> None:
    """A plot that was made under the other scheme."""
    for side in ("left", "bottom"):
        axis = plot.getAxis(side)
        axis.setPen(scheme.ink)
        axis.setTextPen(scheme.ink)


def plain_label(text: str = "", name: str = "") -> QLabel:
    """A wrapping label that never takes its text for markup."""
    label = QLabel(text, wordWrap=True, textFormat=Qt.TextFormat.PlainText)
    label.setObjectName(name)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return label
