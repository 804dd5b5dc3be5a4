"""Icons, which take the text's colour in either scheme."""

import qtawesome
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QToolButton

from wakeline_app.desktop.theme import FAINT, INK


def icon(name: str) -> QIcon:
    made: QIcon = qtawesome.icon(f"mdi6.{name}", color=INK, color_disabled=FAINT)
    return made


def icon_button(name: str, tip: str) -> QToolButton:
    button = QToolButton(autoRaise=True)
    button.setIcon(icon(name))
    button.setToolTip(tip)
    button.setAccessibleName(tip)
    return button
