"""The edit distance between grid trips, with cell merging (section 4.2.1, equations 6 to 10).

Inserting, replacing and deleting each cost the Manhattan distance between the two cells
compared, and a merged pair costs nothing. The kernel compares one trip with `LANES` others at
once, which the compiler turns into vector instructions. That needs flat float32 arrays,
unsigned indices, and conditional expressions in place of `min`.
"""

import numpy as np
from numba import njit

from wakeline.analysis import Floats, Ints

LANES = 64
FIELDS = 5
"""A visit to a cell is: column, row, then three terms for the merging rule; see `visits_of`."""

Room = tuple[Floats, Floats, Floats]
"""For `LANES` trips at once: their visits packed side by side, a row of the table, and a carry."""

_L = np.uint64(LANES)
_FAR = np.float32(1e30)


def visits_of(cells: Floats, within: Floats, weight: Floats) -> Floats:
    """The kernel's form of a sequence. `within` is each visit's mean offset from its cell's middle.

    Equation 7 merges two cells that share an edge when the trips' summed distances to that edge
    are within one cell. A visit of `weight` fixes lies `weight * (1/2 - within . step)` from the
    edge that a unit `step` crosses, so the sum needs only the terms stored here.
    """
    terms = (cells, within * weight[:, None], weight[:, None] / 2)
    return np.concatenate(terms, axis=1, dtype=np.float32)


def edit_distances(visits: Floats, offsets: Ints, queries: Ints, others: Ints) -> Floats:
    """The distance in cells from each query to each of the others.

    `others` should be sorted by length, as `LANES` of them at a time are padded to the longest.
    A query written as `~n` is trip `n` sailed backwards.
    """
    out = np.empty((len(queries), len(others)), np.float32)
    _each_with_all(visits.ravel(), offsets, *_indices(queries, others), _room(offsets, others), out)
    return out


def paired_edit_distances(visits: Floats, offsets: Ints, queries: Ints, others: Ints) -> Floats:
    """As `edit_distances`, for `queries[n]` against `others[n]`. Equal queries should adjoin."""
    out = np.empty(len(queries), np.float32)
    _in_pairs(visits.ravel(), offsets, *_indices(queries, others), _room(offsets, others), out)
    return out


def _indices(queries: Ints, others: Ints) -> tuple[Ints, Ints]:
    """Of one type, so that each kernel is compiled once."""
    return np.array(queries, np.int64), np.array(others, np.int64)


def _room(offsets: Ints, others: Ints) -> Room:
    longest = int((offsets[others + 1] - offsets[others]).max(initial=0))
    packed = np.zeros(longest * FIELDS * LANES, np.float32)
    row = np.zeros((longest + 1) * LANES, np.float32)
    return packed, row, np.zeros(LANES, np.float32)


@njit(cache=True, nogil=True)
def _each_with_all(
    visits: Floats, offsets: Ints, queries: Ints, others: Ints, room: Room, out: Floats
) -> None:
    packed, row, carry = room
    for first in range(0, len(others), LANES):
        some = others[first : first + LANES]
        longest = _pack(visits, offsets, some, packed)
        for n in range(len(queries)):
            _fill_table(visits, offsets, queries[n], packed, longest, row, carry)
            _read_off(offsets, some, row, out[n, first:])


@njit(cache=True, nogil=True)
def _in_pairs(
    visits: Floats, offsets: Ints, queries: Ints, others: Ints, room: Room, out: Floats
) -> None:
    packed, row, carry = room
    first = 0
    for stop in range(1, len(queries) + 1):
        if stop == len(queries) or stop == first + LANES or queries[stop] != queries[first]:
            longest = _pack(visits, offsets, others[first:stop], packed)
            _fill_table(visits, offsets, queries[first], packed, longest, row, carry)
            _read_off(offsets, others[first:stop], row, out[first:])
            first = stop


@njit(cache=True, nogil=True)
def _pack(visits: Floats, offsets: Ints, others: Ints, packed: Floats) -> int:
    """Lay each trip in a lane of `packed`, and give the greatest length."""
    longest = 0
    for lane in range(len(others)):
        start, stop = offsets[others[lane]], offsets[others[lane] + 1]
        longest = max(longest, stop - start)
        for n in range((stop - start) * FIELDS):
            packed[np.uint64(n * LANES + lane)] = visits[np.uint64(start * FIELDS + n)]
    return longest


@njit(cache=True, nogil=True)
def _read_off(offsets: Ints, others: Ints, row: Floats, out: Floats) -> None:
    for lane in range(len(others)):
        length = offsets[others[lane] + 1] - offsets[others[lane]]
        out[lane] = row[length * LANES + lane]


@njit(cache=True, nogil=True, fastmath=True)
def _fill_table(
    visits: Floats,
    offsets: Ints,
    query: int,
    packed: Floats,
    longest: int,
    row: Floats,
    carry: Floats,
) -> None:
    """Equation 10, a row at a time. Leaves the table's last row in `row`."""
    one, zero = np.float32(1), np.float32(0)
    for n in range((longest + 1) * LANES):
        row[np.uint64(n)] = _FAR
    trip = query if query >= 0 else ~query
    start, stop = offsets[trip], offsets[trip + 1]
    for step in range(stop - start):
        i = start + step if query >= 0 else stop - 1 - step
        x, y = visits[i * FIELDS], visits[i * FIELDS + 1]
        pull_x, pull_y = visits[i * FIELDS + 2], visits[i * FIELDS + 3]
        allowance = one - visits[i * FIELDS + 4]
        for lane in range(_L):
            carry[lane] = zero if step == 0 else _FAR
        for j in range(longest):
            at, cell = np.uint64(j * LANES), np.uint64(j * FIELDS * LANES)
            for lane in range(_L):
                dx = packed[cell + lane] - x
                dy = packed[cell + _L + lane] - y
                cost = abs(dx) + abs(dy)
                to_edge = (
                    packed[cell + np.uint64(4) * _L + lane]
                    + dx * (packed[cell + np.uint64(2) * _L + lane] - pull_x)
                    + dy * (packed[cell + np.uint64(3) * _L + lane] - pull_y)
                )
                cost = zero if (cost <= one) & (to_edge <= allowance) else cost
                above, best = row[at + _L + lane], carry[lane]
                total = cost + (above if above < best else best)
                row[at + _L + lane] = total
                carry[lane] = above if above < total else total
