"""What a map shows, and how it looks: one description for the window, the page and the figure."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from wakeline.arrays import Flags, Floats, covered
from wakeline.formatting import TRIP_TITLE, WHO
from wakeline.geo.mercator import View, middle_of
from wakeline.render.map.coastline import Rivers, rivers_of
from wakeline.render.map.grids import render_raster
from wakeline.render.map.layers import (
    STOPS,
    TRIPS,
    LegendEntry,
    RenderedLayer,
    project,
    render_layer,
)
from wakeline.render.map.legend import colours_by_cluster, legend_of
from wakeline.results.outputs import RasterLayer, VectorLayer
from wakeline.results.result import Result
from wakeline.tracks.geometries import Geometries, geometries_of
from wakeline.tracks.model import Tracks

_BUSY_TAIL = 0.06
_BUSY_SHARE = 0.2
_HARBOUR_DEG = 3.0
_STRAY_SHARE = 0.001
_SAMPLE_PIECES = 20_000


@dataclass(frozen=True, eq=False)
class Scene:
    layers: list[RenderedLayer]
    """From the bottom up."""
    legend: pl.DataFrame
    """For each cluster its `name`, `group`, `colour` and `trips`."""
    view: View
    middle: float
    members: str
    """What the clusters hold, such as "trips". The legend's `trips` counts these."""
    rivers: Rivers

    @property
    def tracks_drawn(self) -> list[RenderedLayer]:
        """The layers of trips, or of whatever else the result is made of."""
        return [d for d in self.layers if d.fix is not None and d.role in (TRIPS, "muted", "alert")]

    @property
    def key(self) -> list[LegendEntry]:
        """For the colours in sight that are no cluster's."""
        keys = {d.key.title: d.key for d in self.layers if d.visible and d.key}
        # A layer that has one colour needs no heading of its own.
        plain = [entry for key in keys.values() for entry in key.entries if entry[0] == key.title]
        others = [key for key in keys.values() if key.title not in dict(plain)]
        return [*others, LegendEntry("Other runs", plain)] if plain else others

    @cached_property
    def busy_view(self) -> View:
        """Where most trips in clusters sail, if that is one harbour in a far wider view."""
        for layer in self.layers:
            clustered = layer.rows["cluster"].to_numpy()[layer.feature] >= 0
            if layer.role == TRIPS and clustered.any():
                west, south, east, north = (side[clustered] for side in layer.bounds)
                low = np.quantile([west, south], _BUSY_TAIL, axis=1)
                high = np.quantile([east, north], 1 - _BUSY_TAIL, axis=1)
                busy = View.around(np.array([low, high]), 0.12)
                share = busy.width * busy.height / (self.view.width * self.view.height)
                if share < _BUSY_SHARE and max(busy.width, busy.height) < _HARBOUR_DEG:
                    return busy
        return self.view

    def groups(self) -> pl.DataFrame:
        """The legend with a row for each group, named as in "Route 1 N / S"."""
        groups = self.legend.group_by("group", maintain_order=True).agg(
            "cluster", "name", pl.col("colour").first(), pl.col("trips").sum()
        )
        return groups.with_columns(
            pl.Series("name", map(_joint_name, groups["name"].to_list()), pl.String)
        )

    def project(self, pieces: Geometries) -> Floats:
        return project(pieces, self.middle)


