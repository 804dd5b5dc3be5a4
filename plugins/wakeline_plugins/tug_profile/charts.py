"""The result's charts."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import polars as pl

from wakeline.analysis import SPAN, Floats, heading, runs_of
from wakeline.plugin import Chart, Panels
from wakeline_plugins.tug_profile.energy import BOUNDS
from wakeline_plugins.tug_profile.features import FEATURES
from wakeline_plugins.tug_profile.filters import acceleration
from wakeline_plugins.tug_profile.findings import Findings

_MAX_POINTS = 10_000
_SPEED, _ACCEL = "Speed (kn)", "Acceleration (m/s²)"
_NUMBERED = [f"{title} ({n})" for n, title in enumerate(FEATURES.values(), 1)]


def all_charts(
    found: Findings, tables: Mapping[str, pl.DataFrame], seed: int
) -> list[Chart | Panels]:
    random = np.random.default_rng(seed)
    errors = ("error_pct", "feature", "Error against the record (%)")
    return [
        _profile(found, tables["profile"], random),
        _distributions(found),
        Chart("feature_errors", "The 13 features' errors", "bar", tables["features"], *errors),
        *([_energy(tables["profile_energy"])] if found.engine else []),
        _transitions(found),
        _scatter(found, random),
        _clustering(found),
        _choice_of_k(tables["k"]),
        _components(found),
        _correlation(found),
    ]


def _cells(values: Floats, rows: Sequence[object], columns: Sequence[object]) -> pl.DataFrame:
    """A matrix as `row`, `column` and `value`."""
    cells = pl.DataFrame({"row": rows}).join(
        pl.DataFrame({"column": columns}), how="cross", maintain_order="left_right"
    )
    return cells.with_columns(value=values.ravel().round(6))


def _profile(found: Findings, profile: pl.DataFrame, random: np.random.Generator) -> Panels:
    real, origin = _real_stretch(found, random)
    ours = profile.rename({"condition": "cluster"})
    step = len(ours) // _MAX_POINTS + 1
    sides = [
        (name, title, rows.gather_every(step).with_columns(time_min=pl.col("time_s") / 60))
        for name, title, rows in (("typical", "The profile", ours), ("real", origin, real))
    ]
    trace = partial(Chart, kind="trace", x="time_min", x_title="Time (min)", series="cluster")
    speeds = [
        trace(f"{name}_speed", title, rows=rows, y="speed_kn", y_title=_SPEED)
        for name, title, rows in sides
    ]
    accelerations = [
        trace(f"{name}_accel", "", rows=rows, y="accel_ms2", y_title=_ACCEL)
        for name, _, rows in sides
    ]
    return Panels("profile", "The typical profile, beside real data", speeds + accelerations)


def _real_stretch(found: Findings, random: np.random.Generator) -> tuple[pl.DataFrame, str]:
    """As long as the profile, from a segment at random on, in one spell of data if any will do."""
    source, duration_s = found.source, found.params.duration_s
    spells = runs_of(source.spells)
    room = np.repeat(source.offsets[spells[1:]], np.diff(spells)) - source.offsets[:-1]
    first = random.choice(np.flatnonzero(room >= min(duration_s, room.max())))
    start = source.offsets[first]
    stop = start + min(duration_s, room[first])
    own = np.arange(first, np.searchsorted(source.offsets, stop))
    real = source.take(own)
    rows = pl.DataFrame(
        {
            "speed_kn": real.speed_kn,
            "accel_ms2": acceleration(real.speed_kn, real.offsets).round(6),
            "cluster": np.repeat(real.conditions + 1, real.seconds),
        }
    )
    vessel, time = real.segments.select("vessel", "start").row(0)
    title = f"{vessel[:24]} from {time:%Y-%m-%d %H:%M} UTC, less long stops"
    return rows.head(stop - start).with_row_index("time_s"), title


def _distributions(found: Findings) -> Panels:
    bins = found.target.bins
    speeds, accels = ((edges[1:] + edges[:-1]) / 2 for edges in (bins.speed_kn, bins.accel_ms2))
    histograms, maps = [], []
    for name, statistics in (("record", found.target), ("profile", found.verdict.statistics)):
        shares = 100 * statistics.shares()
        rows = pl.DataFrame({"speed_kn": speeds, "time_pct": shares.sum(axis=1)})
        axes = ("speed_kn", "time_pct", _SPEED, "Time (%)")
        histograms.append(Chart(f"{name}_speeds", f"The {name}", "bar", rows, *axes))
        rows = _cells(shares, speeds.tolist(), accels.tolist())
        rows.columns = ["speed_kn", "accel_ms2", "time_pct"]
        axes = ("speed_kn", "accel_ms2", _SPEED, _ACCEL)
        maps.append(Chart(f"{name}_map", "", "heatmap", rows, *axes, value="time_pct", log=True))
    return Panels("distributions", "Speeds and accelerations", histograms + maps)


def _energy(table: pl.DataFrame) -> Chart:
    rows = pl.concat(
        table.select("condition", estimate=pl.lit(f"{b.title()} estimate"), kg=f"{b}_fuel_kg")
        for b in BOUNDS
    )
    if table["low_fuel_kg"].equals(table["high_fuel_kg"]):
        rows = rows.head(table.height)
    title = "The profile's fuel"
    return Chart("fuel", title, "bar", rows, "kg", "condition", "Fuel (kg)", series="estimate")


def _transitions(found: Findings) -> Chart:
    codes = [f"C{c + 1}" for c in range(found.conditions.k)]
    rows = _cells(found.chain.transitions, found.names.to_list(), codes)
    rows.columns = ["from", "to", "probability"]
    title = "Which condition follows which"
    return Chart(
        "transitions", title, "heatmap", rows, "to", "from", "To", "From", value="probability"
    )


def _scatter(found: Findings, random: np.random.Generator) -> Chart:
    scores, explained = found.components.scores, found.components.explained
    rows = found.source.segments.select("cluster", "vessel", *SPAN).with_row_index("segment", 1)
    rows = rows.with_columns(pc1=scores[:, 0].round(4), pc2=scores[:, 1].round(4))
    rows = rows[np.sort(random.permutation(len(rows))[:_MAX_POINTS])]
    x, y = (f"Component {n + 1} ({explained[n]:.0%} of the variance)" for n in range(2))
    title = "The segments on the first two components"
    return Chart("scatter", title, "scatter", rows, "pc1", "pc2", x, y, series="cluster")


def _clustering(found: Findings) -> Panels:
    scorer, partition = found.conditions.scorer, found.conditions.partition
    curve = pl.DataFrame({"sse": partition.convergence}).with_row_index("iteration")
    each = pl.DataFrame(
        {
            "cluster": partition.labels[scorer.sample] + 1,
            "silhouette": scorer.silhouettes(partition.labels).round(4),
        }
    )
    each = each.sort("cluster", -pl.col("silhouette")).with_row_index("rank", 1)
    axes = ("rank", "silhouette", "Segments", "Silhouette")
    charts = [
        Chart(
            "convergence", "The best whale", "line", curve, "iteration", "sse", "Iteration", "SSE"
        ),
        Chart("silhouettes", "Each segment", "trace", each, *axes, series="cluster"),
    ]
    return Panels("clustering", "WOA's convergence, and the silhouettes", charts)


def _choice_of_k(rows: pl.DataFrame) -> Panels:
    advice = {
        "sse": "Look for the elbow",
        "silhouette": "Higher is better",
        "calinski_harabasz": "Higher is better",
        "davies_bouldin": "Lower is better",
    }
    charts = [
        Chart(f"k_{name}", title, "line", rows, "k", name, "Conditions", heading(name))
        for name, title in advice.items()
    ]
    return Panels("k", "Choosing the number of conditions", charts)


def _components(found: Findings) -> Panels:
    components = found.components
    scree = pl.DataFrame({"variance_pct": 100 * components.explained}).with_row_index(
        "component", 1
    )
    kept = f"{components.kept} kept, with {components.explained[: components.kept].sum():.0%}"
    names = [f"PC{n + 1}" for n in range(components.kept)]
    loadings = _cells(components.loadings[:, : components.kept], list(FEATURES.values()), names)
    loadings.columns = ["feature", "component", "loading"]
    axes = ("component", "variance_pct", "Component", "Variance (%)")
    charts = [
        Chart("scree", f"Scree: {kept}", "bar", scree, *axes),
        Chart("loadings", "Loadings", "heatmap", loadings, "component", "feature", value="loading"),
    ]
    return Panels("components", "Principal components", charts)


def _correlation(found: Findings) -> Chart:
    rows = _cells(found.components.correlation, _NUMBERED, range(1, len(FEATURES) + 1))
    rows.columns = ["feature", "other", "correlation"]
    title = "Correlation of the features"
    return Chart("correlation", title, "heatmap", rows, "other", "feature", value="correlation")
