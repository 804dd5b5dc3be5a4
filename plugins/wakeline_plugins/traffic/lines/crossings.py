"""The crossings of the lines, and the names of their directions."""

from typing import Any

import numpy as np
import polars as pl
import shapely

from wakeline.analysis import Legs
from wakeline.geo import bearing_deg
from wakeline_plugins.traffic.intersections import Edges, cuts_of, follows, netted
from wakeline_plugins.traffic.shapes import chord_of

_BOUND = ("northbound", "eastbound", "southbound", "westbound")
_AROUND_S = 600.0  # of the track on either side, for a click to show


def directions_of(line: Any) -> tuple[str, str]:
    """What a crossing to the line's left is called, and one to its right."""
    first = shapely.get_geometry(line, 0)
    if first.is_closed:
        return ("inbound", "outbound") if shapely.is_ccw(first) else ("outbound", "inbound")
    east, north = chord_of(first)
    left = round(np.degrees(np.arctan2(-north, east)) / 90)
    return _BOUND[left % 4], _BOUND[(left + 2) % 4]


def crossings_of(legs: Legs, edges: Edges, steady: bool) -> pl.DataFrame:
    cuts = cuts_of(legs, edges)
    # A vessel that is first or last seen on the line is not seen to cross it.
    at, path = cuts["leg"].to_numpy() + cuts["part"].to_numpy(), cuts["path"].to_numpy()
    seen = (at > legs.paths[path]) & (at < legs.paths[path + 1] - 1)
    seen &= ~legs.overland[cuts["leg"].to_numpy()]
    cuts, at = cuts.filter(seen), at[seen]
    if steady and cuts.height > 1:
        cuts = netted(cuts, follows(cuts) & legs.rests_between(at[:-1], at[1:]))

    leg, part, path = (cuts[name].to_numpy() for name in ("leg", "part", "path"))
    time, (lon, lat) = legs.between(legs.seconds, leg, part), legs.place(leg, part)
    trip = pl.Series(legs.trip[leg]).replace(-1, None)
    return cuts.select("shape", "leftward", "along_m").with_columns(
        track=legs.track[leg],
        trip=legs.tracks.trips["trip"].gather(trip),
        time=time,
        speed_kn=legs.between(legs.sog, leg, part).round(2),
        course=bearing_deg(*legs.ends(leg)).round() % 360,
        lon=lon.round(7),
        lat=lat.round(7),
        estimated=legs.estimated[leg],
        start=np.maximum(time - _AROUND_S, legs.seconds[legs.paths[path]]),
        end=np.minimum(time + _AROUND_S, legs.seconds[legs.paths[path + 1] - 1]),
    )
