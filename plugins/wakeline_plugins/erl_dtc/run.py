"""One run of ERL-DTC, from a fleet to a result."""

from dataclasses import replace

import numpy as np
import polars as pl
from scipy.spatial.distance import cdist
from sklearn.metrics import davies_bouldin_score

from wakeline import Fleet, WakelineError
from wakeline.analysis import SPAN, Floats, Ints, agreement, counted, silhouette
from wakeline.plugin import Chart, Context, Result, Table, VectorLayer
from wakeline_plugins.erl_dtc.cards import TYPICAL, Group, cards, groups_of, profile
from wakeline_plugins.erl_dtc.centres import assign
from wakeline_plugins.erl_dtc.charts import course_chart, embedding_chart, speed_chart
from wakeline_plugins.erl_dtc.device import device_name, torch_session
from wakeline_plugins.erl_dtc.grouping import Grouping, learn
from wakeline_plugins.erl_dtc.inference import check_room, encode
from wakeline_plugins.erl_dtc.parameters import ClusterParameters
from wakeline_plugins.erl_dtc.spans import Spans, find_spans, vessel_table

_MAX_SCORED, _MAX_PLOTTED = 2000, 20_000
_CARD_NOTE = (
    "Speeds are those under way. Turning and range, the farthest from the start, are those of the "
    "median {0}. Declared types are shares of the {0}s, and had no part in the grouping."
)
_VESSEL_NOTE = "A vessel's group is the one that holds most of its fixes; the share says how many."


def run(fleet: Fleet, params: ClusterParameters, context: Context) -> Result:
    ids = fleet.trips["trip"]
    row = ids.cast(pl.String).index_of(params.like) if params.like else None
    if params.like and row is None:
        raise WakelineError(f"There is no trip {params.like}. Take its id from trips.csv.")
    with torch_session(params, context.seed):
        result = _run(fleet, params, context)
    if row is None:
        return result
    similar = replace(result, fleet=fleet).similar_table(ids[row])
    return replace(result, tables=[similar, *result.tables])


def _run(fleet: Fleet, params: ClusterParameters, context: Context) -> Result:
    charts: list[Chart] = []
    if params.model:
        grouping = Grouping.load(params.model, context.device)
        if params.k not in (None, count := len(grouping.centres)):
            raise WakelineError(f"The model has {count} groups. Leave the number of groups out.")
        check_room(fleet, grouping.encoder.design, context)
        spans = find_spans(fleet, grouping.encoder.design)
    else:
        check_room(fleet, params, context)
        spans = find_spans(fleet, params)
        grouping, charts = learn(fleet, spans, params, context)
    with context.stage("Encoding the trips", 0 if params.model else 0.9, 0.98):
        encoded = encode(fleet, spans, grouping.encoder, profile, context)

    with context.stage("Describing the groups", 0.98, 1):
        embeddings, nearest = encoded.embeddings, assign(encoded.embeddings, grouping.centres)
        table = spans.table.hstack(encoded.described).with_columns(
            cluster=np.where(spans.judged, nearest, -1),
            nearest_cluster=nearest,
            distance=np.linalg.norm(embeddings - grouping.centres[nearest], axis=1).astype(float),
        )
        groups, table = groups_of(table), table.drop(encoded.described.columns)
        trips = table[spans.of_trip].select(
            fleet.trips["trip"],
            "cluster",
            "nearest_cluster",
            pl.col("distance").round(4),
            note=pl.when(~pl.col("judged")).then(pl.lit("too short")),
        )
        legend = cards(groups, fleet.trips, trips["cluster"].to_numpy(), spans.of_trip)
        shuffled = np.random.default_rng(context.seed).permutation(np.flatnonzero(spans.judged))
        scored, plotted = shuffled[:_MAX_SCORED], np.sort(shuffled[:_MAX_PLOTTED])
        counts = {"trips": trips.height, "groups": len(groups), "too_short": spans.short_trips}
        metrics = {**counts, **_compactness(embeddings[scored], nearest[scored])}
        if "label" in fleet.trips.columns:
            metrics |= agreement(fleet.trips["label"], nearest[spans.of_trip])
        places = grouping.layout.place(embeddings[plotted])

    design = grouping.encoder.design
    return Result(
        summary=_summary(fleet, spans, len(groups), params, context.device),
        metrics=metrics,
        parameters={**design.model_dump(), "k": len(grouping.centres), "device": context.device},
        trips=trips,
        clusters=legend.select("cluster", "name", group=pl.col("cluster") + 1),
        tables=[
            Table("clusters", "Groups", legend, _CARD_NOTE.format(spans.noun), "cards"),
            Table("vessels", "Vessels", _vessels(fleet, table, legend), _VESSEL_NOTE),
        ],
        layers=[_typical(fleet, groups, legend)],
        charts=[
            embedding_chart(table[plotted], places, spans.noun),
            speed_chart(groups),
            course_chart(groups),
            *charts,
        ],
        fix_values=encoded.attention,
        along=None if encoded.attention is None else "attention",
        vectors=encoded.vectors,
        model=grouping.to_model(),
    )


def _compactness(embeddings: Floats, clusters: Ints) -> dict[str, float]:
    """Equations 46 and 47."""
    if not 1 < len(np.unique(clusters)) < len(clusters):
        return {}
    return {
        "silhouette": silhouette(cdist(embeddings, embeddings), clusters) or 0.0,
        "davies_bouldin": davies_bouldin_score(embeddings, clusters),
    }


def _summary(
    fleet: Fleet, spans: Spans, groups: int, params: ClusterParameters, device: str
) -> str:
    grouped = fleet.trips.height - spans.short_trips
    falls = "trip falls" if grouped == 1 else "trips fall"
    how = "A saved model was applied" if params.model else "The model was trained"
    return (
        f"{grouped:,} {falls} into {counted(groups, 'group')} by behaviour."
        f"{spans.note()} {how} on {device_name(device)}."
    )


def _vessels(fleet: Fleet, table: pl.DataFrame, legend: pl.DataFrame) -> pl.DataFrame:
    shares = (
        table.filter("judged")
        .group_by("vessel", "cluster")
        .agg(pl.col("fixes").sum())
        .with_columns(share=pl.col("fixes") / pl.col("fixes").sum().over("vessel"))
        .sort("fixes", "cluster")
        .unique("vessel", keep="last")
        .join(legend.select("cluster", group="name"), on="cluster")
    )
    return (
        vessel_table(fleet)
        .join(shares, on="vessel", how="left", maintain_order="left")
        .select(
            *("vessel", "name", "ship_type", "group"),
            (100 * pl.col("share")).round().cast(pl.Int64).alias("share_pct"),
            *("trips", pl.col("cluster").fill_null(-1), *SPAN),
        )
    )


def _typical(fleet: Fleet, groups: list[Group], legend: pl.DataFrame) -> VectorLayer:
    typical = pl.concat(group.spans.select("cluster", "trip").head(TYPICAL) for group in groups)
    features = (
        typical.join(fleet.trips.select("trip", *SPAN), on="trip")
        .join(legend.select("cluster", "name"), on="cluster")
        .with_columns(about=pl.format("Trip {}, typical of {}", "trip", "name"))
        .sort("cluster", "trip")
    )
    return VectorLayer("typical", "Typical trips", features, "main", label="about")
