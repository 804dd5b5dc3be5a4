"""Drawing lines and areas into an image. The kernels release the GIL, so a window stays alive."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from wakeline.arrays import Flags, Floats, Ints
from wakeline.geo.mercator import View

_DASH, _DASH_PERIOD = 5.0, 8.0
_MIN_STEP = 0.7  # pixels; closer points add nothing to a line

Shading = tuple[Ints, Floats]
"""For each point a row of the colours that follow, which then take the styles' place."""
UNSHADED: Shading = (np.empty(0, np.uint8), np.empty((0, 3)))


@dataclass(frozen=True, eq=False)
class Canvas:
    """An opaque RGBA image of a view, with row 0 at the top."""

    view: View
    pixels: Ints

    @staticmethod
    def blank(view: View, width: int, height: int, rgb: tuple[int, int, int]) -> "Canvas":
        colour = np.array([*rgb, 255], np.uint8).view(np.uint32)
        return Canvas(view, np.full((height, width, 1), colour).view(np.uint8))

    def transform(self) -> Floats:
        height, width, _ = self.pixels.shape
        view = self.view
        return np.array([view.left, width / view.width, view.top, -height / view.height])

    def copy(self) -> "Canvas":
        return Canvas(self.view, self.pixels.copy())

    def stroke(
        self,
        xy: Floats,
        offsets: Ints,
        styles: Floats,
        dashed: bool = False,
        shading: Shading = UNSHADED,
    ) -> None:
        """Draw paths. A style is red, green, blue, opacity and width; one point is a dot."""
        _stroke(self.pixels, self.transform(), xy, offsets, styles, dashed, *shading)

    def cover(self, image: Ints, opacity: float) -> None:
        """Lay an RGBA image of the same size over it."""
        _cover(self.pixels, image, opacity)

    def fill(self, xy: Floats, offsets: Ints, shapes: Ints, styles: Floats) -> None:
        """Fill shapes by the even-odd rule. `shapes` are offsets into the rings."""
        crossings = np.zeros(self.pixels.shape[:2], np.bool_)
        _fill(self.pixels, self.transform(), xy, offsets, shapes, styles, crossings)


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _blend(pixels: Ints, row: int, column: int, style: Floats, alpha: float) -> None:
    for channel in range(3):
        old = np.float64(pixels[row, column, channel])
        pixels[row, column, channel] = np.uint8(old + (style[channel] - old) * alpha + 0.5)


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _pixel(xy: Floats, n: int, to_pixels: Floats) -> tuple[float, float]:
    return (xy[n, 0] - to_pixels[0]) * to_pixels[1], (xy[n, 1] - to_pixels[2]) * to_pixels[3]


@njit(cache=True, nogil=True, fastmath=True)
def _cover(pixels: Ints, image: Ints, opacity: float) -> None:
    for row in range(pixels.shape[0]):
        for column in range(pixels.shape[1]):
            alpha = image[row, column, 3]
            if alpha:
                _blend(pixels, row, column, image[row, column], alpha / 255 * opacity)


@njit(cache=True, nogil=True, fastmath=True)
def _stroke(
    pixels: Ints,
    to_pixels: Floats,
    xy: Floats,
    offsets: Ints,
    styles: Floats,
    dashed: bool,
    shades: Ints,
    ramp: Floats,
) -> None:
    style = np.empty(5)
    for path in range(len(offsets) - 1):
        first, last = offsets[path], offsets[path + 1] - 1
        if styles[path, 3] == 0 or last < first:
            continue
        for channel in range(5):
            style[channel] = styles[path, channel]
        x0, y0 = _pixel(xy, first, to_pixels)
        drawn = 0.0
        for n in range(min(first + 1, last), last + 1):
            x1, y1 = _pixel(xy, n, to_pixels)
            if n == last or abs(x1 - x0) + abs(y1 - y0) >= _MIN_STEP:
                for channel in range(3 if len(shades) else 0):
                    style[channel] = ramp[shades[n], channel]
                drawn += _leg(pixels, x0, y0, x1, y1, style, drawn if dashed else -1.0)
                x0, y0 = x1, y1


