"""A project of ten days of US waters: adding a day, saving a note, and what adding gets wrong."""

import shutil
import time
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.processes import WAKELINE, finished, module

DAYS = 10


def measure(data):
    with TemporaryDirectory() as name:
        folder = Path(name)
        for kind in ("mirrored", "repeated"):
            module("project", "write", data / "us-day.parquet", folder, kind)
            *days, new = sorted(folder.glob("*.parquet"))
            finished(*WAKELINE, "convert", *days, "-o", project := folder / "ten.wakeline")
            reads, adds = [], []
            for _ in range(3):
                shutil.copy(project, grown := folder / "grown.wakeline")
                reads.append(finished(*WAKELINE, "info", new)[0])
                adds.append(finished(*WAKELINE, "add", grown, new)[:2])
            read_s, (add_s, gigabytes) = sorted(reads)[1], sorted(adds)[1]
            print(
                f"{kind} days: adding one takes {add_s:.1f} s and {gigabytes:.2f} GB, and "
                f"reading it {read_s:.1f} s = {add_s / read_s:.2f} times. "
                f"The file has {grown.stat().st_size / 1e9:.2f} GB."
            )
            print(module("project", "check", grown, folder)[2].decode(), end="")
            project.unlink()


def write(source, folder, kind):
    """On a repeated day each ship jumps back at midnight. On mirrored days none does."""
    import polars as pl

    day = pl.read_parquet(source)
    midnight = day["time"].min().replace(hour=0, minute=0, second=0)
    for n in range(DAYS + 1):
        rows, since = day, pl.col("time") - midnight
        if kind == "mirrored" and n % 2:
            rows, since = (
                day.reverse().with_columns((pl.col("cog") + 180) % 360),
                timedelta(seconds=86_399) - since,
            )
        rows.with_columns(time=since + (midnight + timedelta(days=n))).write_parquet(
            Path(folder, f"{n:02}.parquet")
        )


def check(path, folder):
    import polars as pl

    import wakeline
    from wakeline.project import Note, add_run, open_project, save_project

    project = add_run(open_project(path), "density")
    save_project(project, path)
    note = Note(*project.fleet.trips["track", "start", "end"].row(0), "A note")
    seconds = []
    for target in (path, Path(folder, "copy.wakeline")):
        began = time.perf_counter()
        save_project(project.with_run(replace(project.runs[0], notes=[note])), target)
        seconds.append(time.perf_counter() - began)
    Path(folder, "copy.wakeline").unlink()
    print(
        f"  saving a note: {seconds[0]:.3f} s = {seconds[0] / seconds[1]:.1%} of {seconds[1]:.1f} s"
    )

    def fixes(tracks):
        rows = tracks.fixes.join(tracks.tracks["track", "vessel"], "track")
        return rows["vessel", "time", "lon", "lat"].hash_rows()

    fleets = project.fleet, wakeline.read(sorted(Path(folder).glob("*.parquet")))
    for what, (ours, theirs) in {
        "fixes": [pl.concat(fleet.map(fixes)) for fleet in fleets],
        "trips": [fleet.trips["vessel", "start", "end"].hash_rows() for fleet in fleets],
    }.items():
        extra, missing = (
            (~a.is_in(b.implode())).sum() for a, b in ((ours, theirs), (theirs, ours))
        )
        print(f"  of {len(theirs):,} {what} of one import: {missing:,} missing, {extra:,} extra")


if __name__ == "__main__":
    import sys

    {"write": write, "check": check}[sys.argv[1]](*sys.argv[2:])
