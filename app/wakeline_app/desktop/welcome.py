"""The page that shows until a file is open."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QLabel, QPushButton, QVBoxLayout, QWidget

from wakeline_resources import ICON, SAMPLE_CREDIT

_MAX_RECENT = 5


class Welcome(QWidget):
    recent_chosen = Signal(object)

    def __init__(self, recent_files: Sequence[Path]) -> None:
        super().__init__()
        logo, title = QLabel(), QLabel("Wakeline")
        logo.setPixmap(QIcon(str(ICON)).pixmap(88, 88))
        title.setObjectName("title")
        self.sample_button = QPushButton("Find the routes in New York Harbor")
        self.sample_button.setObjectName("primary")
        self.tugs_button = QPushButton("Profile a simulated tug fleet")
        self.open_button = QPushButton("Open your own tracks…")
        note = QLabel(
            f"Or drop files here: CSV, Excel, NMEA, GPX, GIS points, zips, folders or a project.\n"
            f"New York: {SAMPLE_CREDIT}."
        )
        note.setObjectName("quiet")
        note.setAlignment(Qt.AlignmentFlag.AlignCenter)

        layout = QVBoxLayout(self)
        layout.setSpacing(12)
        layout.addStretch(2)
        purpose = QLabel("See where vessels usually sail, and which ones do not.")
        buttons = (self.sample_button, self.tugs_button, self.open_button)
        for widget in (logo, title, purpose, *buttons, note):
            layout.addWidget(widget, alignment=Qt.AlignmentFlag.AlignHCenter)
        for button in buttons:
            button.setMinimumSize(300, 36)
        recent = QVBoxLayout()
        recent.setSpacing(0)
        self.recent_buttons = []
        for path in recent_files[:_MAX_RECENT]:
            button = QPushButton(path.name.replace("&", "&&"))
            button.setObjectName("link")
            button.setToolTip(f"<p>{escape(str(path))}</p>")
            button.setCursor(Qt.CursorShape.PointingHandCursor)
            button.clicked.connect(lambda _=False, path=path: self.recent_chosen.emit(path))
            self.recent_buttons.append(button)
        for entry in (QLabel("Recent"), *self.recent_buttons) if self.recent_buttons else ():
            recent.addWidget(entry, alignment=Qt.AlignmentFlag.AlignHCenter)
        layout.addLayout(recent)
        layout.addStretch(3)
