"""True metres anywhere on Earth.

Positions become points in space on the WGS84 ellipsoid, where 180 degrees and the poles are
nothing special and the distance between neighbouring fixes is a subtraction.
"""

import numpy as np

from wakeline.arrays import Floats, Ints, group_ids, index_in_group, offsets_of

EQUATOR_RADIUS_M = 6_378_137.0
MEAN_RADIUS_M = 6_371_008.8
ECCENTRICITY_SQUARED = 0.00669437999014
NAUTICAL_MILE_M = 1852.0
KNOT_MS = NAUTICAL_MILE_M / 3600
DEGREE_M = MEAN_RADIUS_M * np.pi / 180

PIECE = 2**15
"""So many points can be worked on at once within the processor's cache."""


def to_ecef(lon: Floats, lat: Floats) -> Floats:
    """Earth-centred coordinates in metres, along a new last axis."""
    lon, lat = np.radians(lon), np.radians(lat)
    sine = np.sin(lat)
    radius = EQUATOR_RADIUS_M / np.sqrt(1 - ECCENTRICITY_SQUARED * sine * sine)
    across = radius * np.cos(lat)
    points = np.empty((*np.shape(across), 3), across.dtype)
    np.multiply(across, np.cos(lon), out=points[..., 0])
    np.multiply(across, np.sin(lon), out=points[..., 1])
    np.multiply(radius * (1 - ECCENTRICITY_SQUARED), sine, out=points[..., 2])
    return points


def to_degrees(points: Floats) -> tuple[Floats, Floats]:
    """Longitude and latitude of points on or near the surface."""
    x, y, z = points[..., 0], points[..., 1], points[..., 2]
    lat = np.arctan2(z, np.hypot(x, y) * (1 - ECCENTRICITY_SQUARED))
    return np.degrees(np.arctan2(y, x)), np.degrees(lat)


def distance_m(a: Floats, b: Floats) -> Floats:
    """Distance over the surface between points in space."""
    step = a - b
    chord = np.sqrt(np.einsum("...i,...i->...", step, step))
    arc: Floats = 2 * MEAN_RADIUS_M * np.arcsin(np.minimum(chord / (2 * MEAN_RADIUS_M), 1))
    return arc


def legs_m(points: Floats) -> Floats:
    """The distance from each point to the next, with little memory however many there are."""
    pieces = (points[start : start + PIECE + 1] for start in range(0, len(points), PIECE))
    return np.concatenate([distance_m(piece[:-1], piece[1:]) for piece in pieces])


def points_along(start: Floats, end: Floats, step_m: float) -> tuple[Ints, Floats]:
    """Places at most `step_m` apart on each straight way, and the way that each is on."""
    counts = (distance_m(start, end) // step_m).astype(np.int64) + 1
    offsets = offsets_of(counts)
    way = group_ids(offsets)
    part = (index_in_group(offsets) + 0.5) / counts[way]
    return way, to_surface(start[way] + part[:, None] * (end - start)[way])


def to_surface(points: Floats) -> Floats:
    """A straight line in space runs under the sea. This lifts its points back to the surface."""
    squared = points * points @ np.array([1, 1, 1 / (1 - ECCENTRICITY_SQUARED)])
    return np.asarray(points * (EQUATOR_RADIUS_M / np.sqrt(squared))[..., None])


def bearing_deg(a: Floats, b: Floats) -> Floats:
    """True bearing from `a` to `b`, from 0 to under 360."""
    x, y, z = a[..., 0], a[..., 1], a[..., 2]
    dx, dy, dz = b[..., 0] - x, b[..., 1] - y, b[..., 2] - z
    up = z / (1 - ECCENTRICITY_SQUARED)
    level = x * x + y * y
    east = (x * dy - y * dx) * np.sqrt(level + up * up)
    north = level * dz - up * (x * dx + y * dy)
    bearing: Floats = (np.degrees(np.arctan2(east, north)) + 360) % 360
    return bearing


def to_local_xy(points: Floats, centre: Floats) -> Floats:
    """Metres east and north of `centre`: azimuthal equidistant, true to 0.1% within 500 km."""
    lon, lat = np.radians(to_degrees(centre))
    east = (-np.sin(lon), np.cos(lon), 0.0)
    north = (-np.sin(lat) * np.cos(lon), -np.sin(lat) * np.sin(lon), np.cos(lat))
    flat = np.einsum("...i,ji->...j", points - centre, np.array([east, north]))
    stretch = distance_m(points, centre) / np.maximum(np.hypot(flat[..., 0], flat[..., 1]), 1e-9)
    plane: Floats = flat * stretch[..., None]
    return plane


def wrap_deg(lon: Floats, middle: float | Floats = 0.0) -> Floats:
    """The same longitudes, spelt within 180 degrees of `middle`."""
    wrapped: Floats = lon - 360 * np.round((lon - middle) / 360)
    return wrapped
