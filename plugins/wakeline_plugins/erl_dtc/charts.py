"""The charts of the groups and of the training."""

import numpy as np
import polars as pl

from wakeline.analysis import SPAN, Floats
from wakeline.plugin import Chart
from wakeline_plugins.erl_dtc.cards import COURSE_STEP_DEG, SPEED_STEP_KN, Group


def embedding_chart(spans: pl.DataFrame, places: Floats, noun: str) -> Chart:
    rows = spans.select("cluster", "vessel", *SPAN, *(["trip"] if noun == "trip" else []))
    return Chart(
        "embedding",
        f"The embedding: {noun}s that behave alike lie close",
        "scatter",
        rows.with_columns(x=places[:, 0].round(3), y=places[:, 1].round(3)).sort("cluster"),
        x="x",
        y="y",
        x_title="t-SNE axes, which have no unit",
        series="cluster",
    )


def speed_chart(groups: list[Group]) -> Chart:
    bins = int(max(group.speed_kn(0.995) for group in groups) / SPEED_STEP_KN) + 1
    shares = [group.speeds[:bins] for group in groups]
    speeds = (np.arange(len(shares[0])) + 0.5) * SPEED_STEP_KN
    rows = _by_group(groups, "speed_kn", speeds, shares).with_columns(zero=0.0)
    return Chart(
        "speeds",
        "Speeds under way",
        "line",
        rows,
        x="speed_kn",
        y="fixes_pct",
        x_title="Speed (kn)",
        y_title="Share of the group's fixes (%)",
        series="cluster",
        low="zero",
        high="fixes_pct",
    )


def course_chart(groups: list[Group]) -> Chart:
    bearings = np.arange(0.0, 360, COURSE_STEP_DEG)
    rows = _by_group(groups, "course_deg", bearings, [group.courses for group in groups])
    return Chart(
        "courses", "Courses under way", "rose", rows, "course_deg", "fixes_pct", series="cluster"
    )


def _by_group(groups: list[Group], name: str, bins: Floats, shares: list[Floats]) -> pl.DataFrame:
    return pl.concat(
        pl.DataFrame({"cluster": group.cluster, name: bins, "fixes_pct": (100 * share).round(2)})
        for group, share in zip(groups, shares, strict=True)
    )


def loss_chart(history: list[tuple[str, int, float]]) -> Chart:
    rows = pl.DataFrame(history, ["stage", "epoch", "loss"], orient="row")
    return Chart("loss", "Training loss", "line", rows, "epoch", "loss", "Epoch", "Loss", "stage")


def elbow_chart(spread: Floats, k: int) -> Chart:
    rows = pl.DataFrame({"k": [str(n + 1) for n in range(len(spread))], "spread": spread})
    title = f"The number of groups: the elbow is at {k}"
    return Chart("elbow", title, "line", rows, "k", "spread", "Groups", "Spread within the groups")
