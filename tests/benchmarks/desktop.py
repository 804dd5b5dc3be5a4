"""The window with ten million fixes, and its drawing against datashader and pyqtgraph."""

import subprocess
import sys
import tempfile
import time
from dataclasses import astuple
from pathlib import Path

import numpy as np
import polars as pl
import pyqtgraph as pg

import wakeline
from tests.benchmarks.processes import window
from tests.benchmarks.scale_data import daily_traffic
from tests.benchmarks.speed import best_of_three, peer
from wakeline.arrays import group_ids, runs_of
from wakeline.geo.mercator import to_y
from wakeline.render.map.renderer import paint
from wakeline.render.map.scene import compose

SIZE = (1600, 900)
FIXES = 10_000_000
EMPTY_WINDOW = (
    "import sys, time, pyqtgraph as pg; app = pg.mkQApp(); w = pg.PlotWidget(); w.show();"
    "w.repaint(); app.processEvents(); print(time.time() - float(sys.argv[1]))"
)


def coast(path):
    """One simulated day of a nation's traffic."""
    daily_traffic(0, FIXES // 2880).write_parquet(path)
    return path


def harbour(path):
    """The sample's real tracks, again and again, each time a little to one side."""
    week, rng = pl.read_parquet(wakeline.SAMPLE), np.random.default_rng(0)
    pl.concat(
        week.with_columns(
            pl.col("mmsi").cast(pl.String) + f"-{n}",
            *(pl.col(axis) + rng.normal(0, 3e-4) for axis in ("lon", "lat")),
        )
        for n in range(FIXES // week.height + 1)
    ).write_parquet(path)
    return path


def start_up():
    seconds = []
    for _ in range(5):
        empty = subprocess.check_output([sys.executable, "-c", EMPTY_WINDOW, str(time.time())])
        ours = window(wakeline.SAMPLE, "")
        seconds.append([float(empty), ours["window"]["seconds"], ours["ready"]["seconds"]])
    empty, shown, ready = np.median(seconds, axis=0)
    print(
        f"empty pyqtgraph window {empty:.2f} s; ours shows in {shown:.2f} s = {shown / empty:.1f}",
        f"times, and answers after {ready:.2f} s = {ready / empty:.1f} times",
    )


def redraw(file):
    """We draw the trips, the stops and the coast. The peers draw one line through each track."""
    scene = compose(tracks := wakeline.read(file).load())
    xy = np.column_stack((tracks.column("lon"), to_y(tracks.column("lat"))))
    offsets = runs_of(tracks.fixes["track"].to_numpy())
    side = max(scene.view.width / SIZE[0], scene.view.height / SIZE[1])
    view = scene.view.resized(side * SIZE[0], side * SIZE[1])
    ours = best_of_three(lambda: paint(scene.layers, view, SIZE))
    given = {"xy": xy, "offsets": offsets, "view": astuple(view), "size": SIZE}
    shader = peer("draw", "desktop_peers", **given)["seconds"]
    pg.mkQApp()
    plot = pg.PlotWidget()
    plot.resize(*SIZE)
    joined = np.diff(group_ids(offsets), append=-1) == 0
    plot.addItem(pg.PlotCurveItem(*xy.T, connect=joined))
    plot.setRange(xRange=(view.left, view.right), yRange=(view.bottom, view.top))
    plot.show()
    pg.mkQApp().processEvents()
    curve = best_of_three(plot.grab)
    plot.close()
    print(
        f"{file.stem}: {len(xy):,} fixes in {ours:.3f} s;",
        f"datashader {shader:.2f} s = {shader / ours:.1f} times;",
        f"pyqtgraph {curve:.2f} s = {curve / ours:.1f} times",
    )


def measure(data):
    start_up()
    with tempfile.TemporaryDirectory() as scratch:
        for write in (coast, harbour):
            redraw(file := write(Path(scratch, f"{write.__name__}.parquet")))
            for step, figures in window(file, "open,explore,run,save,export").items():
                print(f"  {step}: {figures}", flush=True)
