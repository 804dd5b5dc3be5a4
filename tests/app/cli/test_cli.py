import json

import geopandas
import numpy as np
import polars as pl
import pytest

import wakeline
from tests.simulated import along, track
from wakeline_app.cli.options import reading_options


def test_run_takes_the_plugins_flags(command, harbour_file, tmp_path):
    status, out, _ = command(
        "run", "gbwtc", harbour_file, "-o", tmp_path, "--k", 2, "--ignore-direction", "--seed", 7
    )
    record = json.loads((tmp_path / "run.json").read_text())
    assert (status, record["seed"], record["parameters"]["ignore_direction"]) == (0, 7, True)
    assert str(tmp_path) in out
    trips = pl.read_csv(tmp_path / "trips.csv")
    assert trips.columns[:5] == ["trip", "vessel", "cluster", "nearest_cluster", "status"]
    assert (trips.height, set(trips["nearest_cluster"])) == (58, {0, 1})


def test_help_is_made_from_the_parameters(command):
    assert "The side of a grid cell. In m." in command("run", "gbwtc", "--help")[1]


def test_info(command, harbour_file):
    out = command("info", harbour_file)[1]
    assert all(
        words in " ".join(out.split()) for words in ("Vessels 8", "Trips 58", "Rows kept 1,160")
    )


def test_the_filters_are_those_of_python(command, harbour_file):
    flags = "--start 2024-03-14T10:00 --end 2024-03-14 --area -30.1,44.9,-29.95,45.1 --vessel v1,v2"
    out = command("info", harbour_file, *flags.split(), "--vessel", "v3", "--ship-type", "unknown")
    area, vessels = (-30.1, 44.9, -29.95, 45.1), ("v1", "v2", "v3")
    keep = wakeline.Filter("2024-03-14T10:00", "2024-03-14", area, vessels, ["unknown"])
    report = wakeline.read(harbour_file, keep=keep).report
    assert (out[1], report.vessels) == (f"{report}\n", 3)


def test_an_algorithm_keeps_a_flag_that_a_filter_would_have():
    flags = {flag for option in reading_options(taken=["area"]) for flag in option.opts}
    assert flags & {"--area", "--keep-area", "--start"} == {"--keep-area", "--start"}


def test_dropped_rows_are_written_as_text(command, save, tmp_path):
    source = save("time,lat,lon\n2024-03-14 08:00,50,1\n=1+1,50,1\n")
    command("info", source, "--dropped", target := tmp_path / "dropped.csv")
    assert target.read_text().splitlines() == [
        "file,row,reason,vessel,time,lon,lat,sog,cog,text",
        'tracks.csv,3,no readable time,tracks,,1.0,50.0,,,"\'=1+1,50,1"',
    ]


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".gpkg", ".geojson"])
def test_converted_fixes_read_back_as_the_same_trips(command, save, tmp_path, suffix):
    leg = along([(0, 0), (3000, 0)], 11)
    source = save(track(np.vstack((leg, leg[[-1, -1]], leg[::-1])), name="-dash"))
    command("convert", source, "-o", target := tmp_path / f"out{suffix}")
    before, after = wakeline.read(source), wakeline.read(target)
    assert after.trips.select("trip", "start", "end").equals(
        before.trips.select("trip", "start", "end")
    )
    assert (after.trips.height, after.report.rows_kept) == (2, 24)
    if suffix == ".csv":
        assert target.read_text().splitlines()[:2] == [
            "vessel,trip,time,lon,lat,sog,cog,ship_type,name",
            "a,1,2024-03-14T08:00:00Z,-30.0,45.0,9.72,90.0,unknown,'-dash",
        ]


@pytest.mark.parametrize("suffix", [".gpkg", ".geojson"])
def test_convert_to_gis_files(command, harbour_file, tmp_path, suffix):
    command("convert", harbour_file, "-o", target := tmp_path / f"out{suffix}")
    points = geopandas.read_file(target)
    assert len(points) == 1160
    assert np.allclose(points.geometry.x, points["lon"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run gbwtc FILE -o OUT --k 100", "harbour.csv: 100 routes"),
        ("run gbwtc FILE -o OUT --k 0", "k: "),
        ("run gbwtc FILE -o OUT --k many", "--k"),
        ("run gbwtc FILE -o OUT --seed -1", "seed"),
        ("run gbwtc FILE -o UNDER_A_FILE", "cannot write"),
        ("run gbwtc missing.csv -o OUT", "missing.csv"),
        ("run nothing FILE -o OUT", "Choose from: gbwtc"),
        ("convert FILE -o FILE", "also an input"),
        ("convert FILE -o OUT", "must end in"),
        ("info FILE --column lat", "FIELD=NAME"),
        ("info FILE --column lat=north", "no column 'north'"),
        ("info FILE --timezone Mars", "no time zone"),
        ("info FILE --encoding klingon", "no encoding"),
        ("info FILE --area 1,2,3", "no area"),
        ("info FILE --start yesterday", "no time"),
        ("info FILE --ship-type raft", "no ship type"),
        ("info FILE --vessel 5", "no usable fix passes the filter (vessels 5)"),
        ("info FILE --fleet-list missing.csv", "missing.csv"),
        ("info FILE --dropped FILE", "also an input"),
        ("convert FOLDER -o FILE", "also an input"),
        ("convrt FILE", "none of the commands"),
    ],
)
def test_bad_input_gives_one_message_and_no_files(
    command, harbour_file, tmp_path, arguments, cause
):
    names = {"FILE": harbour_file, "OUT": tmp_path / "out", "UNDER_A_FILE": harbour_file / "out"}
    names["FOLDER"] = harbour_file.parent
    status, _, err = command(*(names.get(word, word) for word in arguments.split()))
    assert (status, err.count("\n"), list(tmp_path.iterdir())) == (2, 1, [])
    assert cause in err


def test_with_no_display_the_demo_writes_files_and_says_where(command, tmp_path, monkeypatch):
    monkeypatch.setattr("wakeline_app.cli.main._has_display", lambda: False)
    monkeypatch.chdir(tmp_path)
    assert str(tmp_path / "wakeline-demo") in command("demo")[1]
    assert "NOAA" in (tmp_path / "wakeline-demo" / "map.html").read_text("utf-8")
    assert "no display" in command()[2]
