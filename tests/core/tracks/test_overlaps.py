"""The same vessels in several files."""

from datetime import timedelta

import polars as pl
import pytest

import wakeline
from tests.simulated import along, passages, track

BEND = [(0, 0), (4000, 0), (4000, 5000)]


def late(rows, seconds):
    return rows.with_columns(pl.col("time") + timedelta(seconds=seconds))


@pytest.mark.parametrize("lag_s", [7, 90, 900])
@pytest.mark.parametrize("order", [1, -1])
def test_a_late_clock_is_set_back_also_for_vessels_that_it_alone_heard(save, lag_s, order):
    """The two receivers hear different reports."""
    ship, other = track(along(BEND, 181), 10), track(along(BEND, 30) + 900, vessel="b")
    files = [save(ship[::2]), save(late(ship[1::2], lag_s), late(other, lag_s), name="b.csv")]
    fleet = wakeline.read(files[::order])
    assert fleet.load().fixes["time"].to_list() == [*ship["time"], *other["time"]]
    assert fleet.trips.height == 2
    assert f"b.csv was set back {lag_s} s" in fleet.report.notes()


@pytest.mark.parametrize("names", [("V1", "V1"), ("V1", "17"), ("V1", None), (None, "V1")])
def test_one_voyage_in_two_files_is_one_trip(save, names):
    rows = track(along(BEND, 40))
    files = [
        save(part.with_columns(voyage=pl.lit(name)) if name else part)
        for part, name in zip(
            (rows, rows[10:]) if names[0] else (rows[10:], rows), names, strict=True
        )
    ]
    fleet = wakeline.read(files)
    assert (fleet.trips["fixes"].to_list(), fleet.tracks.height) == ([40], 1)


def test_other_craft_under_the_same_id_stay_apart(save):
    here, there = (track(along(BEND, 40) + shift, trip=1) for shift in (0, 50_000))
    fleet = wakeline.read([save(here), save(there)])
    assert fleet.trips["fixes"].to_list() == [40, 40]
    assert "Split: a" in fleet.report.notes()


def test_a_folder_reads_the_same_with_wakelines_own_files_in_it(command, save):
    source = save(passages().drop("trip"), name="harbour.csv")
    folder, plain = source.parent, wakeline.read(source)
    for arguments in (
        ("convert", source, "-o", folder / "clean.csv", "--dropped", folder / "dropped.csv"),
        ("convert", source, "-o", folder / "a part.parquet", "--area=-30,44,-29.97,46"),
        ("run", "events", source, "-o", folder, "--routine", "--format", "tables,geojson,kml"),
        ("run", "gbwtc", source, "-o", folder / "routes", "--format", "tables,layers,fixes"),
    ):
        assert command(*arguments)[0] == 0
    (folder / "copy of trips.csv").write_bytes((folder / "routes" / "trips.csv").read_bytes())
    again = wakeline.read(folder)
    assert again.trips["vessel", "start", "end"].equals(plain.trips["vessel", "start", "end"])
    assert again.report.rows_kept == plain.report.rows_kept
