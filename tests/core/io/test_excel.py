from datetime import time

import pytest
import xlsxwriter

import wakeline
from tests.core.io.writers import sheet, voyage
from wakeline import WakelineError

FIXES = voyage()
HEADER, ROWS = FIXES.columns, [list(row) for row in FIXES.rows()]


@pytest.fixture
def book(tmp_path):
    return xlsxwriter.Workbook(tmp_path / "book.xlsx", {"remove_timezone": True})


def read(book):
    book.close()
    return wakeline.read(book.filename)


def with_time(spell):
    return [[mmsi, *spell(n, at), *rest] for n, (mmsi, at, *rest) in enumerate(ROWS)]


SPELLINGS = {
    "a title and blank rows": [
        ["Harbour log"],
        [],
        HEADER,
        [],
        *ROWS[:4],
        [],
        *ROWS[4:],
        ["Total"],
    ],
    "all as text": [HEADER, *([str(value) for value in row] for row in ROWS)],
    "some times as text": [
        HEADER,
        *with_time(lambda n, at: [f"{at:%d.%m.%Y %H:%M}" if n % 2 else at]),
    ],
    "times as day counts": [HEADER, *with_time(lambda n, at: [at.timestamp() / 86400 + 25569])],
    "date and time apart": [
        ["mmsi", "Date", *HEADER[1:]],
        *with_time(lambda n, at: [at.date(), time(at.hour, at.minute)]),
    ],
    "time of day as a fraction": [
        ["mmsi", "Date", *HEADER[1:]],
        *with_time(lambda n, at: [at.date(), at.timestamp() % 86400 / 86400]),
    ],
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_fixes(book, spelling):
    sheet(book, SPELLINGS[spelling], at=(2, 1))
    fleet = read(book)
    assert (
        fleet.load()
        .fixes.select("time", "lon", "lat", "sog")
        .equals(FIXES["time", "lon", "lat", "sog"])
    )
    assert fleet.tracks["vessel"].to_list() == ["257000001"]


def test_every_visible_sheet_of_tracks_is_read(book):
    sheet(book, [["Notes"], ["Made by the harbour office"]], "About")
    sheet(book, [HEADER, *ROWS[:4]], "Morning")
    sheet(book, [["Later"], HEADER[::-1], *(row[::-1] for row in ROWS[3:])], "Noon")
    sheet(book, [HEADER, [5, *ROWS[0][1:]]], "Scrap").hide()
    chart = book.add_chart({"type": "line"})
    chart.add_series({"values": "=Morning!$E$2:$E$5"})
    book.add_chartsheet("Chart").set_chart(chart)
    report = read(book).report
    assert (report.rows_kept, report.vessels) == (8, 1)
    assert report.dropped_rows.select("file", "row", "reason").rows() == [
        ("book.xlsx [Noon]", 3, "duplicate")
    ]
    assert "[About]" in report.notes()


def test_a_stray_cell_far_away_is_refused_before_it_takes_all_memory(book):
    sheet(book, [HEADER, *ROWS]).write("XFD1048576", "x")
    with pytest.raises(WakelineError, match="stray cells"):
        read(book)


def test_dates_that_excel_half_converted_are_refused(book):
    """Opened in a month-first Excel, 12/03 became 3 December, and 13/03 stayed text."""
    mixed = with_time(
        lambda n, at: [at.replace(month=12, day=3) if n < 4 else f"13/03/2024 {at:%H:%M}"]
    )
    sheet(book, [HEADER, *mixed])
    with pytest.raises(WakelineError, match="swapped"):
        read(book)
