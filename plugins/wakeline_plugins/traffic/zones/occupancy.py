"""How many vessels are in each zone over time."""

from datetime import UTC, datetime
from math import floor

import numpy as np
import polars as pl

from wakeline import WakelineError
from wakeline.analysis import Floats, timed
from wakeline.plugin import Chart

_STEPS_MIN = (1, 5, 15, 60, 180, 360, 1440, 7 * 1440, 28 * 1440, 364 * 1440)
_USUAL_STEPS, _USUAL_ROWS = 400, 200_000
_MAX_ROWS = 5_000_000
_CHARTED_ZONES = 6


def choose_steps(period_s: tuple[float, float], zones: int, step_min: float | None) -> Floats:
    """The times that part the steps. By default the finest round step that keeps it short."""
    first, last = period_s
    most = max(min(_USUAL_STEPS, _USUAL_ROWS // max(zones, 1)), 1)
    fitting = next((s for s in _STEPS_MIN if last - first <= most * s * 60), _STEPS_MIN[-1])
    step_s = 60.0 * (step_min or fitting)
    low, high = floor(first / step_s), floor(last / step_s) + 1
    if (high - low) * max(zones, 1) > _MAX_ROWS:
        raise WakelineError(
            f"Steps of {step_s / 60:g} min would give over {_MAX_ROWS:,} rows of occupancy. "
            f"Leave the step out, or try {fitting} min."
        )
    return np.arange(low, high + 1) * step_s


def occupancy_of(
    visits: pl.DataFrame, steps: Floats, period_s: tuple[float, float]
) -> pl.DataFrame:
    """For each visited zone and step: the mean number of vessels present, and the most at once."""
    # The first and the last step reach beyond the data, which says nothing of that time.
    covered = np.clip(steps, *period_s)
    count, shapes, means, peaks = len(steps) - 1, [], [np.empty(0)], [np.empty(0, np.int64)]
    for (shape,), rows in visits.sort("shape").group_by("shape", maintain_order=True):
        times = np.concatenate((rows["start"], rows["end"], covered))
        change = np.repeat([1, -1, 0], [rows.height, rows.height, len(covered)])
        order = np.argsort(times, kind="stable")
        times, present = times[order], np.cumsum(change[order])[:-1]
        step, lasts = (
            (np.searchsorted(steps, times[:-1], "right") - 1).clip(0, count - 1),
            np.diff(times),
        )
        peak = np.zeros(count, np.int64)
        np.maximum.at(peak, step[lasts > 0], present[lasts > 0])
        shapes.append(shape)
        means.append(np.bincount(step, present * lasts, count) / np.maximum(np.diff(covered), 1e-9))
        peaks.append(peak)
    return pl.DataFrame(
        {
            "shape": np.repeat(np.array(shapes, np.int64), count),
            "time": np.tile(steps[:-1], len(shapes)),
            "mean_vessels": np.concatenate(means).round(3),
            "most_vessels": np.concatenate(peaks),
        }
    ).with_columns(timed("time"))


def occupancy_chart(occupancy: pl.DataFrame, steps: Floats) -> Chart:
    """The zones that hold the most, against the hours or days since the first midnight."""
    midnight = datetime.fromtimestamp(steps[0] // 86_400 * 86_400, UTC)
    unit, unit_s = ("Days", 86_400) if steps[-1] - steps[0] > 3 * 86_400 else ("Hours", 3600)
    held = occupancy.group_by("zone", maintain_order=True).agg(pl.col("mean_vessels").sum())
    fullest = held.sort("mean_vessels", descending=True, maintain_order=True).head(_CHARTED_ZONES)
    middle_s = (pl.col("time") - midnight).dt.total_seconds() + (steps[1] - steps[0]) / 2
    rows = occupancy.join(fullest, on="zone", how="semi", maintain_order="left")
    return Chart(
        "occupancy",
        "Occupancy"
        + (f" of the {_CHARTED_ZONES} fullest zones" if held.height > _CHARTED_ZONES else ""),
        "line",
        rows.with_columns(since=middle_s / unit_s),
        x="since",
        y="mean_vessels",
        x_title=f"{unit} from {midnight:%Y-%m-%d %H:%M} UTC",
        y_title="Vessels present, on average",
        series="zone",
    )
