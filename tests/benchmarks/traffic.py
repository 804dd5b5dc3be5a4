"""Zone visits, stops and close approaches against the peers, and how the events grow with time."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
import shapely

import wakeline
from tests.benchmarks.speed import HERE, best_of_three, peer_python
from wakeline.arrays import offsets_of, runs_of
from wakeline.plugin import Context
from wakeline.plugin.leg_mapper import LegMapper
from wakeline.tracks.model import seconds_of
from wakeline_plugins.traffic.events.approaches import moves_under_way
from wakeline_plugins.traffic.events.encounters import Moves, meetings
from wakeline_plugins.traffic.parameters import EventParameters

BOXES = [(-74.08, 40.63, -74.02, 40.69), (-74.0, 40.70, -73.95, 40.75)]  # Upper Bay, East River


def measure(data):
    fleet = wakeline.read(data / "ny-week.csv.gz")
    for section in (visits, stops, approaches, growth):
        section(fleet)
    actions(data / "ny-week.csv.gz")


def peer(task, fleet, by_trips=False):
    """The peer gets our cleaned fixes, cut into our trips or else at gaps of 30 minutes."""
    tracks = fleet.load()
    if by_trips:
        fixes, offsets = tracks.gather(tracks.trips)
    else:
        fixes = tracks.fixes
        cut = (np.diff(fixes["track"]) != 0) | (np.diff(seconds_of(fixes)) > 1800)
        offsets = runs_of(offsets_of(cut))
    places = {name: fixes[name].to_numpy() for name in ("lon", "lat")}
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "fixes.npz")
        np.savez(file, offsets=offsets, seconds=seconds_of(fixes), boxes=BOXES, **places)
        command = [peer_python("reading_peers"), "-Wignore", HERE / "traffic_peers.py", task, file]
        return json.loads(subprocess.check_output(command))


def compare(what, ours_s, found, name, theirs):
    print(
        f"{what}: {ours_s:.3f} s ({found:,} found); {name} {theirs['seconds']:.3f} s",
        f"({theirs['found']:,} found) = {theirs['seconds'] / ours_s:.1f} times;",
        f"it first took {theirs['built_s']:.1f} s to build its trajectories",
    )


def visits(fleet):
    settings = {"zones": [shapely.box(*box) for box in BOXES], "silence_h": 0, "steady": False}
    ours_s = best_of_three(lambda: wakeline.run("zones", fleet, **settings))
    found = wakeline.run("zones", fleet, **settings).metrics["visits"]
    compare("zones, two polygons", ours_s, found, "MovingPandas", peer("visits", fleet))


def stops(fleet):
    ours_s = best_of_three(lambda: wakeline.run("zones", fleet))
    found = wakeline.run("zones", fleet).metrics["stops"]
    compare("zones, from the stops", ours_s, found, "MovingPandas", peer("stops", fleet))


def search(fleet):
    params, context = EventParameters(), Context()
    moves = Moves.concat(LegMapper(fleet, context, fleet.rules).map(moves_under_way, params=params))
    return meetings(moves, moves.track, params.approach_m, 120, context)


def approaches(fleet):
    ours_s, found = best_of_three(lambda: search(fleet)), search(fleet).height
    for cut, by_trips in (("trips", True), ("tracks cut at gaps", False)):
        theirs = peer("rendezvous", fleet, by_trips)
        compare("close approaches", ours_s, found, f"Tracktable on {cut}", theirs)
    judged_s = best_of_three(lambda: wakeline.run("events", fleet, find="approaches"))
    print(f"events --find approaches, which also judges them: {judged_s:.3f} s")


def growth(fleet):
    """The same week over and over, so that the traffic is as dense but lasts longer."""
    tracks, before = fleet.load(), None
    fixes = tracks.fixes.join(tracks.tracks, on="track")[
        "vessel", "time", "lon", "lat", "ship_type"
    ]
    for weeks in (1, 10, 100):
        later = (fixes.with_columns(pl.col("time") + pl.duration(weeks=n)) for n in range(weeks))
        with tempfile.TemporaryDirectory() as folder:
            pl.concat(later).write_parquet(file := Path(folder, "weeks.parquet"))
            long = wakeline.read(file)
            now = np.array(
                [
                    best_of_three(lambda long=long: search(long)),
                    best_of_three(lambda long=long: wakeline.run("events", long)),
                ]
            )
        ratios = "" if before is None else f" = {(now / before).round(1)} times the last"
        print(f"{weeks} weeks: close approaches {now[0]:.3f} s, all events {now[1]:.2f} s{ratios}")
        before = now


def actions(file):
    with tempfile.TemporaryDirectory() as folder:
        shapes = {"zones": shapely.box(*BOXES[0]), "lines": shapely.box(*BOXES[0]).exterior}
        for name, shape in shapes.items():
            Path(folder, f"{name}.geojson").write_text(shapely.to_geojson(shape))
        for words in (
            ["passage-lines", "--lines", "lines.geojson"],
            ["zones", "--zones", "zones.geojson"],
            ["zones"],
            ["events"],
            ["density"],
        ):
            command = [sys.executable, "-m", "wakeline_app", "run", *words, file.resolve()]
            began = time.perf_counter()
            subprocess.run([*command, "-o", "out"], cwd=folder, check=True, capture_output=True)
            print(f"wakeline run {' '.join(words)}: {time.perf_counter() - began:.1f} s")
