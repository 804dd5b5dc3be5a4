"""Somebody at the window, with a mouse and a keyboard."""

import time

import numpy as np
from PySide6.QtCore import QPointF, QSettings, Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog, QLineEdit, QMessageBox

from tests.simulated import place
from wakeline.geo.mercator import to_y
from wakeline_app.desktop.actions import Actions
from wakeline_app.desktop.application import Application
from wakeline_app.desktop.export_dialog import ExportDialog
from wakeline_app.desktop.launch import collect_garbage_here
from wakeline_app.desktop.window import Window

LEFT = Qt.MouseButton.LeftButton
PLAIN = Qt.KeyboardModifier.NoModifier


class User:
    def __init__(self, qtbot, monkeypatch, home, registry):
        self.qtbot, self.monkeypatch = qtbot, monkeypatch
        settings = QSettings(str(home / "settings.ini"), QSettings.Format.IniFormat)
        self.window = window = Window(settings)
        self.application = application = Application(window, registry, home)
        collect_garbage_here(application)
        window.showNormal()
        window.resize(1366, 768)
        self.state, self.space, self.actions = (
            application.state,
            application.workspace,
            Actions(application),
        )
        self.map, self.timeline = self.space.centre.map, self.space.centre.timeline

    @property
    def fleet(self):
        return self.state.run_view.fleet

    @property
    def result(self):
        return self.state.run_view.result

    def leave(self):
        self.application.controller.modified.set(False)
        self.window.close()
        self.qtbot.waitUntil(lambda: not self.window.isVisible(), timeout=30_000)
        assert not self.application.busy

    def settle(self):
        for _ in range(2):  # one job's end may start a timer for the next
            self.qtbot.wait(1)
            self.qtbot.waitUntil(
                lambda: not (self.application.busy or self.map.busy), timeout=120_000
            )

    def will_choose(self, path):
        """Answer the next of the system's file dialogs."""
        self.monkeypatch.setattr(
            QFileDialog, "getOpenFileNames", lambda *_, **__: ([str(path)], "")
        )
        for name in ("getOpenFileName", "getSaveFileName"):
            self.monkeypatch.setattr(QFileDialog, name, lambda *_, **__: (str(path), ""))

    def click(self, widget, at=None, modifier=PLAIN, settle=True):
        self.qtbot.mouseClick(widget, LEFT, modifier, **({"pos": at} if at is not None else {}))
        if settle:
            self.settle()

    def tool(self, action):
        self.click(self.actions.toolbar.widgetForAction(action))

    def drag(self, widget, points, modifier=PLAIN):
        self.qtbot.mousePress(widget, LEFT, modifier, points[0])
        for point in points[1:]:
            time.sleep(0.012)  # pyqtgraph drops moves that come faster
            self.qtbot.mouseMove(widget, point)
        self.qtbot.mouseRelease(widget, LEFT, modifier, points[-1])
        self.settle()

    def type(self, line, text):
        line.selectAll()
        self.qtbot.keyClick(line, Qt.Key.Key_Delete)
        self.qtbot.keyClicks(line, text)
        self.qtbot.keyClick(line, Qt.Key.Key_Return)
        self.settle()

    def reply(self, text):
        self.type(self.dialog(QInputDialog).findChild(QLineEdit), text)

    def open(self, path):
        self.will_choose(path)
        self.tool(self.actions.open)

    def set(self, **values):
        for name, value in values.items():
            self.space.analysis.form.editors[name].set(value)

    def choose(self, algorithm):
        chooser = self.space.analysis.chooser
        chooser.setCurrentIndex(chooser.findData(algorithm))

    def run(self, algorithm=None, **values):
        if algorithm:
            self.choose(algorithm)
        self.set(**values)
        self.click(self.space.analysis.run_button)

    def save(self, path):
        self.will_choose(path)
        self.tool(self.actions.save)

    def export(self, folder, formats=None):
        self.tool(self.actions.export)
        dialog = self.dialog(ExportDialog)
        dialog.folder.setText(str(folder))
        if formats:
            dialog.tick(formats)
        self.click(dialog.export)
        assert str(folder) in self.message().text()
        self.answer("Close")

    def dialog(self, kind):
        return next((d for d in self.window.findChildren(kind) if d.isVisible()), None)

    def message(self):
        box = self.dialog(QMessageBox)
        assert box is None or box.textFormat() == Qt.TextFormat.PlainText
        return box

    def answer(self, title):
        (button,) = (b for b in self.message().buttons() if b.text().replace("&", "") == title)
        self.click(button)

    def bring(self, dock):
        self.space.docks[dock].raise_()
        self.settle()

    def at(self, east_m, north_m):
        """The map's pixel for a place in the simulated harbour."""
        (lon,), (lat,) = place([(east_m, north_m)])
        return self.map.mapFromScene(self.map.box.mapViewToScene(QPointF(lon, float(to_y(lat)))))

    def draw(self, *places):
        for spot in places:
            self.click(self.map.viewport(), self.at(*spot))
        self.qtbot.keyClick(self.map, Qt.Key.Key_Return)
        self.settle()

    def colours_near(self, east_m, north_m, reach=8):
        image, at = self.map.grab().toImage(), self.at(east_m, north_m)
        steps = range(-reach, reach + 1)
        around = [(at.x() + dx, at.y() + dy) for dx in steps for dy in steps]
        return np.array([image.pixelColor(*pixel).getRgb()[:3] for pixel in around])

    def shows(self, colour, *where, within=30):
        wanted = list(bytes.fromhex(colour[1:]))
        return np.abs(self.colours_near(*where) - wanted).sum(axis=1).min() < within

    def selected_row(self):
        (index,) = self.space.tables.view.selectionModel().selectedRows()
        return self.space.tables.model.rows.row(index.row(), named=True)

    def curve(self, name, n=0):
        return self.space.series.plots[name].curves[n].getOriginalDataset()
