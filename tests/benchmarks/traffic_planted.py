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
        rows = fixes["vessel", "time", "lon", "lat", "ship_type"]
        print(f"{name}, gaps cut from real tracks:", cut_from_real_tracks(tracks, rows))
        under_way = fixes.filter(pl.col("sog") > 6).sample(20_000, seed=0)
        open_water = under_way.filter(~Shore(under_way).confined())
        for where, places in (("anywhere under way", under_way), ("in open water", open_water)):
            found, rng = Counter(), np.random.default_rng(0)
            for _ in range(ROUNDS):
                found.update(one_round(rows, places, rng))
            print(f"{name}, {where}, of {ROUNDS * EACH} each:", dict(sorted(found.items())))


def cut_from_real_tracks(tracks, fixes):
    """An hour taken out of a few vessels' tracks, where they are under way before and after."""
    fates = Counter()
    later = pl.col("time") + pl.duration(hours=1)
    moving = tracks.fixes.filter(pl.col("sog") > 6).join(tracks.tracks, on="track")
    moving = moving.select("vessel", "time", until=later).sort("time")
    back = moving.select("vessel", back="time")
    cuts = moving.join_asof(
        back,
        left_on="until",
        right_on="back",
        by="vessel",
        strategy="forward",
        tolerance="2m",
        check_sortedness=False,
    ).drop_nulls("back")
    for seed in range(ROUNDS):
        chosen = (
            cuts.sample(fraction=1, shuffle=True, seed=seed)
            .unique("vessel", keep="first", maintain_order=True)
            .head(EACH)
        )
        cut = fixes.join(chosen.select("vessel", "back", lost="time"), on="vessel", how="left")
        gone = pl.col("time").is_between("lost", "back", "none").fill_null(False)
        events = events_of(cut.filter(~gone)[fixes.columns])
        found = chosen.join(events.filter(event="gap"), on=["vessel", "time"], how="left")
        fates.update(
            cause or ("listed" if event else "not found")
            for event, cause in found["event", "routine"].rows()
        )
    return dict(fates)


def events_of(fixes):
    with tempfile.TemporaryDirectory() as folder:
        fixes.write_parquet(file := Path(folder, "fixes.parquet"))
        return wakeline.run("events", wakeline.read(file), routine=True).table("events")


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
    events = events_of(pl.concat([fixes, *added], how="diagonal_relaxed"))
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
