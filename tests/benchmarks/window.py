"""Launches the real window on a file, and prints when things appeared and the longest stalls."""

import json
import sys
import tempfile
import time
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication

import wakeline_app.cli.main  # noqa: F401  (the command imports it, so it counts)
from wakeline_app.desktop.launch import start

launched, file = float(sys.argv[1]), Path(sys.argv[2])
app = QApplication([])
window = start(app, [file], {}, (sys.argv[3:] or ["gbwtc"])[0])
seconds, stalls_ms = {}, {}
last = time.time()
folder = tempfile.TemporaryDirectory()


def tick():
    global last
    now = time.time()
    seconds.setdefault("window", now - launched)
    stage = "export" if "result" in seconds else "run" if window.map.shown else "open"
    stalls_ms[stage] = max(stalls_ms.get(stage, 0), round(1000 * (now - last)))
    last = now


def drawn():
    shown = window.map.shown if window.map.isVisible() else window.state.document
    if shown and shown.result and "result" not in seconds:
        window.repaint()
        tick()
        seconds["result"] = time.time() - launched
        window.workflow.export(Path(folder.name))


def finish(_):
    seconds["exported"] = time.time() - launched
    app.closeAllWindows()


timer = QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer, timeout=tick)
timer.start()
window.map.drawn.connect(drawn)
window.state.document_changed.connect(drawn)
window.workflow.exported.connect(finish)
window.workflow.failed.connect(finish)
app.exec()
print(
    json.dumps(
        {"seconds": {k: round(v, 2) for k, v in seconds.items()}, "longest stall (ms)": stalls_ms}
    )
)
