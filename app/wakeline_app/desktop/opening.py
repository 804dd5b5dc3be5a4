"""The window's ways to open files: the menu's commands, a drop, and the import dialog."""

from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QWidget

from wakeline import WakelineError
from wakeline.chart.mercator import to_lat
from wakeline.read.preview import Preview
from wakeline.tracks.filters import Area
from wakeline.tracks.geodesy import wrap_deg
from wakeline_app.desktop.import_dialog import ImportDialog
from wakeline_app.desktop.map_view import MapView
from wakeline_app.desktop.workflow import Request, Workflow


class Opening(QObject):
    def __init__(self, window: QWidget, workflow: Workflow, map_view: MapView) -> None:
        super().__init__(window)
        self._window, self._workflow, self._map = window, workflow, map_view
        window.setAcceptDrops(True)
        window.installEventFilter(self)
        workflow.asking.connect(self._ask)

    def open(self, paths: list[Path]) -> None:
        if paths:
            self._workflow.open(paths, {})

    def open_with_settings(self, paths: list[Path]) -> None:
        if paths:
            self._workflow.configure(Request(paths))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QDropEvent):  # which dragging in and over are too
            return False
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        if paths and not self._workflow.jobs.busy:
            # As a move, the file manager would delete the file.
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            if event.type() == QEvent.Type.Drop:
                self.open(paths)
        else:
            event.ignore()
        return True

    def _ask(self, request: Request, seen: Preview, trouble: WakelineError | None) -> None:
        look = self._workflow.look
        dialog = ImportDialog(self._window, request, seen, trouble, look, self._view())
        dialog.chosen.connect(self._workflow.read)
        dialog.open()

    def _view(self) -> Area | None:
        if not self._map.isVisible():
            return None
        lons, ys = np.array(self._map.box.viewRange())
        west, east = wrap_deg(lons) if lons[1] - lons[0] < 360 else (-180, 180)
        south, north = to_lat(ys)
        return float(west), float(south), float(east), float(north)
