"""Watching the project's folder for new files.

A folder is watched only once the user has chosen it on this computer. So a project from a stranger
cannot make the window reach a network share.
"""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, QSettings, QTimer, Signal

from wakeline.project import new_files
from wakeline_app.desktop.model.state import WindowState
from wakeline_app.desktop.settings import recalled, remember
from wakeline_app.desktop.work.import_controller import ImportController
from wakeline_app.desktop.work.jobs import Job, JobQueue

_TRUSTED = "follow/folders"
_LOOK_MS = 5000
Stamps = dict[Path, list[int]]


class Following(QObject):
    changed = Signal()

    def __init__(
        self,
        state: WindowState,
        imports: ImportController,
        settings: QSettings | None,
        parent: QObject,
    ) -> None:
        super().__init__(parent)
        self._state, self._imports, self._settings = state, imports, settings
        self._trusted = set(recalled(settings, _TRUSTED))
        self._before: Stamps = {}
        self._tried: Stamps = {}
        self._looking = JobQueue(self)
        self.timer = QTimer(self, interval=_LOOK_MS)
        self.timer.timeout.connect(self.look)
        self.timer.start()
        imports.imported.connect(lambda _: self._tried.clear())

    @property
    def is_on(self) -> bool:
        project = self._state.project.value
        return bool(project and project.folder and str(project.folder) in self._trusted)

    def follow(self, folder: Path | None) -> None:
        if (project := self._state.project.value) is None:
            return
        if folder:
            self._trusted.add(str(folder))
            remember(self._settings, _TRUSTED, folder, True)
        if folder != project.folder:
            self._state.set_data(replace(project, folder=folder, seen={}))
        self._tried = {}
        self.changed.emit()
        self.look()

    def look(self) -> None:
        project = self._state.project.value
        if project and self.is_on and not (self._looking.busy or self._state.jobs.busy):
            failed = self._imports.said.emit
            self._looking.submit(
                Job(lambda _: new_files(project), self._found, lambda e: failed(str(e)))
            )

    def _found(self, files: Stamps) -> None:
        """A file is taken once it has stopped growing. A bad one is tried again when it changes."""
        ready = {
            f: stamp
            for f, stamp in files.items()
            if self._before.get(f) == stamp != self._tried.get(f)
        }
        self._before = files
        if ready and self.is_on and not self._state.jobs.busy:
            self._tried |= ready
            self._imports.take_new_files(ready)
