"""What a map shows, and how it looks: one description for the window, the page and the figure."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from wakeline.arrays import Flags, Floats, Ints, offsets_of, rows_of
from wakeline.chart import palette
from wakeline.chart.features import Kind, Pieces, as_vector, pieces_of, span_pieces
from wakeline.chart.mercator import View, middle_of, to_y, unwrap
from wakeline.plugin.outputs import VectorLayer
from wakeline.plugin.result import Result
from wakeline.tracks.model import Tracks

TRIPS = "trips"
STOPS = "stops"

# For each role: its colour outside a cluster, its opacity, and its line width in pixels.
_LOOKS = {
    TRIPS: (palette.TRACK, 0.7, 1.0),
    STOPS: (palette.INK, 0.5, 2.5),
    "main": (palette.ALERT, 1.0, 2.5),
    "alert": (palette.ALERT, 0.6, 1.0),
    "muted": (palette.MUTED, 0.22, 0.8),
    "area": (palette.TRACK, 0.22, 0.0),
    "density": (palette.DENSITY[0], 1.0, 0.0),
}
_POINT_PX = 7.0
_BUSY_TAIL = 0.06
_BUSY_AREA = (0.002, 0.2)


@dataclass(frozen=True, eq=False)
class Drawing:
    """One layer, ready to draw. `rows` has `cluster`, `colour`, `width` and `about`."""

    name: str
    title: str
    role: str
    kind: Kind
    rows: pl.DataFrame
    xy: Floats
    offsets: Ints
    feature: Ints
    opacity: float
    visible: bool = True

    @property
    def dashed(self) -> bool:
        """Alerts differ in more than colour, for those who cannot tell red."""
        return self.role == "alert"

    @cached_property
    def rgb(self) -> Ints:
        """Each feature's colour."""
        colours = self.rows["colour"].unique().to_list()
        place = self.rows["colour"].replace_strict(
            colours, range(len(colours)), return_dtype=pl.Int64
        )
        table = np.array([palette.rgb(colour) for colour in colours], np.uint8).reshape(-1, 3)
        return table.take(place.to_numpy(), axis=0)

    @cached_property
    def bounds(self) -> list[Floats]:
        """West, south, east and north of each piece."""
        sides = [(np.minimum, 0), (np.minimum, 1), (np.maximum, 0), (np.maximum, 1)]
        return [extreme.reduceat(self.xy[:, axis], self.offsets[:-1]) for extreme, axis in sides]

    @property
    def swatch(self) -> str:
        """The layer's colour in a legend."""
        if self.role == "density":
            return palette.DENSITY[3]
        return palette.TRACK if (self.rows["cluster"] >= 0).any() else _LOOKS[self.role][0]

    def piece(self, n: int) -> Floats:
        return self.xy[self.offsets[n] : self.offsets[n + 1]]

    def paths(self, features: Flags) -> tuple[Floats, Ints]:
        """The pieces of these features, end to end, and their offsets."""
        chosen = np.flatnonzero(features[self.feature])
        counts = np.diff(self.offsets)[chosen]
        return self.xy[rows_of(self.offsets[chosen], counts)], offsets_of(counts)


@dataclass(frozen=True, eq=False)
class Scene:
    drawings: list[Drawing] = field(default_factory=list)
    """From the bottom up."""
    legend: pl.DataFrame = field(default_factory=pl.DataFrame)
    """For each cluster its `name`, `group`, `colour` and `trips`."""
    view: View = field(default_factory=lambda: View.around(np.empty((0, 2))))
    middle: float = 0.0

    @cached_property
    def busy_view(self) -> View:
        """Where most trips in clusters sail, if that is a small part of the whole view."""
        for drawing in self.drawings:
            clustered = drawing.rows["cluster"].to_numpy()[drawing.feature] >= 0
            if drawing.role == TRIPS and clustered.any():
                west, south, east, north = (side[clustered] for side in drawing.bounds)
                low = np.quantile([west, south], _BUSY_TAIL, axis=1)
                high = np.quantile([east, north], 1 - _BUSY_TAIL, axis=1)
                busy = View.around(np.array([low, high]), 0.12)
                if (
                    _BUSY_AREA[0]
                    < busy.width * busy.height / self.view.width / self.view.height
                    < _BUSY_AREA[1]
                ):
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

    def project(self, pieces: Pieces) -> Floats:
        return _project(pieces, self.middle)