@njit(cache=True, nogil=True, fastmath=True)
def _leg(
    pixels: Ints, x0: float, y0: float, x1: float, y1: float, style: Floats, phase: float
) -> float:
    """Shade each pixel by its distance from the leg, and return the leg's length."""
    reach = style[4] / 2 + 0.5
    steep = abs(y1 - y0) > abs(x1 - x0)
    if steep:  # walk along the longer axis
        x0, y0, x1, y1 = y0, x0, y1, x1
    dx, dy = x1 - x0, y1 - y0
    length = (dx * dx + dy * dy) ** 0.5
    across, down = pixels.shape[0 if steep else 1], pixels.shape[1 if steep else 0]
    if max(y0, y1) < -reach or min(y0, y1) > down + reach:
        return float(length)
    slope, inverse = dy / dx if length > 0 else 0.0, 1 / (length * length + 1e-12)
    spread = reach * (1 + slope * slope) ** 0.5
    # Thin legs meet end to end, with no overlap.
    cap = reach - 1 if length >= _MIN_STEP else reach
    start, stop = max(min(x0, x1) - cap + 0.5, 0.0), min(max(x0, x1) + cap + 0.5, float(across))
    for x in range(int(min(start, float(across))), int(max(stop, 0.0))):
        px = x + 0.5 - x0
        middle = y0 + px * slope
        low, high = max(middle - spread + 0.5, 0.0), min(middle + spread + 0.5, float(down))
        for y in range(int(min(low, float(down))), int(max(high, 0.0))):
            py = y + 0.5 - y0
            along = min(max((px * dx + py * dy) * inverse, 0.0), 1.0)
            cover = min(reach - ((px - along * dx) ** 2 + (py - along * dy) ** 2) ** 0.5, 1.0)
            if cover > 0 and (phase < 0 or (phase + along * length) % _DASH_PERIOD < _DASH):
                _blend(pixels, x if steep else y, y if steep else x, style, cover * style[3])
    return float(length)


@njit(cache=True, nogil=True, fastmath=True)
def _fill(
    pixels: Ints,
    to_pixels: Floats,
    xy: Floats,
    offsets: Ints,
    shapes: Ints,
    styles: Floats,
    crossings: Flags,
) -> None:
    """Mark where each edge crosses each row, then sweep the rows between the marks."""
    height, width = float(pixels.shape[0]), float(pixels.shape[1])
    for shape in range(len(shapes) - 1):
        style = styles[shape]
        top, bottom, left, right = int(height), 0, int(width), 0
        for ring in range(shapes[shape], shapes[shape + 1] if style[3] else 0):
            before = offsets[ring + 1] - 1
            for n in range(offsets[ring], offsets[ring + 1]):
                x0, y0 = _pixel(xy, before, to_pixels)
                x1, y1 = _pixel(xy, n, to_pixels)
                before = n
                low, high = (
                    min(max(min(y0, y1) + 0.5, 0.0), height),
                    min(max(max(y0, y1) + 0.5, 0.0), height),
                )
                for row in range(int(low), int(high)):
                    column = int(
                        min(max(x0 + (row + 0.5 - y0) * (x1 - x0) / (y1 - y0) + 0.5, 0.0), width)
                    )
                    top, bottom = min(top, row), max(bottom, row + 1)
                    left, right = min(left, column), max(right, column + 1)
                    if column < width:
                        crossings[row, column] = not crossings[row, column]
        for row in range(top, bottom):
            inside = False
            for column in range(left, min(right, int(width))):
                inside ^= crossings[row, column]
                crossings[row, column] = False
                if inside:
                    _blend(pixels, row, column, style, style[3])
