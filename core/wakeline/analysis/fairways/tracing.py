"""Following bundles of tracks, a step at a time, from the busiest water down.

At each step a *gate* is laid across the course. The passages through it that no fairway has yet
claimed give the centre, the width and the next course. A line ends where too few are left, and it
joins the fairway that has claimed the others.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from wakeline.analysis.neighbours import Tree, candidates
from wakeline.arrays import Flags, Floats, Ints

_ALIGNED = math.cos(math.radians(28))  # to belong to a bundle
_CLAIMS = math.cos(math.radians(35))  # to be claimed by the fairway that a track lies in
# A gate reaches to either side by so many scales, or by so many half widths, within two limits.
_GATE_SCALES, _GATE_GROWTH, _MAX_GATE_SCALES, _MAX_GATE_M = 1.6, 1.5, 3.0, 1700.0
_PARTING_M = 400.0  # a narrower gap between tracks separates no two fairways
_PARTING_GAPS = 5.0  # times the usual gap between so many tracks
_DEVIATIONS, _PRIOR_DEVIATION_M = 2.5, 100.0  # from the centre line to the edge
_FRINGE = 0.1  # of the claimed support in its gate: with less, a bundle is another's edge
_CHANCE_ACROSS, _CHANCE_BESIDE = 0.1, 0.3  # what the other tracks count against a bundle
_INSHORE_SCALE_M = 600.0  # at a larger scale, lines that pass near each other need not meet
_JUNCTION_SCALES = 1.5
_COASTING_STEPS = 8  # of too little support, before a line ends
_MIN_STEPS = (6, 5, 3)  # of a line that joins others at no end, at one and at both
_MAX_NEAR = 20_000

X, Y, Z, HALF_WIDTH, SUPPORT, SCALE = range(6)
_UX, _UY, _UZ, _CLAIMED, _CHANCE = range(6, 11)
_COLUMNS = 11


class Traffic(NamedTuple):
    """Stations in the tree's order."""

    tree: Tree
    courses: Floats
    step_m: Floats
    scale_m: Floats
    weight: Floats
    transit: Flags
    vessel: Ints
    """Numbered from 0."""


class _Work(NamedTuple):
    min_support: float
    gate: Floats
    vertices: Floats
    links: Ints
    claimed: Ints
    """For each station the vertex that stands for it, or -1."""
    tried: Ints
    near: Ints
    member: Ints
    offset: Floats
    weight: Floats
    passes: Ints


def trace(traffic: Traffic, seeds: Ints, min_support: float) -> tuple[Floats, Ints, Flags]:
    """The vertices, with the columns `X` to `SCALE`, the pairs of them that are linked, and the
    stations that they stand for.

    Support counts vessels, and a vessel's repeated passages by their square root.
    """
    count = len(traffic.vessel)
    work = _Work(
        min_support=float(min_support),
        gate=np.zeros(_COLUMNS),
        vertices=np.zeros((count + 1, _COLUMNS)),
        links=np.zeros((2 * count + 2, 2), np.int64),
        claimed=np.full(count, -1, np.int32),
        tried=np.zeros(count, np.int32),
        near=np.zeros(_MAX_NEAR, np.int32),
        member=np.zeros(_MAX_NEAR, np.int32),
        offset=np.zeros(_MAX_NEAR),
        weight=np.zeros(_MAX_NEAR),
        passes=np.zeros(int(traffic.vessel.max(initial=0)) + 1, np.int32),
    )
    kept, linked = _trace(traffic, seeds, work)
    return work.vertices[:kept, : SCALE + 1].copy(), work.links[:linked].copy(), work.claimed >= 0


