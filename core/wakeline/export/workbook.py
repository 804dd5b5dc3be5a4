"""A result's summary and tables as one Excel workbook."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path

import polars.selectors as cs
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from wakeline.plugin.result import Result
from wakeline.wording import for_people, heading

_MOST_CELLS = 2_000_000  # in one sheet
_NAME_LETTERS = 31
_OPTIONS = {
    "strings_to_formulas": False,
    "strings_to_urls": False,
    "nan_inf_to_errors": True,
    "in_memory": True,
    "default_date_format": "yyyy-mm-dd hh:mm:ss",
}


def write(result: Result, folder: Path) -> None:
    if not result.tables:
        return
    try:
        with Workbook(folder / "workbook.xlsx", _OPTIONS) as book:
            # A fixed date, so that the same result gives the same file.
            book.set_properties({"created": datetime(2000, 1, 1, tzinfo=UTC)})
            _write_sheets(book, result)
    except FileCreateError as error:
        raise OSError(str(error)) from error


def _write_sheets(book: Workbook, result: Result) -> None:
    facts = [("Note", warning) for warning in result.record.warnings]
    figures = {**result.metrics, **result.parameters}
    facts += [(heading(name), v) for name, v in figures.items() if not isinstance(v, dict | list)]
    summary = _sheet(book, "Summary", result.summary, [result.record.title, ""], facts)
    summary.set_column(0, 1, 34, book.add_format({"align": "left"}))
    for table in result.tables:
        rows = for_people(table.rows, False).drop(cs.nested())
        rows = rows.with_columns(cs.datetime(time_zone="*").dt.replace_time_zone(None))
        most, note = min(_MOST_CELLS // max(rows.width, 1), 1_000_000), table.note
        if rows.height > most:
            note = f"The first {most:,} of {rows.height:,} rows; {table.name}.csv has all. {note}"
        _sheet(book, table.title, note, list(map(heading, rows.columns)), rows[:most].iter_rows())


def _sheet(
    book: Workbook, title: str, note: str, header: list[str], rows: Iterable[Sequence[object]]
) -> Workbook.worksheet_class:
    name = re.sub(r"[\[\]:*?/\\']", " ", title)[:_NAME_LETTERS].strip()
    taken = {sheet.name.lower() for sheet in book.worksheets()}
    sheet = book.add_worksheet(None if name.lower() in taken else name)
    sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))  # never {=A1}
    sheet.write_row(0, 0, header, book.add_format({"bold": True, "bottom": 1}))
    sheet.freeze_panes(1, 0)
    for column, text in enumerate(header):
        sheet.set_column(column, column, max(len(text) + 2, 19))
    for line, row in enumerate(rows, 1):
        sheet.write_row(line, 0, row)
    if note:
        sheet.insert_textbox(1, len(header) + 1, note, {"width": 460, "height": 220})
    return sheet
