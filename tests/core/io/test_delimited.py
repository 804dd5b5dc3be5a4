import gzip
import re
from datetime import UTC, datetime

import pytest

import wakeline
from wakeline import Filter, WakelineError
from wakeline.io import blocks

HEADER = "mmsi,time,lat,lon,sog,name"
ROWS = [f"2570001,2024-03-14 08:{n:02}:00,60.{500 + 3 * n},-4.25,10.5,BLÅ ØRN" for n in range(12)]
CLEAN = "\n".join([HEADER, *ROWS]) + "\n"


def with_header(header):
    return CLEAN.replace(HEADER, header)


def each_cell(form):
    return re.sub(r"[^,\n]+", form, CLEAN)


SPELLINGS = {
    "as it is": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": each_cell(r'"\g<0>"').replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "a last line cut short": CLEAN + "2570001,2024-03-14 08:12:00,60.536,-4",
    "a byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "a title": "Harbour report, March\nTime: UTC\n\n" + CLEAN,
    "Excel's separator line": "sep=,\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,,,,\n  \n"),
    "padding": each_cell(r" \g<0> "),
    "padding before quotes": each_cell(r' "\g<0>"'),
    "a short first row": CLEAN.replace(",BLÅ ØRN", "", 1),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "a repeated header": CLEAN + HEADER + "\n",
    "newest first": "\n".join([HEADER, *ROWS[::-1]]),
    "other names": with_header(
        "MMSI,Date Time (UTC),LATITUDE [deg],Longitude,Speed_kn,Vessel Name"
    ),
    "a date column": with_header("mmsi,date,time,lat,lon,sog,name").replace("-14 ", "-14,"),
    "a spreadsheet's MMSI": CLEAN.replace("2570001", "2570001.0"),
    "degrees and minutes": CLEAN.replace("-4.25", "004°15.000'W"),
    "degrees and seconds": CLEAN.replace("-4.25", "4°15'00\"W"),
    "hemispheres in columns": with_header("mmsi,time,lat,N/S,lon,E/W,sog,name").replace(
        ",-4.25,", ",N,4.25,W,"
    ),
    "minutes in a column": with_header("mmsi,time,lat,Lon deg,Lon min,sog,name").replace(
        "-4.25", "-4,15.0"
    ),
    "a hemisphere in the header": with_header("mmsi,time,Lat (°N),Lon (°W),sog,name").replace(
        "-4.25", "4.25"
    ),
    "longitudes to 360": CLEAN.replace("-4.25", "355.75"),
    "a typeset minus": CLEAN.replace("-4.25", "−4.25"),
    "a minus behind": CLEAN.replace("-4.25", "4.25-"),
    "a minus as brackets": CLEAN.replace("-4.25", "(4.25)"),
    "full-width digits": CLEAN.replace("25", "\uff12\uff15"),
    "tenths of a knot": with_header("mmsi,time,lat,lon,SPEED_KNOTSx10,name").replace("10.5", "105"),
    "km/h": with_header("mmsi,time,lat,lon,Speed (km/h),name").replace("10.5", "19.446"),
}


def assert_clean(fleet):
    fixes = fleet.load().fixes
    assert fixes["time"].to_list() == [datetime(2024, 3, 14, 8, n, tzinfo=UTC) for n in range(12)]
    assert fixes["lat"].to_list() == pytest.approx([60.5 + 0.003 * n for n in range(12)])
    assert fixes["lon"].to_list() == pytest.approx([-4.25] * 12)
    assert fixes["sog"].to_list() == pytest.approx([10.5] * 12)
    assert fleet.tracks.select("vessel", "name").rows() == [("002570001", "BLÅ ØRN")]
    assert fleet.report.rows_read == 12 + fleet.report.dropped.total()


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("block", [blocks.BLOCK_BYTES, 200])
def test_every_spelling_gives_the_same_fixes(read, monkeypatch, spelling, block):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", block)
    assert_clean(read(SPELLINGS[spelling]))


def test_gzip(save):
    packed = gzip.compress(CLEAN.encode())
    assert_clean(wakeline.read(save(packed, name="DAY.CSV.GZ")))
    with pytest.raises(WakelineError, match="cut short"):
        wakeline.read(save(packed[:-20], name="day.csv.gz"))


def test_columns_by_number_where_there_is_no_header(read):
    columns = {
        field: n for n, field in enumerate(["vessel", "time", "lat", "lon", "sog", "name"], 1)
    }
    assert_clean(read("\n".join("00" + row for row in ROWS), columns=columns))


@pytest.mark.parametrize(
    "name",
    ["Gaë Tübî-Roçmégä", "ТИХАЯ ВОДА", "厦门拖轮", "−−° ✅", 'BIG "J', '"BIG J', "two\nlines"],
)
def test_odd_names_lose_no_rows(read, name):
    written = f'"{name}"' if "\n" in name else name
    fleet = read(CLEAN.replace("BLÅ ØRN", written))
    assert fleet.report.rows_kept == 12
    assert fleet.tracks["name"][0].strip('"') == name.strip('"')


def test_a_filter_applies_while_reading(read):
    keep = Filter(start=datetime(2024, 3, 14, 8, 2, tzinfo=UTC), area=(170, 60, -4, 60.52))
    report = read(CLEAN, keep=keep).report
    assert (report.rows_kept, report.dropped["outside the filter"]) == (5, 7)
    with pytest.raises(WakelineError, match="filter"):
        read(CLEAN, keep=Filter(vessels=("other",)))


MANY = "unit,time,lat,lon\n" + "".join(
    f"u{n % 4},2024-03-14 08:00:{n:02},{50 + n % 4},3\n" for n in range(40)
)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (HEADER + "\n", "no rows"),
        (with_header("mmsi,time,north,lon,sog,name"), "latitude.*columns=.'lat'"),
        (with_header("mmsi,Time (local),lat,lon,sog,name"), "`timezone="),
        (CLEAN.replace("2570001", "2.57E+08"), "rounded"),
        (CLEAN.replace("2024-03-14 ", ""), "times, such as '08:00:00'"),
        (CLEAN.replace("60.", "660"), "degrees"),
        (CLEAN.replace("BLÅ ØRN", "ЃЌЏ").encode("cp1251"), "`encoding="),
        (MANY, "columns=.'vessel'"),
        ("x," * 100_000, "line of over"),
    ],
    ids=lambda value: value[:24],
)
def test_refusals_name_the_file_and_the_cause(read, content, cause):
    with pytest.raises(WakelineError, match=rf"tracks\.csv: .*{cause}"):
        read(content)


def test_a_last_line_cut_within_its_last_number_goes(read):
    rows = "".join(f"2024-03-14 08:{n:02}:00,60.5,-4.{25001 + 100 * n}\n" for n in range(30))
    whole = read(f"time,lat,lon\n{rows}".strip()).report
    cut = read(f"time,lat,lon\n{rows}"[:-3]).report
    assert (whole.rows_kept, cut.rows_kept, +cut.dropped) == (30, 29, {"last line cut short": 1})


@pytest.mark.parametrize("vessel", ["x^2", "x1", "(a)"])
def test_rows_that_begin_as_an_archive_does(read, vessel):
    assert read(CLEAN.replace("2570001", vessel)).trips["vessel"].to_list() == [vessel]


def test_a_field_can_be_given_no_column(read):
    assert read(CLEAN, columns={"name": ""}).tracks["name"].to_list() == [None]
