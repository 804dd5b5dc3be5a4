"""Traffic as stations: places along each passage, close together by the shore and wide at sea."""

import numpy as np
import polars as pl

from wakeline.analysis.places import XYZ
from wakeline.analysis.vessel_kinds import FISHING, WORKING_KN
from wakeline.arrays import Floats, Ints, group_ids, index_in_group, offsets_of, runs_of
from wakeline.geo.geodesy import KNOT_MS, distance_m, to_surface
from wakeline.geo.shore import shore_distance_m
from wakeline.tracks.legs import Legs

COURSE = ("course_x", "course_y", "course_z")
"""A unit vector in space."""
MIN_SCALE_M, MAX_SCALE_M = 150.0, 2000.0

_SCALE_SHARE = 0.3  # of the distance to the shore
_STEP_S = 20.0
_PIECE_M = 1000.0
_MAX_LEG_SCALES = 12  # a longer leg by the shore cuts its corners
_WINDOW_SCALES, _STRAIGHT = 3, 0.8


def scale_at(points: Floats, max_m: float) -> tuple[Floats, Floats]:
    """How far apart two tracks may be and still follow one way, and the distance to the shore."""
    shore_m = shore_distance_m(points, max(max_m, MAX_SCALE_M) / _SCALE_SHARE)
    return np.clip(_SCALE_SHARE * shore_m, min(MIN_SCALE_M, max_m), max_m), shore_m


def stations_of(legs: Legs, kinds: pl.DataFrame, max_scale_m: float) -> pl.DataFrame:
    """One for each `scale_m` sailed, with the `step_m` that it stands for.

    A `passage` is an unbroken run under way, which may be several trips with bridged gaps between.
    It is named by its start. `trip` is a row of the part's trips, or -1. A station is in `transit`
    where the vessel holds a course and is not fishing.
    """
    leg, part, passage = _corners(legs)
    points = to_surface(
        legs.points[leg] + part[:, None] * (legs.points[leg + 1] - legs.points[leg])
    )
    seconds, paths = legs.between(legs.seconds, leg, part), runs_of(passage)
    scale_m, shore_m = scale_at(points, max_scale_m)
    step_m = np.where(np.diff(passage) == 0, distance_m(points[:-1], points[1:]), 0)
    log_m = np.append(0, np.cumsum(step_m))[: len(leg)]

    # Each passage is measured on its own, so that no rounding depends on those before it.
    steps = np.append(0, 2 * step_m / (scale_m[:-1] + scale_m[1:]))[: len(leg)]
    scales = np.cumsum(np.rint(steps * 2**20).astype(np.int64) + 1)
    first, last = scales[paths[:-1]], scales[paths[1:] - 1]
    counts = np.rint((last - first) / 2**20).astype(np.int64)
    owner = group_ids(offsets_of(counts))
    spacing = ((last - first) / np.maximum(counts, 1))[owner]
    at = first[owner] + (index_in_group(offsets_of(counts)) + 0.5) * spacing

    def places(steps: float) -> tuple[Ints, Floats]:
        """So many stations further along: the corner before that, and the share of its step."""
        there = np.clip(at + steps * spacing, first[owner], last[owner])
        corner = np.minimum(np.searchsorted(scales, there, "right"), paths[1:][owner] - 1) - 1
        return corner, (there - scales[corner]) / (scales[corner + 1] - scales[corner])

    def value(values: Floats, place: tuple[Ints, Floats]) -> Floats:
        corner, share = place
        return np.asarray(values[corner] + ((values[corner + 1] - values[corner]).T * share).T)

    here, back, ahead, long_back, long_ahead = map(
        places, (0, -0.5, 0.5, -_WINDOW_SCALES, _WINDOW_SCALES)
    )
    way = value(points, ahead) - value(points, back)
    sailed_m = value(log_m, ahead) - value(log_m, back)
    speed_kn = sailed_m / np.maximum(value(seconds, ahead) - value(seconds, back), 1e-3) / KNOT_MS
    made_good_m = distance_m(value(points, long_back), value(points, long_ahead))
    straight = made_good_m >= _STRAIGHT * (value(log_m, long_ahead) - value(log_m, long_back))
    course = way / np.maximum(np.linalg.norm(way, axis=1), 1e-9)[:, None]
    own = leg[here[0]]
    stations = pl.DataFrame(
        {
            "track": legs.track[own],
            "passage": seconds[paths[:-1]][owner],
            "trip": legs.trip[own],
            "time": value(seconds, here),
            **dict(zip(XYZ, value(points, here).T.astype(np.float32), strict=True)),
            **dict(zip(COURSE, course.T.astype(np.float32), strict=True)),
            "speed_kn": speed_kn.round(2).astype(np.float32),
            "step_m": sailed_m.round(1).astype(np.float32),
            "scale_m": value(scale_m, here).round().astype(np.float32),
            "shore_m": value(shore_m, here).round().astype(np.float32),
            "estimated": legs.estimated[own],
            "transit": straight,
        }
    )
    shore = value(shore_m, here)
    cuts_corner = legs.leg_m[own] >= _MAX_LEG_SCALES * np.maximum(2 * shore, MIN_SCALE_M)
    over_land = np.isin(own, own[cuts_corner & (shore < 0)])
    fishing = (pl.col("kind") == FISHING) & (pl.col("speed_kn") < WORKING_KN)
    return (
        stations.filter(~(cuts_corner | over_land))
        .join(kinds["track", "kind", "length_m"], "track", maintain_order="left")
        .with_columns(pl.col("transit") & ~fishing, pl.col("length_m").cast(pl.Float32))
    )


def _corners(legs: Legs) -> tuple[Ints, Floats, Ints]:
    """Enough places to follow each passage: their legs, the parts of those, and their passages."""
    sailed = legs.on_passage
    starts, ends = sailed & ~np.append(False, sailed[:-1]), sailed & ~np.append(sailed[1:], False)
    later = np.diff(legs.seconds // _STEP_S, prepend=0)[:-1] != 0
    leg = np.flatnonzero(starts | ends | sailed & (later | (legs.leg_s > _STEP_S)))
    pieces = (legs.leg_m[leg] // _PIECE_M).astype(np.int64) + 1
    offsets = offsets_of(pieces + ends[leg])
    owner = group_ids(offsets)
    return leg[owner], index_in_group(offsets) / pieces[owner], np.cumsum(starts)[leg[owner]]
