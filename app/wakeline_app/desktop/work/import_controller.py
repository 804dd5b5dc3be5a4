"""Opening files, adding them to the project and taking them out, each as a job."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

import wakeline
from wakeline.errors import AmbiguityError, NothingNewError, WakelineError
from wakeline.io.options import Answers, checked
from wakeline.io.preview import Preview, preview
from wakeline.plugin.contract import resolve
from wakeline.plugin.registry import Registry
from wakeline.project import Project, add_files, remove_import, take_new_files
from wakeline.store.track_store import TrackStore
from wakeline_app.desktop.importing.saved_mappings import SavedMappings
from wakeline_app.desktop.model.run_view import RunView
from wakeline_app.desktop.model.state import WindowState
from wakeline_app.desktop.work.jobs import ExclusiveJob, Job

_OF_THE_HOST = ("keep", "scheduler", "scratch")


@dataclass(frozen=True)
class Request:
    """Files to open, with all that the user has said about them so far."""

    files: Sequence[Path]
    options: Mapping[str, Any] = field(default_factory=dict)
    then_run: str | None = None
    answers: Answers = field(default_factory=dict)
    to_keep: Answers = field(default_factory=dict)
    """The answers to remember, once they have proved to work."""
    from_dialog: bool = False
    adding: bool = False
    """They join the open project, in place of replacing it."""


class ImportController(QObject):
    failed = Signal(object)
    said = Signal(str)
    run_wanted = Signal(str)
    imported = Signal(object)
    """The `Request` whose files are now open."""
    asking = Signal(object, object, object)
    """A `Request` needs the import dialog: with a `Preview`, and the trouble if there is any."""

    def __init__(
        self, state: WindowState, registry: Registry, mappings: SavedMappings, parent: QObject
    ) -> None:
        super().__init__(parent)
        self.jobs = state.jobs
        self.opened: Request | None = None
        """What was opened, as long as the project holds nothing else."""
        self._state = state
        self._registry = registry
        self._mappings = mappings

    def read(self, request: Request) -> None:
        settings = {"answers": self.answers(request), **self._state.scale, **request.options}
        if request.adding:
            self._add(request, settings)
            return

        def work(job: Job) -> tuple[Project, RunView]:
            fleet = wakeline.read(
                request.files, progress=job.progress, registry=self._registry, **settings
            )
            if request.then_run:  # importing holds the GIL, so do it before the map is laid out
                resolve(self._registry.algorithm(request.then_run).run)
            job.progress(1, "Drawing the tracks")
            return (project := Project(fleet)), RunView.of(project, (), None, job.progress)

        def done(made: tuple[Project, RunView]) -> None:
            self._mappings.update(request.to_keep)
            self.opened = replace(request, then_run=None, to_keep={}, from_dialog=False)
            self._state.open(*made, None, None)
            self.imported.emit(request)
            if request.then_run:
                self.run_wanted.emit(request.then_run)

        title = f"Open {request.files[0].name}"
        self.jobs.submit(ExclusiveJob(work, done, partial(self._failed, request), title))

    def remove(self, number: int) -> None:
        def change(project: Project, job: Job) -> tuple[Project, str]:
            return remove_import(project, number, job.progress), f"Import {number} was taken out."

        self._change(change, self.failed.emit, f"Take out import {number}")

    def take_new_files(self, files: Mapping[Path, list[int]]) -> None:
        """From the followed folder. Nobody asked just now, so a bad file opens no dialog."""
        answers = self._mappings.answers({})
        settings = {"answers": answers, "registry": self._registry, **self._state.scale}

        def change(project: Project, job: Job) -> tuple[Project, str]:
            grown, errors = take_new_files(project, files, progress=job.progress, **settings)
            return grown, " ".join([_added(project, grown), *(f"Left out: {e}" for e in errors)])

        self._change(change, lambda error: self.said.emit(str(error)), "Take the new files")

    def _add(self, request: Request, settings: Mapping[str, Any]) -> None:
        def change(project: Project, job: Job) -> tuple[Project, str]:
            grown = add_files(
                project, request.files, progress=job.progress, registry=self._registry, **settings
            )
            return grown, _added(project, grown)

        def remember() -> None:
            self._mappings.update(request.to_keep)

        self._change(
            change, partial(self._failed, request), f"Add {request.files[0].name}", remember
        )

    def _change(
        self,
        change: Callable[[Project, Job], tuple[Project, str]],
        failed: Callable[[BaseException], None],
        title: str,
        then: Callable[[], None] = lambda: None,
    ) -> None:
        """Change the data that the project has when the job's turn comes."""

        def work(job: Job) -> tuple[Project, str]:
            assert self._state.project.value
            project, message = change(self._state.project.value, job)
            if isinstance(project.data, TrackStore):
                project.data.fleet(job.progress)
            return project, message

        def done(made: tuple[Project, str]) -> None:
            (changed, message), now = made, self._state.project.value
            if now and changed.data is not now.data:
                self.opened = None
            if now and (changed.data is not now.data or changed.seen != now.seen):
                self._state.set_data(changed)
            then()
            self.said.emit(message)

        self.jobs.submit(Job(work, done, failed, title))

    def _failed(self, request: Request, error: BaseException) -> None:
        # A setting that did not work brings the dialog back, so that nothing typed is lost.
        asks = isinstance(error, WakelineError if request.from_dialog else AmbiguityError)
        if asks and isinstance(error, WakelineError) and not isinstance(error, NothingNewError):
            self.configure(request, error)
        else:
            self.failed.emit(error)

    def configure(self, request: Request, trouble: WakelineError | None = None) -> None:
        """Look at the file, and then ask for the import dialog."""
        place = trouble.subject if isinstance(trouble, AmbiguityError) else ""
        known = replace(request, answers=self.answers(request))

        def work(job: Job) -> Preview:
            job.progress(0, "Looking at the file")
            return self.look(known, place)

        self.jobs.submit(
            Job(
                work,
                lambda seen: self.asking.emit(request, seen, trouble),
                lambda error: self.failed.emit(trouble or error),
            )
        )

    def look(self, request: Request, place: str) -> Preview:
        options = checked({k: v for k, v in request.options.items() if k not in _OF_THE_HOST})
        return preview(request.files, options, request.answers, self._registry, place)

    def answers(self, request: Request) -> Answers:
        return {**self._mappings.answers(request.options), **request.answers}


def _added(before: Project, after: Project) -> str:
    new = (one for one in after.store().imports if one.number not in before.import_numbers)
    return " ".join(f"Added {one.summary.headline()}." for one in new)
