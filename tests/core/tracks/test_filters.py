"""Filters, the fleet list, and the list of dropped rows."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import wakeline
from tests.core.io.writers import WRITERS, voyage
from tests.simulated import START, along, track
from wakeline import Filter, WakelineError
from wakeline.io import blocks

CARGO = voyage(mmsi=2570001)
TUG = voyage(mmsi=257000002, origin=(179.98, 60), start=START + timedelta(1), ship_type=52)
BOTH = pl.concat([CARGO, TUG])


@pytest.mark.parametrize("name", ["fixes.csv", "ais.nmea", "fixes.gpkg"])
@pytest.mark.parametrize(
    ("keep", "rows"),
    [
        (Filter(start="2024-03-15"), TUG),
        (Filter(end=date(2024, 3, 14)), CARGO),
        (Filter(start="2024-03-14T09:02+01:00", end=START + timedelta(minutes=4)), CARGO[2:5]),
        (Filter(area=(179, 59, -179, 61)), TUG),
        (Filter(area=(350, 59, -179, 61)), BOTH),
        (Filter(vessels=[2570001]), CARGO),
        (Filter(ship_types="Tug"), TUG),
    ],
    ids=lambda value: str(value) if isinstance(value, Filter) else "",
)
def test_a_filter_keeps_what_it_says(tmp_path, name, keep, rows):
    WRITERS[name](BOTH, tmp_path / name)
    fleet = wakeline.read(tmp_path / name, keep=keep)
    assert fleet.load().fixes["time"].to_list() == rows["time"].to_list()
    assert fleet.report.rows_read == rows.height + fleet.report.dropped.total()


@pytest.mark.parametrize(("kind", "rows"), [("tug", TUG[:4]), ("unknown", CARGO)])
def test_a_type_said_late_and_elsewhere_holds_for_the_whole_vessel(save, monkeypatch, kind, rows):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 200)
    said_once = BOTH.with_columns(ship_type=pl.Series([None] * 15 + [52]))
    keep = Filter(end=TUG["time"][3], ship_types=[kind])
    fleet = wakeline.read(save(said_once, name="day.csv"), keep=keep)
    assert fleet.load().fixes["time"].to_list() == rows["time"].to_list()
    assert fleet.tracks["ship_type"].to_list() == [kind]


@pytest.mark.parametrize(
    "limits",
    [
        {"start": "14/03/2024"},
        {"start": "2024-03-15", "end": "2024-03-14"},
        {"area": (0, 5, 1, 4)},
        {"ship_types": ["raft"]},
    ],
)
def test_a_senseless_filter_is_refused(limits):
    with pytest.raises(WakelineError):
        Filter(**limits)


def test_a_fleet_list_is_joined_by_mmsi_or_imo_number(save):
    rows = pl.concat([BOTH, voyage(mmsi=257000003)]).with_columns(
        imo=pl.Series(["IMO0000000"] * 8 + ["IMO9074729"] * 8 + ["IMO0000000"] * 8)
    )
    ships = save("Our fleet\nVessel;MMSI;IMO no;Type\nANNA;2570001;0;\nBO;;9074729;Oil tanker\n")
    fleet = wakeline.read(save(rows), fleet_list=ships)
    assert fleet.tracks.select("name", "ship_type").rows() == [
        ("ANNA", "cargo"),
        ("BO", "tanker"),
        ("NORD", "cargo"),
    ]
    assert "has 2 of the 3 vessels" in str(fleet.report)
    tankers = wakeline.read(save(rows), fleet_list=ships, keep=Filter(ship_types=["tanker"]))
    assert tankers.tracks["name"].to_list() == ["BO"]
    with pytest.raises(WakelineError, match="MMSI or IMO"):
        wakeline.read(save(rows), fleet_list=save("Name,Type\nANNA,tug\n"))


def test_dropped_rows_are_listed_with_their_place_in_the_file(read):
    lines = CARGO.select("mmsi", "time", "lat", "lon").write_csv().splitlines()
    lines[4] = lines[4].replace(",60.0,", ",61.0,")
    text = "\n".join(["A title", *lines, "", lines[1], "2570001,noon,60,5", ""])
    assert read(text).report.dropped_rows.select("row", "reason", "lat", "text").rows() == [
        (6, "position spike", 61, None),
        (12, "duplicate", 60, None),
        (13, "no readable time", 60, "2570001,noon,60,5"),
    ]


def test_a_column_of_very_many_numbers_stays_with_its_fixes(save, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 200_000)
    power = np.append(np.zeros(4000), np.arange(4000) / 8)
    rows = track(along([(0, 0), (80_000, 0)], 8000), step_s=2, power=power, hull="007")
    fleet = wakeline.read(save(rows, name="log.csv"))
    assert fleet.load().fixes["power"].to_list() == power.tolist()
    assert (fleet.trips["hull"].to_list(), "power" in fleet.trips.columns) == (["007"], False)
