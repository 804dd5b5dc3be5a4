"""Finding a table's header among the first rows of a file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from wakeline.read.columns import numbered, recognise
from wakeline.read.options import ReadOptions

TITLE_ROWS = 50
MOST_COLUMNS = 1000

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
        return best
    # Decimal commas can outnumber the true separator.
    fullest = max(candidates, key=lambda c: (c.separator != "," and _filled(c) > 2, _filled(c)))
    if _numbers(fullest) < 2:
        return fullest
    return replace(fullest, row=fullest.row - 1, names=numbered(len(fullest.names)))


def _numbers(header: Header) -> int:
    return sum(bool(_VALUE.match(name)) for name in header.names)


def _filled(header: Header) -> int:
    return sum(bool(name.strip()) for name in header.names)
