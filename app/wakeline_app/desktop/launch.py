"""Starting the desktop."""

import gc
import signal
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSettings, QTimer
from PySide6.QtWidgets import QApplication

from wakeline.plugin.registry import Registry, installed
from wakeline_app.desktop.theme import apply_theme
from wakeline_app.desktop.window import Window

_SWITCH_S = 0.0005
_YOUNG_GARBAGE_MS = 250
_ALL_GARBAGE_MS = 120_000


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
    apply_theme(app)
    window = Window(registry or installed(), QSettings("Wakeline", "Wakeline"))
    collect_garbage_here(window)
    window.show()
    if files:
        window.workflow.open(files, reading, algorithm)
    return window


def collect_garbage_here(window: Window) -> None:
    """Left to itself, the collector may finalise a widget on a worker thread, or pause a run."""
    gc.disable()
    young, everything = QTimer(window), QTimer(window)
    young.timeout.connect(lambda: gc.collect(1))
    everything.timeout.connect(lambda: window.workflow.jobs.busy or gc.collect())
    young.start(_YOUNG_GARBAGE_MS)
    everything.start(_ALL_GARBAGE_MS)
