"""Visits to polygons, from the cuts of their edges."""

from typing import Any

import numpy as np
import polars as pl
import shapely
from numpy.typing import NDArray

from wakeline.analysis import Legs, offsets_of
from wakeline_plugins.traffic.intersections import Edges, cuts_of

_NUDGE_DEG = (1e-10, 1e-12)  # as the cuts decide a fix that is exactly on an edge


def visits_of(legs: Legs, zones: NDArray[Any], edges: Edges, steady: bool) -> pl.DataFrame:
    """A visit runs from the place `first` to the place `last`, counted in fixes and their parts."""
    cuts = cuts_of(legs, edges).with_columns(at=pl.col("leg") + pl.col("part"))
    opens, closes = pl.lit(pl.Series(legs.paths[:-1])), pl.lit(pl.Series(legs.paths[1:] - 1))
    opening, closing = (ends.gather("path").cast(pl.Float64) for ends in (opens, closes))
    stretch = pl.struct("shape", "path")
    following = pl.when(stretch == stretch.shift(-1)).then(pl.col("at").shift(-1))
    entered = cuts.with_columns(last=following.fill_null(closing)).filter("leftward")
    leaving = cuts.filter(stretch.is_first_distinct() & ~pl.col("leftward"))
    within = _inside(legs, zones).join(cuts, on=["shape", "path"], how="anti")
    visits = pl.concat(
        [
            pl.concat(
                [
                    entered.select("shape", "path", first="at", last="last"),
                    leaving.select("shape", "path", first=opening, last="at"),
                ]
            ).filter(pl.col("last") > pl.col("first")),
            within.select("shape", "path", first=opening, last=closing),
        ]
    ).sort("shape", "first")
    leg = visits["first"].to_numpy().astype(np.int64)
    between_fixes = (visits["first"].to_numpy() > leg) & (visits["last"].to_numpy() < leg + 1)
    visits = visits.filter(~(between_fixes & np.append(legs.overland, False)[leg]))
    if steady and visits.height > 1:
        visits = _without_swinging(visits, legs)

    first, last = visits["first"].to_numpy(), visits["last"].to_numpy()
    fixes, estimates = np.arange(len(legs.seconds)), offsets_of(legs.estimated)
    return visits.select(
        "shape",
        "first",
        "last",
        track=legs.track[first.astype(np.int64)],
        start=np.interp(first, fixes, legs.seconds),
        end=np.interp(last, fixes, legs.seconds),
        entry_seen=pl.col("first") > opening,
        exit_seen=pl.col("last") < closing,
        estimated=estimates[np.ceil(last).astype(np.int64)] > estimates[first.astype(np.int64)],
        silent_s=np.interp(last, fixes, legs.silent_s) - np.interp(first, fixes, legs.silent_s),
    )


def _inside(legs: Legs, zones: NDArray[Any]) -> pl.DataFrame:
    """The zones in which each path starts."""
    fix = legs.paths[:-1]
    lon = (legs.lon[fix] + np.array([[0], [-360], [360]])).ravel() + _NUDGE_DEG[0]
    points = shapely.points(lon, np.tile(legs.lat[fix], 3) + _NUDGE_DEG[1])
    # Copies, since the search prepares its shapes, and threads must not share prepared ones.
    copies = shapely.from_wkb(shapely.to_wkb(zones))
    shape, point = shapely.STRtree(points).query(copies, "contains")
    return pl.DataFrame({"shape": shape, "path": point % len(fix)}).unique()


def _without_swinging(visits: pl.DataFrame, legs: Legs) -> pl.DataFrame:
    """Join the visits between which the vessel was at rest."""
    shape, path, first, last = (visits[c].to_numpy() for c in ("shape", "path", "first", "last"))
    pair = np.flatnonzero((np.diff(shape) == 0) & (np.diff(path) == 0))
    joined = np.zeros(visits.height - 1, bool)
    joined[pair] = legs.rests_between(last[pair], first[pair + 1])
    return (
        visits.group_by(visit=pl.Series(offsets_of(~joined)), maintain_order=True)
        .agg(pl.col("shape", "path", "first").first(), pl.col("last").last())
        .drop("visit")
    )
