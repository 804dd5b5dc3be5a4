"""Folders, archives and their limits."""

import gzip
import threading
import zipfile

import polars as pl
import pytest

import wakeline
from tests.core.io.writers import WRITERS, csv, voyage
from wakeline import WakelineError
from wakeline.io import archives
from wakeline.io.blocks import prefetch


def zipped(folder):
    with zipfile.ZipFile(path := folder.with_suffix(".zip"), "w", zipfile.ZIP_DEFLATED) as archive:
        for file in folder.rglob("*"):
            archive.write(file, file.relative_to(folder))
    return path


@pytest.mark.parametrize("pack", [lambda folder: folder, zipped], ids=["folder", "zip"])
def test_all_tracks_are_read_and_the_rest_is_named(tmp_path, pack):
    (folder := tmp_path / "march").joinpath("below").mkdir(parents=True)
    for n, name in enumerate(["fixes.csv.gz", "fixes.xlsx", "fixes.shp", "ais.nmea"], 1):
        WRITERS[name](voyage(mmsi=n), folder / "below" / name)
    (folder / "README.txt").write_text("Positions, as agreed.\nRegards, Ann\n")
    (folder / "ships.csv").write_text("MMSI,Name\n1,NORD\n")
    (folder / "quiet-day.csv").write_text("mmsi,time,lat,lon\n")
    (folder / "Thumbs.db").write_bytes(b"\xd0\xcf\x11\xe0" + bytes(600))
    (folder / "._fixes.csv").write_bytes(b"\0\5")
    report = wakeline.read(pack(folder)).report
    assert (report.vessels, report.rows_kept) == (4, 32)
    passed_over = [place.replace("\\", "/").rpartition("/")[2] for place, _ in report.passed_over]
    assert sorted(passed_over) == ["README.txt", "Thumbs.db", "quiet-day.csv", "ships.csv"]


def test_damaged_tracks_in_a_folder_stop_the_reading(tmp_path):
    with pytest.raises(WakelineError, match="empty"):
        wakeline.read(tmp_path)
    csv(voyage(), tmp_path / "good.csv")
    csv(voyage().drop("lat"), tmp_path / "half.csv")
    with pytest.raises(WakelineError, match=r"half\.csv: no latitude"):
        wakeline.read(tmp_path)


def test_a_file_is_read_once_however_often_it_is_named(tmp_path):
    csv(voyage(), path := tmp_path / "day.csv")
    assert wakeline.read([path, tmp_path, path]).report.rows_read == 8


def test_logs_of_the_same_name_are_different_vessels(tmp_path):
    for boat in ("nord", "syd"):
        (tmp_path / boat).mkdir()
        csv(voyage().drop("mmsi", "name"), tmp_path / boat / "data.csv")
    assert wakeline.read(tmp_path).tracks["vessel"].to_list() == ["data", "syd data"]


def test_any_format_may_be_gzipped(tmp_path):
    WRITERS["fixes.xlsx"](voyage(), plain := tmp_path / "a.xlsx")
    (packed := tmp_path / "a.xlsx.gz").write_bytes(gzip.compress(plain.read_bytes()))
    assert wakeline.read(packed).report.rows_kept == 8


def test_archives_that_expand_beyond_the_limit_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "ALWAYS_BYTES", 2**20)
    content = b"time,lat,lon\n" + b"2024-03-14 08:00:00,1,1\n" * 400_000
    (folder := tmp_path / "bomb").mkdir()
    (folder / "a.csv").write_bytes(content)
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(content))
    for path in (zipped(folder), tmp_path / "a.csv.gz"):
        with pytest.raises(WakelineError, match="expands to over 200 times"):
            wakeline.read(path)


def test_a_member_is_never_unpacked_outside_the_scratch_folder(tmp_path):
    WRITERS["fixes.xlsx"](voyage(), book := tmp_path / "book")
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.writestr(f"../../{tmp_path}/out.xlsx", book.read_bytes())
    assert wakeline.read(path).report.rows_kept == 8
    assert not (tmp_path / "out.xlsx").exists()


def test_reading_ahead_can_be_abandoned_without_waiting_for_its_thread():
    """The garbage collector may do that on a thread which the other one needs."""
    may_end, ended = threading.Event(), threading.Event()

    def items():
        yield 1
        may_end.wait(5)
        ended.set()

    reading = prefetch(items())
    next(reading)
    reading.close()
    assert not ended.is_set() or pl.thread_pool_size() == 1
    may_end.set()
