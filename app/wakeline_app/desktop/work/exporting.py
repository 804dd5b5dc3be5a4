"""What the window hands to an export: the result, and the map and the fixes as they are shown."""

from collections.abc import Callable
from dataclasses import replace

from wakeline.export.subject import Subject
from wakeline_app.desktop.map.rendering import RenderedMap
from wakeline_app.desktop.model.state import WindowState
from wakeline_app.desktop.work.jobs import Job, JobQueue


def prepare_export(
    state: WindowState, picture: RenderedMap | None, jobs: JobQueue, then: Callable[[Subject], None]
) -> None:
    if (project := state.project.value) is None or (filtered := state.filtered) is None:
        return
    layers, view, scene = [layer for layer in state.layers() if layer.visible], None, None
    if picture and picture.request.filtered is filtered:
        view, scene = state.view, picture.scene
    elif "lon" in project.fleet.columns:  # the map is on a tab that has not been looked at
        rendered_layers = [
            layer.rendered.shown_at(layer.opacity) for layer in layers if layer.rendered
        ]
        scene = replace(filtered.scene, layers=rendered_layers)
    underlay = [(layer.chart, layer.opacity) for layer in layers if layer.chart]

    def work(job: Job) -> Subject:
        result, run = filtered.run_view.result, filtered.run_view.run
        same = result and run and run.keep == filtered.keep
        fleet = result.source() if result and same else project.filtered(filtered.keep)
        return Subject(fleet, result, scene, view, underlay, thinned=filtered.run_view.thinning)

    jobs.submit(Job(work, then, state.failed.emit))
