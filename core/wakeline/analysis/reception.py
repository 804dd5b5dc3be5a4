"""Where vessels are heard, learnt from the passages on which they are, and those on which not."""

import numpy as np
import polars as pl
import shapely

from wakeline.arrays import Floats, Ints
from wakeline.geo.cells import look_up, middles_of, spread_around
from wakeline.geo.geodesy import DEGREE_M, distance_m, points_along, to_degrees, to_surface
from wakeline.tracks.legs import Legs
from wakeline.wkb import wkb_of

RECEPTION_CELL_M = 4000.0
GOOD_RECEPTION = 0.7
"""Reception is good where this share of the passages is heard without a gap."""

_STEP_S, _PASSAGE_S = 120.0, 6 * 3600.0
_SETTLING_S = 600.0  # nobody is lost at the start or the end of the data
_MAX_UNHEARD_M = 100_000.0  # across a longer gap, the straight way tells little
_CLASSES = {
    "Good reception: vessels are heard throughout": GOOD_RECEPTION,
    "Patchy reception: vessels are often lost here, or seldom heard": 0.0,
}


def passages_of(legs: Legs, period_s: tuple[float, float]) -> pl.DataFrame:
    """The `passages` in and around each `cell`, and those `lost` there. Parts' counts add up."""
    rows = legs.thinned(_STEP_S)[0][:-1]
    heard = rows[legs.sailed[rows] & ~legs.resting[rows]]
    moving, joined = np.pad(legs.sailed & ~legs.resting, 1), np.pad(legs.sailed | legs.stayed, 1)
    fades = np.flatnonzero(moving[:-1] & ~joined[1:] | moving[1:] & ~joined[:-1])
    fades = fades[np.abs(legs.seconds[fades, None] - period_s).min(axis=1) > _SETTLING_S]
    gaps = np.flatnonzero(legs.gap & moving[:-2] & moving[2:])
    gaps = gaps[distance_m(*legs.ends(gaps)) < _MAX_UNHEARD_M]
    way, unheard = points_along(*legs.ends(gaps), RECEPTION_CELL_M / 2)

    fix = np.concatenate((heard, fades, gaps[way]))
    passage = legs.track[fix] << 24 | (legs.seconds[fix] // _PASSAGE_S).astype(np.int64) % 2**24
    marks = pl.DataFrame({"passage": passage, "lost": np.arange(len(fix)) >= len(heard)})
    points = np.vstack((legs.points[fix[: len(fix) - len(way)]], unheard))
    each = spread_around(marks, points, RECEPTION_CELL_M).group_by("cell", "passage").max()
    return each.group_by("cell").agg(passages=pl.len(), lost=pl.col("lost").sum())


def heard_share(passages: pl.DataFrame, points: Floats, own: Ints | int = 0) -> Floats:
    """At each point, leaving out so many `own` lost passages. A few passages prove little."""
    there, lost = look_up(passages, points, RECEPTION_CELL_M).cast(pl.Int64).to_numpy().T
    return np.asarray((there - lost) / (there - np.minimum(own, lost) + 0.5))


def reception_areas(passages: pl.DataFrame) -> pl.DataFrame:
    """The water where vessels sail, as strips whose `reception` is good or patchy."""
    middles = middles_of(passages["cell"].to_numpy(), RECEPTION_CELL_M)
    lon, lat = to_degrees(to_surface(middles))
    side_deg = (
        1.5 * RECEPTION_CELL_M / DEGREE_M
    )  # wide enough that no square between two cells is missed
    row = np.floor(lat / side_deg)
    width_deg = 360 / np.maximum(
        np.rint(360 * np.cos(np.radians(np.round(row * side_deg / 5) * 5)) / side_deg), 1
    )
    squares = (
        pl.DataFrame({"heard": heard_share(passages, middles), "row": row, "width": width_deg})
        .with_columns(column=np.floor(lon / width_deg))
        .group_by("row", "column", "width")
        .mean()
        .sort("row", "column")
        .with_columns(good=pl.col("heard") >= GOOD_RECEPTION)
    )
    new_run = pl.struct("row", "good", place=pl.col("column") - pl.int_range(pl.len())).rle_id()
    runs = squares.group_by(new_run.alias("run"), maintain_order=True).agg(
        pl.col("row", "column", "width", "good").first(), pl.len()
    )
    west, south = (runs["column"] * runs["width"]).to_numpy(), runs["row"].to_numpy() * side_deg
    east = west + (runs["len"] * runs["width"]).to_numpy()
    boxes = shapely.box(west, south.clip(-90), east, (south + side_deg).clip(max=90))
    good, patchy = _CLASSES
    return runs.select(
        reception=pl.when("good").then(pl.lit("good")).otherwise(pl.lit("patchy")),
        level=pl.col("good").cast(pl.Int8),
        about=pl.when("good").then(pl.lit(good)).otherwise(pl.lit(patchy)),
    ).with_columns(wkb_of(boxes))
