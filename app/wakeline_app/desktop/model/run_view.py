"""The data and one run, with all that is too slow for the GUI thread to derive from them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import shapely

from wakeline import Filter, Fleet, Result, Tracks
from wakeline.allocator import trim_memory
from wakeline.arrays import Flags, Floats, covered
from wakeline.formatting import WHO
from wakeline.plugin import Chart, Panels, Table, VectorLayer
from wakeline.progress import Progress
from wakeline.project import Project, Run
from wakeline.render.map.colouring import ColourBy, coloured
from wakeline.render.map.filtering import filter_scene, of_points, rows_kept
from wakeline.render.map.layers import OVERLAY, RenderedLayer, lists_clusters, render_layer
from wakeline.render.map.playback import under_way
from wakeline.render.map.scene import Scene, compose
from wakeline.results.members import recounted
from wakeline.results.outputs import has_spans
from wakeline.tracks.filtering import kept_fixes, spans_kept
from wakeline.tracks.geometries import geometries_of
from wakeline.wkb import wkb_of

PLACE_LAYERS = {"place-zones": ("Your zones", 2), "place-lines": ("Your lines", 1)}
"""The title and the dimension of the layers that show the project's places."""
_BINS = 336


@dataclass(frozen=True, eq=False)
class RunView:
    fleet: Fleet
    """All of the data, whatever the run's filter."""
    tracks: Tracks
    gaps: Flags
    """The fixes that a gap follows."""
    runs: tuple[Run, ...]
    """The run in front, and the others that are shown with it."""
    result: Result | None
    scene: Scene
    traffic: tuple[Floats, Floats]
    """The edges of some periods, in seconds, and the most vessels under way at once in each."""

    @staticmethod
    def of(
        project: Project, numbers: Sequence[int], tracks: Tracks | None, progress: Progress
    ) -> "RunView":
        """`tracks` are those of an earlier document of this fleet, if there is one."""
        tracks = tracks or project.fleet.overview(progress=progress)
        runs, result = (
            tuple(map(project.run, numbers)),
            project.result(*numbers) if numbers else None,
        )
        trim_memory()  # what reading or the run left, before a scene takes more
        scene = compose(tracks, result)
        if result and (runs[0].keep or list(runs[0].imports) != project.import_numbers):
            # A wider filter must show all that a new run would get, and so must newer data.
            layer = VectorLayer("outside-the-run", "Trips outside this run", tracks.trips)
            rest = render_layer(
                layer, "muted", geometries_of(tracks.trips, tracks), scene.middle, {}
            )
            left_out = ~kept_fixes(tracks, runs[0].keep, project.members(runs[0].keep))
            left_out |= ~covered(*tracks.rows(result.source().trips), len(left_out))
            if len((rest := of_points(rest, left_out[rest.fix])).xy):
                scene = replace(scene, layers=[rest, *scene.layers])
        return RunView(
            project.fleet,
            tracks,
            _gaps(tracks, project.fleet),
            runs,
            result,
            scene,
            _traffic(tracks),
        )

    @property
    def run(self) -> Run | None:
        return self.runs[0] if self.runs else None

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
    charts: Sequence[Chart | Panels]
    traffic: tuple[Floats, Floats]
    """As the run view's, of the trips that pass the limits other than time."""
    is_narrower: bool
    """Whether the filter hides some of what the run counted."""

    @staticmethod
    def of(project: Project, run_view: RunView, keep: Filter, by: ColourBy) -> "FilteredView":
        tracks, result, scene = run_view.tracks, run_view.result, run_view.scene
        tables, trips, kept = list(result.tables if result else ()), run_view.trips, None
        charts, traffic = result.charts if result else (), run_view.traffic
        is_narrower = bool(keep and run_view.run and keep != run_view.run.keep)
        if keep:
            kept = passing = kept_fixes(tracks, keep, project.members(keep))
            members = result.clustered if result else None
            if members is not None:
                if run_view.run and keep.run == run_view.run.number:  # members may overlap
                    members = keep.of_clusters(members)
                members = members.filter(spans_kept(members, tracks, passing))

            trips = trips.filter(rows_kept(trips, tracks, passing, members, {}))
            linked = {
                key: trips[column].cast(pl.String).str.split(" ").explode().unique()
                for key, column in (result.links if result and is_narrower else {}).items()
            }

            def within(rows: pl.DataFrame) -> pl.DataFrame:
                return rows.filter(rows_kept(rows, tracks, passing, members, linked))

            scene = filter_scene(scene, tracks, passing, members, linked)
            tables = [replace(table, rows=within(table.rows)) for table in tables]
            if result and is_narrower:
                shown = replace(result.with_rows(within), trips=trips)
                tables = [_recounted_table(table, result, shown) for table in tables]
                charts = [_recounted_chart(one, result, shown, within) for one in charts]
                scene = _recounted_scene(scene, result, shown)
            if timeless := replace(keep, start=None, end=None):
                at_any_time = (
                    passing
                    if timeless == keep
                    else kept_fixes(tracks, timeless, project.members(keep))
                )
                spans = tracks.trips.filter(spans_kept(tracks.trips, tracks, at_any_time))
                traffic = traffic[0], under_way(spans, traffic[0])
        scene = coloured(scene, tracks, by)
        overlays = [
            render_layer(layer, OVERLAY, geometries_of(layer.features, tracks), scene.middle, {})
            for layer in (*project.overlays, *place_layers(project.places))
        ]
        for rendered in (*scene.layers, *overlays):
            _ = rendered.bounds  # or the first hover would work them out
        return FilteredView(
            run_view, keep, kept, scene, tables, trips, overlays, charts, traffic, is_narrower
        )


