"""The work on every byte of a log. Each function takes ranges of a block, `first` to `stop`."""

from types import SimpleNamespace

import numpy as np
import polars as pl
import pyarrow as pa
from numba import njit

from wakeline.arrays import Ints

_LINE_END, _SPACE, _STAR, _BACKSLASH, _COMMA, _COLON, _POINT, _C, _ZERO, _NINE = b"\n *\\,:.c09"
_HEX = np.full(256, -256)  # so that any other character makes a checksum negative
_HEX[list(b"0123456789ABCDEFabcdef")] = [*range(16), *range(10, 16)]
_INLINE = 12  # bytes that an Arrow view holds itself


def line_ranges(data: Ints) -> tuple[Ints, Ints]:
    """Where each line begins and stops, without the white space around it."""
    ends = np.flatnonzero(data == _LINE_END)
    first, stop = np.append(0, ends + 1), np.append(ends, len(data))
    _trim(data, first, stop)
    return first, stop


def checksums(data: Ints, first: Ints, stop: Ints) -> Ints:
    """Three rows: where the `*` or else the stop is, the sum up to it, and that written after."""
    return _checksums(data, first, stop, np.empty((3, len(first)), np.int64))


def tag_times(data: Ints, first: Ints, stop: Ints) -> Ints:
    """Two rows: where the value of the tag `c:` begins and stops."""
    return _tag_times(data, first, stop, np.zeros((2, len(first)), np.int64))


def commas(data: Ints, first: Ints, stop: Ints, count: int) -> Ints:
    """A row for each of the first commas: its place, or the stop where there are fewer."""
    return _commas(data, first, stop, np.empty((count, len(first)), np.int64))


def texts(data: Ints, first: Ints, stop: Ints) -> pl.Series:
    """The ranges as text, null where empty. They share `data`, where Polars' slices would copy."""
    views = np.zeros((len(first), 4), np.int32)
    _views(data, first, stop, views, views.view(np.uint8))
    buffers = np.packbits(stop > first, bitorder="little"), views, data
    array = pa.Array.from_buffers(pa.string_view(), len(first), list(map(pa.py_buffer, buffers)))
    # Given the array itself, Polars would first spend 50 ms on importing pyarrow.compute.
    return pl.Series(SimpleNamespace(__arrow_c_array__=array.__arrow_c_array__))


@njit(cache=True, nogil=True)
def _trim(data: Ints, first: Ints, stop: Ints) -> None:
    for n in range(len(first)):
        while first[n] < stop[n] and data[first[n]] <= _SPACE:
            first[n] += 1
        while first[n] < stop[n] and data[stop[n] - 1] <= _SPACE:
            stop[n] -= 1


@njit(cache=True, nogil=True)
def _checksums(data: Ints, first: Ints, stop: Ints, found: Ints) -> Ints:
    for n in range(len(first)):
        at, end, total = first[n], stop[n], 0
        while at < end and data[at] == _BACKSLASH:  # which opens a tag block
            at += 1
        while at < end and data[at] != _STAR:
            total ^= data[at]
            at += 1
        said = _HEX[data[at + 1]] if at + 1 < end else -1
        if at + 2 < end:  # some instruments leave out a leading 0
            said = 16 * said + _HEX[data[at + 2]]
        found[0, n], found[1, n], found[2, n] = at, total, said
    return found


@njit(cache=True, nogil=True)
def _tag_times(data: Ints, first: Ints, stop: Ints, found: Ints) -> Ints:
    for n in range(len(first)):
        for at in range(first[n] + 3, stop[n]):
            is_tag = data[at - 1] == _COLON and data[at - 2] == _C
            if is_tag and (data[at - 3] == _BACKSLASH or data[at - 3] == _COMMA):
                end = at
                while end < stop[n] and (_ZERO <= data[end] <= _NINE or data[end] == _POINT):
                    end += 1
                found[0, n], found[1, n] = at, end
                break
    return found


@njit(cache=True, nogil=True)
def _commas(data: Ints, first: Ints, stop: Ints, found: Ints) -> Ints:
    for n in range(len(first)):
        at, end = first[n], stop[n]
        for comma in range(len(found)):
            while at < end and data[at] != _COMMA:
                at += 1
            found[comma, n] = min(at, end)
            at += 1
    return found


@njit(cache=True, nogil=True)
def _views(data: Ints, first: Ints, stop: Ints, words: Ints, chars: Ints) -> None:
    """Arrow's layout: the length, and then the text, or its first four bytes and its place."""
    for n in range(len(first)):
        length = max(stop[n] - first[n], 0)
        words[n, 0] = length
        for at in range(length if length <= _INLINE else 4):
            chars[n, 4 + at] = data[first[n] + at]
        if length > _INLINE:
            words[n, 3] = first[n]