@njit(cache=True, nogil=True, error_model="numpy")
def _trace(traffic: Traffic, seeds: Ints, work: _Work) -> tuple[int, int]:
    gate, vertices = work.gate, work.vertices
    kept = linked = members = _zero()
    for seed in seeds:
        if work.claimed[seed] >= 0 or work.tried[seed] or not traffic.transit[seed]:
            continue
        for axis in range(3):
            gate[X + axis] = traffic.tree.points[seed, axis]
            gate[_UX + axis] = traffic.courses[seed, axis]
        gate[SCALE] = gate[HALF_WIDTH] = traffic.scale_m[seed]
        for _ in range(3):  # onto the middle of the bundle
            members = _survey(traffic, work)
            if gate[SUPPORT] < work.min_support:
                break
        if not _holds(work) or kept + 1 >= len(vertices):
            continue
        first, first_link, joins = kept, linked, 0
        _claim(traffic, work, members, kept)
        kept += 1
        for sign in (1.0, -1.0):
            for column in range(_COLUMNS):
                gate[column] = vertices[first, column] * (sign if _UX <= column <= _UZ else 1)
            kept, linked, joined = _follow(traffic, work, first, kept, linked)
            joins += joined
        if kept - first < _MIN_STEPS[joins]:
            _release(traffic, work, first, kept)
            kept, linked = first, first_link
    return kept, linked


@njit(cache=True, nogil=True, error_model="numpy")
def _follow(
    traffic: Traffic, work: _Work, first: int, kept: int, linked: int
) -> tuple[int, int, int]:
    """One way from the vertex `first`. It returns the new counts, and 1 if it joins a line."""
    gate, links, last, coasted = work.gate, work.links, first, 0
    sure_kept, sure_linked, sure_last = kept, linked, last
    while coasted <= _COASTING_STEPS and kept + 1 < len(work.vertices):
        for axis in range(3):
            gate[X + axis] += gate[SCALE] * gate[_UX + axis]
        members = _survey(traffic, work)
        holds = _holds(work)
        merges = gate[SCALE] < _INSHORE_SCALE_M or gate[_CLAIMED] >= work.min_support
        if not holds and merges and gate[_CLAIMED] > gate[SUPPORT]:
            junction = _junction(traffic, work, first)
            if junction >= 0:
                links[linked, 0], links[linked, 1] = last, junction
                return kept, linked + 1, 1
        coasted = 0 if holds else coasted + 1
        if members:
            _claim(traffic, work, members, kept)
            links[linked, 0], links[linked, 1] = last, kept
            last, kept, linked = kept, kept + 1, linked + 1
        if holds:
            sure_kept, sure_linked, sure_last = kept, linked, last
    _release(traffic, work, sure_kept, kept)

    # It may end beside a fairway that runs another way.
    for axis in range(3):
        gate[X + axis] = work.vertices[sure_last, X + axis]
    junction = _junction(traffic, work, first)
    if junction < 0:
        return sure_kept, sure_linked, 0
    links[sure_linked, 0], links[sure_linked, 1] = sure_last, junction
    return sure_kept, sure_linked + 1, 1


@njit(cache=True, nogil=True, inline="always")
def _zero() -> int:
    """A plain 0 is a type of its own to numba, which would compile each callee twice."""
    return int(np.int64(0))


@njit(cache=True, nogil=True, inline="always")
def _holds(work: _Work) -> bool:
    """Whether the bundle is stronger than chance, and more than the edge of another."""
    gate = work.gate
    return bool(gate[SUPPORT] >= max(work.min_support + gate[_CHANCE], _FRINGE * gate[_CLAIMED]))


