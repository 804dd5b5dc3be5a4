"""The data and one run, with all that is too slow for the GUI thread to derive from them."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from wakeline import Filter, Fleet, Result, Tracks
from wakeline.allocator import trim_memory
from wakeline.arrays import Flags, Floats
from wakeline.formatting import WHO
from wakeline.plugin import Table, VectorLayer
from wakeline.progress import Progress
from wakeline.project import Project, Run
from wakeline.render.map.colouring import ColourBy, coloured
from wakeline.render.map.filtering import filter_scene, of_points, rows_kept
from wakeline.render.map.geometries import geometries_of
from wakeline.render.map.layers import OVERLAY, RenderedLayer, render_layer
from wakeline.render.map.playback import under_way
from wakeline.render.map.scene import Scene, compose
from wakeline.tracks.filtering import kept_fixes, spans_kept

_BINS = 336


@dataclass(frozen=True, eq=False)
class RunView:
    fleet: Fleet
    """All of the data, whatever the run's filter."""
    tracks: Tracks
    gaps: Flags
    """The fixes that a gap follows."""
    run: Run | None
    result: Result | None
    scene: Scene
    traffic: tuple[Floats, Floats]
    """The edges of some periods, in seconds, and the most vessels under way at once in each."""

    @staticmethod
    def of(
        project: Project, number: int | None, tracks: Tracks | None, progress: Progress
    ) -> "RunView":
        """`tracks` are those of an earlier document of this fleet, if there is one."""
        tracks = tracks or project.fleet.overview(progress=progress)
        run, result = (project.run(number), project.result(number)) if number else (None, None)
        trim_memory()  # what reading or the run left, before a scene takes more
        scene = compose(tracks, result)
        if run and run.keep:  # a wider filter must show all that a new run would get
            layer = VectorLayer("outside-the-run", "Trips outside this run", tracks.trips)
            rest = render_layer(
                layer, "muted", geometries_of(tracks.trips, tracks), scene.middle, {}
            )
            left_out = ~kept_fixes(tracks, run.keep, project.members(run.keep))
            if len((rest := of_points(rest, left_out[rest.fix])).xy):
                scene = replace(scene, drawings=[rest, *scene.drawings])
        return RunView(
            project.fleet,
            tracks,
            _gaps(tracks, project.fleet),
            run,
            result,
            scene,
            _traffic(tracks),
        )

    @property
    def trips(self) -> pl.DataFrame:
        return self.result.all_trips if self.result else self.fleet.trips

    @property
    def thinning(self) -> list[str]:
        """A sentence, if the data is too large for the window to hold whole."""
        shown, count = self.tracks.fixes.height, self.fleet.report.rows_kept
        return [f"The map shows {shown:,} of the {count:,} fixes."] if shown < count else []

    def values_at(self, fixes: pl.DataFrame) -> pl.DataFrame:
        """The result's values for these fixes of one track, a row each."""
        if self.result is None or self.result.fix_values is None or fixes.is_empty():
            return pl.DataFrame()
        during = pl.col("time").is_between(fixes["time"][0], fixes["time"][-1])
        near = self.result.fix_values.filter(during, track=fixes["track"][0]).drop("track")
        once = near.unique("time", keep="first")
        return fixes.select("time").join(once, "time", "left", maintain_order="left").drop("time")

    def vessel_of(self, track: int) -> str:
        """Its name, or else its id."""
        craft = self.tracks.tracks.filter(track=track).select(WHO)
        return next(iter(craft.to_series()), "")


@dataclass(frozen=True, eq=False)
class FilteredView:
    """What passes the filter, in the chosen colours."""

    run_view: RunView
    keep: Filter
    kept: Flags | None
    scene: Scene
    tables: list[Table]
    trips: pl.DataFrame
    overlays: list[RenderedLayer]

    @staticmethod
    def of(project: Project, run_view: RunView, keep: Filter, by: ColourBy) -> "FilteredView":
        tracks, result, scene = run_view.tracks, run_view.result, run_view.scene
        tables, trips, kept = list(result.tables if result else ()), run_view.trips, None
        if keep:
            kept = passing = kept_fixes(tracks, keep, project.members(keep))
            members = result.clustered if result else None
            if members is not None:
                if run_view.run and keep.run == run_view.run.number:  # members may overlap
                    members = keep.of_clusters(members)
                members = members.filter(spans_kept(members, tracks, passing))

            def within(rows: pl.DataFrame) -> pl.DataFrame:
                return rows.filter(rows_kept(rows, tracks, passing, members))

            scene, trips = filter_scene(scene, tracks, passing, members), within(trips)
            tables = [replace(table, rows=within(table.rows)) for table in tables]
        scene = coloured(scene, tracks, by)
        overlays = [
            render_layer(layer, OVERLAY, geometries_of(layer.features, tracks), scene.middle, {})
            for layer in project.overlays
        ]
        for drawing in (*scene.drawings, *overlays):
            _ = drawing.bounds  # or the first hover would work them out
        return FilteredView(run_view, keep, kept, scene, tables, trips, overlays)


def _gaps(tracks: Tracks, fleet: Fleet) -> Flags:
    from wakeline.tracks.legs import Legs  # imports numba

    rules = fleet.rules
    if rules.gap_s and tracks.fixes.height < fleet.report.rows_kept:  # thinning stretches the legs
        rules = replace(rules, gap_s=rules.gap_s * fleet.report.rows_kept / tracks.fixes.height)
    return np.append(Legs(tracks, rules).gap, False)


def _traffic(tracks: Tracks) -> tuple[Floats, Floats]:
    spans = tracks.trips if tracks.trips.height else tracks.whole_spans()  # speed logs have none
    times_us = tracks.fixes["time"].to_physical().to_numpy()
    first, last = times_us.min() / 1e6, times_us.max() / 1e6
    edges = np.linspace(first, max(last, first + 60), _BINS + 1)
    return edges, under_way(spans, edges)
