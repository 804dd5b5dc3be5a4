"""The share of simulated events that the defaults list, when planted at random in real traffic."""

import tempfile
from collections import Counter
from datetime import timedelta
from pathlib import Path

import numpy as np
import polars as pl

import wakeline
from tests.traffic_scenes import calling, circling, passing, silent
from wakeline_plugins.traffic.shore import Shore

ROUNDS, EACH = 10, 4


def measure(data):
    for name in ("ny-week", "us-coastal-day"):
        tracks = wakeline.read(data / f"{name}.csv.gz").load()
        fixes = tracks.fixes.join(tracks.tracks, on="track", maintain_order="left")
        under_way = fixes.filter(pl.col("sog") > 6).sample(20_000, seed=0)
        open_water = under_way.filter(~Shore(under_way).confined())
        for where, places in (("anywhere under way", under_way), ("in open water", open_water)):
            found, rng = Counter(), np.random.default_rng(0)
            for _ in range(ROUNDS):
                found.update(
                    one_round(fixes["vessel", "time", "lon", "lat", "ship_type"], places, rng)
                )
            print(f"{name}, {where}, of {ROUNDS * EACH} each:", dict(sorted(found.items())))


def one_round(fixes, places, rng):
    """Each event starts where and when a real vessel was. What became of each, by its cause."""
    planted, added = [], []
    spots = iter(places.sample(4 * EACH, seed=int(rng.integers(2**31))).rows(named=True))
    for n in range(EACH):
        for kind, scene in SCENES.items():
            spot, vessel = next(spots), f"{kind} {n}"
            start = spot["time"] + timedelta(minutes=int(rng.integers(30, 90)))
            rest = {"origin": (spot["lon"], spot["lat"]), "start": start, "noise_m": 3}
            added += scene(vessel, rng, rest)
            planted.append((kind, vessel))
    with tempfile.TemporaryDirectory() as folder:
        pl.concat([fixes, *added], how="diagonal_relaxed").write_parquet(
            file := Path(folder, "a.parquet")
        )
        events = wakeline.run("events", wakeline.read(file), routine=True).table("events")
    for kind, vessel in planted:
        other = pl.col("other_vessel").is_null() | (pl.col("other_vessel") == f"{vessel} too")
        causes = events.filter(other, event=kind, vessel=vessel)["routine"]
        fate = "listed" if causes.has_nulls() else causes[0] if len(causes) else "not found"
        yield f"{kind}: {fate}"


def gap(vessel, rng, rest):
    rows = passing(vessel, 0, (0, 0), rng.uniform(0, 360), rng.uniform(6, 14), 120, **rest)
    return [silent(rows, 0, rng.uniform(35, 100), rest["start"])]


def loitering(vessel, rng, rest):
    return [circling(vessel, 0, (0, 0), int(rng.integers(70, 240)), rng.uniform(200, 900), **rest)]


def approach(vessel, rng, rest):
    course, apart_m = rng.uniform(0, 360), rng.uniform(0, 45)
    turned = course + rng.uniform(40, 320)
    return [
        passing(vessel, 0, (0, 0), course, **rest),
        passing(f"{vessel} too", 0, (apart_m, 0), turned, 14, **rest),
    ]


def rendezvous(vessel, rng, rest):
    stay = {"minutes": int(rng.integers(40, 180)), "drift_m": rng.uniform(0, 600), **rest}
    return [
        calling(vessel, 0, (0, 0), **stay),
        calling(f"{vessel} too", 0, (0, -rng.uniform(20, 90)), side=-1, **stay),
    ]


SCENES = {"gap": gap, "loitering": loitering, "close approach": approach, "rendezvous": rendezvous}
