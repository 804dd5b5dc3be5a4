"""How right GBWTC is: on labelled sets, on planted detours, and on raw files."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import adjusted_rand_score

import wakeline
from tests.simulated import GEOD

LABELLED = {"routes-ny": 22, "routes-cross": 19, "routes-casia": 15}
SEEDS = range(5)
DETOUR_M = 3000
DETOUR_SHAPES = {
    "a bow over the whole trip": lambda along: np.sin(np.pi * along),
    "a bow over the middle third": lambda along: np.clip(1 - np.abs(along - 0.5) * 6, 0, 1),
    "the middle third moved": lambda along: (np.abs(along - 0.5) < 1 / 6).astype(float),
}


def spread(values):
    return f"{np.mean(values):.3f} ({min(values):.3f} to {max(values):.3f})"


def measure(data):
    for name, k in LABELLED.items():
        fleet = wakeline.read(data / f"{name}.csv.gz")
        for settings in (
            {"k": k},
            {},
            {"k": k, "settle_borders": False},
            {"k": k, "settle_borders": False, "centres": "roulette"},
            {"k": k, "preset": "paper"},
            {"preset": "paper"},
        ):
            runs = [wakeline.run("gbwtc", fleet, seed=seed, **settings).trips for seed in SEEDS]
            ari = [adjusted_rand_score(run["label"], run["nearest_cluster"]) for run in runs]
            unrouted = [(run["cluster"] < 0).mean() for run in runs]
            routes = runs[0]["nearest_cluster"].n_unique()
            print(f"{name} {settings}: ARI {spread(ari)}, unrouted {spread(unrouted)}, k {routes}")
    detours(data / "routes-ny.csv.gz")
    for name in ("ny-week", "us-coastal-day"):
        result = wakeline.run("gbwtc", wakeline.read(data / f"{name}.csv.gz"))
        print(name, {metric: round(value, 3) for metric, value in result.metrics.items()})
        print("  ", result.summary)


def detours(path, share=0.03):
    rows = pl.read_csv(path)
    for shape, bulge in DETOUR_SHAPES.items():
        caught, false_alarms = [], []
        for seed in SEEDS:
            rng = np.random.default_rng(seed)
            trips = rows.partition_by("trip")
            planted = rng.choice(len(trips), round(share * len(trips)), replace=False)
            for n in planted:
                trips[n] = displaced(trips[n], bulge, rng.choice([-90, 90]))
            with tempfile.TemporaryDirectory() as folder:
                pl.concat(trips).write_parquet(file := Path(folder, "planted.parquet"))
                found = wakeline.run("gbwtc", wakeline.read(file)).trips
            is_planted = found["trip"].is_in([trips[n]["trip"][0] for n in planted])
            caught.append((found["cluster"].filter(is_planted) < 0).mean())
            false_alarms.append((found["cluster"].filter(~is_planted) < 0).mean())
        print(f"Detours, {shape}: caught {spread(caught)}, others unrouted {spread(false_alarms)}")


def displaced(trip, bulge, turn_deg):
    lon, lat = trip["lon"].to_numpy(), trip["lat"].to_numpy()
    bearing = GEOD.inv(lon[0], lat[0], lon[-1], lat[-1])[0] + turn_deg
    offset = bulge(np.linspace(0, 1, len(lon)))
    lon, lat, _ = GEOD.fwd(lon, lat, np.full(len(lon), bearing), DETOUR_M * offset / offset.max())
    return trip.with_columns(lon=lon, lat=lat)
