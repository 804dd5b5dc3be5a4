"""What an export is of."""

from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.metadata import version
from threading import RLock
from typing import TYPE_CHECKING, Any, TypeVar

from wakeline.compute.workers import Workers
from wakeline.progress import Progress
from wakeline.results.outputs import Chart, Panels, RasterLayer, VectorLayer, charts_of
from wakeline.results.result import Result, RunRecord
from wakeline.tracks.fleet import Fleet

if TYPE_CHECKING:
    from wakeline.geo.mercator import View
    from wakeline.render.map.scene import Scene
    from wakeline.render.tiles import TileSource

T = TypeVar("T")

PAPERS_IN = {"A4": (11.69, 8.27), "A3": (16.54, 11.69), "Letter": (11.0, 8.5)}
MAX_TRIPS_AS_ROUTES = 100


@dataclass(frozen=True, eq=False)
class Subject:
    """Maps show the `scene` in the `view`. Tables and GIS files hold all of the `result`."""

    fleet: Fleet
    """The fixes shown."""
    result: Result | None = None
    scene: "Scene | None" = None
    view: "View | None" = None
    underlay: "Sequence[tuple[TileSource, float]]" = ()
    """Raster charts with their opacities, from the bottom up."""
    title: str = ""
    paper: str = "A4"
    charts: Collection[str] | None = None
    """The names of the charts that get files of their own, if not all."""
    thinned: Sequence[str] = ()
    """What the `scene` leaves out of the data, for its maps to say."""
    workers: Workers | None = None
    """A cluster on which to go through the fixes."""
    _made: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)
    _making: RLock = field(default_factory=RLock, init=False, repr=False)

    @cached_property
    def findings(self) -> Result:
        """The result or, with none, one that holds just the trips."""
        result = self.result or Result(
            trips=self.fleet.trips,
            record=RunRecord(title="Vessel tracks", versions={"wakeline": version("wakeline")}),
        )
        return result if result.fleet else replace(result, fleet=self.fleet)

    @property
    def heading(self) -> str:
        return self.title or self.findings.record.title

    @property
    def plots(self) -> list[Chart | Panels]:
        """The charts that have something to draw."""
        return [c for c in self.findings.charts if all(one.rows.height for one in charts_of(c))]

    @property
    def routes(self) -> list[VectorLayer]:
        """The layers that may hold lines to steer by: the bold ones or else a few trips."""
        result = self.findings
        layers = [layer for layer in result.layers if isinstance(layer, VectorLayer)]
        bold = [x for x in layers if x.role == "main" and x.visible and x.features.height]
        spans = [layer for layer in bold if "geometry" not in layer.features.columns]
        lines = spans or [layer for layer in bold if _holds_lines(layer)]
        if not lines and 0 < self.fleet.trips.height <= MAX_TRIPS_AS_ROUTES and not self.result:
            return [VectorLayer("trips", "Trips", self.fleet.trips)]
        return lines

    def lack(self, needs: Collection[str]) -> str:
        """Why a format with these needs has nothing to write, or "" if it has."""
        result = self.findings
        rasters = any(isinstance(layer, RasterLayer) for layer in result.layers)
        few = f"Find routes, or filter to at most {MAX_TRIPS_AS_ROUTES} trips with no result."
        first = "Run an analysis first."

        def none(what: str) -> str:
            return f"The result has no {what}." if self.result else first

        checks = {
            "result": (self.result, first),
            "positions": ("lon" in self.fleet.columns, "The data has no positions."),
            "trips": (result.source().trips.height, "There are no trips."),
            "tables": (result.tables, none("tables")),
            "charts": (self.plots, none("charts")),
            "rasters": (rasters, none("grid")),
            "routes": ("routes" in needs and self.routes, f"There are no routes. {few}"),
            "model": (result.model, none("model")),
            "files": (result.files, none("files of its own")),
        }
        return next((why for need, (met, why) in checks.items() if need in needs and not met), "")

    def drawn(self, progress: Progress) -> "tuple[Scene, list[str]]":
        """The scene, composed once for every format, and what was thinned to bound it."""
        from wakeline.render.map.thinning import bounded_scene

        if self.scene:
            return self.scene, list(self.thinned)
        with self._making:
            return self.once(
                "scene", lambda: bounded_scene(self.fleet, self.result, progress, self.workers)
            )

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        """What two formats share, such as a figure that the report holds too."""
        if key not in self._made:
            self._made[key] = make()
        made: T = self._made[key]
        return made


def _holds_lines(layer: VectorLayer) -> bool:
    import shapely

    return bool(shapely.get_dimensions(shapely.from_wkb(layer.features["geometry"][0])) == 1)
