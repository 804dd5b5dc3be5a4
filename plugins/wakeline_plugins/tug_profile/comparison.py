"""The paper's comparisons: of clusterings (table 6), of selections, and of thresholds."""

import time
from contextlib import suppress
from itertools import combinations, product

import numpy as np
import polars as pl
import polars.selectors as cs
from scipy.stats import t as student

from wakeline import Fleet, WakelineError
from wakeline.analysis import Ints
from wakeline.plugin import Context, Table
from wakeline_plugins.tug_profile.components import reduce
from wakeline_plugins.tug_profile.conditions import ClusterScorer, distances_of
from wakeline_plugins.tug_profile.findings import Findings
from wakeline_plugins.tug_profile.kmeans import Partition, lloyd, plus_plus
from wakeline_plugins.tug_profile.parameters import Selection
from wakeline_plugins.tug_profile.reference_data import ReferenceData
from wakeline_plugins.tug_profile.segments import cut_fleet
from wakeline_plugins.tug_profile.synthesis import synthesise
from wakeline_plugins.tug_profile.validation import ProfileStatistics, judge
from wakeline_plugins.tug_profile.woa import woa_kmeans

_METHODS = ("K-means", "K-means++", "WOA-K-means++")
_SELECTIONS: dict[Selection, str] = {
    "search": "Searched pieces, ordered by the HMM",
    "nearest": "Nearest segments, ordered by the HMM",
    "random": "Random splicing",
}
_THRESHOLDS = {
    "idle_kn": "Stop speed (kn)",
    "stop_s": "Stop length (s)",
    "split_s": "Parting stop (s)",
}
_MAX_PAIRED = 30


def compare(fleet: Fleet, found: Findings, context: Context) -> list[Table]:
    with context.stage("Comparing the clusterings", 0, 0.15):
        clusterings = _clusterings(found, context)
    with context.stage("Comparing the selections", 0.15, 0.9):
        selections = _selections(found, context)
    with context.stage("Moving the thresholds", 0.9, 1):
        return [clusterings, selections, _thresholds(fleet, found, context)]


def _clusterings(found: Findings, context: Context) -> Table:
    points, k, params = found.components.points, found.conditions.k, found.params

    def attempt(job: tuple[int, int]) -> tuple[Partition, dict[str, float]]:
        random, began = np.random.default_rng([context.seed, *job]), time.perf_counter()
        if _METHODS[job[0]] == "K-means":
            partition = lloyd(points, random.choice(points, k, replace=False))
        elif _METHODS[job[0]] == "K-means++":
            partition = lloyd(points, plus_plus(points, k, 1, random)[0])
        else:
            partition = woa_kmeans(points, k, params, random)
        return partition, {
            "time_s": time.perf_counter() - began,
            "iterations": partition.iterations,
            "distance_to_centre": float(distances_of(points, partition).mean()),
            **found.conditions.scorer.scores(partition),
        }

    rows = []
    for n, method in enumerate(_METHODS):
        runs = context.threads(attempt, [(n, run) for run in range(params.repeats)])
        pairs = combinations([partition.labels for partition, _ in runs[:_MAX_PAIRED]], 2)
        rows.append(
            pl.DataFrame([figures for _, figures in runs]).select(
                pl.lit(method).alias("method"),
                pl.col("sse").mean(),
                pl.col("sse").std().alias("sse_spread"),
                pl.lit(np.mean([jaccard(*pair) for pair in pairs])).alias("stability"),
                pl.col("silhouette", "calinski_harabasz", "davies_bouldin").mean(),
                pl.col("distance_to_centre", "iterations", "time_s").mean(),
            )
        )
    table = pl.concat(rows)
    gain = 1 - table["sse"][2] / max(table["sse"][1], 1e-12)
    note = (
        f"Means of {params.repeats} single runs with k = {k}. WOA's SSE is {abs(gain):.1%} "
        f"{'below' if gain >= 0 else 'above'} that of K-means++. Stability is the Jaccard "
        "similarity of two runs."
    )
    return Table(
        "clusterings", "Clusterings compared", table.with_columns(cs.float().round(3)), note
    )


