"""Drives the real window, and prints each step's seconds and longest stall as JSON.

Arguments: the time of launch, a file, the steps with commas between, and for `run` an algorithm and
its settings as JSON. It needs Linux.
"""

import json
import os
import re
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

home = tempfile.TemporaryDirectory()
os.environ.update(XDG_CONFIG_HOME=home.name, XDG_DATA_HOME=home.name)  # not the user's own

from PySide6.QtCore import QEventLoop, QPoint, QPointF, Qt, QTimer  # noqa: E402
from PySide6.QtWidgets import QApplication  # noqa: E402

import wakeline_app.cli.main  # noqa: E402, F401  (the command imports it, so it counts)
from wakeline import SAMPLE  # noqa: E402
from wakeline.plugin.registry import installed  # noqa: E402
from wakeline_app.desktop.launch import build_ui, show_window  # noqa: E402

launched, file, steps = float(sys.argv[1]), Path(sys.argv[2]), sys.argv[3].split(",")
algorithm, settings = (sys.argv[4:] or ["gbwtc"])[0], json.loads((sys.argv[5:] or ["{}"])[0])
app = QApplication([])
window = show_window(app)
figures = {"window": {"seconds": round(time.time() - launched, 2)}}
application = build_ui(window, installed())
app.processEvents()
figures["ready"] = {"seconds": round(time.time() - launched, 2)}
state, chart = application.state, application.workspace.centre.map
failures = []
application.imports.failed.connect(failures.append)
application.runner.failed.connect(failures.append)


def until(done):
    """Returns the longest time for which the window did not answer."""
    loop, ticks = QEventLoop(), [time.perf_counter()]

    def tick():
        ticks.append(time.perf_counter())
        if done():
            loop.quit()

    timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer, timeout=tick)
    timer.start()
    loop.exec()
    timer.stop()
    return max(b - a for a, b in pairwise(ticks))


def idle():
    return not (application.busy or chart.busy)


def timed(name, act, done=idle):
    began = time.perf_counter()
    act()
    stall = max(time.perf_counter() - began, until(done))
    (peak_kb,) = re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())
    figures[name] = {
        "seconds": round(time.perf_counter() - began, 3),
        "stall_ms": round(stall * 1e3),
        "peak_gb": round(int(peak_kb) * 1024 / 1e9, 2),
        "since_launch": round(time.time() - launched, 2),
    }
    if failures:
        raise failures[0]


def frames(name, move):
    """Frames a second, for three seconds, with the map sharpening meanwhile."""
    began, count = time.perf_counter(), 0
    while time.perf_counter() - began < 3:
        move(time.perf_counter() - began)
        chart.viewport().repaint()
        app.processEvents()
        count += 1
    figures[name] = {"frames_a_second": round(count / (time.perf_counter() - began))}
    until(idle)


def answers(name, act, done):
    import numpy as np

    rng, seconds = np.random.default_rng(0), []
    lines = max(chart.picture.scene.layers, key=lambda layer: len(layer.xy)).xy
    for n in range(40):  # half on a track, and half anywhere
        spot = chart.mapFromScene(chart.box.mapViewToScene(QPointF(*rng.choice(lines))))
        spot = spot if n % 2 else QPoint(*rng.integers((chart.width(), chart.height())).tolist())
        began = time.perf_counter()
        act(spot)
        until(done)
        seconds.append(time.perf_counter() - began)
        until(idle)
    figures[name] = {
        f"{k}_ms": round(1e3 * f(seconds)) for k, f in (("median", np.median), ("most", max))
    }


def explore():
    from dataclasses import replace
    from datetime import UTC, datetime

    from PySide6.QtTest import QTest

    chart.zoom_to_all()
    view = chart.view()
    frames(
        "pan",
        lambda s: chart.zoom_to(
            replace(
                view, left=view.left + s * view.width / 9, right=view.right + s * view.width / 9
            )
        ),
    )
    frames("zoom", lambda s: chart.zoom_to(view.resized(view.width / 3**s, view.height / 3**s)))
    timed("redraw", chart.zoom_to_all)
    answers("hover", lambda spot: QTest.mouseMove(chart.viewport(), spot), lambda: True)
    left, plain = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    answers("click", lambda spot: QTest.mouseClick(chart.viewport(), left, plain, spot), idle)
    application.workspace.selection_menu.escape()
    timed("colour by speed", lambda: state.restyle(colour_by="speed"))
    timed("density", lambda: state.restyle(colour_by="cluster", visible={"traffic density": True}))
    edges = state.run_view.traffic[0]
    middle = datetime.fromtimestamp(edges[len(edges) // 2], UTC)
    timed("filter", lambda: (state.restyle(visible={}), state.narrow(start=middle)))
    state.narrow(start=None)
    frames("playback", lambda s: state.moment.set(middle.timestamp() + 300 * s))
    state.moment.set(None)
    until(idle)


def export(name="export", formats=None):
    from wakeline_app.desktop.export_dialog import ExportDialog

    timed("export dialog", application.export)
    (dialog,) = (dialog for dialog in window.findChildren(ExportDialog) if dialog.isVisible())
    dialog.folder.setText(str(Path(home.name, name)))
    if formats:
        dialog.tick(formats)
    if dialog.export.isEnabled():
        timed(name, dialog.export.click)
    app.activeModalWidget().close()


def each_format():
    for exporter in installed().exporters.values():
        export(exporter.id, {exporter.id})
        figures.get(exporter.id, {})["title"] = exporter.title


project = Path(home.name, "saved.wakeline")
STEPS = {
    "open": lambda: timed(
        "open", lambda: application.projects.open([SAMPLE if file.name == "sample" else file], {})
    ),
    "explore": explore,
    "run": lambda: timed(
        "run", lambda: application.runner.run(algorithm, settings, worth_saving=False)
    ),
    "save": lambda: timed("save", lambda: application.controller.save(project)),
    "redraw": lambda: timed("redraw", lambda: chart.zoom_by(1.1)),
    "export": export,
    "formats": each_format,
}
for step in filter(None, steps):
    STEPS[step]()
print(json.dumps(figures))
window.close()
