"""`map.html`: a folium map that holds all it needs, and so works from disk with no network."""

import html
import json
from pathlib import Path
from typing import Any, cast

import folium
from branca.element import Element, Figure
from xstatic.pkg import jquery, leaflet

from wakeline.export.colours import clusters_in, swatch_of
from wakeline.export.subject import Subject
from wakeline.export.templates import credits_of, notes_of, render, scope_of
from wakeline.export.webmap_data import (
    UNITS_A_DEGREE,
    corners,
    layer_json,
    rivers_json,
    shores_json,
)
from wakeline.progress import Progress, within
from wakeline.render import palette
from wakeline.render.map.layers import RenderedLayer
from wakeline.render.map.scene import Scene

_MAX_BYTES = 13_000_000  # of data, which with the scripts keeps a page under 15 MB
_MIN_SHARE = 0.001


class _Verbatim(Element):
    """Text that folium must not run as a template, as it does with other elements."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self._text = text

    def render(self, **kwargs: Any) -> str:
        return self._text


def write(subject: Subject, folder: Path, progress: Progress) -> None:
    page = web_map(subject, progress).get_root()
    (folder / "map.html").write_text(page.render(), encoding="utf-8")


def web_map(subject: Subject, progress: Progress) -> folium.Map:
    result = subject.findings
    scene, thinned = subject.drawn(within(progress, 0, 0.3))
    chart = folium.Map(tiles=None, prefer_canvas=True, zoom_snap=0.25, max_zoom=19)
    chart.default_js, chart.default_css, chart.glyphicons_css = [], [], ""
    chart.fit_bounds(corners(subject.view or scene.busy_view), padding_bottom_right=(300, 0))

    def layer(title: str, colour: str, style: str, show: bool = True) -> str:
        # Braces are escaped too, since folium runs a layer's name as a template.
        text = html.escape(title).replace("{", "&#123;").replace("\\", "&#92;")
        name = f"<i class='swatch {style}' style='color:{colour}'></i>{text}"
        return str(folium.FeatureGroup(name, show=show).add_to(chart).get_name())

    # A cluster's lines share one layer, so that one switch shows or hides a whole route.
    drawn = {d: clusters_in(d, scene) for d in scene.layers if d.kind == "lines"}
    by_cluster, listed = [d for d in drawn if drawn[d]], set[int]().union(*drawn.values())
    own = {
        d.name: layer(
            d.title,
            swatch_of(d, scene) or (palette.MUTED if scene.key else d.swatch),
            "dashed" if d.dashed else d.kind,
            d.visible,
        )
        for d in reversed(scene.layers)
        if d not in by_cluster or (d.rows["cluster"] < 0).any()
    }
    clusters = {
        cluster: layer(f"{name}: {trips:,} {scene.members}", colour, "lines")
        for cluster, name, trips, colour in scene.legend.select(
            "cluster", "name", "trips", "colour"
        ).rows()
        if cluster in listed
    }
    folium.LayerControl(collapsed=False).add_to(chart)

    facts = {
        "map": chart.get_name(),
        "bounds": corners(scene.view),
        "units": UNITS_A_DEGREE,
        "clusters": clusters,
        "numbers": dict(scene.legend.select("cluster", "group").rows()),
    }
    data, notes = _data(facts, scene, own, by_cluster, progress)
    page = cast(Figure, chart.get_root())
    libraries = [Path(jquery.BASE_DIR, "jquery.min.js"), Path(leaflet.BASE_DIR, "leaflet.js")]
    head = render(
        "map_head.html",
        title=subject.heading,
        palette=palette,
        leaflet_css=Path(leaflet.BASE_DIR, "leaflet.css").read_text(encoding="utf-8"),
        libraries=[path.read_text(encoding="utf-8") for path in libraries],
    )
    body = render(
        "map_body.html",
        result=result,
        title=subject.heading,
        summary=result.summary,
        scope=scope_of(subject),
        keys=scene.key,
        explained=notes_of(result),
        notes=thinned + notes,
        credits=credits_of(subject),
        palette=palette,
        data=data,
    )
    page.header.add_child(_Verbatim(head))
    page.html.add_child(_Verbatim(body))
    return chart


def _data(
    head: dict[str, Any],
    scene: Scene,
    own: dict[str, str],
    by_cluster: list[RenderedLayer],
    progress: Progress,
) -> tuple[str, list[str]]:
    """The page's JSON, thinned until it fits, and what was thinned."""
    ground = f'"land":{shores_json(scene)},"rivers":{rivers_json(scene)}'
    opening = f'{json.dumps(head)[:-1]},{ground},"drawings":['
    share = 1.0
    while True:
        notes: list[str] = []
        layers = []
        for n, d in enumerate(scene.layers):
            progress(0.3 + 0.7 * n / len(scene.layers), d.title)
            style = {"layer": own.get(d.name), "byCluster": d in by_cluster}
            layers.append(layer_json(d, style, share, notes).replace("<", "\\u003c"))
        size = len(opening) + sum(len(layer.encode()) for layer in layers)
        if size <= _MAX_BYTES or share < _MIN_SHARE:
            return opening + ",".join(layers) + "]}", notes
        share *= min(0.9 * _MAX_BYTES / size, 0.7)