def jaccard(first: Ints, second: Ints) -> float:
    """Of the pairs that either clustering puts together, the share that both do."""
    both, one, other = (
        float((counts * (counts - 1.0)).sum())
        for counts in map(np.bincount, (first * (second.max() + 1) + second, first, second))
    )
    return both / (one + other - both)


def _selections(found: Findings, context: Context) -> Table:
    source, params = found.source, found.params

    def scores(repeat: int) -> list[float]:
        random = np.random.default_rng([context.seed, repeat])
        sample = source.take(np.sort(random.integers(len(source), size=len(source))))
        target = ProfileStatistics.of_source(sample, found.limits.limit_ms2)

        def working(fraction: float, text: str) -> None:
            context.progress((repeat + fraction) / params.repeats)

        profiles = (
            synthesise(sample, target, found.chain, selection, params, random, working)
            for selection in _SELECTIONS
        )
        return [judge(profile.speed_kn, target).score for profile in profiles]

    each = np.array(context.threads(scores, range(params.repeats)))
    gains = each[:, :-1] - each[:, -1:]
    error = np.maximum(gains.std(axis=0, ddof=1) / np.sqrt(len(gains)), 1e-12)
    p_values = 2 * student.sf(np.abs(gains.mean(axis=0)) / error, len(gains) - 1)
    rows = pl.DataFrame(
        {
            "selection": list(_SELECTIONS.values()),
            "score": each.mean(axis=0).round(2),
            "spread": each.std(axis=0, ddof=1).round(2),
            "gain_over_random": [*gains.mean(axis=0).round(2), None],
            "p_value": [*(float(f"{p:.2g}") for p in p_values), None],
        }
    )
    note = (
        f"Over {params.repeats} bootstrap samples of the segments, with the conditions and the "
        "HMM as found. The p-value is that of a paired t-test against random splicing."
    )
    return Table("selections", "Selections compared", rows, note)


def _thresholds(fleet: Fleet, found: Findings, context: Context) -> Table:
    rows = [{"threshold": "As run", "value": None, **_figures(found.source, found, context.seed)}]
    changes = list(product(_THRESHOLDS, (0.8, 1.2)))
    for n, (name, factor) in enumerate(changes):
        value = factor * getattr(found.params, name)
        params = found.params.model_copy(update={name: value, "k": found.conditions.k})
        rows.append({"threshold": _THRESHOLDS[name], "value": round(value, 4)})
        step = context.stage("Cutting the record anew", n / len(changes), (n + 1) / len(changes))
        with step, suppress(WakelineError):  # too few segments are left, which a blank row shows
            cut = cut_fleet(fleet, found.tracks, params, found.limits, None, context)
            rows[-1] |= _figures(cut.source, found, context.seed)
    note = "Each moved by 20%. The score is this run's profile against the record as cut anew."
    return Table("thresholds", "Thresholds moved", pl.DataFrame(rows), note)


def _figures(source: ReferenceData, found: Findings, seed: int) -> dict[str, object]:
    points = reduce(source, found.params.variance_pct).points
    partition = woa_kmeans(points, found.conditions.k, found.params, np.random.default_rng(seed))
    target = ProfileStatistics.of_source(source, found.limits.limit_ms2)
    return {
        "segments": len(source),
        "change_pct": round(100 * (len(source) / len(found.source) - 1), 1),
        "mean_length_s": round(float(source.seconds.mean())),
        "mean_speed_kn": round(float(source.speed_kn.mean()), 2),
        "silhouette": round(
            float(ClusterScorer(points, seed).silhouettes(partition.labels).mean()), 3
        ),
        "score": round(judge(found.profile.speed_kn, target).score, 2),
    }
