"""Starting the desktop."""

import gc
import os
import signal
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QEventLoop, QSettings, QStandardPaths, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from wakeline.plugin.registry import Registry, installed
from wakeline_app.desktop.log import keep_log
from wakeline_app.desktop.window import Window
from wakeline_resources import ICON

if TYPE_CHECKING:
    from wakeline_app.desktop.application import Application

_SWITCH_S = 0.0005
_YOUNG_GARBAGE_MS = 250
_ALL_GARBAGE_MS = 120_000
_EXPOSURE_S = 0.3


def launch(
    files: Sequence[Path],
    reading: Mapping[str, Any],
    algorithm: str | None,
    registry: Registry | None = None,
) -> None:
    app = QApplication(["wakeline"])
    application = build_ui(window := show_window(app), registry or installed())
    sys.excepthook = lambda kind, error, trace: application.show_error(error)
    signal.signal(signal.SIGINT, lambda *_: window.close())
    application.stuck.connect(lambda: os._exit(0))
    application.projects.open(files, reading, algorithm)
    application.projects.offer_recovery()
    app.exec()


def show_window(app: QApplication) -> Window:
    """Put the welcome page on the screen. Clicks on it wait until the window is furnished."""
    app.setApplicationName("Wakeline")
    app.setStyle("Fusion")
    app.setWindowIcon(QIcon(str(ICON)))
    window = Window(QSettings("Wakeline", "Wakeline"))
    window.show()
    deadline = time.monotonic() + _EXPOSURE_S
    while not window.windowHandle().isExposed() and time.monotonic() < deadline:
        app.processEvents(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
    window.repaint()
    return window


def build_ui(window: Window, registry: Registry) -> "Application":
    gc.disable()  # the imports make many objects and no garbage
    from wakeline_app.desktop.actions import Actions
    from wakeline_app.desktop.application import Application
    from wakeline_app.desktop.plugins.choices import restore_plugins

    # A repaint calls into Python hundreds of times, and each call waits for a busy worker to yield.
    sys.setswitchinterval(_SWITCH_S)
    home = Path(
        QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppLocalDataLocation)
    )
    keep_log(home)
    restore_plugins(registry, window.settings)
    Actions(application := Application(window, registry, home))
    gc.freeze()
    collect_garbage_here(application)
    return application


def collect_garbage_here(application: "Application") -> None:
    """Left to itself, the collector may finalise a widget on a worker thread, or pause a run."""
    gc.disable()
    young, everything = QTimer(application), QTimer(application)
    young.timeout.connect(lambda: gc.collect(1))
    everything.timeout.connect(lambda: application.busy or gc.collect())
    young.start(_YOUNG_GARBAGE_MS)
    everything.start(_ALL_GARBAGE_MS)
