"""The map as a figure. Its main lines and text are vectors, over a picture of the rest."""

import numpy as np
from matplotlib import patheffects
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle
from matplotlib.transforms import Affine2D

from wakeline.chart import palette
from wakeline.chart.marks import marks
from wakeline.chart.mercator import View
from wakeline.chart.picture import paint
from wakeline.chart.scene import Scene

DPI = 150

_LONGER_SIDE_IN = 9.0
_LETTER_IN = 0.066
_MARGIN_IN = 0.75
_LEGEND_ROW_IN = 0.205
_POINTS_A_PIXEL = 0.75


def map_figure(scene: Scene, view: View, title: str, credits: str) -> Figure:
    aspect = float(np.clip(view.width / view.height, 0.7, 1.6))
    span = max(view.width, view.height * aspect)
    view = view.resized(span, span / aspect)
    width, height = _LONGER_SIDE_IN * min(aspect, 1), _LONGER_SIDE_IN / max(aspect, 1)
    handles = _legend(scene, int(height / _LEGEND_ROW_IN))
    letters = max((len(str(handle.get_label())) for handle in handles), default=0)
    size = (width + _MARGIN_IN + 0.8 + _LETTER_IN * min(letters, 70), height + 1.5 * _MARGIN_IN)
    figure = Figure(size, dpi=DPI)
    axes = figure.add_axes(
        (_MARGIN_IN / size[0], 0.85 * _MARGIN_IN / size[1], width / size[0], height / size[1])
    )

    shown = [d for d in scene.drawings if d.visible]
    bold = [d for d in shown if d.role == "main" and d.kind == "lines"]
    pixels = (round(width * DPI), round(height * DPI))
    picture = paint([d for d in shown if d not in bold], view, pixels, DPI / 110)
    axes.imshow(
        picture.pixels, extent=(view.left, view.right, view.bottom, view.top), interpolation="none"
    )
    for drawing in bold:
        rows = (
            drawing.rows[drawing.feature].with_row_index("piece").sort("width", maintain_order=True)
        )
        lines = [drawing.piece(n) for n in rows["piece"]]
        widths = rows["width"].to_numpy() * _POINTS_A_PIXEL * 0.85
        for colours, scale in (("white", 1.4), (rows["colour"].to_list(), 1.0)):
            axes.add_collection(
                LineCollection(lines, colors=colours, linewidths=widths * scale, capstyle="round"),
                autolim=False,
            )
    _annotate(axes, scene, view, round(width * 110))
    axes.set(xlim=(view.left, view.right), ylim=(view.bottom, view.top))
    axes.set_title(title, loc="left", fontweight="bold")
    axes.legend(
        handles=handles,
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        frameon=False,
        fontsize=8.5,
        borderaxespad=0,
    )
    figure.text(_MARGIN_IN / size[0], 0.1 / size[1], credits, fontsize=7, color=palette.MUTED)
    return figure


def _annotate(axes: Axes, scene: Scene, view: View, width_px: int) -> None:
    for mark in marks(scene, view, width_px, [d.name for d in scene.drawings if not d.visible]):
        if mark.number:
            box = {"boxstyle": "round,pad=0.2", "facecolor": "white", "edgecolor": mark.colour}
            axes.text(mark.x, mark.y, mark.number, fontsize=6.5, ha="center", va="center", bbox=box)
        else:
            arrow = MarkerStyle(
                [(1, 0), (-1, 0.8), (-0.5, 0), (-1, -0.8), (1, 0)],
                transform=Affine2D().rotate_deg(mark.heading_deg),
            )
            axes.plot(mark.x, mark.y, marker=arrow, ms=7, color=mark.colour, mec="white", mew=0.4)
    for axis, name in ((axes.xaxis, "x"), (axes.yaxis, "y")):
        lines = view.graticule(name, 7)
        axis.set_ticks([place for place, _ in lines], [text for _, text in lines], fontsize=8)
    length, text = view.scale_bar()
    x, y = view.left + 0.03 * view.width, view.bottom + 0.03 * view.height
    axes.plot([x, x + length], [y, y], color=palette.INK, lw=2, solid_capstyle="butt")
    halo = [patheffects.withStroke(linewidth=2, foreground="white")]
    axes.text(
        x + length / 2,
        y + 0.008 * view.height,
        text,
        ha="center",
        va="bottom",
        fontsize=8,
        path_effects=halo,
    )


def _legend(scene: Scene, most: int) -> list[Line2D]:
    entries = [
        Line2D(
            [],
            [],
            color=d.swatch,
            lw=6 if d.kind == "areas" else 1.3,
            ls="--" if d.dashed else "-",
            label=d.title,
        )
        for d in reversed(scene.drawings)
        if d.visible and (d.rows["cluster"] < 0).any()
    ]
    groups = scene.groups()
    room = most - len(entries) - 1
    entries += [
        Line2D([], [], color=colour, lw=3, label=f"{name}: {trips:,} {scene.members}")
        for name, colour, trips in groups.select("name", "colour", "trips").head(room).rows()
    ]
    if groups.height > room:
        entries.append(Line2D([], [], lw=0, label=f"and {groups.height - room:,} smaller ones"))
    return entries
