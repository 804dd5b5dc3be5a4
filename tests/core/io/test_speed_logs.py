"""Logs that hold a time and a speed, and perhaps an engine's readings."""

from datetime import UTC, datetime

import pytest


@pytest.mark.parametrize(
    ("header", "times"),
    [
        ("time", ["0", "30", "60"]),
        ("time_s", ["40000.5", "40030.5", "40060.5"]),
        ("Elapsed time (ms)", ["0", "30000", "60000"]),
        ("Time [min]", ["0", "0.5", "1"]),
        ("Time (h:mm:ss)", ["0:00:00", "0:00:30", "0:01:00"]),
        ("time", ["23:59:15", "23:59:45", "00:00:15"]),
        ("time", ["2024-03-14 09:30:00", "2024-03-14 09:30:30", "2024-03-14 09:31:00"]),
        ("time", ["1710408600", "1710408630", "1710408660"]),
        ("time", ["45365.5", "45365.50034722", "45365.50069444"]),
    ],
)
def test_a_log_keeps_its_intervals_however_it_counts_time(read, header, times):
    rows = "".join(f"{time},{speed}\n" for speed, time in enumerate(times))
    fixes = read(f"{header},Speed (kn)\n{rows}").load().fixes
    assert fixes["time"].diff().dt.total_seconds().to_list() == [None, 30, 30]
    assert fixes["sog"].to_list() == [0, 1, 2]


def test_a_spreadsheets_days_are_still_dates(read):
    fixes = read("time,sog\n45365.5,1\n45365.50034722,2\n").load().fixes
    assert fixes["time"][0] == datetime(2024, 3, 14, 12, tzinfo=UTC)


def test_numeric_columns_stay_with_their_fixes(read):
    fleet = read("time;Speed (kn);Power (kW);Master\n2;3;;Ann\n0;1;410,5;Ann\n1;2;520;Bo\n")
    assert fleet.measurements == ["Power (kW)"]
    assert fleet.load().fixes["Power (kW)"].to_list() == [410.5, 520, None]


def test_a_log_with_no_unit_has_no_positions_to_doubt_it_by(read):
    rows = "".join(f"{second},{second % 9}\n" for second in range(60))
    assert read(f"time,speed\n{rows}").load().fixes["sog"].max() == 8


def test_a_unit_in_full_width_brackets_is_understood(read):
    fixes = read("time,Speed \uff08km/h\uff09\n0,1.852\n1,3.704\n").load().fixes
    assert fixes["sog"].to_list() == pytest.approx([1, 2])
