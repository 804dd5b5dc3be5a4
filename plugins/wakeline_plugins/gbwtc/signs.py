"""What a watch officer looks for, how grave each case is, and the sentence that tells of it.

A *sign* is a stretch of a trip on which it does what no other vessel there does. Its `weight` is in
the doublings of `wakeline.analysis.rarity`. `anomalies.py` ranks the signs.
"""

import polars as pl

from wakeline.analysis import HOURS, INSHORE_M, LARGE_M, XYZ, doublings, duration_text, rounded
from wakeline.geo import NAUTICAL_MILE_M

OFF_LANE, CUT_ACROSS, WRONG_WAY, WEAVING = "off-lane", "cut across", "wrong way", "weaving"
LARGE_SHIP, FAST, SLOW, STOP = "large ship", "fast", "slow", "stop"

MIN_VESSELS = 4
"""Others around a place, for anything to be judged there."""

_FEW = 0.25  # of the other vessels at a place: so few on a course make it no custom
_HABIT_STATIONS = 6  # of the vessel's own other passages
_BREAK_STATIONS, _MIN_STATIONS = 2, 3
_SPEED_RATIO = 1.4
_TWO_LANES_M = 300.0  # a narrower channel has no room for them
_STOP_H = 10 / 60

_along, _against, _across, _speed = map(pl.col, ("along", "against", "across", "speed_kn"))
_NO_HABIT = pl.col("own") < _HABIT_STATIONS
_NM = (pl.col("length_m") / NAUTICAL_MILE_M).round(1)
_UNDER_WAY = doublings(_speed, 8, -2, 0)

_IN_LINE = _along + _against
_APART = (pl.max_horizontal(_FEW * _across, 1) >= _IN_LINE) & _NO_HABIT

ALONE = pl.col("fairway").is_null() & _APART
"""Of a station with its company: outside the lanes, on a course that next to nobody else holds."""


def of_stations(stations: pl.DataFrame) -> list[pl.DataFrame]:
    """The stations of trips, with their company, and whether each is `judged` and `alone`."""
    in_lanes = ~pl.col("alone")
    stations = stations.with_columns(
        before=in_lanes.cum_sum().over("trip"), after=in_lanes.cum_sum(reverse=True).over("trip")
    )
    return [
        _off_lane(stations),
        _cutting_across(stations),
        _wrong_way(stations),
        _large_ships(stations),
        _odd_speed(stations, FAST, "fastest", _speed / pl.col("fastest_kn")),
        _odd_speed(stations, SLOW, "slowest", pl.col("slowest_kn") / _speed),
    ]


def of_weaves(weaves: pl.DataFrame) -> pl.DataFrame:
    weight = doublings(pl.col("free"), 2, 0, 2.5) + doublings(pl.col("swing_deg"), 20, -1, 1)
    reason = pl.format(
        "weaved {} times in {}, {}° to either side of its course, at {} kn",
        *("swings", duration_text(60 * HOURS), rounded("swing_deg"), rounded("speed_kn")),
    )
    return _signs(weaves, WEAVING, weight + _UNDER_WAY, reason)


def of_stops(stops: pl.DataFrame) -> pl.DataFrame:
    stops = stops.filter(HOURS >= _STOP_H, _across >= MIN_VESSELS)
    weight = doublings(HOURS, 0.5, -2, 0) + doublings(_across, 12, -2, 1)
    reason = pl.format(
        "stopped for {} in a fairway, where {} other vessels pass",
        *(duration_text(60 * HOURS), rounded(_across)),
    )
    # The stretch to show is the end of the trip.
    return _signs(stops, STOP, weight, reason).with_columns(pl.col("start") - 3600 * _STOP_H)


