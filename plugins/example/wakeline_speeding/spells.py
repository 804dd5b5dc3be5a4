"""The algorithm. It goes through the fleet a part at a time, so it suits data of any size."""

import polars as pl

from wakeline import Fleet, Tracks
from wakeline.plugin import Chart, Context, Result, Table, VectorLayer
from wakeline_speeding import Settings

_SILENCE_S = 600  # nobody knows how fast a vessel went in a longer one


def spells_in(tracks: Tracks, limit_kn: float) -> pl.DataFrame:
    """Each unbroken run of fixes over the limit, as a span: `track`, `start` and `end`."""
    over = (pl.col("sog") > limit_kn).fill_null(False)
    silent = (pl.col("time").diff().dt.total_seconds() > _SILENCE_S).fill_null(False)
    return (
        tracks.fixes.with_columns(spell=(~over | silent).cum_sum())
        .filter(over)
        .group_by("track", "spell", maintain_order=True)
        .agg(start=pl.col("time").min(), end=pl.col("time").max(), top_kn=pl.col("sog").max())
        .drop("spell")
    )


def run(fleet: Fleet, params: Settings, context: Context) -> Result:
    spells = pl.concat(context.map_parts(spells_in, fleet, limit_kn=params.limit_kn))
    spells = (
        spells.with_columns(duration_s=(pl.col("end") - pl.col("start")).dt.total_seconds())
        .filter(pl.col("duration_s") >= params.least_s)
        .join(fleet.tracks.select("track", "vessel", "name"), "track", maintain_order="left")
        .select("vessel", "name", pl.col("top_kn").round(1), "duration_s", "track", "start", "end")
        .sort("top_kn", descending=True, maintain_order=True)
    )
    about = pl.format("{}: up to {} kn", pl.coalesce("name", "vessel"), "top_kn")
    hours = spells.group_by(hour=pl.col("start").dt.hour()).len("spells").sort("hour")
    vessels = spells["vessel"].n_unique()
    return Result(
        summary=f"Spells over {params.limit_kn:g} kn: {spells.height:,}. Vessels: {vessels:,}.",
        metrics={"spells": spells.height, "vessels": vessels},
        tables=[Table("spells", "Spells over the limit", spells, "The fastest come first.")],
        layers=[
            VectorLayer(
                "spells", "Over the limit", spells.with_columns(about=about), "alert", label="about"
            )
        ],
        charts=[
            Chart(
                "hours", "When they began", "bar", hours, "hour", "spells", "Hour (UTC)", "Spells"
            )
        ],
    )
