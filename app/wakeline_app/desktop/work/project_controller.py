"""Opening and saving the project, and seeing that no work is lost."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import asdict, astuple, replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from wakeline import Filter
from wakeline.errors import ChangedFileError
from wakeline.geo.mercator import View
from wakeline.progress import Progress
from wakeline.project import Project, open_project, save_project
from wakeline_app.desktop.model.run_view import RunView
from wakeline_app.desktop.model.state import Observable, WindowState
from wakeline_app.desktop.model.styles import LayerStyles
from wakeline_app.desktop.work.import_controller import ImportController
from wakeline_app.desktop.work.jobs import ExclusiveJob, Job, JobQueue
from wakeline_app.desktop.work.recovery import Recovery

_COPY_AFTER_MS = 1000

_log = logging.getLogger(__name__)


class ProjectController(QObject):
    failed = Signal(object)
    saved = Signal()
    changed_meanwhile = Signal(object, object, object)
    """Somebody else has saved the file: the error, the path, and what was to follow the save."""

    def __init__(
        self, state: WindowState, imports: ImportController, home: Path | None, parent: QObject
    ) -> None:
        """Without a `home` for its copies, nothing is recovered after a crash."""
        super().__init__(parent)
        self._state, self._imports, self._home = state, imports, home
        self.path = Observable[Path | None](self, None)
        self.modified = Observable(self, False)
        self.saving, self.copying = JobQueue(self), JobQueue(self)
        self._recovery: Recovery | None = None
        self._spent: list[Recovery] = []
        self._later = QTimer(self, singleShot=True, interval=_COPY_AFTER_MS)
        self._later.timeout.connect(self._copy)
        state.edited.connect(self._edited)
        imports.imported.connect(lambda _: self._begin(None))
        self.copying.changed.connect(self._tidy)

    def open(self, path: Path, keep: Filter | None = None) -> None:
        self._load(lambda progress: open_project(path, progress), path, keep, None)

    def abandoned(self) -> Recovery | None:
        return Recovery.abandoned(self._home) if self._home else None

    def recover(self, recovery: Recovery) -> None:
        self._load(recovery.read, recovery.origin, None, recovery)

    def save(
        self, path: Path, then: Callable[[], object] = lambda: None, overwrite: bool = False
    ) -> None:
        if (project := self._state.project.value) is None:
            return
        whole = self._with_view(project)

        def done(_: None) -> None:
            now = self._state.project.value
            if now and now.revisions is project.revisions:  # no other data was opened meanwhile
                self.path.set(path)
                self.modified.set(now is not project)
                self._tidy()
                self.saved.emit()
            then()

        def failed(error: BaseException) -> None:
            if isinstance(error, ChangedFileError):
                self.changed_meanwhile.emit(error, path, then)
            else:
                self.failed.emit(error)

        def work(job: Job) -> None:
            save_project(whole, path, job.progress, overwrite=overwrite)

        self.saving.submit(Job(work, done, failed, "Save"))

    def end(self) -> None:
        """The user has saved the work, or let it go."""
        self._later.stop()
        self._spent += [self._recovery] if self._recovery else []
        self._recovery = None
        self.modified.set(False)
        self.copying.cancel()

    def _load(
        self,
        read: Callable[[Progress], Project],
        path: Path | None,
        keep: Filter | None,
        recovery: Recovery | None,
    ) -> None:
        def work(job: Job) -> tuple[Project, RunView]:
            project = read(job.progress)
            job.progress(1, "Drawing the tracks")
            return project, RunView.of(project, _shown_runs(project), None, job.progress)

        def done(made: tuple[Project, RunView]) -> None:
            view = made[0].view
            self._imports.opened = None
            own = made[1].run.keep if made[1].run else None
            self._state.open(
                *made, keep or view.get("keep", own), LayerStyles(**view.get("look", {}))
            )
            if view.get("map"):
                self._state.show_view(View(*view["map"]))
            self._begin(path)
            self._recovery = recovery
            self.modified.set(recovery is not None)

        self._imports.jobs.submit(ExclusiveJob(work, done, self.failed.emit, "Open the project"))

    def _begin(self, path: Path | None) -> None:
        self.end()
        self.path.set(path)

    def _with_view(self, project: Project) -> Project:
        state = self._state
        view: Mapping[str, Any] = {
            "run": state.run.value,
            "also": state.also.value,
            "keep": state.keep.value,
            "look": asdict(state.styles.value),
            "map": astuple(state.view) if state.view else None,
        }
        return replace(project, view=view)

    def _edited(self) -> None:
        self.modified.set(True)
        self._later.start()

    def _copy(self) -> None:
        if not (self._home and self.modified.value and (project := self._state.project.value)):
            return
        whole, path = self._with_view(project), self.path.value
        try:
            self._recovery = self._recovery or Recovery.begin(self._home)
        except OSError as error:
            self._no_copy(error)
        if recovery := self._recovery:
            job = Job(
                lambda job: recovery.write(whole, path, job.progress), lambda _: None, self._no_copy
            )
            self.copying.submit_latest(job)

    def _no_copy(self, error: BaseException) -> None:
        _log.warning("No copy of the unsaved work was made", exc_info=error)

    def _tidy(self) -> None:
        if not self.copying.busy:
            while self._spent:
                self._spent.pop().discard()
            if self._recovery and not self.modified.value:
                self._recovery.forget_work()


def _shown_runs(project: Project) -> list[int]:
    """Those that the window showed or, in a project that no window has saved, the last one."""
    numbers = [run.number for run in project.runs]
    if not project.view:
        return numbers[-1:]
    front = project.view.get("run")
    shown = dict.fromkeys([front, *project.view.get("also", ())] if front else [])
    return [number for number in shown if number in numbers]