def runs_where(stations: pl.DataFrame, holds: pl.Expr, *figures: pl.Expr) -> pl.DataFrame:
    """The stretches of the trips on which something holds, but for short breaks."""
    steps = pl.sum_horizontal(pl.col(XYZ).diff() ** 2).sqrt() / pl.col("step_m")
    near = pl.max_horizontal(pl.col("index").diff(), steps - 1) <= _BREAK_STATIONS + 1
    same = pl.col("trip").rle_id().diff() == 0
    return (
        stations.lazy()
        .with_row_index()
        .filter(holds)
        .group_by(run=(~(near & same)).fill_null(True).cum_sum(), maintain_order=True)
        .agg(
            pl.col("track", "trip").first(),
            pl.col(XYZ).get(pl.len() // 2).cast(pl.Float64),
            *figures,
            start=pl.col("time").min(),
            end=pl.col("time").max(),
            stations=pl.len(),
            length_m=pl.col("step_m").cast(pl.Float64).sum(),
        )
        .collect()
    )


def _stretches(stations: pl.DataFrame, holds: pl.Expr, *figures: pl.Expr) -> pl.DataFrame:
    """Each with a step more at either end, which shows how it began and ended."""
    runs = runs_where(stations, holds & ~pl.col("estimated"), _speed.median(), *figures)
    step_s = (pl.col("end") - pl.col("start")) / (pl.col("stations") - 1)
    long = runs.filter(pl.col("stations") >= _MIN_STATIONS)
    return long.with_columns(pl.col("start") - step_s, pl.col("end") + step_s)


def _extent(usual_stations: int, most: float) -> pl.Expr:
    return doublings(pl.col("stations"), usual_stations, -3, most)


def _signs(rows: pl.DataFrame, sign: str, weight: pl.Expr, reason: pl.Expr) -> pl.DataFrame:
    named = {"sign": pl.lit(sign), "weight": weight.cast(pl.Float64), "reason": reason}
    return rows.select("track", "trip", "start", "end", *XYZ, **named)


def _off_lane(stations: pl.DataFrame) -> pl.DataFrame:
    """It counts in full where the others around keep to the fairways. A detour, or a whole trip
    outside, is graver than to turn off for somewhere else, or to run along beside the others."""
    left, rejoined = pl.col("before") >= _MIN_STATIONS, pl.col("after") >= _MIN_STATIONS
    odds = (pl.col("vessels") - pl.col("outside")) / (pl.col("outside") + 1)
    in_stream = (pl.col("beside") > 1).mean()
    figures = odds.median().alias("odds"), _IN_LINE.median().alias("in_line"), in_stream
    ends = pl.col("before").first(), pl.col("after").last()
    rows = _stretches(stations, pl.col("judged") & pl.col("alone"), *ends, *figures)
    followed = pl.col("in_line") >= 1
    weight = _extent(12, 1) + _UNDER_WAY + doublings(pl.col("odds"), 4, -3, 0.5) - 0.5
    weight += (left == rejoined).cast(pl.Float64) + 0.5 * ~followed - 2 * pl.col("beside")
    reason = pl.format(
        "{} the lanes for {} nm, where {} other vessel sailed that way",
        pl.when(left).then(pl.lit("left")).otherwise(pl.lit("kept outside")),
        _NM,
        pl.when(followed).then(pl.lit("hardly any")).otherwise(pl.lit("no")),
    )
    return _signs(rows, OFF_LANE, weight, reason)


def _cutting_across(stations: pl.DataFrame) -> pl.DataFrame:
    """A steady course that next to nobody else holds, over a fairway and on either side of it."""
    crossed, apart = _across - pl.col("slanting"), _APART & pl.col("transit")
    odds = crossed / (_IN_LINE + pl.col("slanting") / 2 + 1) * pl.col("within")
    figures = odds.alias("odds"), crossed.alias("crossed"), _IN_LINE.alias("in_line")
    rows = _stretches(stations, apart, *(figure.get(odds.arg_max()) for figure in figures))
    rows = rows.filter(pl.col("odds") >= 2, pl.col("crossed") >= MIN_VESSELS)
    reason = pl.format(
        "cut across the tracks of {} other vessels in a fairway, where {} sailed its own way",
        *(rounded("crossed"), _number(pl.col("in_line"))),
    )
    far = pl.min_horizontal(_extent(6, 0), doublings(pl.col("length_m"), NAUTICAL_MILE_M, -3, 0))
    weight = doublings(pl.col("odds"), 2, 0, 2) + far + _UNDER_WAY
    return _signs(rows, CUT_ACROSS, weight, reason)


def _wrong_way(stations: pl.DataFrame) -> pl.DataFrame:
    """Against a lane, or on the wrong side of a fairway where the two directions keep apart."""
    close = pl.col("close_against") / (pl.col("close_along") + 1) > _against / (_along + 1)
    stations = stations.with_columns(
        pl.when(close).then(f"close_{way}").otherwise(way).alias(way)
        for way in ("along", "against")
    )
    opposed = (_against >= MIN_VESSELS) & (_along <= _FEW * _against) & _NO_HABIT
    narrow = (pl.col("shore_m") < INSHORE_M / 2) | (pl.col("half_width_m") < _TWO_LANES_M / 2)
    opposed &= ~narrow.fill_null(False)
    rows = _stretches(stations, opposed, _along.median(), _against.median())
    reason = pl.format(
        "sailed against the traffic for {} nm, where {} others went the other way and {} its own",
        *(_NM, rounded(_against), _number(_along)),
    )
    weight = doublings(_against / (_along + 1), 2, -1, 2.5) + 1.5 * _extent(8, 0.7) + _UNDER_WAY
    return _signs(rows, WRONG_WAY, weight, reason)


def _large_ships(stations: pl.DataFrame) -> pl.DataFrame:
    small = pl.col("small")
    only_small = (small >= MIN_VESSELS) & (pl.col("large") == 0)
    only_small &= small > pl.max_horizontal(_along, _against, _across) * (1 - _FEW)
    large = pl.col("declared") & (pl.col("length_m") >= LARGE_M)
    rows = _stretches(stations, pl.col("judged") & only_small & large, small.median())
    reason = pl.format("sailed {} nm where only small craft went, {} of them", _NM, rounded(small))
    return _signs(rows, LARGE_SHIP, _extent(8, 1.5) + doublings(small, 6, -1, 1), reason)


def _odd_speed(stations: pl.DataFrame, sign: str, extreme: str, ratio: pl.Expr) -> pl.DataFrame:
    """It matters more by the shore than at sea, and more if too fast than if too slow."""
    limit, odd = pl.col(f"{extreme}_kn"), (pl.col("peers") > MIN_VESSELS) & (ratio >= _SPEED_RATIO)
    figures = ratio.alias("ratio"), limit, pl.col("peers", "shore_m")
    rows = _stretches(stations, odd, *(figure.median() for figure in figures))
    weight = _extent(16, 1) + 2 * doublings(pl.col("ratio"), _SPEED_RATIO, 0, 1)
    weight -= doublings(pl.col("shore_m"), 2 * INSHORE_M, 0, 1.5) + (sign == SLOW)
    reason = pl.format(
        f"made {{}} kn for {{}} nm, where the {extreme} of {{}} others of its kind made {{}} kn",
        *(_speed.cast(pl.Float64).round(1), _NM, rounded("peers"), limit.round(1)),
    )
    return _signs(rows, sign, weight, reason)


def _number(count: pl.Expr) -> pl.Expr:
    return rounded(count).cast(pl.String).replace("0", "none")
