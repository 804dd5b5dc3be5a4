"""The colours of maps and charts."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wakeline.arrays import Floats, Ints
from wakeline.tracks.ship_types import SHIP_TYPES, UNKNOWN

WATER = "#eaf3f9"
LAND = "#f1ebd9"
SHORE = "#b9b094"
INK = "#1c2733"
TRACK = "#2f5f8f"
MUTED = "#7d8792"
ALERT = "#e0101c"
LIMIT = "#b0209e"  # the magenta of a paper chart's limits
FAIRWAY = "#123a63"
HIGHLIGHT = "#ffe000"
DENSITY = ("#dae8f4", "#d0e1f0", "#c5d9ec", "#b9d0e7", "#acc6e1")

DENSITY_AFAR = "#4a82bd"  # for cells of a pixel or less, where the shades would not show

# No red and no grey: those mean "off-lane" and "on no route". Any two differ clearly in each of the
# three kinds of colour blindness.
CLUSTERS = (
    *("#0060b8", "#ef8a00", "#60a89c", "#a84878", "#b46cf0", "#6c6c00"),
    *("#00d890", "#600c54", "#c0a8f0", "#004800", "#541890"),
)
CATEGORIES = (
    "#00a060",
    "#ef6a00",
    "#0060b8",
    "#600c54",
    "#a3abb3",
    "#b46cf0",
    "#6c6c00",
    "#a84878",
)
# The commonest types come first in a key.
_COMMONEST = ("passenger", "tug", "cargo", "tanker", "pleasure", "fishing", "high-speed", "pilot")
TYPE_COLOURS = dict(zip(dict.fromkeys((*_COMMONEST, *SHIP_TYPES)), CLUSTERS, strict=True))
TYPE_COLOURS[UNKNOWN] = MUTED
# Each is lighter than the last.
RAMP = ("#1b0c8c", "#7301a8", "#b52f8c", "#dd5a4e", "#ee9420", "#d8d51c")
TRAFFIC = ("#fdeea6", "#fcc65b", "#f78f3a", "#dd4f3f", "#a0246b", "#4b0c6b")
STATES = ("#b5e3c8", "#fbd0a5", "#dcebf8", "#dfe1e4", "#ebd0ee", "#f5eeb0")  # pale, behind a curve

# For heat maps: from little to much, and from negative through zero to positive.
SEQUENTIAL = ("#f4f8fc", "#b9d0e7", "#4a90c8", "#14508f", "#0a2240")
DIVERGING = ("#a34b00", "#f3b566", "#ffffff", "#7fb0dc", "#14508f")


@dataclass(frozen=True)
class Scheme:
    """The chart by day or by night. All other colours are given for the day, and adapted."""

    night: bool
    water: str
    land: str
    shore: str
    ink: str
    paper: str

    def lines(self, colours: Ints | Floats) -> Floats:
        return np.asarray(80 + 0.69 * colours if self.night else colours, float)

    def washes(self, colours: Ints | Floats) -> Floats:
        """Pale shades turn dark and deep ones bright, each keeping its hue."""
        colours = np.asarray(colours, float)
        extremes = colours.min(-1, keepdims=True) + colours.max(-1, keepdims=True)
        return np.asarray(np.clip(colours + (275 - extremes) * self.night, 0, 255), float)

    def line(self, colour: str) -> str:
        return self.ink if colour == INK else _spelt(self.lines(np.array(rgb(colour))))

    def wash(self, colour: str) -> str:
        return _spelt(self.washes(np.array(rgb(colour))))


DAY = Scheme(False, WATER, LAND, SHORE, INK, "#ffffff")
NIGHT = Scheme(True, "#0a121b", "#25261f", "#55543f", "#d3dae2", "#161c23")


def _spelt(colour: Floats) -> str:
    return "#" + bytes(colour.astype(np.uint8)).hex()


def rgb(colour: str) -> tuple[int, int, int]:
    red, green, blue = bytes.fromhex(colour[1:])
    return red, green, blue


class RoleStyle(NamedTuple):
    colour: str
    """For a feature that is in no cluster."""
    opacity: float
    width_px: float


ROLE_STYLES = {
    "trips": RoleStyle(TRACK, 0.7, 1.0),
    "stops": RoleStyle(INK, 0.5, 2.5),
    "overlay": RoleStyle(LIMIT, 0.9, 1.6),
    "main": RoleStyle(ALERT, 1.0, 2.5),
    "members": RoleStyle(MUTED, 0.7, 0.8),
    "alert": RoleStyle(ALERT, 0.6, 1.0),
    "muted": RoleStyle(MUTED, 0.3, 0.8),
    "area": RoleStyle(TRACK, 0.22, 0.0),
    "density": RoleStyle(DENSITY[2], 1.0, 0.0),
    "network": RoleStyle(FAIRWAY, 0.9, 1.9),
    "outline": RoleStyle(LIMIT, 0.6, 1.0),
}
"""How a layer of each role is drawn: in the window, in figures and in KML."""
