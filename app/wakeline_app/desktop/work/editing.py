"""The user's changes to a project: names, notes, overlays, and removing a run."""

from dataclasses import replace
from pathlib import Path

from wakeline import WakelineError
from wakeline.plugin import VectorLayer
from wakeline.project import Note
from wakeline_app.desktop.model.state import WindowState
from wakeline_app.desktop.work.jobs import Job, JobQueue


def rename(state: WindowState, cluster: int, name: str) -> None:
    """An empty name brings back the plugin's."""
    if (project := state.project.value) and state.run.value:
        run = project.run(state.run.value)
        names = {**run.names, str(cluster): " ".join(name.split())}
        names = {key: name for key, name in names.items() if name}
        if names != run.names:
            state.edit(project.with_run(replace(run, names=names)))


def note_on_selection(state: WindowState) -> str:
    if (project := state.project.value) and state.run.value:
        spans = set(state.selection.value.spans.head(1).rows())
        notes = project.run(state.run.value).notes
        return next((n.text for n in notes if (n.track, n.start, n.end) in spans), "")
    return ""


def explain(state: WindowState, text: str) -> None:
    """Mark the selection as explained or, with no text, as no longer so."""
    if (project := state.project.value) and state.run.value:
        run, selection = project.run(state.run.value), state.selection.value
        spans = dict.fromkeys(
            (selection.spans if selection.span is None else selection.span).rows()
        )
        notes = [note for note in run.notes if (note.track, note.start, note.end) not in spans]
        notes += [
            Note(track, start, end, text.strip()) for track, start, end in spans if text.strip()
        ]
        state.edit(project.with_run(replace(run, notes=notes)))


def remove_run(state: WindowState, number: int) -> None:
    if project := state.project.value:
        try:
            project = project.without_run(number)
        except WakelineError as error:
            state.failed.emit(error)
            return
        if number in (state.run.value, state.keep.value.run):
            state.show_run(project.runs[-1].number if project.runs else None)
        state.edit(project)


def add_overlay(state: WindowState, jobs: JobQueue, path: Path) -> None:
    def work(job: Job) -> list[VectorLayer]:
        from wakeline.io.overlays import overlays_in

        job.progress(0, f"Reading {path.name}")
        return overlays_in(path)

    def done(layers: list[VectorLayer]) -> None:
        if project := state.project.value:
            overlays = {layer.name: layer for layer in (*project.overlays, *layers)}
            state.edit(replace(project, overlays=list(overlays.values())))

    jobs.submit(Job(work, done, state.failed.emit, f"Add {path.name}"))


def remove_overlay(state: WindowState, name: str) -> None:
    if project := state.project.value:
        state.edit(replace(project, overlays=[o for o in project.overlays if o.name != name]))
