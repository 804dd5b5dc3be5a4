"""What holds for every format: tracks come back as written, and damage is survived."""

import random
import shutil
from datetime import UTC, datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wakeline
from tests.core.io.writers import ONE_VESSEL, WRITERS, voyage
from wakeline import WakelineError

KINDS = {30: "fishing", 52: "tug", 60: "passenger", 70: "cargo", 84: "tanker"}
SEED, ROUNDS = 0, 20
JUNK = [b"", b'"', b",", b"\n", b"\0", b"9e99", b"-", b"*", b"\\", b"<", b"{", b"\xff\xff\xff\x7f"]

voyages = st.builds(
    voyage,
    mmsi=st.integers(1_000_000, 799_999_999).filter(lambda n: n // 10**6 != 111),  # no aircraft
    origin=st.tuples(st.floats(-180, 180), st.floats(0.01, 80) | st.floats(-80, -0.01)),
    start=st.integers(10**9, 2 * 10**9).map(lambda s: datetime.fromtimestamp(s, UTC)),
    fixes=st.integers(3, 12),
    name=st.from_regex(r"[A-Z][A-Z0-9 .']{2,16}[A-Z]", fullmatch=True).filter("NULL".__ne__),
    ship_type=st.sampled_from(list(KINDS)),
)


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=8)
@given(st.lists(voyages, min_size=1, max_size=3, unique_by=lambda rows: rows["mmsi"][0]))
def test_tracks_come_back_the_same(tmp_path_factory, name, fleet):
    rows = fleet[0] if name in ONE_VESSEL else pl.concat(fleet).sort("mmsi", "time")
    WRITERS[name](rows, path := tmp_path_factory.mktemp("formats") / name)
    read = wakeline.read(path)
    fixes = read.load().fixes
    assert fixes["time"].to_list() == rows["time"].to_list()
    assert ((fixes["lon"] - rows["lon"] + 180) % 360 - 180).abs().max() < 1e-5
    for field in ("lat", "sog", "cog"):
        assert fixes[field].to_list() == pytest.approx(rows[field].to_list(), abs=1e-5)
    if name not in ONE_VESSEL:
        written = rows.select("mmsi", "name", "ship_type").unique(maintain_order=True).rows()
        expected = [(f"{mmsi:09}", called, KINDS[code]) for mmsi, called, code in written]
        assert read.tracks.select("vessel", "name", "ship_type").rows() == expected


def damaged(content, rng):
    content = bytearray(content)
    for _ in range(rng.randint(1, 4)):
        at, junk = rng.randrange(len(content) + 1), rng.choice([*JUNK, rng.randbytes(3)])
        content[at : at + rng.choice([0, len(junk), len(junk), 30, len(content)])] = junk
    return content


@pytest.mark.parametrize("name", WRITERS)
def test_damage_gives_a_result_or_a_refusal(tmp_path, name):
    rng = random.Random(SEED)
    (clean := tmp_path / "clean").mkdir()
    WRITERS[name](voyage(), clean / name)
    for n in range(ROUNDS):
        folder = shutil.copytree(clean, tmp_path / str(n))
        victim = rng.choice(sorted(file for file in folder.iterdir() if file.is_file()))
        victim.write_bytes(damaged(victim.read_bytes(), rng))
        try:
            report = wakeline.read(folder / name).report
        except WakelineError as error:
            refusal = str(error)
        else:
            refusal = None
            assert report.rows_read == report.rows_kept + report.dropped_rows.height
        assert refusal is None or refusal.startswith(str(folder / name))


@pytest.mark.parametrize(
    "name", ["fixes.xlsx", "fixes.parquet", "fixes.geojson", "ais.nmea", "track.gpx"]
)
def test_a_format_is_known_by_its_content(tmp_path, name):
    WRITERS[name](voyage(), tmp_path / name)
    assert wakeline.read((tmp_path / name).rename(tmp_path / "wrong.csv")).report.rows_kept == 8
