"""How right `identify` is, beside extra trees in the same folds, and with planted faults."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import PredefinedSplit, cross_val_score

import wakeline
from tests.benchmarks.types_accuracy import SEEDS, TYPED, show, statistics_of

FIGURES = ("accuracy", "balanced_accuracy", "vessel_accuracy", "calibration_error")
COUNTS = ("unknown_vessels", "mismatches")
FALSE_SHARE = 0.03


def measure(data):
    for name in TYPED:
        fleet = wakeline.read(data / f"{name}.csv.gz")
        results = [wakeline.run("identify", fleet, seed=seed) for seed in SEEDS]
        show(f"{name} identify", [result.metrics for result in results], FIGURES + COUNTS)
        for features in ("paper", "rich"):
            runs = [trees(fleet, result, features) for result in results]
            show(f"{name} extra trees on the {features} statistics", runs, FIGURES)
        with tempfile.TemporaryDirectory() as folder:
            rows = pl.read_csv(data / f"{name}.csv.gz", try_parse_dates=True)
            results[0].model.save(model := Path(folder, "model.safetensors"))
            planted(name, rows, model, Path(folder, "changed.parquet"))
    fleet = wakeline.read(data / "ny-week.csv.gz")
    runs = [wakeline.run("identify", fleet, seed=seed).metrics for seed in SEEDS]
    show("ny-week identify", runs, FIGURES + COUNTS)


def trees(fleet, result, features):
    seed = result.record.seed
    scores = cross_val_score(
        ExtraTreesClassifier(300, random_state=seed),
        statistics_of(fleet, features, seed),
        fleet.trips["label"].to_numpy(),
        cv=PredefinedSplit(result.trips["fold"].to_numpy()),
    )
    return {"accuracy": scores.mean()}


def planted(name, rows, model, path):
    def identify(changed, **settings):
        changed.write_parquet(path)
        return wakeline.run("identify", wakeline.read(path), **settings)

    types = rows["label"].unique().sort().to_list()
    vessels = rows["vessel"].unique().sort()
    liars = vessels.sample(fraction=FALSE_SHARE, seed=0).implode()
    false = pl.col("label").replace(types, np.roll(types, 1).tolist())
    lying = pl.col("vessel").is_in(liars)
    found = identify(rows.with_columns(label=pl.when(lying).then(false).otherwise("label")))
    listed = found.table("vessels").group_by(false=lying).agg(pl.col("mismatch").mean().round(3))
    print(name, "listed, by whether the type was falsified:", dict(listed.rows()))

    for hidden in types:
        trips = identify(rows.with_columns(pl.col("label").replace(hidden, None))).trips
        share = (trips.filter(pl.col("label").is_null())["predicted"] == "unknown").mean()
        print(f"{name} with no {hidden} to learn from: {share:.0%} of them are unknown")

    start = pl.col("time").min().over("trip")
    faster = rows.with_columns(pl.col("^sog$") * 3, time=start + (pl.col("time") - start) / 3)
    share = (identify(faster, model=model).trips["predicted"] == "unknown").mean()
    print(f"{name} at three times the speed: {share:.0%} are unknown", flush=True)
