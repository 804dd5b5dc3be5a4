from datetime import UTC, datetime, timedelta

import polars as pl
import pyais
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wakeline
from tests.core.io.writers import gga, place, position, rmc, sentence, static, tag, voyage
from wakeline import WakelineError
from wakeline.io import blocks

FIXES = voyage(start=datetime(2023, 12, 31, 23, 56, tzinfo=UTC))
ROWS = FIXES.rows(named=True)


@pytest.fixture
def log(save):
    return lambda lines, **options: wakeline.read(
        save("\r\n".join(lines) + "\r\n", name="log.txt"), **options
    )


def timed(lines, time=ROWS[0]["time"]):
    return [tag(f"c:{time.timestamp():.0f}") + line for line in lines]


def pghp(time):
    return sentence(f"PGHP,1,{time:%Y,%m,%d,%H,%M,%S},0,219,,2190048,1,1B")


STAMPS = {
    "tag block": lambda t, line: tag(f"s:pier,c:{t.timestamp():.0f}") + line,
    "milliseconds": lambda t, line: tag(f"c:{t.timestamp():.0f}000") + line,
    "tags that all fail their checksum": lambda t, line: f"\\c:{t.timestamp():.0f}*FF\\{line}",
    "tag group": lambda t, line: (
        f"{tag(f'g:1-2-7,c:{t.timestamp():.0f}')}{sentence('ARVSI,a')}\n{tag('g:2-2-7')}{line}"
    ),
    "Coast Guard": lambda t, line: f"{line},d-101,T26.4035,r003669946,{t.timestamp():.0f}",
    "PGHP": lambda t, line: f"{pghp(t)}\n{line}",
    "Unix time in front": lambda t, line: f"{t.timestamp():.3f} {line}",
    "ISO time in front": lambda t, line: f"{t:%Y-%m-%dT%H:%M:%SZ},{line}",
    "in a table": lambda t, line: f'{t:%d/%m/%Y;%H:%M:%S};"{line}"',
    "a zone behind": lambda t, line: f"{line}\t{t + timedelta(hours=2):%Y-%m-%d %H:%M:%S}+02:00",
}


@pytest.mark.parametrize("stamp", STAMPS)
@pytest.mark.parametrize("block", [blocks.BLOCK_BYTES, 150])
def test_every_way_to_give_the_time(log, monkeypatch, stamp, block):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", block)
    lines = [STAMPS[stamp](row["time"], position(row)) for row in ROWS]
    fleet = log([lines[0], *static(ROWS[0]), *lines[1:]])
    assert fleet.load().fixes["time"].to_list() == FIXES["time"].to_list()
    assert fleet.tracks.select("vessel", "name", "ship_type").rows() == [
        ("257000001", "NORD", "cargo")
    ]


@given(
    st.sampled_from([1, 2, 3, 18, 19, 27]),
    st.floats(-179.9, 179.9),
    st.floats(1, 89) | st.floats(-89, -1),
    st.integers(0, 60),
    st.integers(0, 359),
)
def test_positions_agree_with_pyais(log, kind, lon, lat, sog, cog):
    line = position({"mmsi": 987654321, "lon": lon, "lat": lat, "sog": sog, "cog": cog}, kind)
    theirs, ours = pyais.decode(line), log(timed([line])).load().fixes
    expected = (theirs.lon, theirs.lat, theirs.speed, theirs.course)
    assert ours.select("lon", "lat", "sog", "cog").row(0) == pytest.approx(expected, abs=1e-6)


def test_static_messages_of_both_classes_are_joined(log):
    a, b, c = (ROWS[0] | {"mmsi": n, "name": f"SHIP {n}"} for n in (1, 2, 3))
    first, second = static(a, imo=9074729, to_bow=80, to_stern=20, draught=6.5)
    class_b = [
        *pyais.encode_dict({"type": 24, "mmsi": 2, "partno": 0, "shipname": "SHIP 2"}),
        *pyais.encode_dict({"type": 24, "mmsi": 2, "partno": 1, "ship_type": 36, "to_bow": 9}),
    ]
    extended = position(c, 19, shipname="SHIP 3", ship_type=37, to_stern=7)
    fleet = log(timed([first, position(b, 18), second, position(a), *class_b, extended]))
    assert fleet.tracks.select("name", "imo", "ship_type", "length").rows() == [
        ("SHIP 1", "9074729", "cargo", 100),
        ("SHIP 2", None, "sailing", 9),
        ("SHIP 3", None, "pleasure", 7),
    ]
    assert fleet.load().fixes["draught"].to_list() == [6.5, None, None]


