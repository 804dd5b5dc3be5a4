"""Simulated national traffic as daily files, and long logs of tugs."""

import numpy as np
import polars as pl

from tests.simulated import KNOT, START, along, place, random_ways
from wakeline.simulation import simulate_tugs

DAY_S = 86_400
_STATIONS = 200


def daily_traffic(day, vessels, step_s=30, ways=300, extent_m=400_000, scale=3, seed=0):
    """MarineCadastre's columns, in time order, with some spikes and duplicates.

    Each vessel shuttles along one way, day and night, and lies at its ends for as long as it sails.
    """
    fleet, rng = np.random.default_rng(seed), np.random.default_rng([seed, day])
    lines = [
        scale * along(w, _STATIONS) for w in random_ways(ways, extent_m / scale, seed).values()
    ]
    lengths_m = np.array([np.hypot(*np.diff(line, axis=0).T).sum() for line in lines])
    degrees = np.array([place(line) for line in lines])
    way, speed_kn = np.arange(vessels) % ways, fleet.uniform(7, 12, vessels)
    crossing_s = lengths_m[way] / (speed_kn * KNOT)

    seconds = day * DAY_S + np.arange(0, DAY_S, step_s)[:, None] + np.arange(vessels) % step_s
    phase = (seconds / crossing_s + fleet.uniform(0, 4, vessels)) % 4
    station = (np.clip(phase, 0, 1) - np.clip(phase - 2, 0, 1)) * (_STATIONS - 1)
    before = np.minimum(station.astype(int), _STATIONS - 2)
    lon, lat = (
        axis[way, before] + (station - before) * (axis[way, before + 1] - axis[way, before])
        for axis in degrees.transpose(1, 0, 2)
    )
    sailing = phase % 2 < 1
    aside = sailing * np.sin(np.pi * phase) * np.sin(seconds / 9000 + np.arange(vessels)) * 1e-3
    lat = lat + aside + rng.normal(0, 2e-5, lat.shape) + (rng.random(lat.shape) < 1e-4)
    rows = pl.DataFrame(
        {
            "n": np.broadcast_to(np.arange(vessels), lat.shape).ravel(),
            "s": seconds.ravel(),
            "LAT": lat.ravel().round(5),
            "LON": lon.ravel().round(5),
            "SOG": (sailing * (speed_kn + rng.normal(0, 0.2, lat.shape))).ravel().round(1),
            "COG": rng.integers(0, 3601, lat.size) / 10,
        }
    )
    rows = pl.concat([rows, rows.sample(fraction=0.01, seed=seed)]).sort("s", maintain_order=True)
    n = pl.col("n")
    return rows.select(
        (366_000_000 + n * 97).alias("MMSI"),
        (pl.lit(START.replace(hour=0)) + pl.duration(seconds="s")).alias("BaseDateTime"),
        pl.exclude("n", "s"),
        Heading=pl.when(n % 2 == 0).then(511).otherwise(pl.col("COG").cast(pl.Int64)),
        VesselName=pl.format("SIMULATED {}", n),
        IMO=pl.when(n % 2 == 0).then(pl.format("IMO{}", 9_000_000 + n)),
        CallSign=pl.format("WD{}", n),
        VesselType=pl.lit(pl.Series([31, 37, 60, 70, 80, 30])).gather(n % 6),
        Status=5 * (pl.col("SOG") == 0),
        Length=20 + n % 200,
        Width=5 + n % 30,
        Draft=pl.when(n % 2 == 0).then((20 + n % 100) / 10),
        Cargo=pl.when(n % 3 == 0).then(30 + n % 50),
        TransceiverClass=pl.when(n % 3 > 0).then(pl.lit("A")).otherwise(pl.lit("B")),
    )


def write_days(folder, days, vessels, **settings):
    """The files that are there already are kept."""
    folder.mkdir(parents=True, exist_ok=True)
    files = [folder / f"day-{day + 1:03}.csv" for day in range(days)]
    for day, file in enumerate(files):
        if not file.exists():
            rows = daily_traffic(day, vessels, **settings)
            rows.write_csv(file, datetime_format="%Y-%m-%dT%H:%M:%S")
    return files


def write_tugs(path, rows, vessels):
    """One file of about so many rows at 1 Hz. Each tug repeats its first 500 jobs."""
    if path.exists():
        return path
    with path.open("wb") as file:
        for n in range(vessels):
            log = simulate_tugs(1, 500, seed=n).drop("label")
            log = log[np.arange(rows // vessels) % log.height].with_columns(
                vessel=pl.lit(f"Simulated tug {n + 1}"),
                time=pl.lit(START) + pl.duration(seconds=pl.int_range(pl.len())),
            )
            log.write_csv(file, include_header=not n, datetime_format="%Y-%m-%dT%H:%M:%S")
    return path
