"""Who else sails at a place, and which way: a search among the stations of the usual traffic."""

import math
from typing import NamedTuple

import numpy as np
import polars as pl
from numba import njit

from wakeline.analysis.neighbours import Tree, candidates, tree_of
from wakeline.analysis.places import points_of
from wakeline.analysis.stations import COURSE
from wakeline.analysis.vessel_kinds import FISHING, LARGE_M, SMALL, VESSEL_KINDS
from wakeline.arrays import Floats, Ints

COUNTS = (
    *("along", "against", "across", "close_along", "close_against"),
    *("slanting", "small", "large", "peers", "own", "slowest_kn", "fastest_kn"),
)
"""Vessels on the same course, on the reverse and on others. Passages close by, on the same and on
the reverse. Vessels that cross at less than 45 degrees, small and large vessels on any course, and
those of its kind on its course. Its own other passages, as stations in line. The peers' speeds."""

_ALONG, _AGAINST, _ACROSS, _CLOSE_ALONG, _CLOSE_AGAINST = range(5)
_SLANTING, _SMALL, _LARGE, _PEERS, _OWN, _SLOWEST, _FASTEST = range(5, len(COUNTS))
_CLOSE_SHARE, _MIN_CLOSE_M = 0.3, 250.0  # of the reach
_ENOUGH = 10  # so many passages close by on its course, and peers slower and faster: it is usual
_MAX_NEAR = 8000


class NearbyTraffic(NamedTuple):
    """Each station is a straight piece of track. One with no course stands for every course."""

    tree: Tree
    courses: Floats
    half_step_m: Floats
    speed_kn: Floats
    size: Ints
    """`_SMALL`, `_LARGE` or 0."""
    kind: Ints
    track: Ints
    passage: Floats
    number: Ints
    """Of its passage, from 0."""

    @staticmethod
    def of(stations: pl.DataFrame) -> "NearbyTraffic":
        """They are in the tree's order."""
        small, large = pl.col("kind").is_in([SMALL, FISHING]), pl.col("length_m") >= LARGE_M
        columns = stations.select(
            pl.col("step_m") / 2,
            "speed_kn",
            pl.when(large).then(_LARGE).when(small).then(_SMALL).otherwise(0).cast(pl.Int8),
            _KIND,
            pl.col("track").cast(pl.Int32),
            "passage",
            number=(pl.struct("track", "passage").rank("dense") - 1).cast(pl.Int32),
        )
        arrays = [column.to_numpy(writable=True) for column in columns]
        tree = tree_of(points_of(stations), arrays[0])
        return NearbyTraffic(tree, _courses(stations), *arrays)

    def around(
        self, places: pl.DataFrame, reach_m: Floats, within_deg: float, own: bool
    ) -> pl.DataFrame:
        """The `COUNTS` for each place, which is like a station. With `own`, it is of a vessel that
        the company includes, and that vessel is counted apart."""
        track = places["track"].to_numpy() if own else np.full(places.height, -1)
        kind, speed_kn, passage = places.select(_KIND, "speed_kn", "passage")
        asked = np.column_stack(
            (points_of(places), _courses(places), reach_m, track, passage, kind, speed_kn)
        ).astype(float, order="C")
        counts = np.zeros((places.height, len(COUNTS)))
        rows = max(self.track.max(initial=0), self.number.max(initial=0)) + 1
        seen = np.full((rows, _PEERS + 1), -1, np.int32)
        near = np.zeros(_MAX_NEAR, np.int32)
        _count(self, asked, math.cos(math.radians(within_deg)), near, seen, counts)
        return pl.DataFrame(counts, COUNTS, orient="row")


_KIND = pl.col("kind").cast(pl.Enum(VESSEL_KINDS)).to_physical().cast(pl.Int8)


def _courses(stations: pl.DataFrame) -> Floats:
    return np.array(stations.select(COURSE).to_numpy(), np.float32, order="C").reshape(-1, 3)


@njit(cache=True, nogil=True, error_model="numpy")
def _count(
    company: NearbyTraffic, asked: Floats, aligned: float, near: Ints, seen: Ints, counts: Floats
) -> None:
    """`seen` holds the last place for which each vessel or passage was counted, by column."""
    tree, courses, half_steps_m, speeds_kn, sizes, kinds, tracks, passages, numbers = company
    points = tree.points
    for place in range(len(asked)):
        x, y, z, ux, uy, uz, reach, own, passage, kind, speed_kn = asked[place]
        count, close = counts[place], max(_CLOSE_SHARE * reach, _MIN_CLOSE_M)
        count[_SLOWEST] = np.inf
        for n in near[: candidates(tree, x, y, z, reach, near)]:
            dx, dy, dz = x - points[n, 0], y - points[n, 1], z - points[n, 2]
            cx, cy, cz = courses[n, 0], courses[n, 1], courses[n, 2]
            along = abs(dx * cx + dy * cy + dz * cz)
            beyond = max(along - half_steps_m[n], 0.0)
            squared = dx * dx + dy * dy + dz * dz - along * along + beyond * beyond
            if squared > reach * reach:
                continue
            cosine, any_course = ux * cx + uy * cy + uz * cz, cx == 0 and cy == 0 and cz == 0
            way, track = _ACROSS, tracks[n]
            if abs(cosine) >= aligned or any_course:
                way = _AGAINST if cosine < 0 else _ALONG
            if track == own:
                count[_OWN] += way != _ACROSS and passages[n] != passage
                continue
            is_peer = way == _ALONG and kinds[n] == kind and not any_course
            if way != _ACROSS and squared <= close * close:
                count[way + _CLOSE_ALONG] += seen[numbers[n], way + _CLOSE_ALONG] != place
                seen[numbers[n], way + _CLOSE_ALONG] = place
            size = np.int64(sizes[n]) or way
            also = _PEERS if is_peer else _SLANTING if way == _ACROSS and cosine**2 > 0.5 else way
            for column in (way, size, also):
                count[column] += seen[track, column] != place
                seen[track, column] = place
            if is_peer:
                count[_SLOWEST] = min(count[_SLOWEST], speeds_kn[n])
                count[_FASTEST] = max(count[_FASTEST], speeds_kn[n])
                usual_speed = count[_SLOWEST] <= speed_kn <= count[_FASTEST]
                if usual_speed and count[_CLOSE_ALONG] >= _ENOUGH:
                    break