def place_layers(places: Mapping[str, str]) -> list[VectorLayer]:
    rows = pl.DataFrame({"name": list(places)}, {"name": pl.String})
    shapes = shapely.from_wkt(np.array(list(places.values()), object))
    rows, dimensions = rows.with_columns(wkb_of(shapes)), shapely.get_dimensions(shapes)
    return [
        VectorLayer(name, title, rows.filter(dimensions == dimension), label="name")
        for name, (title, dimension) in PLACE_LAYERS.items()
        if dimension in dimensions
    ]


def _follows_filter(rows: pl.DataFrame) -> bool:
    return has_spans(rows) and not lists_clusters(rows)


def _recounted_table(table: Table, whole: Result, shown: Result) -> Table:
    if _follows_filter(table.rows):
        return table
    if (rows := recounted(table.rows, whole, shown)) is None:
        return replace(
            table, note=f"These figures are of the whole run, whatever the filter. {table.note}"
        )
    return replace(
        table, rows=rows, note="The counts follow the filter. Other figures are of the whole run."
    )


def _recounted_chart(
    output: Chart | Panels,
    whole: Result,
    shown: Result,
    within: Callable[[pl.DataFrame], pl.DataFrame],
) -> Chart | Panels:
    if isinstance(output, Panels):
        charts = [_recounted_chart(one, whole, shown, within) for one in output.charts]
        return replace(output, charts=[one for one in charts if isinstance(one, Chart)])
    rows = within(output.rows)
    counted = rows if _follows_filter(rows) else recounted(rows, whole, shown)
    if counted is None or counted.is_empty():
        return replace(
            output, title=f"{output.title} (whole run)", rows=rows if rows.height else output.rows
        )
    return replace(output, rows=counted)


def _recounted_scene(scene: Scene, whole: Result, shown: Result) -> Scene:
    def recount(layer: RenderedLayer) -> RenderedLayer:
        rows = None if _follows_filter(layer.rows) else recounted(layer.rows, whole, shown)
        return layer if rows is None else replace(layer, rows=rows)

    return replace(scene, layers=list(map(recount, scene.layers)))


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