def test_each_line_that_is_no_fix_is_listed_with_its_reason(log):
    good = timed([position(ROWS[0])] * 3)
    lines = {
        good[0].replace("c:17", "c:16"): "bad checksum",
        good[0][:-3]: "bad checksum",
        timed([sentence("AIVDM,1,1,,A,13u?et,0", "!")])[0]: "damaged sentence",
        timed(static(ROWS[0]))[1]: "incomplete message",
        timed(pyais.encode_dict({"type": 4, "mmsi": 5}))[0]: "base station, buoy or aircraft",
        timed([position(ROWS[1], lon=181, lat=91)])[0]: "no valid position",
        position(ROWS[2]): "no readable time",
        "receiver restarted": "not an NMEA sentence",
    }
    dropped = log([good[0], "", *lines]).report.dropped_rows
    assert dropped.select("row", "text", "reason").rows() == [
        (n, *pair) for n, pair in enumerate(lines.items(), 3)
    ]


@pytest.mark.parametrize("block", [blocks.BLOCK_BYTES, 150])
def test_one_date_serves_a_gps_log_of_days(log, monkeypatch, block):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", block)
    rows = [row | {"time": row["time"] + timedelta(hours=7 * n)} for n, row in enumerate(ROWS)]
    date = sentence(f"GPZDA,{rows[0]['time']:%H%M%S,%d,%m,%Y},00,00")
    glls = [sentence(f"GPGLL,{place(row)},{row['time']:%H%M%S},A") for row in rows[4:]]
    fixes = log([date, *map(gga, rows[:4]), *glls]).load().fixes
    assert fixes["time"].to_list() == [row["time"] for row in rows]


def test_a_gps_log_that_resumes_days_later(log):
    later = [row | {"time": row["time"] + timedelta(days=3, hours=2)} for row in ROWS[4:]]
    fixes = log(line(row) for row in ROWS[:4] + later for line in (gga, rmc)).load().fixes
    assert fixes["time"].to_list() == [row["time"] for row in ROWS[:4] + later]


def test_on_board_the_gps_dates_the_ais_and_is_the_own_ship(log):
    lines = []
    for row in ROWS:
        own = sentence(position(row | {"mmsi": 5})[1:-3].replace("VDM", "VDO"), "!")
        lines += [rmc(row), position(row | {"lat": 60.1}), own]
    fleet = log(lines)
    assert fleet.tracks["vessel"].to_list() == ["000000005", "257000001"]
    assert fleet.load().fixes["time"].to_list() == FIXES["time"].to_list() * 2


def test_a_dropped_line_does_not_keep_the_whole_log_in_memory(log):
    report = log([rmc(ROWS[0]), "receiver restarted"] * 500).report
    (text,) = (rows["text"] for rows in report.dropped_pieces())
    held = text.to_arrow(compat_level=pl.CompatLevel.newest()).get_total_buffer_size()
    assert held < 500 * len(rmc(ROWS[0]))


def test_old_instruments_and_noisy_wires(save):
    text = "\n".join(rmc(row)[:-3] for row in ROWS)
    for content in (b"\xfe\x81\n" + text.encode() + b"\0" * 200_000, text.encode("utf-16")):
        assert wakeline.read(save(content, name="boat.log")).report.rows_kept == 8


def test_a_checksum_may_be_in_lower_case_and_lack_its_leading_zero(log):
    padded = (sentence(f"{rmc(ROWS[0])[1:-3]},{chr(code)}") for code in range(48, 123))
    line = next(line for line in padded if line[-2:] == "0B")
    assert log([line[:-2] + "b", rmc(ROWS[1])]).report.rows_kept == 2


def test_a_log_with_no_dates_is_refused(log):
    with pytest.raises(WakelineError, match="no date and time"):
        log(map(gga, ROWS))


def test_a_table_that_also_holds_the_sentences_is_a_table(read):
    rows = "".join(f'{r["time"]},{r["lat"]},{r["lon"]},"{position(r)}"\n' for r in ROWS)
    assert read(f"time,lat,lon,raw\n{rows}").report.sources[0].layout == "delimited text"
