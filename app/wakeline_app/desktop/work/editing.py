"""The user's changes to a project: names, notes, places, overlays, and removing a run."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

from wakeline import WakelineError
from wakeline.plugin import VectorLayer
from wakeline.project import Note
from wakeline.project.runs import with_place_renamed
from wakeline.results.names import FEATURE, cluster_names, name_key
from wakeline_app.desktop.model.state import WindowState
from wakeline_app.desktop.work.jobs import Job, JobQueue


def rename(state: WindowState, what: int | str, name: str) -> None:
    """A cluster, or a feature by its plugin's label. An empty name brings back the plugin's."""
    if (project := state.project.value) and state.run.value:
        run = project.run(state.run.value)
        if (renamed := run.renamed(what, name)).names != run.names:
            state.edit(project.with_run(renamed), "the renaming")


def selected_for_renaming(state: WindowState) -> tuple[int | str, str] | None:
    """The selected cluster or feature, and the name that the user sees for it."""
    run_view, selection = state.run_view, state.selection.value
    if not (run_view and run_view.run):
        return None
    result, names = run_view.run.result, run_view.run.names
    if selection.cluster is not None:
        shown = cluster_names(result, names).get(selection.cluster)
        return (
            (selection.cluster, names.get(name_key(result, selection.cluster), shown))
            if shown
            else None
        )
    for layer in result.layers:
        if isinstance(layer, VectorLayer) and layer.key and layer.members and selection.row:
            for label in layer.features[layer.key]:
                if (shown := names.get(f"{FEATURE}{label}", label)) == selection.row.get(layer.key):
                    return str(label), str(shown)
    return None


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
        state.edit(project.with_run(replace(run, notes=notes)), "the note")


def remove_run(state: WindowState, number: int) -> None:
    if project := state.project.value:
        try:
            project = project.without_run(number)
        except WakelineError as error:
            state.failed.emit(error)
            return
        state.edit(project, f"removing run {number}")


def add_overlay(state: WindowState, jobs: JobQueue, path: Path) -> None:
    def work(job: Job) -> list[VectorLayer]:
        from wakeline.io.overlays import overlays_in

        job.progress(0, f"Reading {path.name}")
        return overlays_in(path)

    def done(layers: list[VectorLayer]) -> None:
        if project := state.project.value:
            overlays = {layer.name: layer for layer in (*project.overlays, *layers)}
            state.edit(replace(project, overlays=list(overlays.values())), "adding an overlay")

    jobs.submit(Job(work, done, state.failed.emit, f"Add {path.name}"))


def remove_overlay(state: WindowState, name: str) -> None:
    if project := state.project.value:
        state.edit(
            replace(project, overlays=[o for o in project.overlays if o.name != name]),
            "removing an overlay",
        )


def add_places(state: WindowState, shapes: Mapping[str, str]) -> list[str]:
    """Returns their names. One that another place has gains a number."""
    if (project := state.project.value) is None:
        return []
    places, added = dict(project.places), []
    for given, wkt in shapes.items():
        stem = " ".join(given.replace(";", ",").split())
        names = chain([stem], (f"{stem} ({n})" for n in count(2)))
        added.append(name := next(name for name in names if places.get(name, wkt) == wkt))
        places[name] = wkt
    if places != project.places:
        state.edit(replace(project, places=places), "adding places")
    return added


def rename_place(state: WindowState, old: str, new: str) -> bool:
    if (project := state.project.value) is None or old == new:
        return False
    try:
        state.edit(with_place_renamed(project, old, new), "the renaming")
    except WakelineError as error:
        state.failed.emit(error)
        return False
    return True


def remove_place(state: WindowState, name: str) -> None:
    if project := state.project.value:
        places = {key: wkt for key, wkt in project.places.items() if key != name}
        state.edit(replace(project, places=places), f"removing {name}")
