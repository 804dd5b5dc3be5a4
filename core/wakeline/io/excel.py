"""Excel workbooks: every visible sheet."""

import re
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

import fastexcel
import polars as pl

from wakeline.errors import NoTracksError, WakelineError
from wakeline.io.archives import opened_member, opened_zip
from wakeline.io.columns import recognise
from wakeline.io.header import MAX_COLUMNS, TITLE_ROWS, Header, find_header
from wakeline.io.options import ReadOptions
from wakeline.plugin.contract import Sheet
from wakeline.tracks.filters import Filter

MAX_CELLS = 60_000_000

_SCAN_BYTES = 2**22
_FAR_CELL = re.compile(rb'c r="([A-Z]{2,3})\d+"[^<>]{0,200}(?<!/)>')
_ROW = re.compile(rb'c r="[A-Z]+(\d{1,12})"[^<>]{0,200}(?<!/)>')
_HIGH_DAY = r"^(\d\d?[-/.])?(1[3-9]|[23]\d)[-/.]"
_NO_DATE = r"^(1899-12|190[04]-01)-\d\d "  # what a time of day or a duration is put on


def read(path: Path, options: ReadOptions, keep: Filter) -> Iterator[Sheet]:
    if zipfile.is_zipfile(path):
        _check_extent(path)
    elif not _survives(path):
        raise _unreadable(path)
    try:
        # From bytes, the kind of workbook is told by its content and not by its name.
        book = fastexcel.read_excel(path.read_bytes())
        sheets = [
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            for name in book.sheet_names
        ]
        shown = [sheet for sheet in sheets if sheet.visible == "visible" and sheet.height]
        # `to_polars` would hold the GIL, and so freeze the window.
        filled = {sheet.name: pl.DataFrame(sheet.to_arrow()) for sheet in shown}
    except BaseException as error:
        is_panic = type(error).__name__ == "PanicException"  # a class that cannot be imported
        if not (is_panic or isinstance(error, fastexcel.FastExcelError)):
            raise
        raise _unreadable(path) from error
    if not filled:
        raise NoTracksError("the workbook is empty.")
    for name, cells in filled.items():
        yield _sheet(cells[:, :MAX_COLUMNS], name if len(filled) > 1 else "", options)


def _unreadable(path: Path) -> WakelineError:
    # Other Office files, and Windows' Thumbs.db, begin as workbooks do.
    refusal = WakelineError if path.suffix.lower().startswith(".xls") else NoTracksError
    return refusal(
        "it cannot be read as a workbook: it is damaged, has a password, or is something else. "
        "Save it again from Excel."
    )


def _survives(path: Path) -> bool:
    """A damaged `.xls` can make the library abort its process, so it is tried in another."""
    trial = "import sys, fastexcel; fastexcel.read_excel(sys.stdin.buffer.read())"
    command = [sys.executable, "-P", "-c", trial]
    return subprocess.run(command, input=path.read_bytes(), capture_output=True).returncode == 0


def _sheet(cells: pl.DataFrame, name: str, options: ReadOptions) -> Sheet:
    top = cells.head(TITLE_ROWS).fill_null("").rows()
    header = find_header([Header(n, row) for n, row in enumerate(top, 1)], options)
    rows = cells.slice(header.row).select(pl.all().str.replace(_NO_DATE, ""))
    found = recognise(header.names, options.columns)
    for field in found.keys() & {"time", "date"}:
        _check_dates(rows.to_series(found[field]))
    return Sheet(header.names, lambda: [rows], "Excel", header.row, name)


def _check_dates(cells: pl.Series) -> None:
    """An Excel with the other date order turns 12/03 into 3 December, and leaves 13/03 as text."""
    days = cells.str.extract(r"^\d{4}-\d\d-(\d\d)").drop_nulls()
    typed = cells.filter(cells.str.contains(r"^\d\d?[-/.]\d\d?[-/.]\d"))
    if len(days) and len(typed) and (days <= "12").all() and typed.str.contains(_HIGH_DAY).all():
        raise WakelineError(
            f"dates such as '{typed[0][:20]}' are text while others are date cells, so Excel has "
            "likely swapped day and month in those. Open the file that it was made from instead."
        )


def _check_extent(path: Path) -> None:
    """The library lays out every cell up to the farthest, so one stray cell can take all memory."""
    with opened_zip(path) as archive:
        for member in archive.infolist():
            columns, rows, piece = 26, 0, b""
            with opened_member(archive, member) as stream:
                while more := stream.read(_SCAN_BYTES):
                    piece = piece[-300:] + more
                    columns = max([columns, *map(_column, set(_FAR_CELL.findall(piece)))])
                    rows = max([rows, *map(int, _ROW.findall(piece[-2000:]))])
            if rows * columns > MAX_CELLS:
                raise WakelineError(
                    f"a sheet spans over {MAX_CELLS:,} cells. Delete any stray cells far from "
                    "the table, or save it as CSV."
                )


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
