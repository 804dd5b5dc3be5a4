"""Finding a table's header among the first rows of a file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from wakeline.io.columns import numbered, recognise
from wakeline.io.layouts import LAYOUTS
from wakeline.io.options import ReadOptions

TITLE_ROWS = 50
MAX_COLUMNS = 1000

_VALUE = re.compile(r"\s*[NSEW+-]?\s*\d")


@dataclass(frozen=True)
class Header:
    row: int
    """Counted from 1. For a table with no header, the row before its first."""
    names: Sequence[str]
    separator: str = ""


def find_header(candidates: Sequence[Header], options: ReadOptions) -> Header:
    """The row that names the most fields, or else the fullest. Titles above it are passed over."""
    named = {field: c for field, c in options.columns.items() if not str(c).isdecimal()}
    # Rows of data are many and slow to try, and a header is mostly words.
    wordy = [c for c in candidates if 2 * _numbers(c) < _filled(c) or c.row == 1] or candidates
    best = max(wordy, key=lambda c: len(recognise(c.names, named)))
    if len(recognise(best.names, named)) >= 2:
        return _with_row_names(best, candidates)
    for start, names in (layout.headless for layout in LAYOUTS if layout.headless):
        if first := next((c for c in candidates if re.match(start, "|".join(c.names))), None):
            known = [*names.split(";"), *[""] * len(first.names)][: len(first.names)]
            return replace(first, row=first.row - 1, names=known)
    # Decimal commas can outnumber the true separator.
    fullest = max(candidates, key=lambda c: (c.separator != "," and _filled(c) > 2, _filled(c)))
    if _numbers(fullest) < 2:
        return fullest
    return replace(fullest, row=fullest.row - 1, names=numbered(len(fullest.names)))


def _with_row_names(header: Header, candidates: Sequence[Header]) -> Header:
    """R writes a number before each row, and nothing for it in the header."""
    rows = [c.names for c in candidates if c.separator == header.separator and c.row > header.row]
    numbers = {row[0] for row in rows if len(row) == len(header.names) + 1 and row[-1]}
    is_count = all(re.fullmatch(r"\d{1,8}", number) for number in numbers)
    has_them = is_count and len(numbers) > len(rows) / 2 and len({r[0] for r in rows}) == len(rows)
    return replace(header, names=["", *header.names]) if has_them else header


def _numbers(header: Header) -> int:
    return sum(bool(_VALUE.match(name)) for name in header.names)


def _filled(header: Header) -> int:
    return sum(bool(name.strip()) for name in header.names)
