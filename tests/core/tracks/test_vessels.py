"""The vessel table: from tables, AIS messages and the fleet list."""

import polars as pl
import pytest
from pyais.encode import encode_dict

import wakeline
from tests.traffic_scenes import voyage

WAY = (0, 0, 0), (30, 9000, 0)
ABOUT = "length", "beam", "draught", "call_sign", "flag", "destination"


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_a_table_gives_the_particulars_and_keeps_its_own_columns(save, name):
    said = {
        "Length": 120,
        "Width": 18.5,
        "Draft": 6.5,
        "CallSign": " LAXY5 ",
        "Destination": "OSLO",
    }
    other = voyage("radar 7", *WAY).with_columns(Width=0.0)
    fleet = wakeline.read(save(voyage("257000001", *WAY, **said), other, name=name))
    assert fleet.tracks[ABOUT].rows() == [(120, 18.5, 6.5, "LAXY5", "NO", "OSLO"), (None,) * 6]
    assert (fleet.measurements, fleet.trips["Destination"][0]) == (["Width"], "OSLO")


def test_ais_messages_give_them(read):
    size = {"to_bow": 100, "to_stern": 20, "to_port": 8, "to_starboard": 10}
    static = [
        {
            "type": 5,
            "mmsi": 211000001,
            "callsign": "DABC",
            "draught": 7.3,
            "destination": "ABCDEFGHIJKLMNOPQRST",
            **size,
        },
        {"type": 24, "partno": 1, "mmsi": 367000002, "callsign": "WDA1234", **size},
    ]
    fixes = [
        {"type": 1, "mmsi": one["mmsi"], "lat": 45, "lon": -30 + n} for n, one in enumerate(static)
    ]
    lines = (
        f"2024-03-14 08:00:00 {line}\n"
        for one in static + fixes
        for line in encode_dict(one, sentence_type="VDM")
    )
    assert read("".join(lines)).tracks[ABOUT].rows() == [
        (120, 18, pytest.approx(7.3), "DABC", "DE", "ABCDEFGHIJKLMNOPQRST"),
        (120, 18, None, "WDA1234", "US", None),
    ]


def test_the_fleet_list_goes_first(read, save):
    listed = save("MMSI;Length (m);Beam;Call sign;Flag\n257000001;99,5;12;LLLL;Malta\n")
    fleet = read(voyage("257000001", *WAY, length=10.0), fleet_list=listed)
    assert fleet.tracks[ABOUT].rows() == [(99.5, 12, None, "LLLL", "Malta", None)]


def test_size_is_a_filter_and_a_column_of_the_exports(save, command, tmp_path):
    sizes = {"a": 30.0, "b": 200.0, "c": None}
    file = save(*(voyage(id, *WAY, length=m, heading=90.0) for id, m in sizes.items()))
    line = "LINESTRING (-29.95 44.9, -29.95 45.1)"
    formats = "--format", "tables,fixes"
    assert (
        command(
            "run",
            "passage-lines",
            file,
            "--lines",
            line,
            "--length",
            "100-",
            *formats,
            "-o",
            tmp_path,
        )[0]
        == 0
    )
    assert pl.read_csv(tmp_path / "crossings.csv")["vessel", "length"].rows() == [("b", 200)]
    assert set(pl.read_csv(tmp_path / "fixes.csv")["heading", "length"].rows()) == {(90, 200)}
    assert wakeline.read(file).filter(length_m=(0, 50)).trips["vessel", "length"].rows() == [
        ("a", 30)
    ]
