"""Dates that a file's other dates show to be wrong: stray ones, and a GPS's week rollover."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from wakeline.arrays import Ints
from wakeline.clean.validation import is_timed
from wakeline.tracks.model import TIME
from wakeline.tracks.report import ImportReport, InputFile

DAY_US = 86_400 * 10**6
ROLLOVER_DAYS = 1024 * 7
STRAY = "date far from the file's others"

_MIN_ROWS = 10
_STRAY_SHARE = 0.001
_MARGIN_DAYS = 30


def rows_by_day(rows: pl.DataFrame) -> Counter[int]:
    """Days are counted from 1970."""
    days = rows.select(pl.col("time").filter(is_timed()).to_physical() // DAY_US).to_series()
    if days.is_empty():
        return Counter()
    first = int(days.to_numpy().min())
    counts = np.bincount(days.to_numpy() - first)
    return Counter({first + int(day): int(counts[day]) for day in np.flatnonzero(counts)})


def with_days(source: InputFile, rows: Counter[int]) -> InputFile:
    """The source, with what must be done about its dates."""
    days = np.array(sorted(rows))
    if len(days) < 2:
        return source
    counts = np.array([rows[day] for day in days])
    late = days[np.diff(days).argmax() + 1]
    is_early = days < late
    moved = days[is_early] + ROLLOVER_DAYS
    if np.isin(moved, np.add.outer([-1, 0, 1], days[~is_early])).any():
        source = replace(source, rollover_day=int(late))
        days = days + ROLLOVER_DAYS * is_early
    if (total := counts.sum()) < _MIN_ROWS:
        return source
    order, strays = np.argsort(days), max(_STRAY_SHARE * total, min(2, total // _MIN_ROWS))
    passed = counts[order].cumsum()
    first, last = days[order][[np.argmax(passed > strays), np.argmax(passed >= total - strays)]]
    margin = max(last - first, _MARGIN_DAYS)
    if days.min() < first - margin or days.max() > last + margin:
        return replace(source, sound_days=[int(first - margin), int(last + margin)])
    return source


def repair_dates(rows: pl.DataFrame, sources: Sequence[InputFile], report: ImportReport) -> Ints:
    """Undoes each rollover in place, and returns the rows with stray dates."""
    if not any(source.rollover_day or source.sound_days for source in sources):
        return np.zeros(0, np.int64)
    limits = [(s.rollover_day or 0, *(s.sound_days or (0, np.inf))) for s in sources]
    rollover, first, last = np.array(limits).T
    source, time = rows["source"].to_numpy(), rows["time"].to_physical().to_numpy()
    rolled = time // DAY_US < rollover[source]
    time = time + rolled * ROLLOVER_DAYS * DAY_US
    rows.replace_column(rows.get_column_index("time"), pl.Series("time", time).cast(TIME))
    report.repaired["date 1,024 weeks behind, after a GPS's rollover"] += int(rolled.sum())
    return np.flatnonzero((time // DAY_US < first[source]) | (time // DAY_US > last[source]))
