"""How often the answers match the declared types, and whether the confidence can be believed."""

import polars as pl

from wakeline.plugin import Chart, Table

_RIGHT = pl.col("predicted") == pl.col("declared")


def checkable(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.filter(pl.col("judged") & pl.col("declared").is_not_null())


def metrics_of(spans: pl.DataFrame, vessels: pl.DataFrame) -> dict[str, float]:
    """An answer of "unknown" counts as wrong."""
    bands = _bands(spans)
    gap = (pl.col("confidence") - pl.col("right")).abs() * pl.col("answers") / spans.height
    return {
        "accuracy": spans.select(_RIGHT.mean()).item(),
        "balanced_accuracy": _by_type(spans).select(pl.col("found").mean()).item(),
        "vessel_accuracy": vessels.select(_RIGHT.mean()).item(),
        "calibration_error": bands.select(gap.sum()).item(),
    }


def type_table(spans: pl.DataFrame, noun: str) -> Table:
    answers = spans.group_by(declared="predicted").agg(right=_RIGHT.mean())
    rows = _by_type(spans).join(answers, on="declared", how="left", maintain_order="left")
    rows = rows.select(
        pl.col("declared").alias("type"),
        "vessels",
        (pl.col("found", "right") * 100).round().cast(pl.Int64).name.suffix("_pct"),
    )
    note = f"Found: of the type's {noun}s, those named so. Right: of those named so, the true ones."
    return Table("accuracy", "Accuracy by type", rows, note)


def charts_of(spans: pl.DataFrame, noun: str) -> list[Chart]:
    counts = spans.group_by("declared", "predicted").len()
    grid = counts.select(pl.col("declared").unique().sort()).join(
        counts.select(pl.col("predicted").unique().sort()), how="cross"
    )
    share = 100 * pl.col("len").fill_null(0) / pl.col("len").sum().over("declared")
    confusion = grid.join(counts, on=grid.columns, how="left").sort(grid.columns)
    bands = _bands(spans).with_columns(line=pl.lit("measured"))
    ideal = pl.DataFrame({"confidence": [0.0, 1.0], "right": [0.0, 1.0], "line": "ideal"})
    return [
        Chart(
            "confusion",
            f"What each declared type's {noun}s were named (%)",
            "heatmap",
            confusion.select("declared", "predicted", percent=share.round(1)),
            x="predicted",
            y="declared",
            x_title="Named (a row for each declared type)",
            value="percent",
        ),
        Chart(
            "calibration",
            "Can the confidence be believed?",
            "line",
            pl.concat([bands, ideal], how="diagonal"),
            x="confidence",
            y="right",
            x_title="Confidence",
            y_title="Share of the answers that are right",
            series="line",
        ),
    ]


def _by_type(spans: pl.DataFrame) -> pl.DataFrame:
    figures = {"vessels": pl.col("vessel").n_unique(), "found": _RIGHT.mean()}
    return spans.group_by("declared").agg(**figures).sort("declared")


def _bands(spans: pl.DataFrame) -> pl.DataFrame:
    """The answers that name a type, in ten bands of equal size by their confidence."""
    named = spans.filter(pl.col("cluster") >= 0).sort("confidence", maintain_order=True)
    bands = named.group_by(band=pl.int_range(pl.len()) * 10 // pl.len(), maintain_order=True)
    figures = bands.agg(pl.col("confidence").mean(), right=_RIGHT.mean(), answers=pl.len())
    return figures.drop("band")
