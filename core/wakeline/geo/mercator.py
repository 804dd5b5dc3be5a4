"""Web Mercator. `x` is longitude, and `y` is stretched latitude, in degrees."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from wakeline.arrays import Flags, Floats, Ints, group_ids
from wakeline.geo.geodesy import DEGREE_M, NAUTICAL_MILE_M, wrap_deg

_POLE = 89.9
_MIN_SPAN = 0.01
_SAMPLED = 500_000


def to_y(lat: Floats | float) -> Floats:
    y: Floats = np.degrees(np.arcsinh(np.tan(np.radians(np.clip(lat, -_POLE, _POLE)))))
    return y


def to_lat(y: Floats | float) -> Floats:
    lat: Floats = np.degrees(np.arctan(np.sinh(np.radians(y))))
    return lat


def metres_a_unit(lat: Floats) -> Floats:
    return np.asarray(DEGREE_M * np.maximum(np.cos(np.radians(lat)), 1e-3))


def from_chart(shapes: Any) -> Any:
    """Shapely's shapes, from chart coordinates to degrees."""
    import shapely

    return shapely.transform(shapes, lambda xy: np.column_stack((xy[:, 0], to_lat(xy[:, 1]))))


def middle_of(lon: Floats) -> float:
    """The meridian to centre a map on: opposite the widest stretch with no data."""
    lon = lon[:: len(lon) // _SAMPLED + 1]
    taken = np.flatnonzero(np.bincount((lon[~np.isnan(lon)] + 180).astype(int) % 360, minlength=1))
    if not len(taken):
        return 0.0
    gaps = np.diff(taken, append=taken[0] + 360)
    return float((taken[gaps.argmax()] + (gaps.max() + 1) / 2 + 180) % 360 - 180)


def unwrap(lon: Floats, offsets: Ints, middle: float) -> Floats:
    """Longitudes such that each path starts near `middle` and never jumps round the globe."""
    x = wrap_deg(lon, middle)
    jumps = np.round(np.diff(x, prepend=0) / 360)
    jumps[offsets[:-1][offsets[:-1] < len(x)]] = 0
    if not jumps.any():
        return x
    turns = np.cumsum(jumps)
    unwrapped: Floats = x - 360 * (turns - turns[offsets[group_ids(offsets)]])
    return unwrapped


def degrees_text(value: float, hemispheres: str) -> str:
    """A latitude ("NS") or longitude ("EW") in degrees and minutes."""
    value = (value + 180) % 360 - 180
    degrees, minutes = divmod(round(abs(value) * 60, 2), 60)
    side = hemispheres[int(value < 0)] if minutes or degrees % 180 else ""
    return f"{degrees:.0f}°" + (f"{minutes:02g}′" if minutes else "") + side


def position_text(lon: float, lat: float) -> str:
    """As a chart plotter writes it: 40°41.250′N 074°02.670′W."""

    def text(value: float, digits: int, hemispheres: str) -> str:
        degrees, minutes = divmod(round(abs(value) * 60, 3), 60)
        return f"{degrees:0{digits}.0f}°{minutes:06.3f}′{hemispheres[int(value < 0)]}"

    return f"{text(lat, 2, 'NS')} {text((lon + 180) % 360 - 180, 3, 'EW')}"


@dataclass(frozen=True)
class View:
    """A rectangle of the chart."""

    left: float
    bottom: float
    right: float
    top: float

    @staticmethod
    def around(xy: Floats, margin: float = 0.05) -> "View":
        if not len(xy):
            return View(-180, -75, 180, 105)
        low, high = np.array([[xy[:, n].min(), xy[:, n].max()] for n in (0, 1)]).T
        half = np.maximum(high - low, _MIN_SPAN) * (0.5 + margin)
        return View(*map(float, (*((low + high) / 2 - half), *((low + high) / 2 + half))))

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    def holds(self, x: Floats, y: Floats) -> Flags:
        return (self.left < x) & (x < self.right) & (self.bottom < y) & (y < self.top)

    def meets(self, other: "View") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.bottom < other.top and other.bottom < self.top

    def resized(self, width: float, height: float) -> "View":
        x, y = (self.left + self.right) / 2, (self.bottom + self.top) / 2
        return View(x - width / 2, y - height / 2, x + width / 2, y + height / 2)

    def graticule(self, axis: str, most: int) -> list[tuple[float, str]]:
        """Round meridians ("x") or parallels ("y") in view, with their labels."""
        low, high = (
            (self.left, self.right) if axis == "x" else to_lat(np.array([self.bottom, self.top]))
        )
        steps = (
            np.array([0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 1800, 3600]) / 60
        )
        step = steps[min(np.searchsorted(steps, (high - low) / max(most, 1)), len(steps) - 1)]
        lines = np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step
        if axis == "x":
            return [(float(lon), degrees_text(lon, "EW")) for lon in lines]
        return [(float(to_y(lat)), degrees_text(lat, "NS")) for lat in lines]

    def scale_bar(self) -> tuple[float, str]:
        """A round distance of up to a fifth of the view, as a chart width and as text."""
        nm_a_degree = (
            DEGREE_M
            * float(np.cos(np.radians(to_lat((self.bottom + self.top) / 2))))
            / NAUTICAL_MILE_M
        )
        most_nm = self.width / 5 * nm_a_degree
        power = 10 ** np.floor(np.log10(most_nm))
        nm = float(max(n * power for n in (1, 2, 5) if n * power <= most_nm * 1.001))
        return nm / nm_a_degree, f"{nm:g} nm"
