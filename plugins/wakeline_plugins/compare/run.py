"""One run of `compare`: the traffic of each feature on both sides, and what changed."""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import polars as pl
from scipy.stats import binom

from wakeline import Filter, Fleet, Result, WakelineError
from wakeline.analysis import match_shapes, members_of_layer, with_lines
from wakeline.geo import shapes_of
from wakeline.plugin import Context, Table, VectorLayer
from wakeline_plugins.compare import CompareParameters

NEW, BUSIER, QUIETER, GONE, SAME = CHANGES = ("new", "busier", "quieter", "gone", "about the same")
_MAX_CHANCE = 0.05
_MIN_RATIO = 1.2
_DAY_S = 86_400
_before, _after, _change = pl.col("before"), pl.col("after"), pl.col("change")


@dataclass(frozen=True, eq=False)
class _Features:
    """The routes, or the zones, of one run."""

    title: str
    rows: pl.DataFrame
    """`name`, and a `geometry` if they have one."""
    members: pl.DataFrame
    """The `start` of each trip or visit, with the row of its `feature`."""
    counted: str
    directed: bool = False

    def counts(self, *tests: pl.Expr) -> pl.Series:
        features = self.members.filter(True, *tests)["feature"].to_numpy()
        return pl.Series(np.bincount(features, minlength=self.rows.height))


def run(fleet: Fleet, params: CompareParameters, context: Context) -> Result:
    before: Result = params.before
    if params.after and params.split:
        raise WakelineError("Give either a second run with `after`, or a time with `split`.")
    first, last = before.source().period_s
    ours = _features_of(before)
    if after := params.after:
        if after.record.algorithm != before.record.algorithm:
            raise WakelineError(
                f"'{before.record.title}' and '{after.record.title}' are different analyses. "
                "Compare two runs of one."
            )
        theirs = _features_of(after)
        days = _days(before, first, last), _days(after, *after.source().period_s)
        sides = _called(before, "the first run", days[0]), _called(after, "the second run", days[1])
        counts = {name: _of_runs(ours[name], theirs[name]) for name in ours if name in theirs}
    else:
        split = _split_time(params.split, first, last)
        days = _days(before, first, split.timestamp()), _days(before, split.timestamp(), last)
        when = f"{split:%Y-%m-%d %H:%M} UTC"
        sides = f"the {days[0]:.1f} days before {when}", f"the {days[1]:.1f} days after"
        counts = {
            name: one.rows.with_columns(
                before=one.counts(pl.col("start") < split),
                after=one.counts(pl.col("start") >= split),
            )
            for name, one in ours.items()
        }
    changes = {name: _judged(rows, *days) for name, rows in counts.items()}
    every = pl.concat(
        rows.select(pl.lit(ours[name].title).alias("layer"), pl.exclude("geometry"))
        for name, rows in changes.items()
    )
    opening = f"This compares {sides[0]} with {sides[1]}."
    note = (
        f"{opening} Busier and quieter mean a change of a fifth or more that chance is unlikely "
        "to explain."
    )
    about = pl.format(
        "{}: {}. {} a day before, and {} after.", "name", "change", "daily_before", "daily_after"
    )
    layers = [
        VectorLayer(
            f"{name}_changes",
            f"{ours[name].title}: changes",
            rows.with_columns(about=about).sort(_change != SAME, maintain_order=True),
            label="about",
            category="change",
            key="name",
            visible=not n,
        )
        for n, (name, rows) in enumerate(changes.items())
        if "geometry" in rows.columns
    ]
    return Result(
        summary="\n\n".join(
            [opening, *(_sentence(ours[name], rows) for name, rows in changes.items())]
        ),
        tables=[Table("changes", "Changes", every, note)],
        layers=layers[::-1],
    )


def _features_of(result: Result) -> dict[str, _Features]:
    """The layers that count their members, the last drawn first; or else the clusters."""
    found = {}
    for layer in reversed(result.layers):
        if isinstance(layer, VectorLayer) and layer.key and layer.members:
            members = members_of_layer(result, layer)
            if "geometry" not in layer.features.columns:
                (layer,) = with_lines([layer], result.source())
            rows = layer.features.select(
                pl.col(str(layer.key)).cast(pl.String).alias("name"), "geometry"
            )
            directed = "cluster" in layer.features.columns
            found[layer.name] = _Features(layer.title, rows, members, str(layer.members), directed)
    if not found and result.clustered is not None:
        clusters = result.named_clusters().with_row_index("feature")
        members = result.clustered.select("cluster", "start").join(clusters, on="cluster")
        title, counts = ("Kinds", result.members.name) if result.members else ("Clusters", "trips")
        found["clusters"] = _Features(title, clusters.select("name"), members, counts)
    if not found:
        raise WakelineError(
            f"'{result.record.title}' has no routes, zones, lines or clusters to count. "
            "Choose a run that has. If an older Wakeline made it, first run it again."
        )
    return found


