from datetime import UTC, datetime, timedelta, timezone

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wakeline import WakelineError
from wakeline.errors import AmbiguityError
from wakeline.io import blocks
from wakeline.io.times import Clock

FORMS = [
    "%Y-%m-%dT%H:%M:%SZ",
    "%Y-%m-%d %H:%M:%S",
    "%Y/%m/%d %H:%M:%S UTC",
    "%Y%m%d_%H%M%S",
    "%Y%m%d%H%M%S",
    "%d.%m.%Y %H:%M:%S",
    "%d/%m/%y %H:%M:%S",
    "%d-%b-%Y %H:%M:%S",
    "%B %d, %Y %I:%M:%S %p",
    "%a, %d %b %Y %H:%M:%S GMT",
]
moments = st.integers(10**9, 2 * 10**9).map(lambda s: datetime.fromtimestamp(s, UTC))


def parse(values, order=None, zone=None):
    return Clock(order, zone).read(pl.Series(values)).to_list()


@given(st.lists(st.tuples(moments, st.sampled_from(FORMS)), min_size=1, max_size=8))
def test_times_come_back_from_any_mix_of_forms(pairs):
    assert parse([time.strftime(form) for time, form in pairs], "dmy") == [
        time for time, _ in pairs
    ]


@given(moments, st.integers(-24, 28), st.integers(0, 999))
def test_offsets_and_fractions_are_applied(time, half_hours, milliseconds):
    time += timedelta(milliseconds=milliseconds)
    local = time.astimezone(timezone(timedelta(minutes=30 * half_hours)))
    assert parse([local.isoformat()], zone="Asia/Tokyo") == [time]


@given(moments, st.sampled_from([1, 1000, 10**6]))
def test_unix_time_in_any_unit(time, unit):
    count = int(time.timestamp()) * unit
    assert parse([count]) == parse([str(count)]) == [time]


def test_a_run_of_digits_to_the_minute_is_no_unix_time():
    assert parse([202403140930]) == [datetime(2024, 3, 14, 9, 30, tzinfo=UTC)]


def test_a_spreadsheets_day_count():
    assert parse(["45365.25"]) == [datetime(2024, 3, 14, 6, tzinfo=UTC)]


def test_a_named_zone_applies_to_times_without_one():
    assert parse(["2024-07-01 12:00:00"], zone="Europe/Oslo") == [
        datetime(2024, 7, 1, 10, tzinfo=UTC)
    ]


def test_the_date_order_is_proved_or_asked_for():
    assert parse(["03/04/2024 09:00", "03/13/2024 09:00"])[0].month == 3
    assert parse(["03/04/2024 09:00", "13/04/2024 09:00"])[0].month == 4
    with pytest.raises(AmbiguityError, match="`date_order"):
        parse(["03/04/2024 09:00"])
    with pytest.raises(WakelineError, match="one order"):
        parse(["13/04/2024 09:00", "04/13/2024 09:00"])


def test_a_date_in_a_later_block_settles_the_earlier_ones(read, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 60)
    text = "time,sog\n" + "".join(f"{day:02}/03/2024 09:00,1\n" for day in range(1, 15))
    assert read(text).load().fixes["time"].to_list() == [
        datetime(2024, 3, day, 9, tzinfo=UTC) for day in range(1, 15)
    ]
