"""How well `events` ranks: planted cases, the rate of others, and the time for a crowd."""

import tempfile
from collections import Counter
from datetime import timedelta
from pathlib import Path

import numpy as np
import polars as pl

import wakeline
from tests.benchmarks.processes import WAKELINE, finished
from tests.benchmarks.waters import FILES, LEFT_OUT, US_REGIONS, fixes_of, fleet_of, inside
from tests.traffic_scenes import calling, drifting, passing, swinging
from wakeline.geo.geodesy import to_ecef
from wakeline.geo.shore import shore_distance_m

ROUNDS, EACH = 4, 10


def measure(data):
    crowds()  # first, since a child's peak memory starts at ours
    regions(data)
    for name in FILES + LEFT_OUT:
        planted(data / name)


def vessel_days(trips):
    """A vessel moves on a day if it sails a mile."""
    days = trips.group_by("vessel", pl.col("start").dt.date()).agg(pl.col("length_nm").sum())
    return days.filter(pl.col("length_nm") >= 1).height


def regions(data):
    fleet = wakeline.read(data / "us-day.parquet")
    high = wakeline.run("events", fleet).table("events").filter(severity="high")
    for name, box in US_REGIONS.items():
        moving = vessel_days(fleet.trips.filter(inside(box, "start_lon", "start_lat")))
        found = high.filter(inside(box))
        print(f"{name}: {found.height} high for {moving} moving vessels,", end=" ")
        print(f"{100 * found.height / moving:.1f} in 100", dict(Counter(found["event"])))


def planted(path):
    """Each case starts where and when a real vessel was under way, with or without a type."""
    fixes, fates, rng = fixes_of(path), Counter(), np.random.default_rng(0)
    fleet = fleet_of(fixes)
    high, days = wakeline.run("events", fleet).metrics["high"], vessel_days(fleet.trips)
    print(f"{path.name}: {high} high as it is, {100 * high / days:.1f} in 100 moving vessels a day")
    anywhere = fixes.filter(pl.col("sog") > 6).sample(20_000, seed=0)
    shore_m = shore_distance_m(to_ecef(*anywhere["lon", "lat"].to_numpy().T), 5000)
    at_sea = anywhere.filter(shore_m > 2000)
    for number in range(ROUNDS):
        added, cases = [], []
        for kind, scene in SCENES.items():
            places = anywhere if kind == "close approach" else at_sea
            for n, spot in enumerate(places.sample(EACH, seed=int(rng.integers(2**31))).to_dicts()):
                start = spot["time"] + timedelta(minutes=int(rng.integers(30, 90)))
                rest = {"origin": (spot["lon"], spot["lat"]), "start": start, "noise_m": 3}
                typed = {"ship_type": "cargo"} if number % 2 else {}
                added += scene(f"{kind} {n}", rng, rest | typed)
                cases.append((kind, f"{kind} {n}"))
        events = wakeline.run("events", fleet_of(fixes, *added), routine=True).table("events")
        for kind, vessel in cases:
            pair = pl.col("other_vessel").is_null() | (pl.col("other_vessel") == f"{vessel} too")
            found = events.filter(pair, event=kind, vessel=vessel)
            fate = (found["routine"][0] or found["severity"][0]) if found.height else "not found"
            fates[f"{kind}: {fate}"] += 1
    print(f"   of {ROUNDS * EACH} each:", dict(sorted(fates.items())))


def near_miss(vessel, rng, rest):
    course, turn = rng.uniform(0, 360), rng.uniform(40, 320)
    return [
        passing(vessel, 0, (0, 0), course, **rest),
        passing(f"{vessel} too", 0, (rng.uniform(0, 60), 0), course + turn, 14, **rest),
    ]


def meeting(vessel, rng, rest):
    stay = {"minutes": int(rng.integers(40, 240)), "drift_m": rng.uniform(0, 600), **rest}
    return [
        calling(vessel, 0, (0, 0), **stay),
        calling(f"{vessel} too", 0, (0, -rng.uniform(20, 90)), side=-1, **stay),
    ]


def adrift(vessel, rng, rest):
    rows = drifting(vessel, int(rng.integers(30, 180)), rng.uniform(1, 2.5), **rest)
    return [rows if rng.random() < 0.5 else rows.drop("heading")]


SCENES = {"close approach": near_miss, "rendezvous": meeting, "drifting": adrift}


def crowds():
    for side_m in (2000, 300):
        for boats in (300, 3000):
            with tempfile.TemporaryDirectory() as folder:
                swinging(boats, side_m, 720).write_parquet(file := Path(folder, "boats.parquet"))
                command = *WAKELINE, "run", "events", file, "-o", Path(folder, "out")
                seconds, peak_gb, _ = finished(*command)
            print(
                f"{boats} boats swinging for 12 h in {side_m} m: {seconds:.1f} s, {peak_gb:.1f} GB"
            )
