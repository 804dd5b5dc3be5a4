"""Millions of legs as hairlines. Where so many overlap, smoothing each would show nothing.

Each thread counts the lines through every pixel and sums their colours, in one 64-bit word. The
pixel then takes their mean colour, as strongly as that many translucent lines would give it.
"""

import numpy as np
from numba import njit

from wakeline.arrays import Floats, Ints
from wakeline.chart.raster import Canvas, Shading
from wakeline.threads import on_threads

_FULL = np.uint64(255 << 48)  # the count; above it the colours' 16 bits would overflow
_SHARES = 2


def hairlines(canvas: Canvas, xy: Floats, offsets: Ints, styles: Floats, shading: Shading) -> None:
    """As `Canvas.stroke`, but one pixel wide, and with one opacity: the styles' highest."""
    paths = np.flatnonzero(styles[:, 3])
    opacity = float(styles[:, 3].max())
    # A fainter path, as around a focused cluster, is drawn so much less often.
    paths = paths[np.arange(len(paths)) * 0.618034 % 1 < styles[paths, 3] / opacity]
    words, ramp = _words(styles[:, :3]), _words(shading[1])
    points = np.cumsum(np.diff(offsets)[paths])
    shares = np.split(paths, np.searchsorted(points, points[-1] * np.arange(1, _SHARES) / _SHARES))
    tallies = np.zeros((_SHARES, *canvas.pixels.shape[:2]), np.uint64)
    to_pixels = canvas.transform()
    on_threads(
        lambda n: _tally(tallies[n], to_pixels, xy, offsets, shares[n], words, shading[0], ramp),
        range(_SHARES),
    )
    width = float(styles[paths, 4].mean())
    _lay(canvas.pixels, tallies, 1 - (1 - opacity) ** (np.arange(256 * _SHARES) * max(width, 1)))


def _words(colours: Floats) -> Ints:
    words: Ints = (colours.astype(np.int64) @ [1, 1 << 16, 1 << 32] + (1 << 48)).view(np.uint64)
    return words


@njit(cache=True, nogil=True, fastmath=True)
def _tally(
    tally: Ints,
    to_pixels: Floats,
    xy: Floats,
    offsets: Ints,
    paths: Ints,
    words: Ints,
    shades: Ints,
    ramp: Ints,
) -> None:
    height, width = tally.shape
    flat = tally.reshape(-1)
    left, across, top, down = to_pixels[0], to_pixels[1], to_pixels[2], to_pixels[3]
    for path in paths:
        first, word = offsets[path], words[path]
        x0, y0 = (xy[first, 0] - left) * across, (xy[first, 1] - top) * down
        was_in = 0 <= x0 < width and 0 <= y0 < height
        at = int(y0) * width + int(x0) if was_in else 0
        if was_in and flat[at] < _FULL:
            flat[at] += ramp[shades[first]] if len(shades) else word
        for n in range(first + 1, offsets[path + 1]):
            x1, y1 = (xy[n, 0] - left) * across, (xy[n, 1] - top) * down
            is_in = (x1 >= 0) & (x1 < width) & (y1 >= 0) & (y1 < height)
            x, y, dx, dy = x0, y0, x1 - x0, y1 - y0
            whole, x0, y0, was_in = was_in & is_in, x1, y1, is_in
            if not whole:
                if max(x, x1) < 0 or min(x, x1) >= width or max(y, y1) < 0 or min(y, y1) >= height:
                    continue
                enter, leave = _within(x, dx, width, 0.0, 1.0)
                enter, leave = _within(y, dy, height, enter, leave)
                if enter >= leave:
                    continue
                x, y = x + dx * enter, y + dy * enter
                dx, dy = dx * (leave - enter), dy * (leave - enter)
            steps = max(abs(int(x + dx) - int(x)), abs(int(y + dy) - int(y)))
            if len(shades):
                word = ramp[shades[n]]
            step = 1 / max(steps, 1)
            # In fixed point, with 24 bits of fraction.
            column, row = int(x * 2**24), int(y * 2**24)
            columns, rows = int(dx * step * 2**24), int(dy * step * 2**24)
            for _ in range(steps):
                column, row = column + columns, row + rows
                place = min(
                    np.uint64((row >> 24) * width + (column >> 24)), np.uint64(flat.size - 1)
                )
                flat[place] += word * np.uint64(flat[place] < _FULL)


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _within(
    start: float, step: float, size: int, enter: float, leave: float
) -> tuple[float, float]:
    """The part of a leg that is on the canvas along one axis."""
    if step == 0:
        return enter, leave
    low, high = (0.001 - start) / step, (size - 0.001 - start) / step
    return max(enter, min(low, high)), min(leave, max(low, high))


@njit(cache=True, nogil=True, fastmath=True)
def _lay(pixels: Ints, tallies: Ints, strengths: Floats) -> None:
    for row in range(pixels.shape[0]):
        for column in range(pixels.shape[1]):
            count = np.int64(0)
            for share in range(len(tallies)):
                count += np.int64(tallies[share, row, column] >> np.uint64(48))
            for channel in range(3 if count else 0):
                total = np.int64(0)
                for share in range(len(tallies)):
                    word = tallies[share, row, column] >> np.uint64(16 * channel)
                    total += np.int64(word & np.uint64(0xFFFF))
                old = np.float64(pixels[row, column, channel])
                new = old + (total / count - old) * strengths[count]
                pixels[row, column, channel] = np.uint8(new + 0.5)
