"""The map as a figure. Its main lines and text are vectors, over a picture of the rest."""

import textwrap
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.markers import MarkerStyle
from matplotlib.transforms import Affine2D
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar
from PIL import Image

from wakeline.arrays import Ints
from wakeline.export.map_legend import add_legend, entries_of, width_in
from wakeline.export.subject import PAPERS_IN, Subject
from wakeline.export.templates import credits_of, scope_of
from wakeline.geo.mercator import View
from wakeline.progress import Progress, within
from wakeline.render import palette
from wakeline.render.map.labels import arrows, marks
from wakeline.render.map.layers import TRIPS, RenderedLayer
from wakeline.render.map.renderer import Tiles, paint
from wakeline.render.map.scene import Scene
from wakeline.render.tiles import TileSource, mosaic

_SCREEN_DPI, _REPORT_DPI, _PRINT_DPI = 110, 150, 300
_LONGER_SIDE_IN = 9.0
_LEFT_IN, _TOP_IN, _BOTTOM_IN = 0.8, 0.7, 0.35
_PRINTER_IN = 0.25  # the edge that a printer cannot reach
_SMALL_LINE_IN, _SMALL_LETTER_IN = 0.125, 0.052
_TICKS_APART_PX = 85
_POINTS_A_PIXEL = 0.75
_MAX_VECTOR_POINTS, _MAX_VECTOR_LINES = 100_000, 3_000


@dataclass(frozen=True, eq=False)
class MapSheet:
    figure: Figure
    picture: Ints

    def image(self) -> Image.Image:
        """Put together here, since matplotlib would hold the GIL while it copied the picture."""
        axes, canvas = self.figure.axes[0], FigureCanvasAgg(self.figure)
        beneath = (self.figure.patch, axes.patch, *axes.images)
        for artist in beneath:
            artist.set_visible(False)
        canvas.draw()  # type: ignore[no-untyped-call]
        for artist in beneath:
            artist.set_visible(True)
        ink = Image.fromarray(np.asarray(canvas.buffer_rgba()))  # type: ignore[no-untyped-call]
        sheet = Image.new("RGB", ink.size, "white")
        corner = round(axes.bbox.x0), round(self.figure.bbox.height - axes.bbox.y1)
        sheet.paste(Image.fromarray(self.picture), corner)
        sheet.paste(ink, mask=ink)
        return sheet


def map_sheet(
    subject: Subject, view: View, title: str, progress: Progress, paper: str | None = None
) -> MapSheet:
    """On `paper` at print quality or, with none, in the size that suits the view."""
    scene, thinned = subject.drawn(progress)
    entries = entries_of(scene, subject.findings)
    edge, dpi = (_PRINTER_IN, _PRINT_DPI) if paper else (0, _REPORT_DPI)
    small_print = " ".join(["Mercator, WGS84.", *thinned, credits_of(subject, with_tiles=True)])
    beside = _LEFT_IN + width_in(entries) + 2 * edge

    def room(size: tuple[float, float]) -> tuple[float, float]:
        lines = len(_wrapped(small_print, size[0] - _LEFT_IN - 2 * edge))
        return size[0] - beside, size[1] - _TOP_IN - _BOTTOM_IN - 2 * edge - lines * _SMALL_LINE_IN

    if paper:  # upright where that gives the larger scale
        sizes = [PAPERS_IN[paper], PAPERS_IN[paper][::-1]]
        size = max(sizes, key=lambda s: min(room(s)[0] / view.width, room(s)[1] / view.height))
    else:
        aspect = float(np.clip(view.width / view.height, 0.7, 1.6))
        size = (_LONGER_SIDE_IN * min(aspect, 1) + beside, _LONGER_SIDE_IN / max(aspect, 1) + 1.2)
    figure = Figure(size, dpi=dpi)
    width, height = room(size)
    span = max(view.width, view.height * width / height)
    view = view.resized(span, span * height / width)
    left, top = _LEFT_IN + edge, size[1] - _TOP_IN - edge
    axes = figure.add_axes(tuple(np.array([left, top - height, width, height]) / (*size, *size)))

    shown = [d for d in scene.layers if d.visible]
    bold = [d for d in shown if _is_vector(d)]
    pixels = (round(width * dpi), round(height * dpi))
    layers: list[RenderedLayer | Tiles] = [
        Tiles(_tiles(source, view, pixels, dpi, within(progress, 0, 0.3)), opacity)
        for source, opacity in subject.underlay
    ]
    layers += [d for d in shown if d not in bold]
    picture = paint(layers, view, pixels, dpi / _SCREEN_DPI, rivers=scene.rivers).pixels
    axes.imshow(
        picture,
        extent=(view.left, view.right, view.bottom, view.top),
        interpolation="none",
        aspect="auto",
    )
    for layer in bold:
        _lines(axes, layer)
    _annotate(axes, scene, view, round(width * _SCREEN_DPI))
    axes.set(xlim=(view.left, view.right), ylim=(view.bottom, view.top))
    add_legend(axes, entries, height)

    across = size[0] - left - edge
    points = float(np.clip(across * 105 / max(len(title), 1), 7, 14))
    at = figure.dpi_scale_trans
    figure.text(left, top + 0.3, title, fontsize=points, fontweight="bold", transform=at)
    scope = textwrap.shorten(scope_of(subject), int(across / 0.062), placeholder="…")
    figure.text(left, top + 0.1, scope, fontsize=8.5, color=palette.INK, transform=at)
    lines = "\n".join(_wrapped(small_print, across))
    figure.text(
        left, top - height - 0.3, lines, fontsize=7, color="#5b6570", va="top", transform=at
    )
    return MapSheet(figure, picture)