def _of_runs(ours: _Features, theirs: _Features) -> pl.DataFrame:
    """A count is null where that run did not find the feature."""
    names = {name: n for n, name in enumerate(ours.rows["name"])}
    match = np.array([names.get(name, -1) for name in theirs.rows["name"]], int)
    if "geometry" in ours.rows.columns:
        new, old = shapes_of(theirs.rows), shapes_of(ours.rows)
        # One name is one feature where the shapes agree. The rest go by their shapes alone.
        for n in np.flatnonzero(match >= 0):
            if match_shapes(new[[n]], old[[match[n]]])[0] < 0:
                match[n] = -1
        free, rest = np.setdiff1d(np.arange(len(old)), match), np.flatnonzero(match < 0)
        match[rest] = np.append(free, -1)[match_shapes(new[rest], old[free], ours.directed)]
    counts = ours.counts()
    now = theirs.rows.with_columns(
        before=counts.gather(pl.Series(match).replace(-1, None)), after=theirs.counts()
    )
    gone = ours.rows.with_columns(before=counts).filter(~np.isin(np.arange(len(counts)), match))
    return pl.concat([now, gone], how="diagonal")


def _judged(rows: pl.DataFrame, days_before: float, days_after: float) -> pl.DataFrame:
    """With no change, each trip falls after with the same chance: that side's share of the days."""
    before, after = (rows[side].fill_null(0).to_numpy() for side in ("before", "after"))
    total, share = before + after, days_after / (days_before + days_after)
    chance = 2 * np.minimum(binom.cdf(after, total, share), binom.sf(after - 1, total, share))
    was, now = _before.fill_null(0) / days_before, _after.fill_null(0) / days_after
    is_clear = pl.lit(pl.Series(chance <= _MAX_CHANCE))
    change = (
        pl.when(_before.is_null() | is_clear & (_before == 0))
        .then(pl.lit(NEW))
        .when(_after.is_null() | is_clear & (_after == 0))
        .then(pl.lit(GONE))
        .when(is_clear & (now >= _MIN_RATIO * was))
        .then(pl.lit(BUSIER))
        .when(is_clear & (was >= _MIN_RATIO * now))
        .then(pl.lit(QUIETER))
        .otherwise(pl.lit(SAME))
    )
    rows = rows.select(
        "name",
        change.cast(pl.Enum(CHANGES)).alias("change"),
        was.round(1).alias("daily_before"),
        now.round(1).alias("daily_after"),
        pl.when(was > 0).then(100 * (now / was - 1)).round().alias("change_pct"),
        pl.col("before", "after").fill_null(0),
        pl.col("^geometry$"),
    )
    size = (pl.col("daily_after") - pl.col("daily_before")).abs()
    return rows.filter(_before + _after > 0).sort(_change == SAME, -size, maintain_order=True)


def _sentence(features: _Features, rows: pl.DataFrame) -> str:
    sizes = {word: rows.filter(change=word).height for word in CHANGES}
    listed = ", ".join(f"{size:,} {word}" for word, size in sizes.items() if size) or "none"
    if sizes[SAME] == rows.height:
        return f"{features.title}: {listed}."
    name, was, now = rows.select("name", "daily_before", "daily_after").row(0)
    return (
        f"{features.title}: {listed}. The largest change is {name}, "
        f"from {was:g} to {now:g} {features.counted} a day."
    )


def _split_time(text: str | None, first: float, last: float) -> datetime:
    start, end = (datetime.fromtimestamp(seconds, UTC) for seconds in (first, last))
    split = Filter(start=text).start if text else start + (end - start) / 2
    if not isinstance(split, datetime) or not start < split < end:
        raise WakelineError(
            f"The time of `split` must lie between {start:%Y-%m-%d %H:%M} "
            f"and {end:%Y-%m-%d %H:%M} UTC."
        )
    return split


def _days(result: Result, first: float, last: float) -> float:
    """The length of a period, less the whole days on which nothing was recorded."""
    trips = result.source().trips
    start, end = (np.sort(trips[name].dt.epoch("s").to_numpy()) for name in ("start", "end"))
    midnights = np.arange(np.ceil(first / _DAY_S), np.floor(last / _DAY_S)) * _DAY_S
    under_way = np.searchsorted(start, midnights + _DAY_S) - np.searchsorted(end, midnights)
    return float(max(last - first - _DAY_S * np.count_nonzero(under_way == 0), 1) / _DAY_S)


def _called(result: Result, otherwise: str, days: float) -> str:
    name = f"run {result.record.number}" if result.record.number else otherwise
    return f"{name} ({days:.1f} days)"
