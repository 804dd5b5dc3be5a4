"""A result's summary and tables as Excel workbooks."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import polars.selectors as cs
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from wakeline.atomic import staging
from wakeline.export.subject import Subject
from wakeline.formatting import for_people, heading
from wakeline.progress import Progress, within
from wakeline.results.outputs import Table

_MAX_CELLS = 2_000_000  # in one sheet
_MAX_ROWS = 1_000_000
_SLICE = 500
_NAME_LETTERS = 31
_OPTIONS = {
    "strings_to_formulas": False,
    "strings_to_urls": False,
    "nan_inf_to_errors": True,
    "constant_memory": True,
    "default_date_format": "yyyy-mm-dd hh:mm:ss",
}


def write(subject: Subject, folder: Path, progress: Progress) -> None:
    result = subject.findings
    facts = [("Note", warning) for warning in result.record.warnings]
    facts += [("Filter", result.record.filter)] if result.record.filter else []
    figures = {**result.metrics, **result.parameters}
    facts += [(heading(name), v) for name, v in figures.items() if not isinstance(v, dict | list)]
    with _workbook(folder / "workbook.xlsx") as book:
        summary = _sheet(book, "Summary", result.summary, [subject.heading, ""], facts)
        summary.set_column(0, 1, 34, book.add_format({"align": "left"}))
        for n, table in enumerate(result.tables):
            _table(
                book, table, within(progress, n / len(result.tables), (n + 1) / len(result.tables))
            )


def write_trips(subject: Subject, folder: Path, progress: Progress) -> None:
    """A file of its own, since it is slow to write and the usual export has it as CSV."""
    trips = subject.findings.all_trips
    with _workbook(folder / "trips.xlsx") as book:
        _table(book, Table("trips", "Trips", trips), progress, _MAX_ROWS * trips.width)


@contextmanager
def _workbook(path: Path) -> Iterator[Workbook]:
    try:
        with staging(path.parent) as scratch:
            book = Workbook(path, {**_OPTIONS, "tmpdir": scratch})
            # A fixed date, so that the same result gives the same file.
            book.set_properties({"created": datetime(2000, 1, 1, tzinfo=UTC)})
            try:
                yield book
            except BaseException:  # closing the book would finish it, and delay a cancel
                for sheet in book.worksheets():
                    sheet.row_data_fh.close()
                raise
            book.close()
    except FileCreateError as error:
        raise OSError(str(error)) from error


def _table(book: Workbook, table: Table, progress: Progress, cells: int = _MAX_CELLS) -> None:
    rows = for_people(table.rows, False).drop(cs.nested())
    rows = rows.with_columns(cs.datetime(time_zone="*").dt.replace_time_zone(None))
    most, note = min(cells // max(rows.width, 1), _MAX_ROWS), table.note
    if rows.height > most:
        note = f"The first {most:,} of {rows.height:,} rows; {table.name}.csv has all. {note}"

    def lines() -> Iterator[Sequence[object]]:
        for n, some in enumerate(rows[:most].iter_slices(_SLICE)):
            progress(n * _SLICE / min(rows.height, most), table.title)
            yield from some.rows()

    _sheet(book, table.title, note, list(map(heading, rows.columns)), lines())


def _write_text(
    sheet: Workbook.worksheet_class, row: int, column: int, text: str, *style: object
) -> object:
    """Never a formula such as {=A1}, nor the raw XML that xlsxwriter takes <r>...</r> for."""
    return sheet.write_string(row, column, text + " " * text.endswith("</r>"), *style)


def _sheet(
    book: Workbook, title: str, note: str, header: list[str], rows: Iterable[Sequence[object]]
) -> Workbook.worksheet_class:
    name = re.sub(r"[\[\]:*?/\\']", " ", title)[:_NAME_LETTERS].strip()
    taken = {sheet.name.lower() for sheet in book.worksheets()}
    sheet = book.add_worksheet(None if name.lower() in taken else name)
    sheet.add_write_handler(str, _write_text)
    sheet.write_row(0, 0, header, book.add_format({"bold": True, "bottom": 1}))
    sheet.freeze_panes(1, 0)
    for column, text in enumerate(header):
        sheet.set_column(column, column, max(len(text) + 2, 19))
    for line, row in enumerate(rows, 1):
        sheet.write_row(line, 0, row)
    if note:
        sheet.insert_textbox(1, len(header) + 1, note, {"width": 460, "height": 220})
    return sheet
