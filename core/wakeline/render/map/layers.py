"""One layer with its look decided: coordinates, colours and widths."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle, pairwise

import numpy as np
import polars as pl

from wakeline.arrays import Flags, Floats, Ints, expand_ranges, offsets_of
from wakeline.geo.mercator import View, to_y, unwrap
from wakeline.render import palette
from wakeline.render.palette import ROLE_STYLES
from wakeline.results.outputs import VectorLayer
from wakeline.threads import on_threads
from wakeline.tracks.geometries import Geometries, Kind

TRIPS = "trips"
STOPS = "stops"
OVERLAY = "overlay"
TRAFFIC = "traffic"
NO_CLUSTER = -2
"""As a picture's focus, it fades every line."""

_POINT_PX = 7.0
_BATCH = 200_000


@dataclass(frozen=True)
class LegendEntry:
    """What some colours mean: a label and a colour for each class."""

    title: str
    entries: Sequence[tuple[str, str]]
    filled: bool = False


@dataclass(frozen=True, eq=False)
class RenderedLayer:
    """One layer, ready to draw. `rows` has `cluster`, `colour`, `width`, `about` and `arrow`."""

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
    fix: Ints | None = None
    """Each point's row in the fixes, where it has one."""
    shades: Ints | None = None
    """Each point's place in `palette.RAMP`, where the colour changes along a line."""
    key: LegendEntry | None = None
    on_water: bool = False

    @property
    def dashed(self) -> bool:
        """Alerts differ in more than colour, for those who cannot tell red."""
        return self.role == "alert"

    @cached_property
    def colour_codes(self) -> tuple[Ints, Ints]:
        """Its few colours, as red, green and blue, and each piece's row among them."""
        colours = self.rows["colour"].unique().to_list()
        code = self.rows["colour"].replace_strict(
            colours, range(len(colours)), return_dtype=pl.UInt8
        )
        table = np.array([palette.rgb(colour) for colour in colours]).reshape(-1, 3)
        return table, code.to_numpy()[self.feature]

    @cached_property
    def bounds(self) -> list[Floats]:
        """West, south, east and north of each piece."""
        sides = [(np.minimum, 0), (np.minimum, 1), (np.maximum, 0), (np.maximum, 1)]
        if len(self.xy) == len(self.feature):
            return [self.xy[:, axis] for _, axis in sides]
        return on_threads(lambda s: s[0].reduceat(self.xy[:, s[1]], self.offsets[:-1]), sides)

    @property
    def swatch(self) -> str:
        """The layer's colour in a legend."""
        if self.role == TRAFFIC:
            return palette.TRAFFIC[2]
        if self.role == "density":
            return palette.DENSITY[3]
        if self.key and self.key.entries and self.role != TRIPS:
            return self.key.entries[0][1]
        return palette.TRACK if (self.rows["cluster"] >= 0).any() else ROLE_STYLES[self.role].colour

    def shown_at(self, opacity: float) -> "RenderedLayer":
        """The same, switched on. What has been worked out of it is shared."""
        shown = replace(self, opacity=opacity, visible=True)
        vars(shown).update(colour_codes=self.colour_codes, bounds=self.bounds)
        return shown

    def in_view(self, view: View, margin: float = 0) -> Flags:
        """The pieces whose bounds reach into a view."""
        west, south, east, north = self.bounds
        across = (east >= view.left - margin) & (west <= view.right + margin)
        return across & (north >= view.bottom - margin) & (south <= view.top + margin)

    def piece(self, n: int) -> Floats:
        return self.xy[self.offsets[n] : self.offsets[n + 1]]

    def paths(self, features: Flags) -> tuple[Floats, Ints]:
        """The pieces of these features, end to end, and their offsets."""
        chosen = np.flatnonzero(features[self.feature])
        counts = np.diff(self.offsets)[chosen]
        return self.xy[expand_ranges(self.offsets[chosen], counts)], offsets_of(counts)


