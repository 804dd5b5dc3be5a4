"""Millions of legs as hairlines. Where so many overlap, smoothing each would show nothing.

Each thread counts the lines through every pixel and sums their colours, in one 64-bit word. The
pixel then takes their mean colour, the more strongly the more there are.
"""

import numpy as np
from numba import njit

from wakeline.arrays import Floats, Ints
from wakeline.render.map.raster import Canvas
from wakeline.threads import on_threads

_FULL = np.uint64(255 << 48)  # the count; above it the colours' 16 bits would overflow
_SHARES = 2
_BLOCK = 32
_SHORT_PX = 24


def hairlines(
    canvas: Canvas,
    xy: Floats,
    offsets: Ints,
    paths: Ints,
    colours: Floats,
    colour_of: Ints,
    opacity: float,
) -> None:
    """Draw some of the paths. `colour_of` holds a row of `colours` for each path, or each point."""
    words = (colours.astype(np.int64) @ [1, 1 << 16, 1 << 32] + (1 << 48)).view(np.uint64)
    # In blocks, shuffled, so that a pixel that fills up has seen all the vessels alike.
    blocks = np.random.default_rng(0).permutation(np.arange(0, len(paths), _BLOCK))
    tallies = np.zeros((_SHARES, *canvas.pixels.shape[:2]), np.uint64)
    to_pixels, by_point = canvas.transform(), len(colour_of) == len(xy)

    def share(n: int) -> None:
        own = blocks[n::_SHARES].copy()
        _tally(tallies[n], to_pixels, xy, offsets, paths, own, words, colour_of, by_point)

    on_threads(share, range(_SHARES))
    # It grows more slowly than translucent lines would make it, so that busy water keeps its shape.
    strengths = 1 - (1 - opacity) ** (2 * np.arange(256 * _SHARES) ** 0.55)
    on_threads(lambda n: _lay(canvas.pixels, tallies, strengths, n), range(_SHARES))


@njit(cache=True, nogil=True, fastmath=True)
def _tally(
    tally: Ints,
    to_pixels: Floats,
    xy: Floats,
    offsets: Ints,
    paths: Ints,
    blocks: Ints,
    words: Ints,
    colour_of: Ints,
    by_point: bool,
) -> None:
    height, width = tally.shape
    flat = tally.reshape(-1)
    left, across, top, down = to_pixels[0], to_pixels[1], to_pixels[2], to_pixels[3]
    for turn in range(len(blocks) * _BLOCK):
        place = blocks[turn // _BLOCK] + turn % _BLOCK
        if place >= len(paths):
            continue
        first, stop = offsets[paths[place]], offsets[paths[place] + 1]
        word = words[colour_of[first if by_point else paths[place]]]
        x0, y0, before = 0.0, 0.0, -1
        for n in range(first, stop):
            x1, y1 = (xy[n, 0] - left) * across, (xy[n, 1] - top) * down
            is_in = (x1 >= 0) & (x1 < width) & (y1 >= 0) & (y1 < height)
            at = int(y1) * width + int(x1) if is_in else -1
            if by_point:
                word = words[colour_of[n]]
            if n == first:
                if is_in and flat[at] < _FULL:
                    flat[at] += word
            elif at < 0 or before < 0:
                _clipped_leg(flat, width, height, x0, y0, x1 - x0, y1 - y0, word)
            elif at != before:
                # A short leg whose ends and middle are full would add to no pixel.
                middle = int(0.5 * (y0 + y1)) * width + int(0.5 * (x0 + x1))
                least = min(flat[np.uint64(at)], flat[np.uint64(before)], flat[np.uint64(middle)])
                if (least < _FULL) | (abs(x1 - x0) + abs(y1 - y0) >= _SHORT_PX):
                    _leg(flat, width, x0, y0, x1 - x0, y1 - y0, word)
            x0, y0, before = x1, y1, at


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _leg(flat: Ints, width: int, x: float, y: float, dx: float, dy: float, word: int) -> None:
    steps = max(abs(int(x + dx) - int(x)), abs(int(y + dy) - int(y)))
    step = 2**24 / max(steps, 1)  # in fixed point, with 24 bits of fraction
    column, row, columns, rows = int(x * 2**24), int(y * 2**24), int(dx * step), int(dy * step)
    for _ in range(steps):
        column, row = column + columns, row + rows
        at = min(np.uint64((row >> 24) * width + (column >> 24)), np.uint64(flat.size - 1))
        flat[at] += word * np.uint64(flat[at] < _FULL)


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _clipped_leg(
    flat: Ints, width: int, height: int, x: float, y: float, dx: float, dy: float, word: int
) -> None:
    if (
        max(x, x + dx) < 0
        or min(x, x + dx) >= width
        or max(y, y + dy) < 0
        or min(y, y + dy) >= height
    ):
        return
    register, leave = _within(x, dx, width, 0.0, 1.0)
    register, leave = _within(y, dy, height, register, leave)
    if register < leave:
        part = leave - register
        _leg(flat, width, x + dx * register, y + dy * register, dx * part, dy * part, word)


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _within(
    start: float, step: float, size: int, register: float, leave: float
) -> tuple[float, float]:
    """The part of a leg that is on the canvas along one axis."""
    if step == 0:
        return register, leave
    low, high = (0.001 - start) / step, (size - 0.001 - start) / step
    return max(register, min(low, high)), min(leave, max(low, high))


@njit(cache=True, nogil=True, fastmath=True)
def _lay(pixels: Ints, tallies: Ints, strengths: Floats, first_row: int) -> None:
    for row in range(first_row, pixels.shape[0], _SHARES):
        for column in range(pixels.shape[1]):
            count = np.int64(0)
            for share in range(_SHARES):
                count += np.int64(tallies[share, row, column] >> np.uint64(48))
            for channel in range(3 if count else 0):
                total = np.int64(0)
                for share in range(_SHARES):
                    word = tallies[share, row, column] >> np.uint64(16 * channel)
                    total += np.int64(word & np.uint64(0xFFFF))
                old = np.float64(pixels[row, column, channel])
                new = old + (total / count - old) * strengths[count]
                pixels[row, column, channel] = np.uint8(new + 0.5)
