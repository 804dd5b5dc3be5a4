"""Running an algorithm, updating the runs and exporting, each as a job."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from wakeline import WakelineError
from wakeline.plugin.registry import Registry
from wakeline.progress import Progress
from wakeline.project import Project, add_run, update_runs
from wakeline_app.desktop.model.state import WindowState
from wakeline_app.desktop.work.jobs import ExclusiveJob, Job


class RunController(QObject):
    failed = Signal(object)
    exported = Signal(object)

    def __init__(self, state: WindowState, registry: Registry, parent: QObject) -> None:
        super().__init__(parent)
        self.jobs = state.jobs
        self._state, self._registry = state, registry

    def run(self, algorithm: str, settings: Mapping[str, Any], worth_saving: bool = True) -> None:
        """Queue a run on what is shown now."""
        if self._state.project.value is None:
            return
        keep, title = self._state.keep.value, self._registry.algorithm(algorithm).title

        def work(job: Job) -> Project:
            job.progress(0, "Starting")
            return add_run(
                self._project(), algorithm, settings, keep, plot=job.plot, **self._given(job)
            )

        def done(made: Project) -> None:
            now = self._project()  # names, notes and places may have changed meanwhile
            used = {name: wkt for name, wkt in made.places.items() if name not in now.places}
            now = replace(now, places={**now.places, **used}) if used else now
            self._state.add_run(now, made.runs[-1], worth_saving)

        self.jobs.submit(Job(work, done, self.failed.emit, title))

    def update_all(self) -> None:
        def work(job: Job) -> tuple[Project, list[str]]:
            return update_runs(self._project(), **self._given(job))

        def done(made: tuple[Project, list[str]]) -> None:
            (updated, messages), now = made, self._project()
            if updated.runs is not now.runs:
                self._state.edit(replace(now, runs=updated.runs), "the update")
            if messages:
                self.failed.emit(WakelineError("\n\n".join(messages)))

        self.jobs.submit(ExclusiveJob(work, done, self.failed.emit, "Update the runs"))

    def export(self, write: Callable[[Progress], list[Path]]) -> None:
        job = Job(lambda job: write(job.progress), self.exported.emit, self.failed.emit, "Export")
        self.jobs.submit(job)

    def _project(self) -> Project:
        assert self._state.project.value
        return self._state.project.value

    def _given(self, job: Job) -> dict[str, Any]:
        scheduler = self._state.scale.get("scheduler")
        return {"progress": job.progress, "registry": self._registry, "scheduler": scheduler}
