"""Names, encodings and shells as other systems have them."""

import codecs
import os
import subprocess
import sys
import warnings

import polars as pl
import pytest
import shapely

import wakeline
from tests.simulated import along, passages, place, track
from wakeline import WakelineError
from wakeline.geo.shapes import as_wkt
from wakeline_app.desktop.command_line import mapping_text, windows_word

LINE = shapely.LineString(zip(*place([(2000, -900), (2000, 900)]), strict=True))


def test_a_polish_name_can_be_printed_in_a_western_code_page(save):
    file = save(passages(each=1), name="Gdańsk.csv")
    command = [sys.executable, "-m", "wakeline_app", "info", file]
    said = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert b"Gda?sk.csv" in said


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a name is always text")
def test_latin_1_names_of_files_and_folders_are_read_and_exported(command, tmp_path):
    (folder := tmp_path / os.fsdecode(b"Troms\xf8")).mkdir()
    file = folder / os.fsdecode(b"b\xe5t.csv")
    file.write_text(track(along([(0, 0), (4000, 0)], 20)).drop("vessel").write_csv())
    assert (
        command("run", "density", file, "-o", tmp_path / "out", "--format", "usual,pdf,kml")[0] == 0
    )
    assert "b?t.csv" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    for name in ("a.wakeline", "a.csv", "a.parquet"):
        assert command("convert", file, "-o", folder / name)[0] == 0
        assert wakeline.read(folder / name).report.rows_kept == 20


def test_a_name_that_is_too_long_gets_a_message(command, harbour_file, tmp_path):
    long = "a" * 300
    for arguments in (
        [long],
        ["info", f"{long}.csv"],
        ["info", harbour_file, "--fleet-list", f"{long}.csv"],
        ["convert", harbour_file, "-o", tmp_path / f"{long}.csv"],
        ["run", "density", harbour_file, "-o", tmp_path / long],
        ["run", "zones", harbour_file, "--zones", f"{long}.gpkg", "-o", tmp_path],
    ):
        status, _, error = command(*arguments)
        assert (status, error.count("\n")) == (2, 1)


def test_only_a_table_with_more_than_ascii_is_marked_for_excel(harbour, tmp_path):
    wakeline.run("passage-lines", harbour, lines={"Øresund": LINE}).export(
        tmp_path, formats=["tables"]
    )
    assert (tmp_path / "crossings.csv").read_bytes().startswith(codecs.BOM_UTF8)
    assert pl.read_csv(tmp_path / "crossings.csv")["line"][0] == "Øresund"
    wakeline.run("passage-lines", harbour, lines={"Sound": LINE}).export(
        tmp_path / "b", formats=["tables"]
    )
    assert (tmp_path / "b" / "crossings.csv").read_bytes().isascii()


@pytest.mark.parametrize("name", ["上海港 부산항 東京", "long " * 60])
def test_any_name_can_be_drawn(harbour, tmp_path, name):
    result = wakeline.run("passage-lines", harbour, lines={name: LINE})
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Glyph")
        assert result.export(tmp_path, formats=["charts", "charts-pdf", "png"])


def test_a_copied_command_holds_nothing_that_windows_would_act_on():
    shapes = {'a "gate" & %PATH% $(calc) `n \\': LINE.wkt}
    word = windows_word(f"--lines={mapping_text(shapes)}")
    assert not set(word[1:-1]) & set('"%$`&!')
    assert as_wkt(word[1:-1].removeprefix("--lines="), "lines") == shapes
    assert windows_word("C:\\R&D (1)\\") == '"C:\\R&D (1)\\\\"'
    assert windows_word("--area=1,2") == '"--area=1,2"'
    with pytest.raises(WakelineError, match="cannot be copied"):
        windows_word('x" & calc & "')