def compose(tracks: Tracks, result: Result | None = None) -> Scene:
    """The tracks alone or, with a result, its layers and the trips coloured by cluster."""
    middle = middle_of(tracks.column("lon"))
    legend = legend_of(result)
    colours = colours_by_cluster(legend)
    given = result.layers if result else ()
    layers = [layer for layer in given if isinstance(layer, VectorLayer)]
    grids = [render_raster(layer, middle) for layer in given if isinstance(layer, RasterLayer)]

    own = (result.members if result else None) or _trips(tracks, result, layers)
    rendered_layers = [
        render_layer(layer, layer.role, geometries_of(layer.features, tracks), middle, colours)
        for layer in layers
        if layer is not own
    ]
    base = [render_layer(own, TRIPS, geometries_of(own.features, tracks), middle, colours)]
    if ((grids and not layers) or any(x.category for x in layers)) and legend.is_empty():
        # The tracks would hide the finding.
        base = [replace(base[0], visible=False)]
    if not result:
        base.append(stops_of(tracks, middle))
    under = [
        *filter(None, grids),
        *(d for d in rendered_layers if d.role in ("density", "area", "muted", "outline")),
    ]
    rendered_layers = [
        d for d in (*under, *base, *(d for d in rendered_layers if d not in under)) if len(d.xy)
    ]
    return Scene(
        rendered_layers,
        legend,
        view_of(rendered_layers),
        middle,
        own.name.replace("_", " "),
        rivers_of(tracks, middle),
    )


def view_of(layers: list[RenderedLayer]) -> View:
    """All of them, with a margin, but for a few stray positions that lie far from the rest."""
    bounds = np.vstack([np.empty((0, 4)), *(np.column_stack(d.bounds) for d in layers)])
    if len(bounds):
        points = np.concatenate([np.diff(d.offsets) for d in layers])
        some = slice(None, None, len(bounds) // _SAMPLE_PIECES + 1)
        low, high = (
            np.quantile(sides[some], share, axis=0, weights=points[some], method="inverted_cdf")
            for sides, share in ((bounds[:, :2], _STRAY_SHARE), (bounds[:, 2:], 1 - _STRAY_SHARE))
        )
        reach = max(*(high - low), _HARBOUR_DEG / 3)
        near = (bounds[:, 2:] >= low - reach) & (bounds[:, :2] <= high + reach)
        bounds = bounds[near.all(axis=1)]
    return View.around(bounds.reshape(-1, 2), 0.03)


def _trips(tracks: Tracks, result: Result | None, layers: list[VectorLayer]) -> VectorLayer:
    trips, title = (result.fleet if result and result.fleet else tracks).trips, "Trips"
    if result and result.trips is not None and "cluster" in result.trips.columns:
        # A trip that a layer sets apart is not drawn twice.
        apart = [
            layer.features["trip"]
            for layer in layers
            if layer.role in ("alert", "muted") and "trip" in layer.features.columns
        ]
        trips = result.trips.filter(
            ~pl.col("trip").is_in(pl.concat([trips["trip"].clear(), *apart]).implode())
        )
        title = "Clustered trips"
    return VectorLayer(TRIPS, title, trips.with_columns(about=TRIP_TITLE), label="about")


def _joint_name(names: list[str]) -> str:
    stem = names[0].rpartition(" ")[0] + " "
    return " / ".join([names[0], *(name.removeprefix(stem) for name in names[1:])])


def stops_of(tracks: Tracks, middle: float, kept: Flags | None = None) -> RenderedLayer:
    """The fixes that are in no trip: for each vessel, one in each ten metres or so."""
    loose = ~covered(*tracks.rows(tracks.trips), tracks.fixes.height)
    place = [pl.col("track"), *((pl.col(axis) * 1e4).cast(pl.Int32) for axis in ("lon", "lat"))]
    places = tracks.fixes.lazy().select(*place, fix=pl.int_range(pl.len(), dtype=pl.Int32))
    places = places.filter(pl.Series(loose if kept is None else loose & kept)).drop_nulls()
    fix = (
        places.unique(["track", "lon", "lat"], keep="first").sort("fix").collect()["fix"].to_numpy()
    )
    lon, lat, track = (
        tracks.fixes[name].gather(fix).to_numpy() for name in ("lon", "lat", "track")
    )
    feature = np.searchsorted(tracks.tracks["track"].to_numpy(), track)
    pieces = Geometries("points", lon, lat, np.arange(len(fix) + 1), feature, fix)
    crafts = tracks.tracks.with_columns(geometry=None, about=WHO)
    return render_layer(
        VectorLayer(STOPS, "Stops", crafts, label="about"), STOPS, pieces, middle, {}
    )
