"""The main window. It imports little, so that the welcome page shows while the rest is loaded."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings, Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from wakeline.render.palette import DAY, NIGHT, Scheme
from wakeline_app.desktop.settings import RECENT, recalled
from wakeline_app.desktop.theme import apply_theme
from wakeline_app.desktop.welcome import Welcome

_GEOMETRY, _NIGHT = "window/geometry", "window/night"
_SMALL_SCREEN_PX = 900


class Window(QMainWindow):
    def __init__(self, settings: QSettings | None = None) -> None:
        super().__init__()
        self.settings = settings
        self.may_close: Callable[[], bool] = lambda: True
        self.set_scheme(NIGHT if settings and settings.value(_NIGHT, type=bool) else DAY)
        self.welcome = Welcome([Path(name) for name in recalled(settings, RECENT)])
        self.pages = QStackedWidget()
        self.pages.addWidget(self.welcome)
        self.setCentralWidget(self.pages)
        self.setWindowTitle("Wakeline")
        self.resize(self.screen().availableSize() * 0.94)
        if settings and isinstance(geometry := settings.value(_GEOMETRY), QByteArray):
            self.restoreGeometry(geometry)
        elif self.screen().availableSize().height() < _SMALL_SCREEN_PX:
            self.setWindowState(Qt.WindowState.WindowMaximized)

    def set_scheme(self, scheme: Scheme) -> None:
        self.scheme = scheme
        apply_theme(scheme)

    def remember(self) -> None:
        if self.settings:
            self.settings.setValue(_GEOMETRY, self.saveGeometry())
            self.settings.setValue(_NIGHT, self.scheme.night)
            self.settings.sync()

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self.may_close())
