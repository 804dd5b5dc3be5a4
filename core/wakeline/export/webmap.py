"""`map.html`: a folium map that holds all it needs, and so works from disk with no network."""

import html
import json
from itertools import pairwise
from pathlib import Path
from typing import Any, cast

import folium
import numpy as np
import polars as pl
import shapely
from branca.element import Element, Figure
from xstatic.pkg import jquery, leaflet

from wakeline.arrays import Floats, Ints, offsets_of
from wakeline.chart import coastline, palette
from wakeline.chart.drawing import Drawing
from wakeline.chart.features import lines_of
from wakeline.chart.mercator import View, to_lat
from wakeline.chart.scene import Scene, compose
from wakeline.export.pages import credits_of, render
from wakeline.plugin.result import Result

_MOST_POINTS = 250_000  # in one layer
_MOST_FEATURES = 20_000
_MOST_SHORE_POINTS = 250_000
_FINEST = 3e-5  # degrees: about three metres
_UNITS_A_DEGREE = 1e5


class _Verbatim(Element):
    """Text that folium must not run as a template, as it does with other elements."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self._text = text

    def render(self, **kwargs: Any) -> str:
        return self._text


def write(result: Result, folder: Path) -> None:
    fleet = result.source()
    if "lon" not in fleet.columns:
        return
    scene = compose(fleet.load(), result)
    chart = folium.Map(tiles=None, prefer_canvas=True, zoom_snap=0.25, max_zoom=19)
    chart.default_js, chart.default_css, chart.glyphicons_css = [], [], ""
    chart.fit_bounds(_corners(scene.busy_view), padding_bottom_right=(300, 0))

    def layer(title: str, colour: str, look: str, show: bool = True) -> str:
        # Braces are escaped too, since folium runs a layer's name as a template.
        text = html.escape(title).replace("{", "&#123;").replace("\\", "&#92;")
        name = f"<i class='swatch {look}' style='color:{colour}'></i>{text}"
        return str(folium.FeatureGroup(name, show=show).add_to(chart).get_name())

    # A cluster's lines share one layer, so that one switch shows or hides a whole route.
    by_cluster = [d for d in scene.drawings if d.kind == "lines" and (d.rows["cluster"] >= 0).any()]
    own = {
        d.name: layer(d.title, d.swatch, "dashed" if d.dashed else d.kind, d.visible)
        for d in reversed(scene.drawings)
        if d not in by_cluster or (d.rows["cluster"] < 0).any()
    }
    clusters = {
        cluster: layer(f"{name}: {trips:,} {scene.members}", colour, "lines")
        for cluster, name, trips, colour in scene.legend.select(
            "cluster", "name", "trips", "colour"
        ).rows()
    }
    folium.LayerControl(collapsed=False).add_to(chart)

    notes: list[str] = []
    data = {
        "map": chart.get_name(),
        "bounds": _corners(scene.view),
        "units": _UNITS_A_DEGREE,
        "land": _shores(scene),
        "clusters": clusters,
        "numbers": dict(scene.legend.select("cluster", "group").rows()),
        "drawings": [_drawing(d, own.get(d.name), d in by_cluster, notes) for d in scene.drawings],
    }
    page = cast(Figure, chart.get_root())
    libraries = [Path(jquery.BASE_DIR, "jquery.min.js"), Path(leaflet.BASE_DIR, "leaflet.js")]
    head = render(
        "map_head.html",
        title=result.record.title,
        palette=palette,
        leaflet_css=Path(leaflet.BASE_DIR, "leaflet.css").read_text(encoding="utf-8"),
        libraries=[path.read_text(encoding="utf-8") for path in libraries],
    )
    body = render(
        "map_body.html",
        result=result,
        notes=notes,
        credits=credits_of(result),
        palette=palette,
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )
    page.header.add_child(_Verbatim(head))
    page.html.add_child(_Verbatim(body))
    (folder / "map.html").write_text(page.render(), encoding="utf-8")


def _corners(view: View) -> list[list[float]]:
    return [[float(to_lat(view.bottom)), view.left], [float(to_lat(view.top)), view.right]]


def _shores(scene: Scene) -> list[list[int]]:
    """The coast in detail near the traffic, and roughly for some way around."""
    reach = min(4 * max(scene.view.width, scene.view.height), 360)
    view = scene.view.resized(reach, reach)
    focus = np.vstack(
        [d.xy[:: len(d.xy) // 100_000 + 1] for d in scene.drawings] or [np.empty((0, 2))]
    )
    detail = _FINEST
    while True:
        xy, offsets = coastline.land(view, max(reach / 1500, detail), focus, detail)
        if len(xy) <= _MOST_SHORE_POINTS:
            return _packed(xy, offsets)
        detail *= 3


def _drawing(
    drawing: Drawing, layer: str | None, by_cluster: bool, notes: list[str]
) -> dict[str, Any]:
    kept = np.ones(drawing.rows.height, bool)
    if len(kept) > _MOST_FEATURES:
        kept[:] = False
        kept[np.linspace(0, len(kept) - 1, _MOST_FEATURES).astype(int)] = True
        notes.append(
            f"{drawing.title}: {kept.sum():,} of {len(kept):,} are shown; layers.gpkg has all."
        )
    xy, offsets = drawing.paths(kept)
    if drawing.kind == "lines":
        xy, offsets, tolerance = _simplified(xy, offsets)
        if tolerance > _FINEST:
            notes.append(
                f"{drawing.title}: lines are simplified by up to {tolerance * 111e3:,.0f} m."
            )
    features = drawing.feature[kept[drawing.feature]]
    pieces = drawing.rows[features].select("cluster", "colour", "width", "about", "feature")
    if drawing.kind == "areas" and not pieces["about"].count():
        pieces = pieces.with_columns(feature=pl.col("colour").rank("dense"))  # one shape a colour
    return {
        "layer": layer,
        "byCluster": by_cluster,
        "kind": drawing.kind,
        "role": drawing.role,
        "opacity": drawing.opacity,
        "dashed": drawing.dashed,
        "paths": _packed(xy, offsets),
        **pieces.to_dict(as_series=False),
    }


def _simplified(xy: Floats, offsets: Ints) -> tuple[Floats, Ints, float]:
    """The lines with as little taken out as keeps the page small, and that tolerance."""
    lines, tolerance = lines_of(xy, offsets), _FINEST
    while True:
        lines = shapely.simplify(lines, tolerance, preserve_topology=False)
        counts = shapely.get_num_coordinates(lines)
        if counts.sum() <= _MOST_POINTS:
            return shapely.get_coordinates(lines), offsets_of(counts), tolerance
        tolerance *= 3


def _packed(xy: Floats, offsets: Ints) -> list[list[int]]:
    """Each path as whole-number steps of latitude and longitude, which are short in JSON."""
    places = np.rint(np.column_stack((to_lat(xy[:, 1]), xy[:, 0])) * _UNITS_A_DEGREE).astype(
        np.int64
    )
    steps = np.diff(places, axis=0, prepend=0)
    starts = offsets[:-1][np.diff(offsets) > 0]
    steps[starts] = places[starts]
    return [steps[start:stop].ravel().tolist() for start, stop in pairwise(offsets)]
