"""Starting the desktop."""

import faulthandler
import gc
import logging
import os
import signal
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSettings, QStandardPaths, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from wakeline.plugin.registry import Registry, installed
from wakeline_app.desktop.plugin_choices import restore_plugins
from wakeline_app.desktop.window import LOG, Window
from wakeline_resources import ICON

_SWITCH_S = 0.0005
_YOUNG_GARBAGE_MS = 250
_ALL_GARBAGE_MS = 120_000
_LOG_BYTES = 1_000_000


def launch(
    files: Sequence[Path],
    reading: Mapping[str, Any],
    algorithm: str | None,
    registry: Registry | None = None,
) -> None:
    app = QApplication(["wakeline"])
    window = start(app, files, reading, algorithm, registry)
    sys.excepthook = lambda kind, error, trace: window.show_error(error)
    signal.signal(signal.SIGINT, lambda *_: window.close())
    window.stuck.connect(lambda: os._exit(0))
    app.exec()


def start(
    app: QApplication,
    files: Sequence[Path],
    reading: Mapping[str, Any],
    algorithm: str | None,
    registry: Registry | None = None,
) -> Window:
    """Show the window, and begin to open the files."""
    # A repaint calls into Python hundreds of times, and each call waits for a busy worker to yield.
    sys.setswitchinterval(_SWITCH_S)
    app.setApplicationName("Wakeline")
    app.setStyle("Fusion")
    app.setWindowIcon(QIcon(str(ICON)))
    home = Path(
        QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppLocalDataLocation)
    )
    with suppress(OSError):  # a home that cannot be written to is no reason not to start
        _keep_log(home / LOG)
    settings, registry = QSettings("Wakeline", "Wakeline"), registry or installed()
    restore_plugins(registry, settings)
    window = Window(registry, settings, home)
    collect_garbage_here(window)
    window.show()
    window.projects.open(files, reading, algorithm)
    window.projects.offer_recovery()
    return window


def collect_garbage_here(window: Window) -> None:
    """Left to itself, the collector may finalise a widget on a worker thread, or pause a run."""
    gc.disable()
    young, everything = QTimer(window), QTimer(window)
    young.timeout.connect(lambda: gc.collect(1))
    everything.timeout.connect(lambda: window.busy or gc.collect())
    young.start(_YOUNG_GARBAGE_MS)
    everything.start(_ALL_GARBAGE_MS)


def _keep_log(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    handler = RotatingFileHandler(path, maxBytes=_LOG_BYTES, backupCount=1, encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    logging.getLogger().addHandler(handler)
    logging.getLogger("wakeline_app").setLevel(logging.INFO)
    logging.getLogger(__name__).info(
        "Started, on Python %s for %s", sys.version.split()[0], sys.platform
    )
    if handler.stream:
        faulthandler.enable(handler.stream)