@njit(cache=True, nogil=True, error_model="numpy")
def _survey(traffic: Traffic, work: _Work) -> int:
    """Move the gate onto its bundle, whose stations then lead `work.member`. Say how many."""
    gate, member, offset = work.gate, work.member, work.offset
    points, courses, scale = traffic.tree.points, traffic.courses, gate[SCALE]
    x, y, z, ux, uy, uz = gate[X], gate[Y], gate[Z], gate[_UX], gate[_UY], gate[_UZ]
    radius = math.sqrt(x * x + y * y + z * z)
    lx, ly, lz = (y * uz - z * uy) / radius, (z * ux - x * uz) / radius, (x * uy - y * ux) / radius
    reach = max(_GATE_SCALES * scale, _GATE_GROWTH * gate[HALF_WIDTH])
    reach = min(reach, _MAX_GATE_SCALES * scale, _MAX_GATE_M)

    count, claimed, others, beside_with, beside_against = _zero(), 0, 0, 0, 0
    for n in work.near[: candidates(traffic.tree, x, y, z, 2 * reach, work.near)]:
        dx, dy, dz = points[n, 0] - x, points[n, 1] - y, points[n, 2] - z
        across, along = dx * lx + dy * ly + dz * lz, dx * ux + dy * uy + dz * uz
        if abs(across) > 2 * reach or abs(along) > 0.55 * max(traffic.step_m[n], scale):
            continue
        cosine = courses[n, 0] * ux + courses[n, 1] * uy + courses[n, 2] * uz
        aligned, is_claimed = abs(cosine) >= _ALIGNED and traffic.transit[n], work.claimed[n] >= 0
        if abs(across) > reach:
            beside_with += aligned and is_claimed and cosine > 0
            beside_against += aligned and is_claimed and cosine < 0
        elif is_claimed:
            claimed += aligned
        elif aligned:
            at = count  # kept in order across the gate
            while at and offset[at - 1] > across:
                member[at], offset[at] = member[at - 1], offset[at - 1]
                at -= 1
            member[at], offset[at], count = n, across, count + 1
        else:
            others += 1
    gate[SUPPORT], gate[_CLAIMED], gate[_CHANCE] = 0, claimed, 0
    low, high = _bundle(traffic, work, count)
    if low == high:
        return 0

    support = _weigh(traffic, work, low, high)
    middle = squares = new_scale = up = onward = vx = vy = vz = 0.0
    for at in range(low, high):
        n, share = member[at], work.weight[at] / support
        member[at - low] = n
        middle, squares = middle + share * offset[at], squares + share * offset[at] ** 2
        new_scale += share * traffic.scale_m[n]
        dx, dy, dz = points[n, 0] - x, points[n, 1] - y, points[n, 2] - z
        up += share * (dx * x + dy * y + dz * z) / radius**2
        share *= 1 if courses[n, 0] * ux + courses[n, 1] * uy + courses[n, 2] * uz > 0 else -1
        onward += max(share, 0.0)
        vx += share * courses[n, 0]
        vy += share * courses[n, 1]
        vz += share * courses[n, 2]
    gate[X] += middle * lx + up * x
    gate[Y] += middle * ly + up * y
    gate[Z] += middle * lz + up * z
    length = math.sqrt(vx * vx + vy * vy + vz * vz)
    gate[_UX], gate[_UY], gate[_UZ] = vx / length, vy / length, vz / length
    # A few tracks that agree closely prove little about the next.
    variance = (support * (squares - middle**2) + _PRIOR_DEVIATION_M**2) / (support + 1)
    gate[HALF_WIDTH] = _DEVIATIONS * math.sqrt(variance)
    gate[SUPPORT], gate[SCALE] = support, new_scale

    # A lane beside one that runs the other way is no part of that one, so it does not count.
    beside = beside_with * min(2 * onward, 1.0) + beside_against * min(2 - 2 * onward, 1.0)
    chance = _CHANCE_ACROSS * others + _CHANCE_BESIDE * beside
    each = support / (high - low)  # the others are weighed as the bundle's own passages are
    gate[_CHANCE] = chance * each * min(gate[HALF_WIDTH] / reach, 1.0)
    gate[_CLAIMED] *= each
    return high - low


@njit(cache=True, nogil=True, error_model="numpy")
def _bundle(traffic: Traffic, work: _Work, count: int) -> tuple[int, int]:
    """The members around the middle of the gate, up to a gap that is wide for so many."""
    offset, scale, low = work.offset, work.gate[SCALE], _zero()
    for at in range(count):
        low = at if abs(offset[at]) < abs(offset[low]) else low
    if not count or abs(offset[low]) > scale:
        return low, low
    wide_m = _PARTING_GAPS * scale / _weigh(traffic, work, _zero(), count)
    parting_m, high = min(max(wide_m, _PARTING_M), scale), low + 1
    while low and offset[low] - offset[low - 1] <= parting_m:
        low -= 1
    while high < count and offset[high] - offset[high - 1] <= parting_m:
        high += 1
    return low, high


