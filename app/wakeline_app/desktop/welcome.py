"""The page that shows until a file is open."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QIcon
from PySide6.QtWidgets import QLabel, QPushButton, QVBoxLayout, QWidget

from wakeline_resources import ICON, SAMPLE_CREDIT


class Welcome(QWidget):
    def __init__(self, open_files: QAction, open_sample: QAction, open_tugs: QAction) -> None:
        super().__init__()
        logo, title = QLabel(), QLabel("Wakeline")
        logo.setPixmap(QIcon(str(ICON)).pixmap(88, 88))
        title.setObjectName("title")
        self.sample_button = QPushButton("Find the routes in New York Harbor")
        self.sample_button.setObjectName("primary")
        self.sample_button.clicked.connect(open_sample.trigger)
        self.tugs_button = QPushButton("Profile a simulated tug fleet")
        self.tugs_button.clicked.connect(open_tugs.trigger)
        self.open_button = QPushButton("Open your own tracks…")
        self.open_button.clicked.connect(open_files.trigger)
        note = QLabel(
            f"Or drop files here: CSV, Excel, NMEA, GPX, GIS points, a zip or a folder.\n"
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
        layout.addStretch(3)
