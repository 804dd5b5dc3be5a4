"""The three things a user does: open files, run an algorithm, export its result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

import wakeline
from wakeline.errors import AmbiguityError, WakelineError
from wakeline.export.fixes import write_dropped
from wakeline.export.folder import export
from wakeline.plugin.contract import resolve
from wakeline.plugin.registry import Registry
from wakeline.read.options import Answers, checked
from wakeline.read.preview import Preview, preview
from wakeline.tracks.report import ImportReport
from wakeline_app.desktop.jobs import Job, JobQueue
from wakeline_app.desktop.remembered import Remembered
from wakeline_app.desktop.state import Document, WindowState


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


class Workflow(QObject):
    failed = Signal(object)
    exported = Signal(object)
    asking = Signal(object, object, object)
    """A `Request` needs the import dialog: with a `Preview`, and the trouble if there is any."""

    def __init__(
        self, state: WindowState, registry: Registry, remembered: Remembered, parent: QObject
    ) -> None:
        super().__init__(parent)
        self.jobs = JobQueue(self)
        self.opened: Request | None = None
        self._state = state
        self._registry = registry
        self._remembered = remembered

    def open(
        self, files: Sequence[Path], options: Mapping[str, Any], then_run: str | None = None
    ) -> None:
        self.read(Request(files, options, then_run))

    def read(self, request: Request) -> None:
        settings = {"answers": self._answers(request), **request.options}

        def work(job: Job) -> Document:
            fleet = wakeline.read(
                request.files, progress=job.progress, registry=self._registry, **settings
            )
            if request.then_run:  # importing holds the GIL, so do it before the map is laid out
                resolve(self._registry.algorithm(request.then_run).run)
            return Document.of(fleet)

        def done(document: Document) -> None:
            self._remembered.update(request.to_keep)
            self.opened = replace(request, then_run=None, to_keep={}, from_dialog=False)
            self._state.show(document)
            if request.then_run:
                self.run(request.then_run, {})

        def failed(error: BaseException) -> None:
            # A setting that did not work brings the dialog back, so that nothing typed is lost.
            if isinstance(error, WakelineError if request.from_dialog else AmbiguityError):
                self.configure(request, error)
            else:
                self.failed.emit(error)

        self.jobs.submit(Job(work, done, failed))

    def configure(self, request: Request, trouble: WakelineError | None = None) -> None:
        """Look at the file, and then ask for the import dialog."""
        place = trouble.subject if isinstance(trouble, AmbiguityError) else ""
        known = replace(request, answers=self._answers(request))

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

    def reconfigure(self) -> None:
        if self.opened:
            self.configure(self.opened)

    def look(self, request: Request, place: str) -> Preview:
        options = checked({k: value for k, value in request.options.items() if k != "keep"})
        return preview(request.files, options, request.answers, self._registry, place)

    def _answers(self, request: Request) -> Answers:
        return {**self._remembered.answers(request.options), **request.answers}

    def save_dropped(self, report: ImportReport, path: Path) -> None:
        def work(job: Job) -> list[Path]:
            job.progress(0, "Saving the dropped rows")
            write_dropped(report, path)
            return [path]

        self.jobs.submit(Job(work, self.exported.emit, self.failed.emit))

    def run(self, algorithm: str, settings: Mapping[str, Any]) -> None:
        if self._state.document is None:
            return
        fleet = self._state.document.fleet

        def work(job: Job) -> Document:
            watch: dict[str, Any] = {"progress": job.progress, "plot": job.plot}
            result = wakeline.run(algorithm, fleet, registry=self._registry, **watch, **settings)
            job.progress(1, "Drawing the result")
            return Document.of(fleet, result)

        self.jobs.submit(Job(work, self._state.show, self.failed.emit))

    def export(self, folder: Path) -> None:
        if self._state.document is None or (result := self._state.document.result) is None:
            return

        def work(job: Job) -> list[Path]:
            return export(result, folder, job.progress, self._registry)

        self.jobs.submit(Job(work, self.exported.emit, self.failed.emit))