def lists_clusters(rows: pl.DataFrame) -> bool:
    """Whether each row stands for a cluster, rather than for something in one."""
    if "cluster" not in rows.columns or "vessel" in rows.columns:
        return False
    return rows["cluster"].n_unique() == rows.height and bool((rows["cluster"] >= 0).any())


def line_opacity(trips: int, beneath: bool = False) -> float:
    """The more trips, the fainter each, so that crowded water does not turn solid."""
    return float(
        np.clip((6 if beneath else 20) / max(trips, 1) ** 0.5, 0.06, ROLE_STYLES[TRIPS].opacity)
    )


def project(pieces: Geometries, middle: float) -> Floats:
    xy = np.empty((len(pieces.lon), 2))
    # Some pieces at a time, so that the steps need no copies of millions of points.
    cuts = np.unique(np.searchsorted(pieces.offsets, np.arange(0, len(xy) + _BATCH, _BATCH)))

    def batch(ends: tuple[int, int]) -> None:
        offsets = pieces.offsets[ends[0] : ends[1] + 1]
        rows = slice(offsets[0], offsets[-1])
        xy[rows, 0] = unwrap(pieces.lon[rows], offsets - offsets[0], middle)
        xy[rows, 1] = to_y(pieces.lat[rows])

    on_threads(batch, pairwise(cuts))
    return xy


def render_layer(
    layer: VectorLayer, role: str, pieces: Geometries, middle: float, colours: dict[int, str]
) -> RenderedLayer:
    plain, opacity, width_px = ROLE_STYLES[role]
    rows = layer.features.drop("geometry", strict=False).with_columns(
        pl.Series("feature", range(layer.features.height))
    )
    cluster = pl.col("cluster") if "cluster" in rows.columns else pl.lit(-1, pl.Int64)
    colour = cluster.replace_strict(
        colours,
        default=palette.MUTED if colours and role == TRIPS else plain,
        return_dtype=pl.String,
    )
    key = None
    if layer.category:
        colour, key = _by_category(rows[layer.category], layer.title, plain, pieces.kind == "areas")
    width = pl.lit(_POINT_PX if pieces.kind == "points" and role != STOPS else width_px)
    if role == TRIPS:
        opacity = line_opacity(rows.height, beneath=bool(colours))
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
    if rows.schema.get("explained") == pl.Boolean and "note" in rows.columns:
        about = pl.concat_str(
            about, "Explained: " + pl.col("note"), separator=". ", ignore_nulls=True
        )
        if role != TRIPS:
            colour = pl.when("explained").then(pl.lit(palette.MUTED)).otherwise(colour)
    arrow = pl.col(layer.arrows).fill_null(False) if layer.arrows else pl.lit(False)
    rows = rows.with_columns(cluster=cluster, colour=colour, width=width, about=about, arrow=arrow)
    xy = project(pieces, middle)
    return RenderedLayer(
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
        pieces.fix,
        key=key,
        on_water=layer.on_water,
    )


def _by_category(
    values: pl.Series, title: str, plain: str, filled: bool
) -> tuple[pl.Expr, LegendEntry | None]:
    """An Enum's values always have the same colours. With many values, there is no legend."""
    present = values.cast(pl.String).drop_nulls().unique(maintain_order=True).to_list()
    order = values.dtype.categories.to_list() if isinstance(values.dtype, pl.Enum) else present
    colours = dict(zip(order, cycle(palette.CATEGORIES)))
    entries = [
        (value[:1].upper() + value[1:], c) for value, c in colours.items() if value in present
    ]
    colour = (
        pl.col(values.name)
        .cast(pl.String)
        .replace_strict(colours, default=plain, return_dtype=pl.String)
    )
    return colour, LegendEntry(title, entries, filled) if 0 < len(order) <= len(
        palette.CATEGORIES
    ) else None