@njit(cache=True, nogil=True, error_model="numpy")
def _weigh(traffic: Traffic, work: _Work, low: int, high: int) -> float:
    """Give each of these members its weight, and return their sum."""
    support = 0.0
    for n in work.member[low:high]:
        work.passes[traffic.vessel[n]] += 1
    for at in range(low, high):
        n = work.member[at]
        work.weight[at] = traffic.weight[n] / math.sqrt(work.passes[traffic.vessel[n]])
        support += work.weight[at]
    for n in work.member[low:high]:
        work.passes[traffic.vessel[n]] = 0
    return support


@njit(cache=True, nogil=True)
def _claim(traffic: Traffic, work: _Work, members: int, vertex: int) -> None:
    """Keep the gate as a vertex. It stands for its bundle, and for others within its width."""
    gate, points, courses = work.gate, traffic.tree.points, traffic.courses
    for column in range(_COLUMNS):
        work.vertices[vertex, column] = gate[column]
    for n in work.member[:members]:
        work.claimed[n] = vertex
    x, y, z, ux, uy, uz = gate[X], gate[Y], gate[Z], gate[_UX], gate[_UY], gate[_UZ]
    half_width, half_step = gate[HALF_WIDTH], gate[SCALE] / 2
    for n in work.near[: candidates(traffic.tree, x, y, z, half_width + half_step, work.near)]:
        dx, dy, dz = points[n, 0] - x, points[n, 1] - y, points[n, 2] - z
        along = dx * ux + dy * uy + dz * uz
        cosine = courses[n, 0] * ux + courses[n, 1] * uy + courses[n, 2] * uz
        inside = abs(along) <= half_step and dx**2 + dy**2 + dz**2 - along**2 <= half_width**2
        if inside and work.claimed[n] < 0 and abs(cosine) >= _CLAIMS:
            work.claimed[n] = vertex


@njit(cache=True, nogil=True)
def _release(traffic: Traffic, work: _Work, first: int, stop: int) -> None:
    """Give up some vertices. Their stations may join another line, but start none."""
    for vertex in work.vertices[first:stop]:
        x, y, z, reach = vertex[X], vertex[Y], vertex[Z], 4 * _GATE_SCALES * vertex[SCALE]
        for n in work.near[: candidates(traffic.tree, x, y, z, reach, work.near)]:
            if work.claimed[n] >= first:
                work.claimed[n], work.tried[n] = -1, 1


@njit(cache=True, nogil=True)
def _junction(traffic: Traffic, work: _Work, first: int) -> int:
    """The earlier line's vertex to join, or -1. It lies ahead, so that the two meet at a slant."""
    gate, points, best, ahead_m = work.gate, traffic.tree.points, -1, 0.0
    reach = _JUNCTION_SCALES * gate[SCALE]
    for _ in range(2):
        x = gate[X] + ahead_m * gate[_UX]
        y = gate[Y] + ahead_m * gate[_UY]
        z = gate[Z] + ahead_m * gate[_UZ]
        nearest = np.inf
        for n in work.near[: candidates(traffic.tree, x, y, z, reach, work.near)]:
            if 0 <= work.claimed[n] < first:
                vertex = work.vertices[work.claimed[n]]
                squared = (vertex[X] - x) ** 2 + (vertex[Y] - y) ** 2 + (vertex[Z] - z) ** 2
                within = (points[n, 0] - x) ** 2 + (points[n, 1] - y) ** 2 + (points[n, 2] - z) ** 2
                if within <= reach * reach and squared < nearest:
                    best, nearest = work.claimed[n], squared
        if best < 0:
            break
        ahead_m = _JUNCTION_SCALES * math.sqrt(nearest)
    if best >= 0 and gate[SCALE] >= _INSHORE_SCALE_M:  # at sea, no line turns hard to meet one
        along = squared = 0.0
        for axis in range(3):
            step = work.vertices[best, X + axis] - gate[X + axis] + gate[SCALE] * gate[_UX + axis]
            along, squared = along + step * gate[_UX + axis], squared + step * step
        if along < _CLAIMS * math.sqrt(squared):
            return -1
    return best
