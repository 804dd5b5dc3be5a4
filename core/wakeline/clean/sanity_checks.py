"""Checks that a file was read correctly, judged by its positions. A failure asks the user."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from wakeline.arrays import Floats, Ints
from wakeline.errors import AmbiguityError, WakelineError, about, column_choice
from wakeline.geo.geodesy import DEGREE_M, KNOT_MS
from wakeline.tracks.report import SPIKED, ImportReport, InputFile

_SAMPLE_ROWS = 20_000
_APART_M = 50.0
_CLOSE_S = 900.0  # the usual legs of a coarse file must count, or its odd short ones would decide
_UNDER_WAY_KN = 2.0
_MIN_LEGS = 5
_MANY_LEGS = 20
_LEGS_AT_ONCE = 2**16
_DOUBTFUL_RATIO = 1.5


def _logs(sources: Sequence[InputFile]) -> dict[int, InputFile]:
    """The sources that were taken for one vessel's log, for want of a vessel column."""
    return {n: s for n, s in enumerate(sources) if s.stand_in and "trip" not in s.columns}


def _several_vessels(source: InputFile, column: str = "NAME_OR_NUMBER") -> WakelineError:
    question = AmbiguityError(
        "it seems to hold several vessels, but no column that names them was recognised.",
        f"Name it with {column_choice('vessel', column)}, "
        f"or say there is none with {column_choice('vessel', '')}",
        "columns.vessel",
    )
    return about(source.place, question)


def check_for_vessel_column(rows: pl.DataFrame, sources: Sequence[InputFile]) -> None:
    """Vessels in one harbour can pass for one that zigzags, but some column then untangles it."""
    extras = [name for name in rows.columns if name.startswith("extra:")]
    if not (extras and (logs := _logs(sources))):
        return
    order = np.argsort(numbers := rows["source"].to_numpy(), kind="stable")
    bounds = np.searchsorted(numbers[order], np.arange(len(sources) + 1))
    east = pl.col("lon").diff() * pl.col("lat").radians().cos()
    step_m = (east**2 + pl.col("lat").diff() ** 2).sqrt() * DEGREE_M
    for n, source in logs.items():
        if not len(own := order[bounds[n] : bounds[n + 1]][:_SAMPLE_ROWS]):
            continue
        some = (
            rows[int(own[0]) : int(own[-1]) + 1].filter(source=n).sort("time", maintain_order=True)
        )
        if (mixed_m := some.select(step_m.quantile(0.5)).item() or 0) < _APART_M:
            continue
        for name in (name for name in extras if 1 < some[name].n_unique() < some.height / 5):
            if (some.select(step_m.over(name).quantile(0.5)).item() or 0) < mixed_m / 3:
                raise _several_vessels(source, name.removeprefix("extra:"))


def check_one_vessel(
    rows: pl.DataFrame, sources: Sequence[InputFile], report: ImportReport
) -> None:
    """Vessels that are far apart become many tracks, or many spikes."""
    if not (logs := _logs(sources)):
        return
    spikes = Counter(pl.concat(report.dropped_pieces()).filter(reason=SPIKED)["vessel"])
    sizes = rows.group_by("source").agg(pl.len(), pl.col("track").n_unique())
    for n, fixes, tracks in sizes.sort("source").iter_rows():
        if n in logs and (tracks > 2 or spikes[logs[n].stand_in] > fixes / 3):
            raise _several_vessels(logs[n])


def tally_speeds(
    source: Ints,
    sog: Floats,
    leg_s: Floats,
    leg_m: Floats,
    trip_legs: Ints,
    sources: Sequence[InputFile],
) -> Floats:
    """For each source of unknown unit, its legs under way that it calls too slow, right and too
    fast: their number, and the sum of the logarithms of said over sailed. Tallies add up.

    Only the legs of trips count, since the scatter of a moored vessel's fixes is no way made.
    """
    unsure = np.array([not s.speed_unit_known for s in sources])
    tally = np.zeros((2, 3 * len(sources)))
    for start in range(0, len(trip_legs) if unsure.any() else 0, _LEGS_AT_ONCE):
        leg = trip_legs[start : start + _LEGS_AT_ONCE]
        of, said_kn = source[leg], (sog[leg] + sog[leg + 1]) / 2
        sailed_kn = leg_m[leg] / leg_s[leg] / KNOT_MS
        judged = (of == source[leg + 1]) & unsure[of] & (leg_s[leg] <= _CLOSE_S) & (said_kn > 0)
        judged &= sailed_kn > _UNDER_WAY_KN
        ratio = np.log(said_kn[judged] / sailed_kn[judged])
        limit = np.log(_DOUBTFUL_RATIO)
        bins = 3 * of[judged].astype(np.int64) + (ratio >= -limit) + (ratio > limit)
        tally += [np.bincount(bins, weights, tally.shape[1]) for weights in (None, ratio)]
    return tally.reshape(2, -1, 3)


def check_speed_units(tallies: Sequence[Floats], sources: Sequence[InputFile]) -> None:
    """Where no unit is named, the speeds must not differ throughout from those sailed."""
    counts, logarithms = np.sum(tallies, axis=0)
    legs, side = counts.sum(axis=1), 2 * (counts[:, 2] > counts[:, 0])
    off = counts[np.arange(len(side)), side]
    # "Throughout" is three legs in four or, where there are few, all of them.
    differs = (legs >= _MIN_LEGS) & (off >= legs * np.where(legs >= _MANY_LEGS, 0.75, 1))
    for n in map(int, np.flatnonzero(differs)):
        times = np.exp(logarithms[n, side[n]] / off[n])
        question = AmbiguityError(
            f"its speeds are {times:.2g} times the speed in knots between its positions, "
            "and its header names no unit.",
            "Give the unit with `speed_unit` kn, m/s, km/h, mph or 0.1kn.",
            "speed_unit",
        )
        raise about(sources[n].place, question)
