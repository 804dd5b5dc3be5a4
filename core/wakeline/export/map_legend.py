"""The legend beside a map figure."""

import textwrap
from dataclasses import replace
from typing import NamedTuple

import polars as pl
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from wakeline.export.colours import clusters_in, swatch_of
from wakeline.export.templates import notes_of
from wakeline.render.map.scene import Scene
from wakeline.results.result import Result

_LETTERS = 40  # in a line
_LETTER_IN = 0.066
_LINE_IN, _GAP_IN = 0.142, 0.04
_MAX_NOTES = 5


class Entry(NamedTuple):
    """With no colour it is plain text, or a heading."""

    label: str
    colour: str = ""
    width: float = 3
    style: str = "-"
    heading: bool = False

    @property
    def lines(self) -> list[str]:
        text = "".join(c if c.isprintable() else " " for c in self.label)
        return textwrap.wrap(text, _LETTERS, max_lines=3, placeholder="…") or [""]

    @property
    def height_in(self) -> float:
        return len(self.lines) * _LINE_IN + _GAP_IN


class Entries(NamedTuple):
    """Only the clusters are cut short where there is too little room."""

    layers: list[Entry]
    clusters: list[Entry]
    notes: list[Entry]


def entries_of(scene: Scene, result: Result) -> Entries:
    shown = [d for d in reversed(scene.layers) if d.visible]
    layers = [
        Entry(
            d.title,
            colour,
            6 if d.kind == "areas" else 1.3,
            "o" if d.kind == "points" else "--" if d.dashed else "-",
        )
        for d in shown
        if (colour := swatch_of(d, scene))
    ]
    for key in scene.key:
        layers.append(Entry(key.title, heading=True))
        layers += [Entry(label, colour, 6 if key.filled else 3) for label, colour in key.entries]
    drawn = set[int]().union(*(clusters_in(d, scene) for d in shown))
    scene = replace(scene, legend=scene.legend.filter(pl.col("cluster").is_in(drawn)))
    groups = scene.groups().select("name", "colour", "trips").rows()
    clusters = [Entry(f"{name}: {n:,} {scene.members}", colour) for name, colour, n in groups]
    said = notes_of(result)
    notes = [Entry("Explained", heading=True), *map(Entry, said[:_MAX_NOTES])] if said else []
    if said[_MAX_NOTES:]:
        notes.append(Entry(f"and {len(said) - _MAX_NOTES:,} more"))
    return Entries(layers, clusters, notes)


def width_in(entries: Entries) -> float:
    letters = [len(line) for some in entries for entry in some[:60] for line in entry.lines]
    return 0.7 + _LETTER_IN * max(*letters, 20) if letters else 0.3


def add_legend(axes: Axes, entries: Entries, height_in: float) -> None:
    room_in = height_in - sum(e.height_in for e in (*entries.layers, *entries.notes, Entry("")))
    listed = list(entries.layers)
    for n, entry in enumerate(entries.clusters):
        if (room_in := room_in - entry.height_in) < 0:
            listed.append(Entry(f"and {len(entries.clusters) - n:,} more"))
            break
        listed.append(entry)
    if not (listed := listed + entries.notes):
        return
    legend = axes.legend(
        list(map(_handle, listed)),
        ["\n".join(entry.lines) for entry in listed],
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        frameon=False,
        fontsize=8.5,
        borderaxespad=0,
    )
    for text, entry in zip(legend.get_texts(), listed, strict=True):
        text.set_fontweight("bold" if entry.heading else "normal")


def _handle(entry: Entry) -> Line2D:
    if entry.style == "o":
        return Line2D([], [], color=entry.colour, lw=0, marker="o", ms=3.5)
    colour = entry.colour or "none"
    return Line2D([], [], color=colour, lw=entry.width, ls=entry.style, solid_capstyle="butt")
