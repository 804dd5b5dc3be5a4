"""The publishers' headers, over simulated rows."""

from datetime import UTC, datetime

import pytest

from tests.core.io.writers import voyage
from wakeline import WakelineError

FIXES = voyage(start=datetime(2024, 3, 1, 8, tzinfo=UTC))
ISO, DAY_FIRST = "{time:%Y-%m-%d %H:%M:%S}", "{time:%d/%m/%Y %H:%M:%S}"
MARINETRAFFIC = "MMSI,SHIP_ID,STATUS,SPEED,LON,LAT,COURSE,TIMESTAMP"

LAYOUTS = [
    (
        "NOAA MarineCadastre",
        "MMSI,BaseDateTime,LAT,LON,SOG",
        "{mmsi}," + ISO + ",{lat},{lon},{sog}",
    ),
    (
        "Danish Maritime Authority",
        "# Timestamp,Type of mobile,MMSI,Latitude,Longitude,SOG",
        DAY_FIRST + ",Class A,{mmsi},{lat},{lon},{sog}",
    ),
    (
        "Kystverket",
        "mmsi;date_time_utc;calc_speed;sog;true_heading;nav_status;lon;lat",
        "{mmsi};" + ISO + ";3;{sog};90;0;{lon};{lat}",
    ),
    ("HELCOM", "timestamp_pretty;mmsi;lat;long;sog", DAY_FIRST + ";{mmsi};{lat};{lon};{sog}"),
    ("MarineTraffic", MARINETRAFFIC, "{mmsi},7,0,97,{lon},{lat},90," + ISO),
    (
        "VesselFinder",
        "DATE TIME (UTC),MMSI,LATITUDE,LONGITUDE,SPEED,AISTYPE,ETA",
        ISO + ",{mmsi},{lat},{lon},{sog},70,03-14 04:00",
    ),
    (
        "Spire",
        "timestamp,position_updated_at,mmsi,latitude,longitude,speed,collection_type",
        "2024-04-01 00:00:00," + ISO + ",{mmsi},{lat},{lon},{sog},satellite",
    ),
    (
        "exactEarth",
        "MMSI,Message_ID,Repeat_indicator,Time,SOG,Longitude,Latitude",
        "{mmsi},1,0,{time:%Y%m%d_%H%M%S},{sog},{lon},{lat}",
    ),
    ("Global Fishing Watch", "lon,lat,timestamp,speed,seg_id", "{lon},{lat}," + ISO + ",{sog},a-1"),
]


def text(header, form):
    return "\n".join([header, *(form.format(**row) for row in FIXES.iter_rows(named=True))]) + "\n"


@pytest.mark.parametrize(("name", "header", "form"), LAYOUTS, ids=[row[0] for row in LAYOUTS])
def test_a_layout_is_named_and_needs_no_flags(read, name, header, form):
    fleet = read(text(header, form))
    assert fleet.report.sources[0].layout == name
    assert fleet.load().fixes["time", "lon", "lat"].equals(FIXES["time", "lon", "lat"])
    assert fleet.load().fixes["sog"].to_list() == pytest.approx([9.7] * 8)


def test_tenths_that_were_put_right_by_hand_are_queried(read):
    content = text(MARINETRAFFIC, "{mmsi},7,0,9.7,{lon},{lat},90," + ISO)
    with pytest.raises(WakelineError, match="`speed_unit`"):
        read(content)
    assert read(content, speed_unit="kn").load().fixes["sog"][0] == 9.7


def test_only_noaas_negative_speeds_are_large_ones(read):
    form = "{mmsi}," + ISO + ",{lat},{lon},-42.4"
    noaa, other = (
        read(text(f"MMSI,{time},LAT,LON,SOG", form)) for time in ("BaseDateTime", "Time")
    )
    assert noaa.report.repaired["negative speed"] == noaa.report.rows_read
    two_rows = text("MMSI,BaseDateTime,LAT,LON,SOG", form).splitlines(keepends=True)[:3]
    assert read("".join(two_rows)).load().fixes["sog"][0] == 60
    assert other.load().fixes["sog"][0] == pytest.approx(9.7, abs=0.05)


def test_a_static_message_in_a_table_names_its_vessel(read):
    rows = text("MMSI,Message_ID,Time,Longitude,Latitude,Name", "{mmsi},1," + ISO + ",{lon},{lat},")
    assert read(rows + "257000001,5,2024-03-01 09:00:00,,,NORD\n").tracks["name"][0] == "NORD"
