"""What the commands do with a project: adding data, keeping runs, updating and exporting them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import wakeline
from wakeline import WakelineError
from wakeline import project as projects
from wakeline.api import project_among
from wakeline.errors import ChangedFileError, NothingNewError, about
from wakeline.formatting import counted, first_few
from wakeline.io.options import checked
from wakeline.progress import Progress, within
from wakeline.project import SUFFIX, Project, is_project, open_project, save_project
from wakeline.project.model import is_line
from wakeline_app.cli.terminal import progress_bar, say
from wakeline_app.cli.work import say_losses, show_result

T = TypeVar("T")
_TRIES = 5


def add(path: Path, files: Sequence[str], follow: Path | None, reading: Mapping[str, Any]) -> None:
    _check_name(path)
    if not (files or follow):
        raise WakelineError("Give the files to add, or a folder with --follow.")
    if follow and not follow.is_dir():
        raise WakelineError(f"{follow}: there is no such folder.")

    def change(project: Project | None, progress: Progress) -> tuple[Project, list[str]]:
        notes, before = [], project.import_numbers if project else []
        if project is None:
            project = Project(wakeline.read(files or [str(follow)], progress=progress, **reading))
        elif files:
            try:
                project = projects.add_files(project, files, progress=progress, **reading)
            except NothingNewError as error:
                notes.append(str(error))
        if follow:
            project = replace(project, folder=follow.absolute())
            new = projects.new_files(project)
            project, errors = projects.take_new_files(project, new, progress=progress, **reading)
            notes += [*(f"Left out: {error}" for error in errors), f"The project follows {follow}."]
        return project, _added(project, before) + notes

    project, notes = _edit(path, change, may_be_new=True)
    say("\n".join([*notes, _totals(path, project)]))
    _say_outdated(project, path)


def remove(path: Path, number: int) -> None:
    def change(project: Project | None, progress: Progress) -> tuple[Project, None]:
        assert project
        return projects.remove_import(project, number, progress), None

    project, _ = _edit(path, change)
    say(f"Import {number} was taken out. {_totals(path, project)}")
    _say_outdated(project, path)


def update(path: Path, scheduler: str | None, scratch: str | None) -> None:
    def change(
        project: Project | None, progress: Progress
    ) -> tuple[Project, tuple[list[str], bool]]:
        assert project
        before, new = project.import_numbers, projects.new_files(project)
        with wakeline.connect(scheduler, progress) as workers:
            project, errors = projects.take_new_files(
                project, new, progress=within(progress, 0, 0.3), scheduler=workers, scratch=scratch
            )
            outdated = projects.outdated_runs(project)
            project, messages = projects.update_runs(
                project, within(progress, 0.3, 1), scheduler=workers
            )
        left = projects.outdated_runs(project)
        notes = _added(project, before) + [f"Left out: {error}" for error in errors]
        notes += [
            f"Run {n}, {project.run(n).result.record.title}: {project.run(n).result.summary}"
            for n in outdated
            if n not in left
        ]
        return project, (notes + messages, bool(left or errors))

    _, (notes, failed) = _edit(path, change)
    say("\n".join(notes) or "All is up to date.")
    if failed:
        raise WakelineError(f"{path}: not all could be updated. The rest was saved.")


def run_in_project(
    algorithm: str,
    files: Sequence[str],
    folder: Path | None,
    reading: Mapping[str, Any],
    formats: Sequence[str],
    settings: Mapping[str, Any],
    device: str,
    save: bool,
) -> None:
    from wakeline.export.folder import check_writable, export, exporters_of

    options = {k: v for k, v in reading.items() if k not in ("keep", "scheduler", "scratch")}
    path = project_among(list(map(Path, files)), checked(options))
    exporters_of(formats)  # a misspelt one is refused before the run
    if folder:
        check_writable(folder)
    with wakeline.connect(reading["scheduler"]) as workers:

        def change(project: Project | None, progress: Progress) -> tuple[Project, None]:
            assert project
            try:
                return projects.add_run(
                    project,
                    algorithm,
                    settings,
                    reading["keep"],
                    device=device,
                    progress=progress,
                    scheduler=workers,
                ), None
            except WakelineError as error:
                raise about(path, error) from error.__cause__

        project, _ = _edit(path, change, save=save)
        result = project.result(number := project.runs[-1].number)
        with progress_bar() as progress:
            written = (
                export(result, folder, progress, formats=formats, scheduler=workers)
                if folder
                else []
            )
    say_losses(result.source().report, "see the report")
    show_result(result, folder, written)
    if save:
        say(f"Kept as run {number} of {path.name}.")


def export_runs(path: Path, numbers: Sequence[int], folder: Path, formats: Sequence[str]) -> None:
    _check_name(path)
    with progress_bar() as progress:
        project = open_project(path, within(progress, 0, 0.2))
        if not project.runs:
            raise WakelineError(f"{path}: it has no runs. Keep one with `wakeline run ... --save`.")
        result = project.result(*(numbers or [project.runs[-1].number]))
        written = result.export(folder, within(progress, 0.2, 1), formats)
    show_result(result, folder, written)
    _say_outdated(project, path)


def list_contents(path: Path, number: int | None) -> None:
    _check_name(path)
    project = open_project(path, load=False)
    imports = {one.number: one for one in project.store().imports}
    if number is not None:
        if number not in imports:
            raise WakelineError(f"{path}: it has no import {number}.")
        say(str(imports[number].summary))
        return
    outdated = projects.outdated_runs(project)
    lines = [f"Import {n}: {one.summary.headline()}" for n, one in imports.items()]
    for run in project.runs:
        reason = f" (out of date: {outdated[run.number]})" if run.number in outdated else ""
        lines.append(f"Run {run.number}: {run.result.record.title}{reason}")
    lines += [
        f"{'Line' if is_line(wkt) else 'Zone'}: {name}" for name, wkt in project.places.items()
    ]
    say("\n".join([*lines, *([f"Follows: {project.folder}"] if project.folder else [])]))


def _edit(
    path: Path,
    change: Callable[[Project | None, Progress], tuple[Project, T]],
    may_be_new: bool = False,
    save: bool = True,
) -> tuple[Project, T]:
    """Open, change and save. If another writer came first, make the change again on their work."""
    _check_name(path)
    with progress_bar() as progress:
        for _ in range(_TRIES):
            is_new = may_be_new and not path.exists()
            project = None if is_new else open_project(path, load=False)
            try:
                changed, answer = change(project, within(progress, 0, 0.8))
                if is_new:  # so that a project which another writer makes meanwhile is noticed
                    changed.revisions[path.resolve()] = "new"
                if save and changed is not project:
                    save_project(changed, path, within(progress, 0.8, 1))
            except ChangedFileError:
                continue
            return changed, answer
    raise WakelineError(f"{path}: other programs keep saving it. Try again when they are done.")


def _check_name(path: Path) -> None:
    if not is_project(path):
        raise WakelineError(f"{path}: the project comes first, and its name ends in {SUFFIX}.")


def _added(project: Project, before: Sequence[int]) -> list[str]:
    lines = []
    for one in project.store().imports:
        if one.number not in before:
            lines.append(f"Added import {one.number}: {one.summary.headline()}.")
            lines += [f"{notes}."] if (notes := one.summary.notes()) else []
    return lines


def _totals(path: Path, project: Project) -> str:
    report = project.store().report
    return (
        f"{path.name} holds {report.rows_kept:,} fixes and {counted(report.trips, 'trip')} "
        f"of {counted(report.vessels, 'vessel')}."
    )


def _say_outdated(project: Project, path: Path) -> None:
    if outdated := projects.outdated_runs(project):
        numbers = first_few(list(map(str, outdated)))
        say(f"Out of date: run {numbers}. To repeat, give `wakeline update {path.name}`.")
