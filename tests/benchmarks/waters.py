"""The real waters that the benchmarks of fairways and events share."""

import tempfile
from pathlib import Path

import polars as pl

import wakeline

FILES = ("us-texas.parquet", "us-puget.parquet", "brest.parquet")
LEFT_OUT = ("ny-week.csv.gz", "us-coastal-day.csv.gz")
"""No default was chosen on these."""
US_REGIONS = {  # west, south, east, north
    "Northeast": (-75, 39.5, -60, 46),
    "Chesapeake and Delaware": (-78, 35.5, -70, 39.5),
    "Southeast": (-82, 30, -70, 35.5),
    "Florida and Bahamas": (-84, 22, -72, 30),
    "Louisiana to Alabama": (-93, 24, -84, 31),
    "Texas": (-98, 24, -93, 31),
    "Mississippi and Ohio": (-97, 31, -82, 41.3),
    "Great Lakes": (-93, 41.3, -75, 50),
    "California": (-130, 27, -116, 42),
    "Northwest": (-130, 42, -116, 51),
    "Alaska": (-180, 51, -126, 72),
    "Hawaii": (-165, 15, -150, 25),
    "Caribbean": (-70, 15, -60, 22),
}


def inside(box, lon="lon", lat="lat"):
    west, south, east, north = box
    return pl.col(lon).is_between(west, east) & pl.col(lat).is_between(south, north)


def fixes_of(path):
    """A file's cleaned fixes, to which planted ones can be added."""
    tracks = wakeline.read(path).load()
    fixes = tracks.fixes.join(tracks.tracks, on="track", maintain_order="left")
    columns = "vessel", "time", "lon", "lat", "sog", "cog", "heading", "status", "ship_type"
    return fixes.select(columns).cast({"status": pl.String})


def fleet_of(*tables):
    with tempfile.TemporaryDirectory() as folder:
        pl.concat(tables, how="diagonal_relaxed").write_parquet(file := Path(folder, "f.parquet"))
        return wakeline.read(file, speed_unit="kn")
