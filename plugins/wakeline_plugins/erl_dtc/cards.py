"""What each group does, in a mariner's terms."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from wakeline.analysis import UNKNOWN, Flags, Floats, Ints, members_of, runs_of, summarise
from wakeline.geo import NAUTICAL_MILE_M, distance_m
from wakeline_plugins.erl_dtc.series import MAX_FIXES, Series

SPEED_STEP_KN, _SPEED_BINS = 0.5, 100
COURSE_STEP_DEG, _COURSE_BINS = 15, 24
_STOPPED_BINS = 1
TYPICAL = 3
_TURNING = ((30, "steady"), (90, "turning"), (np.inf, "winding"))


def profile(series: Series, _embeddings: Floats) -> pl.DataFrame:
    """For each series: its fixes by speed and by course, its turning and its range."""

    def counted(bins: Floats, count: int, wanted: Flags | slice) -> Ints:
        cells = (series.owner * count + bins.astype(np.int64))[wanted]
        fixes = np.bincount(cells, minlength=len(series) * count)
        return fixes.reshape(-1, count).astype(np.min_scalar_type(MAX_FIXES))

    speed = np.clip(series.speed_kn // SPEED_STEP_KN, 0, _SPEED_BINS - 1)
    course = np.rint(series.course_deg / COURSE_STEP_DEG) % _COURSE_BINS
    first = series.offsets[:-1]
    reach_m = distance_m(series.points, series.points[first][series.owner])
    sailed_nm = series.total(series.leg_m) / NAUTICAL_MILE_M
    return pl.DataFrame(
        {
            "speeds": counted(speed, _SPEED_BINS, slice(None)),
            "courses": counted(course, _COURSE_BINS, speed >= _STOPPED_BINS),
            "turning": series.total(series.turn_deg) / np.maximum(sailed_nm, 0.1),
            "range_nm": np.maximum.reduceat(reach_m, first) / NAUTICAL_MILE_M,
        }
    )


@dataclass(frozen=True, eq=False)
class Group:
    cluster: int
    spans: pl.DataFrame
    """Its spans with their profiles, the most typical first."""

    @cached_property
    def speeds(self) -> Floats:
        """The share of its fixes under way that is in each speed bin."""
        counts = self.spans["speeds"].to_numpy().sum(axis=0)
        counts[:_STOPPED_BINS] = 0
        return np.asarray(counts / max(counts.sum(), 1))

    @cached_property
    def courses(self) -> Floats:
        counts = self.spans["courses"].to_numpy().sum(axis=0)
        return np.asarray(counts / max(counts.sum(), 1))

    def speed_kn(self, quantile: float) -> float:
        edges = np.arange(1, _SPEED_BINS + 1) * SPEED_STEP_KN
        found = np.interp(quantile, np.cumsum(self.speeds), edges, right=0)
        return round(float(found), 1)

    def card(self) -> dict[str, object]:
        counts = self.spans["speeds"].to_numpy()
        turning, range_nm = self.spans.select("turning", "range_nm").median().row(0)
        low, usual, high = map(self.speed_kn, (0.1, 0.5, 0.9))
        course = next(words for limit, words in _TURNING if turning < limit)
        return {
            "cluster": self.cluster,
            "name": f"Group {self.cluster + 1}: {usual:g} kn, {course}",
            "speed": f"{usual:g} kn, mostly {low:.0f} to {high:.0f}",
            "stopped_pct": round(100 * counts[:, :_STOPPED_BINS].sum() / counts.sum()),
            "turning": f"{turning:.0f}° a mile",
            "range_nm": round(range_nm, 1),
            "typical_trips": ", ".join(map(str, self.spans["trip"].head(TYPICAL))),
        }


def groups_of(spans: pl.DataFrame) -> list[Group]:
    """`spans` has `cluster`, `distance` and the profiles."""
    clusters = spans["cluster"].to_numpy()
    order = np.argsort(spans["distance"].to_numpy(), kind="stable")
    members = members_of(clusters, clusters.max() + 1, order)
    return [Group(cluster, spans[rows]) for cluster, rows in enumerate(members) if len(rows)]


def cards(groups: list[Group], trips: pl.DataFrame, clusters: Ints, spans: Ints) -> pl.DataFrame:
    """A row for each group. `clusters` and `spans` are those of the trips."""
    if "label" in trips.columns and (trips["ship_type"] == UNKNOWN).all():
        trips = trips.with_columns(ship_type=pl.col("label").fill_null(UNKNOWN))
    # Types are counted by span, or one ferry's many crossings would hide ten tugs.
    firsts = runs_of(spans)[:-1]
    types = summarise(trips[firsts], clusters[firsts])
    return (
        pl.DataFrame([group.card() for group in groups])
        .join(summarise(trips, clusters).select("cluster", "trips", "vessels"), on="cluster")
        .join(types.select("cluster", declared_types="ship_types"), on="cluster")
        .select(
            *("cluster", "name", "trips", "vessels", "speed", "stopped_pct", "turning"),
            *("range_nm", "declared_types", "typical_trips"),
        )
        .sort("cluster")
    )