def _tiles(
    source: TileSource, view: View, pixels: tuple[int, int], dpi: int, progress: Progress
) -> Ints:
    """The tiles that a screen would show, enlarged: finer ones would be too small to read."""
    width, height = (round(side * _SCREEN_DPI / dpi) for side in pixels)
    image = Image.fromarray(mosaic(source, view, (width, height), progress))
    # Band by band, since Pillow holds the GIL while it hands over a whole large image.
    return np.dstack(
        [np.asarray(band.resize(pixels, Image.Resampling.BICUBIC)) for band in image.split()]
    )


def _wrapped(text: str, inches: float) -> list[str]:
    return textwrap.wrap(text, int(inches / _SMALL_LETTER_IN))


def _is_vector(layer: RenderedLayer) -> bool:
    few = len(layer.xy) <= _MAX_VECTOR_POINTS and len(layer.feature) <= _MAX_VECTOR_LINES
    return layer.role == "main" and layer.kind == "lines" and few


def _lines(axes: Axes, layer: RenderedLayer) -> None:
    rows = layer.rows.select("colour", "width")[layer.feature].with_row_index("piece")
    rows = rows.sort("width", maintain_order=True)
    lines = [layer.piece(n) for n in rows["piece"]]
    widths = rows["width"].to_numpy() * _POINTS_A_PIXEL * 0.85
    for colours, scale in (("white", 1.4), (rows["colour"].to_list(), 1.0)):
        style = {"linewidths": widths * scale, "capstyle": "round", "alpha": layer.opacity}
        axes.add_collection(LineCollection(lines, colors=colours, **style), autolim=False)


def _annotate(axes: Axes, scene: Scene, view: View, width_px: int) -> None:
    inside = view.resized(0.97 * view.width, 0.97 * view.height)
    placed = marks(scene, inside, width_px, [d.name for d in scene.layers if not d.visible])
    trips = [d for d in scene.layers if d.visible and (d.role, d.kind) == (TRIPS, "lines")]
    for mark in placed or (arrows(trips[0], inside, width_px) if trips else []):
        if mark.number:
            box = {"boxstyle": "round,pad=0.2", "facecolor": "white", "edgecolor": mark.colour}
            axes.text(mark.x, mark.y, mark.number, fontsize=6.5, ha="center", va="center", bbox=box)
        else:
            arrow = MarkerStyle(
                [(1, 0), (-1, 0.8), (-0.5, 0), (-1, -0.8), (1, 0)],
                transform=Affine2D().rotate_deg(mark.heading_deg),
            )
            axes.plot(mark.x, mark.y, marker=arrow, ms=7, color=mark.colour, mec="white", mew=0.4)
    for axis, name, side in ((axes.xaxis, "x", view.width), (axes.yaxis, "y", view.height)):
        lines = view.graticule(name, round(side / view.width * width_px / _TICKS_APART_PX))
        axis.set_ticks([place for place, _ in lines], [text for _, text in lines], fontsize=8)
    axes.grid(color=palette.INK, alpha=0.12, lw=0.4)
    length, text = view.scale_bar()
    bar = AnchoredSizeBar(
        axes.transData,
        length,
        text,
        "lower left",
        pad=0.4,
        borderpad=0.8,
        sep=3,
        size_vertical=2.5 * view.width / width_px,
        color=palette.INK,
        label_top=True,
        fontproperties={"size": 8},
    )
    bar.patch.set(alpha=0.85, linewidth=0)
    axes.add_artist(bar)
