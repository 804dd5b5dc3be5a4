"""A layer's features as coordinates, whether they are spans or WKB."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import polars as pl
import shapely
from numpy.typing import NDArray

from wakeline.arrays import Flags, Floats, Ints, expand_ranges, group_ids, offsets_of
from wakeline.tracks.model import Tracks, interpolate
from wakeline.wkb import shapes_of

Kind = Literal["points", "lines", "areas"]


@dataclass(frozen=True, eq=False)
class Geometries:
    """Paths or rings end to end. `feature` gives each piece's row in the layer, ascending."""

    kind: Kind
    lon: Floats
    lat: Floats
    offsets: Ints
    feature: Ints
    fix: Ints | None = None
    """Each point's row in the fixes, where the pieces are stretches of tracks."""


def lines_of(xy: Floats, offsets: Ints) -> NDArray[Any]:
    """Paths end to end as shapely lines. A lone point is doubled, as a line needs two."""
    counts = np.diff(offsets)
    repeats = np.repeat(np.where(counts == 1, 2, 1), counts)
    owners = np.repeat(group_ids(offsets), repeats)
    lines: NDArray[Any] = shapely.linestrings(np.repeat(xy, repeats, axis=0), indices=owners)
    return lines


def geometries_of(features: pl.DataFrame, tracks: Tracks) -> Geometries:
    if "geometry" not in features.columns:
        return span_geometries(features, tracks)
    shapes = shapes_of(features)
    parts, feature = shapely.get_parts(shapes, return_index=True)
    dimension = int(shapely.get_dimensions(parts).max(initial=0))
    if dimension == 2:
        parts, polygon = shapely.get_rings(parts, return_index=True)
        feature = feature[polygon]
    lon, lat = shapely.get_coordinates(parts).T
    kinds: tuple[Kind, ...] = ("points", "lines", "areas")
    return Geometries(
        kinds[dimension], lon, lat, offsets_of(shapely.get_num_coordinates(parts)), feature
    )


def span_geometries(spans: pl.DataFrame, tracks: Tracks) -> Geometries:
    """A line for each span. A span that starts or ends between two fixes is cut at that time."""
    first, counts = tracks.rows(spans)
    track = tracks.fixes["track"].to_numpy()
    time = tracks.fixes["time"].to_physical().to_numpy()
    start, end = (spans[name].dt.epoch("us").to_numpy() for name in ("start", "end"))
    wanted, last, final = spans["track"].to_numpy(), first + counts - 1, len(time) - 1

    def within(rows: Ints) -> Flags:
        return np.asarray((rows >= 0) & (rows <= final) & (track[rows.clip(0, final)] == wanted))

    early = within(first - 1) & within(first) & (time[first.clip(0, final)] > start)
    late = within(last + 1) & within(last) & (time[last.clip(0, final)] < end)
    counts = counts + early + late
    rows, offsets = expand_ranges(first - early, counts), offsets_of(counts)
    all_lon, all_lat = tracks.column("lon"), tracks.column("lat")
    lon, lat = all_lon[rows], all_lat[rows]
    for at, before, when in (
        (offsets[:-1][early], first[early] - 1, start[early]),
        (offsets[1:][late] - 1, last[late], end[late]),
    ):
        part = (when - time[before]) / (time[before + 1] - time[before])
        lon[at], lat[at] = interpolate(all_lon, all_lat, before, part)
    if not (placed := ~np.isnan(lon)).all():
        lon, lat, rows, offsets = (
            lon[placed],
            lat[placed],
            rows[placed],
            offsets_of(placed)[offsets],
        )
    feature = np.flatnonzero(np.diff(offsets))
    offsets = np.append(offsets[feature], offsets[-1])
    return Geometries("lines", lon, lat, offsets, feature, rows.astype(np.int32))
