"""A trip's mean speed against what is usual on its saved route."""

import polars as pl

from wakeline.analysis import WHO
from wakeline_plugins.gbwtc.signs import FAST, SLOW

USUAL = "usual"

_DEVIATIONS = 3.0
_MAD_TO_DEVIATION = 1.4826
_MIN_RATIO = 1.3  # a tide or a head wind changes the speed of any trip by nearly as much
_PRIOR_TRIPS, _PRIOR_DEVIATION = 3, 0.12  # a few trips that agree closely prove little
_TAIL, _BEYOND_TAIL = 0.05, 1.1


def usual_speeds(trips: pl.DataFrame) -> pl.DataFrame:
    """For each route, the mean speeds from `slowest_kn` to `fastest_kn` that are no surprise.

    The band is a ratio about the median. It also holds all but the tails of the route's own
    trips, since ferries and tows may share one route.
    """
    speed = pl.col("speed_kn").fill_null(0).clip(0.01).log()
    deviation = _MAD_TO_DEVIATION * (speed - speed.median()).abs().median()
    variance = (pl.len() * deviation**2 + _PRIOR_TRIPS * _PRIOR_DEVIATION**2) / (
        pl.len() + _PRIOR_TRIPS
    )
    ratio = (_DEVIATIONS * variance.sqrt()).exp().clip(_MIN_RATIO)
    median = speed.median().exp()
    low, high = (speed.quantile(share, "linear").exp() for share in (_TAIL, 1 - _TAIL))
    return trips.group_by("cluster").agg(
        slowest_kn=pl.min_horizontal(median / ratio, low / _BEYOND_TAIL).round(2),
        fastest_kn=pl.max_horizontal(median * ratio, high * _BEYOND_TAIL).round(2),
    )


def with_pace(trips: pl.DataFrame, routes: pl.DataFrame) -> pl.DataFrame:
    """Add `pace` and the route's speeds to judged trips, and score the fast and slow ones too.

    They score from 50, at the edge of the band, to 75 at twice or half that, and on towards 100.
    """
    bands = routes.select("cluster", "slowest_kn", "fastest_kn", usual_speed_kn="speed_kn")
    speed = pl.col("speed_kn").clip(0.01)
    over, under = (speed / pl.col("fastest_kn")).log(2), (pl.col("slowest_kn") / speed).log(2)
    excess = pl.max_horizontal(over, under)
    pace = pl.when(over > 0).then(pl.lit(FAST)).when(under > 0).then(pl.lit(SLOW))
    score = 100 - 50 / (1 + excess)
    graver = (excess > 0) & (score > pl.col("score").fill_null(0))
    told = pl.format(
        "{} followed {} at {} kn, where {} kn is usual and {} to {} kn no surprise.",
        WHO,
        "nearest_route",
        *(pl.col(f"{name}_kn").round(1) for name in ("speed", "usual_speed", "slowest", "fastest")),
    )
    found = {"score": score, "departure": pace, "reason": told}
    found |= {"departure_start": pl.col("start"), "departure_end": pl.col("end")}
    return trips.join(bands, on="cluster", how="left", maintain_order="left").with_columns(
        pace=pace.when(excess <= 0).then(pl.lit(USUAL)),
        **{name: pl.when(graver).then(value).otherwise(name) for name, value in found.items()},
    )
