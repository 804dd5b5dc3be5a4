"""What the positions show to be wrong with the way a file was read. Then the user is asked."""

from collections import Counter

import numpy as np
import polars as pl

from wakeline.arrays import Flags, Floats
from wakeline.errors import AmbiguityError, WakelineError, about
from wakeline.tracks.geodesy import DEGREE_M, KNOT_MS, distance_m
from wakeline.tracks.report import SPIKED, ImportReport, Source

_SAMPLE_ROWS = 20_000
_APART_M = 50.0
_CLOSE_S = 180.0
_UNDER_WAY_KN = 2.0
_LEAST_LEGS = 5
_MANY_LEGS = 20
_MOST_LEGS = 500_000
_DOUBTFUL_RATIO = 1.5


def _logs(report: ImportReport) -> dict[int, Source]:
    """The sources that were taken for one vessel's log, for want of a vessel column."""
    return {n: s for n, s in enumerate(report.sources) if s.stand_in and "trip" not in s.columns}


def _several_vessels(source: Source, column: str = "NAME_OR_NUMBER") -> WakelineError:
    question = AmbiguityError(
        "it seems to hold several vessels, but no column that names them was recognised.",
        f"Name it with --column vessel={column}, or say there is none with --column vessel=",
        "columns.vessel",
    )
    return about(source.place, question)


def check_for_vessel_column(rows: pl.DataFrame, report: ImportReport) -> None:
    """Vessels in one harbour can pass for one that zigzags, but some column then untangles it."""
    extras = [name for name in rows.columns if name.startswith("extra:")]
    if not (extras and (logs := _logs(report))):
        return
    sources = rows["source"].to_numpy()
    east = pl.col("lon").diff() * pl.col("lat").radians().cos()
    step_m = (east**2 + pl.col("lat").diff() ** 2).sqrt() * DEGREE_M
    for n, source in logs.items():
        first, stop = np.searchsorted(sources, [n, n + 1])  # the files are still end to end
        some = rows[first : min(stop, first + _SAMPLE_ROWS)].sort("time", maintain_order=True)
        if (mixed_m := some.select(step_m.quantile(0.5)).item() or 0) < _APART_M:
            continue
        for name in (name for name in extras if 1 < some[name].n_unique() < some.height / 5):
            if (some.select(step_m.over(name).quantile(0.5)).item() or 0) < mixed_m / 3:
                raise _several_vessels(source, f'"{name.removeprefix("extra:")}"')


def check_one_vessel(rows: pl.DataFrame, report: ImportReport) -> None:
    """Vessels that are far apart become many tracks, or many spikes."""
    if not (logs := _logs(report)):
        return
    spikes = Counter(report.dropped_rows.filter(reason=SPIKED)["vessel"])
    sizes = rows.group_by("source").agg(pl.len(), pl.col("track").n_unique())
    for n, fixes, tracks in sizes.sort("source").iter_rows():
        if n in logs and (tracks > 2 or spikes[logs[n].stand_in] > fixes / 3):
            raise _several_vessels(logs[n])


def check_speed_units(
    rows: pl.DataFrame, same_track: Flags, seconds: Floats, points: Floats, report: ImportReport
) -> None:
    """Where no unit is named, the speeds must not differ throughout from those sailed."""
    unsure = np.array([not source.speed_unit_known for source in report.sources])
    if not unsure.any():
        return
    source, sog = rows["source"].to_numpy(), rows["sog"].to_numpy()
    judged = same_track & unsure[source[:-1]] & (source[:-1] == source[1:])
    leg = np.flatnonzero(judged & (np.diff(seconds) <= _CLOSE_S) & (sog[:-1] + sog[1:] > 0))
    leg = leg[:: len(leg) // _MOST_LEGS + 1]
    sailed_ms = distance_m(points[leg], points[leg + 1]) / (seconds[leg + 1] - seconds[leg])
    said_kn = (sog[leg] + sog[leg + 1]) / 2
    legs = pl.DataFrame({"source": source[leg], "said": said_kn, "sailed": sailed_ms / KNOT_MS})
    ratio = pl.col("said") / pl.col("sailed")
    # "Throughout" is three legs in four or, where there are few, all of them.
    share = pl.when(pl.len() >= _MANY_LEGS).then(0.75).otherwise(1)
    off = pl.max_horizontal((ratio > _DOUBTFUL_RATIO).mean(), (ratio < 1 / _DOUBTFUL_RATIO).mean())
    verdicts = (
        legs.filter(pl.col("sailed").fill_nan(None) > _UNDER_WAY_KN)  # NaN with no positions
        .group_by("source")
        .agg(ratio.median(), differs=(pl.len() >= _LEAST_LEGS) & (off >= share))
    )
    for n, times, _ in verdicts.filter("differs").sort("source").iter_rows():
        question = AmbiguityError(
            f"its speeds are {times:.2g} times the speed in knots between its positions, "
            "and its header names no unit.",
            "Give the unit with --speed-unit kn, m/s, km/h, mph or 0.1kn.",
            "speed_unit",
        )
        raise about(report.sources[n].place, question)
