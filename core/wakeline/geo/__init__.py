"""The Earth, for plugins: true metres, grids, shapes and the shore. See `docs/toolkit.md`."""

from typing import TYPE_CHECKING

from wakeline.lazy import import_on_demand

if TYPE_CHECKING:
    from wakeline.geo.cells import (
        cells_of,
        look_up,
        spread_around,
        summed,
        vessels_around,
        vessels_at_times,
    )
    from wakeline.geo.geodesy import (
        DEGREE_M,
        KNOT_MS,
        NAUTICAL_MILE_M,
        bearing_deg,
        distance_m,
        to_degrees,
        to_ecef,
        to_local_xy,
        to_surface,
        wrap_deg,
    )
    from wakeline.geo.grid import transits, vessel_hours
    from wakeline.geo.mercator import middle_of
    from wakeline.geo.shore import shore_distance_m
    from wakeline.wkb import as_points, shapes_of, wkb_of

import_on_demand(globals())