def compose(tracks: Tracks, result: Result | None = None) -> Scene:
    """The tracks alone or, with a result, its layers and the trips coloured by cluster."""
    middle = middle_of(tracks.column("lon"))
    legend = legend_of(result)
    colours = dict(legend.select("cluster", "colour").rows())
    layers = [as_vector(layer) for layer in result.layers] if result else []

    trips, title = tracks.trips, "Trips"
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
    who = pl.format("{}, trip {}", pl.coalesce("name", "vessel"), "trip")
    own = VectorLayer(TRIPS, title, trips.with_columns(about=who), label="about")

    drawings = [
        _drawing(layer, layer.role, pieces_of(layer.features, tracks), middle, colours)
        for layer in layers
    ]
    base = [_drawing(own, TRIPS, span_pieces(trips, tracks), middle, colours)]
    if not result:
        base.append(_stops(tracks, middle))
    under = [d for d in drawings if d.role in ("density", "area", "muted")]
    drawings = [d for d in (*under, *base, *(d for d in drawings if d not in under)) if len(d.xy)]
    corners = [np.column_stack(d.bounds).reshape(-1, 2) for d in drawings]
    return Scene(
        drawings, legend, View.around(np.vstack([np.empty((0, 2)), *corners]), 0.03), middle
    )


def legend_of(result: Result | None) -> pl.DataFrame:
    if result is None or result.trips is None or "cluster" not in result.trips.columns:
        types = {"cluster": pl.Int64, "name": pl.String, "group": pl.Int64, "trips": pl.Int64}
        return pl.DataFrame(schema={**types, "colour": pl.String})
    sizes = result.trips.filter(pl.col("cluster") >= 0).group_by("cluster").len("trips")
    clusters = result.clusters
    if clusters is None:
        clusters = sizes.select("cluster", name=pl.format("Cluster {}", "cluster"))
    if "group" not in clusters.columns:
        clusters = clusters.with_columns(group="cluster")
    colours = palette.cluster_colours(clusters, result.trips)
    legend = clusters.select("cluster", "name", "group").join(sizes, on="cluster").sort("cluster")
    return legend.with_columns(
        colour=pl.col("cluster").replace_strict(colours, return_dtype=pl.String)
    )


def _joint_name(names: list[str]) -> str:
    stem = names[0].rpartition(" ")[0] + " "
    return " / ".join([names[0], *(name.removeprefix(stem) for name in names[1:])])


def _project(pieces: Pieces, middle: float) -> Floats:
    return np.column_stack((unwrap(pieces.lon, pieces.offsets, middle), to_y(pieces.lat)))


def _stops(tracks: Tracks, middle: float) -> Drawing:
    """The fixes that are in no trip, one for each ten metres or so."""
    loose = np.ones(tracks.fixes.height, bool)
    loose[rows_of(*tracks.rows(tracks.trips))] = False
    places = tracks.fixes.select(pl.col("lon", "lat").round(4)).filter(loose).drop_nulls().unique()
    offsets, feature = np.arange(places.height + 1), np.zeros(places.height, np.int64)
    pieces = Pieces("points", places["lon"].to_numpy(), places["lat"].to_numpy(), offsets, feature)
    layer = VectorLayer(STOPS, "Stops", pl.DataFrame({"geometry": [None]}))
    return _drawing(layer, STOPS, pieces, middle, {})


def _drawing(
    layer: VectorLayer, role: str, pieces: Pieces, middle: float, colours: dict[int, str]
) -> Drawing:
    plain, opacity, width_px = _LOOKS[role]
    rows = layer.features.drop("geometry", strict=False).with_columns(
        pl.Series("feature", range(layer.features.height))
    )
    cluster = pl.col("cluster") if "cluster" in rows.columns else pl.lit(-1, pl.Int64)
    colour = cluster.replace_strict(
        colours,
        default=palette.MUTED if colours and role == TRIPS else plain,
        return_dtype=pl.String,
    )
    width = pl.lit(_POINT_PX if pieces.kind == "points" and role != STOPS else width_px)
    if role == TRIPS:
        # The more trips, the fainter each, so that the crowded water does not turn solid.
        opacity = float(np.clip((6 if colours else 20) / max(rows.height, 1) ** 0.5, 0.06, opacity))
    if layer.value:
        value = pl.col(layer.value).cast(pl.Float64).fill_nan(None)
        above = (value - value.min()).fill_null(0)
        if role == "density":
            # Traffic is skewed, so counts are shaded by their logarithm.
            level = (above.log1p() / above.log1p().max()).fill_nan(0.5) * len(palette.DENSITY)
            colour = level.cast(pl.Int64).replace_strict(
                dict(enumerate(palette.DENSITY)), default=palette.DENSITY[-1]
            )
        else:
            width = (width * (0.3 + 1.5 * (above / above.max()).sqrt().fill_nan(0.5))).round(1)
    about = pl.col(layer.label).cast(pl.String) if layer.label else pl.lit(None, pl.String)
    rows = rows.with_columns(cluster=cluster, colour=colour, width=width, about=about)
    xy = _project(pieces, middle)
    return Drawing(
        layer.name,
        layer.title,
        role,
        pieces.kind,
        rows,
        xy,
        pieces.offsets,
        pieces.feature,
        opacity,
        layer.visible,
    )
