"""Weaving: a course that swings from side to side, where the water gives no reason for it."""

import numpy as np
import polars as pl

from wakeline.analysis import COURSE, XYZ, Floats, Legs, NearbyTraffic, offsets_of, scale_at
from wakeline.geo import KNOT_MS

_STEP_S, _MAX_STEP_S = 30.0, 400.0
_MIN_KN = 4.0  # a slower vessel barely steers, and the noise of its fixes shows as turns
_WINDOW_S = 900.0  # to either side, for the course made good
_SWING_DEG, _ABOUT_DEG = 12.0, 100.0
_MIN_SWINGS = 4
_SAME_DEG = 12.0
_NARROW_M = 300.0


def weaves_of(
    legs: Legs, kinds: pl.DataFrame, company: NearbyTraffic, max_scale_m: float, own: bool
) -> pl.DataFrame:
    """Each run of swings: its `track`, `trip`, times and place, `swings`, `swing_deg` and speed."""
    swings = _swings(legs).join(kinds["track", "kind"], on="track", maintain_order="left")
    swings = _in_runs(swings).with_columns(passage=0.0)
    scale_m, shore_m = scale_at(swings.select(XYZ).to_numpy().reshape(-1, 3), max_scale_m)

    def vessels_on(rows: pl.DataFrame) -> Floats:
        counts = company.around(rows.with_columns(speed_kn=np.nan), scale_m, _SAME_DEG, own)
        return (counts["along"] + counts["against"]).to_numpy()

    # A channel bends where others swing as well, and may bend where nobody else goes.
    with_it = vessels_on(swings)
    straight_on = vessels_on(swings.with_columns(pl.col(f"made_{c}").alias(c) for c in COURSE))
    bends = (with_it > 0) & (2 * with_it >= straight_on) | (straight_on == 0) & (
        shore_m < _NARROW_M
    )
    free = swings.with_columns(free=~bends).filter(
        pl.col("free").sum().over("run") >= _MIN_SWINGS - 1,
        pl.col("free").mean().over("run") >= 0.4,
    )
    return (
        free.group_by("run", maintain_order=True)
        .agg(
            pl.col("track", "trip").first(),
            pl.col(XYZ).get(pl.len() // 2),
            start=pl.col("time").min(),
            end=pl.col("time").max(),
            swings=pl.len(),
            free=pl.col("free").sum(),
            swing_deg=pl.col("swing_deg").abs().median(),
            speed_kn=pl.col("speed_kn").median().cast(pl.Float64),
        )
        .drop("run")
    )


def _swings(legs: Legs) -> pl.DataFrame:
    """The leg that lies farthest off the course made good, each time that a trip swings out."""
    rows = legs.thinned(_STEP_S)[0]
    trip, seconds, points = legs.trip[rows[:-1]], legs.seconds[rows], legs.points[rows]
    way, leg_s = np.diff(points, axis=0), np.diff(seconds)
    leg_m = np.linalg.norm(way, axis=1)
    steering = (trip >= 0) & (leg_s <= _MAX_STEP_S) & (leg_m > _MIN_KN * KNOT_MS * leg_s)
    leg = np.flatnonzero(steering)
    spell = offsets_of(~steering | (np.diff(trip, prepend=-1) != 0))[1:][leg]
    clock = np.cumsum(leg_s[leg]) + 4 * _WINDOW_S * spell
    first, last = (leg[np.searchsorted(clock, clock + s * _WINDOW_S) - (s > 0)] for s in (-1, 1))
    made, course = points[last + 1] - points[first], way[leg] / leg_m[leg, None]
    made /= np.maximum(np.linalg.norm(made, axis=1), 1e-3)[:, None]
    up = points[leg] / np.linalg.norm(points[leg], axis=1)[:, None]
    swing_deg = np.degrees(
        np.arctan2((np.cross(made, course) * up).sum(axis=1), (made * course).sum(axis=1))
    )
    out = np.abs(swing_deg) >= _SWING_DEG
    leg = leg[out]
    table = pl.DataFrame(
        {
            "track": legs.track[rows[leg]],
            "trip": trip[leg],
            "spell": spell[out],
            "time": seconds[leg],
            **dict(zip(XYZ, (points[leg] + way[leg] / 2).T, strict=True)),
            **dict(zip(COURSE, course[out].T, strict=True)),
            **{f"made_{name}": axis for name, axis in zip(COURSE, made[out].T, strict=True)},
            "swing_deg": swing_deg[out],
            "speed_kn": leg_m[leg] / leg_s[leg] / KNOT_MS,
        }
    )
    side = pl.struct(
        "spell",
        pl.col("swing_deg") > 0,
        pause=(pl.col("time").diff() > _WINDOW_S).cum_sum().fill_null(0),
    ).rle_id()
    widest = pl.int_range(pl.len()).over(side) == pl.col("swing_deg").abs().arg_max().over(side)
    return table.filter(widest)


def _in_runs(swings: pl.DataFrame) -> pl.DataFrame:
    """Swings to each side in turn, in quick succession. To turn about is no swing."""
    side, about = pl.col("swing_deg") > 0, pl.col("swing_deg").abs() > _ABOUT_DEG
    follows = (pl.col("spell").diff() == 0) & (side != side.shift()) & ~about & ~about.shift()
    # Between two bends the course made good changes too, but the vessel's own does not.
    cosine = pl.sum_horizontal(pl.col(COURSE) * pl.col(COURSE).shift())
    follows &= cosine <= np.cos(np.radians(2 * _SWING_DEG))
    follows &= pl.col("time").diff() <= 1.5 * _WINDOW_S
    swings = swings.with_columns(run=(~follows.fill_null(False)).cum_sum())
    return swings.filter(pl.len().over("run") >= _MIN_SWINGS)
