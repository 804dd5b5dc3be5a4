"""The three things a user does: open files, run an algorithm, export its result."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

import wakeline
from wakeline.errors import AmbiguityError
from wakeline.export.folder import export
from wakeline.plugin.contract import resolve
from wakeline.plugin.registry import Registry
from wakeline_app.desktop.jobs import Job, JobQueue
from wakeline_app.desktop.state import Document, WindowState

Ask = Callable[[AmbiguityError], str | None]


class Workflow(QObject):
    failed = Signal(object)
    exported = Signal(object)

    def __init__(self, state: WindowState, registry: Registry, ask: Ask, parent: QObject) -> None:
        super().__init__(parent)
        self.jobs = JobQueue(self)
        self._state = state
        self._registry = registry
        self._ask = ask

    def open(
        self, files: Sequence[Path], options: Mapping[str, Any], then_run: str | None = None
    ) -> None:
        def work(job: Job) -> Document:
            fleet = wakeline.read(files, progress=job.progress, registry=self._registry, **options)
            if then_run:  # importing holds the GIL, so have it done before the map is laid out
                resolve(self._registry.algorithm(then_run).run)
            return Document.of(fleet)

        def done(document: Document) -> None:
            self._state.show(document)
            if then_run:
                self.run(then_run, {})

        def failed(error: BaseException) -> None:
            if not isinstance(error, AmbiguityError):
                self.failed.emit(error)
            elif answer := self._ask(error):
                option, _, field = error.option.partition(".")
                value = {**options.get(option, {}), field: answer} if field else answer
                self.open(files, {**options, option: value}, then_run)

        self.jobs.submit(Job(work, done, failed))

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
