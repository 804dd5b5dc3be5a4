"""The ways into the import dialog and its report, and opening files by a drop."""

from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QWidget

from wakeline import WakelineError
from wakeline.geo.geodesy import wrap_deg
from wakeline.geo.mercator import to_lat
from wakeline.io.preview import Preview
from wakeline.project import is_project
from wakeline.tracks.filters import Area
from wakeline.tracks.report import ImportReport
from wakeline_app.desktop.model.state import WindowState
from wakeline_app.desktop.project_dialogs import Projects
from wakeline_app.desktop.work.import_controller import ImportController, Request


class Opening(QObject):
    export_wanted = Signal(object)

    def __init__(
        self, window: QWidget, state: WindowState, imports: ImportController, projects: Projects
    ) -> None:
        super().__init__(window)
        self._window, self._state = window, state
        self._imports, self._projects = imports, projects
        window.setAcceptDrops(True)
        window.installEventFilter(self)
        imports.asking.connect(self._ask)

    def open_with_settings(self, paths: list[Path]) -> None:
        if any(map(is_project, paths)):
            self._projects.open(paths, {})
        elif paths:
            self._projects.guard(lambda: self._imports.configure(Request(paths)))

    def reconfigure(self) -> None:
        if opened := self._imports.opened:
            self._projects.guard(lambda: self._imports.configure(opened))

    def show_report(self, report: ImportReport | None = None) -> None:
        """That of one import, or else of them all."""
        from wakeline_app.desktop.importing.report_dialog import ReportDialog

        if run_view := self._state.run_view:
            dialog = ReportDialog(
                self._window, report or run_view.fleet.report, self._imports.opened is not None
            )
            dialog.settings_button.clicked.connect(self.reconfigure)
            dialog.export_wanted.connect(self.export_wanted)
            dialog.open()

    def eventFilter(self, observable: QObject, event: QEvent) -> bool:
        if not isinstance(event, QDropEvent):  # which dragging in and over are too
            return False
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        if paths and not self._imports.jobs.busy:
            # As a move, the file manager would delete the file.
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            if event.type() == QEvent.Type.Drop:
                self._projects.drop(paths)
        else:
            event.ignore()
        return True

    def _ask(self, request: Request, seen: Preview, trouble: WakelineError | None) -> None:
        from wakeline_app.desktop.importing.dialog import ImportDialog

        look = self._imports.look
        dialog = ImportDialog(self._window, request, seen, trouble, look, self._view())
        dialog.chosen.connect(self._imports.read)
        dialog.open()

    def _view(self) -> Area | None:
        view, run_view = self._state.view, self._state.run_view
        if not view or not run_view or "lon" not in run_view.fleet.columns:
            return None
        west, east = (
            wrap_deg(np.array([view.left, view.right])) if view.width < 360 else (-180, 180)
        )
        south, north = to_lat(np.array([view.bottom, view.top]))
        return float(west), float(south), float(east), float(north)
