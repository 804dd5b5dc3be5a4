"""Reading files, running an algorithm and exporting, each as a job in one queue."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

import wakeline
from wakeline import Result
from wakeline.errors import AmbiguityError, WakelineError
from wakeline.io.options import Answers, checked
from wakeline.io.preview import Preview, preview
from wakeline.plugin.contract import resolve
from wakeline.plugin.registry import Registry
from wakeline.progress import Progress
from wakeline.project import Project, Run
from wakeline_app.desktop.importing.saved_mappings import SavedMappings
from wakeline_app.desktop.model.run_view import RunView
from wakeline_app.desktop.model.state import WindowState
from wakeline_app.desktop.work.jobs import Job, JobQueue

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


class OpeningJob(Job):
    """Its end replaces the project, so no change should be made to that meanwhile."""


class Workflow(QObject):
    failed = Signal(object)
    exported = Signal(object)
    imported = Signal(object)
    """The `Request` whose files are now open."""
    asking = Signal(object, object, object)
    """A `Request` needs the import dialog: with a `Preview`, and the trouble if there is any."""

    def __init__(
        self, state: WindowState, registry: Registry, mappings: SavedMappings, parent: QObject
    ) -> None:
        super().__init__(parent)
        self.jobs = JobQueue(self)
        self.opened: Request | None = None
        self.scale: Mapping[str, str] = {}
        """The `scheduler` and the `scratch` folder, where the user has set them."""
        self._state = state
        self._registry = registry
        self._mappings = mappings

    @property
    def is_opening(self) -> bool:
        return any(isinstance(job, OpeningJob) for job in self.jobs.jobs)

    def read(self, request: Request) -> None:
        settings = {"answers": self.answers(request), **self.scale, **request.options}

        def work(job: Job) -> tuple[Project, RunView]:
            fleet = wakeline.read(
                request.files, progress=job.progress, registry=self._registry, **settings
            )
            if request.then_run:  # importing holds the GIL, so do it before the map is laid out
                resolve(self._registry.algorithm(request.then_run).run)
            job.progress(1, "Drawing the tracks")
            return (project := Project(fleet)), RunView.of(project, None, None, job.progress)

        def done(made: tuple[Project, RunView]) -> None:
            self._mappings.update(request.to_keep)
            self.opened = replace(request, then_run=None, to_keep={}, from_dialog=False)
            self._state.open(*made, None, None)
            self.imported.emit(request)
            if request.then_run:
                self.run(request.then_run, {}, worth_saving=False)

        def failed(error: BaseException) -> None:
            # A setting that did not work brings the dialog back, so that nothing typed is lost.
            if isinstance(error, WakelineError if request.from_dialog else AmbiguityError):
                self.configure(request, error)
            else:
                self.failed.emit(error)

        self.jobs.submit(OpeningJob(work, done, failed, f"Open {request.files[0].name}"))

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

    def run(self, algorithm: str, settings: Mapping[str, Any], worth_saving: bool = True) -> None:
        """Queue a run on what is shown now."""
        if (project := self._state.project.value) is None:
            return
        keep, chosen = self._state.keep.value, self._registry.algorithm(algorithm)
        given: dict[str, Any] = {
            "scheduler": self.scale.get("scheduler"),
            "registry": self._registry,
            **settings,
        }

        def work(job: Job) -> Result:
            job.progress(0, "Starting")
            fleet = project.narrowed(keep)
            return wakeline.run(algorithm, fleet, progress=job.progress, plot=job.plot, **given)

        def done(result: Result) -> None:
            if (now := self._state.project.value) and now.fleet is project.fleet:
                number = max((run.number for run in now.runs), default=0) + 1
                self._state.add_run(Run(number, settings, keep, replace(result, fleet=None)))
                if worth_saving:
                    self._state.edited.emit()

        self.jobs.submit(Job(work, done, self.failed.emit, chosen.title))

    def export(self, write: Callable[[Progress], list[Path]]) -> None:
        job = Job(lambda job: write(job.progress), self.exported.emit, self.failed.emit, "Export")
        self.jobs.submit(job)
