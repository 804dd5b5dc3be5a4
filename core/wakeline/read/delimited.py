"""Delimited text, plain or gzipped, a block at a time."""

import csv
import gzip
import io
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import IO

import polars as pl
from charset_normalizer import from_bytes

from wakeline.errors import AmbiguityError, WakelineError
from wakeline.plugin.contract import Batch
from wakeline.read.columns import recognise
from wakeline.read.options import ReadOptions
from wakeline.read.table import batches
from wakeline.tracks.filters import Filter

BLOCK_CHARS = 8_000_000
LONGEST_LINE = 100_000
MOST_COLUMNS = 1000
_SEPARATORS = ",;\t|"
_TITLE_LINES = 50
# Likeliest first. A table of numbers has too few words to rank them by, or to tell more apart.
_USUAL_ENCODINGS = ["utf_32", "utf_16", "utf_8", "cp1252"]


@dataclass(frozen=True)
class _Header:
    line: int
    separator: str
    names: list[str]


def read(path: Path, options: ReadOptions, keep: Filter) -> Iterator[Batch]:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as raw:
            encoding = options.encoding or _encoding(raw)
            yield from _read_text(io.TextIOWrapper(raw, encoding, errors="replace"), options, keep)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise WakelineError("the archive is damaged or cut short. Fetch it again.") from error
    except csv.Error as error:
        raise WakelineError("its quotation marks do not pair up. Save it again as CSV.") from error


def _encoding(raw: io.BufferedIOBase) -> str:
    start = raw.read(BLOCK_CHARS)
    if line := raw.readline(LONGEST_LINE):
        start += line + b"\0" * (len(line) % 2)  # a UTF-16 line ends one byte later
    raw.seek(0)
    fitting = from_bytes(start, cp_isolation=_USUAL_ENCODINGS, threshold=1)
    if not fitting:
        raise AmbiguityError(
            "it is not text, or its encoding is neither Unicode nor Western.",
            "Save it as UTF-8 CSV, or name the encoding, as in --encoding cp1251.",
            "encoding",
            ("utf-8", "cp1250", "cp1251", "cp1253", "cp1254", "gb18030", "big5", "cp932", "cp949"),
        )
    return min((match.encoding for match in fitting), key=_USUAL_ENCODINGS.index)


def _read_text(text: IO[str], options: ReadOptions, keep: Filter) -> Iterator[Batch]:
    blocks = _blocks(text)
    lines = next(blocks, "").lstrip("\ufeff").lstrip("\n").split("\n", _TITLE_LINES)
    if not any(line.strip() for line in lines):
        raise WakelineError("the file is empty.")
    header = _find_header(lines[:_TITLE_LINES], options)
    cut_short = 0

    def tables() -> Iterator[pl.DataFrame]:
        nonlocal cut_short
        for block in chain(["\n".join(lines[header.line + 1 :])], blocks):
            whole, _, last = block.rpartition("\n")
            if whole and last.strip() and _is_cut_short(last, whole.rpartition("\n")[2], header):
                block, cut_short = whole, 1
            if block.strip():
                yield _parse(block, header)

    for batch in batches(header.names, tables(), "delimited text", options, keep):
        yield replace(batch, dropped={**batch.dropped, "last line cut short": cut_short})
        cut_short = 0


def _blocks(text: IO[str]) -> Iterator[str]:
    while block := text.read(BLOCK_CHARS):
        block += text.readline(LONGEST_LINE)
        if len(block) - block.rfind("\n") > LONGEST_LINE:
            raise WakelineError(
                f"it has a line of over {LONGEST_LINE:,} characters, so is no table."
            )
        yield block


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:LONGEST_LINE]], delimiter=separator, skipinitialspace=True), [])


def _find_header(lines: list[str], options: ReadOptions) -> _Header:
    """The line and the separator that name the most fields. Titles above it are passed over."""
    named = {field: c for field, c in options.columns.items() if not str(c).isdecimal()}
    candidates = [
        _Header(n, separator, _split(line, separator))
        for n, line in enumerate(lines)
        for separator in _SEPARATORS
        if separator in line and line.count(separator) < MOST_COLUMNS
    ]
    if not candidates:
        raise WakelineError(
            "it has no table of columns parted by commas, semicolons, tabs or bars "
            f"(at most {MOST_COLUMNS:,}). Save it as CSV."
        )
    best = max(candidates, key=lambda c: len(recognise(c.names, named)))
    if recognise(best.names, named):
        return best
    widest = max(candidates, key=lambda c: (c.separator != "," and len(c.names) > 2, len(c.names)))
    if len(named) == len(options.columns):
        return widest
    return _Header(
        widest.line - 1, widest.separator, [str(n + 1) for n in range(len(widest.names))]
    )


def _is_cut_short(last: str, previous: str, header: _Header) -> bool:
    """Whether a last line with no line end has fewer fields than the others."""
    usual = min(len(header.names), len(_split(previous, header.separator)))
    return len(_split(last, header.separator)) < usual


def _parse(block: str, header: _Header) -> pl.DataFrame:
    """The rows that are not blank, as text."""
    schema = {str(n): pl.String for n in range(len(header.names))}
    table = _parse_regular(block, header.separator, schema)
    if table is None:
        padded = [(row + [""] * len(schema))[: len(schema)] for row in _rows(block, header)]
        table = pl.DataFrame(padded, schema, orient="row")
    first = table.to_series().str.strip_chars()
    if first.has_nulls() or (first == "").any():
        table = table.filter(pl.any_horizontal(pl.all().str.strip_chars() != ""))
    return table


def _rows(block: str, header: _Header) -> Iterator[list[str]]:
    """Line by line, so that a quotation mark that is never closed cannot swallow the next rows."""
    lines, separator, full = block.split("\n")[::-1], header.separator, len(header.names) - 1
    while lines:
        line = lines.pop()
        while line.count('"') % 2 and lines and len(line) < LONGEST_LINE:
            if min(line.count(separator), lines[-1].count(separator)) >= full:
                break  # both are rows in their own right
            line += "\n" + lines.pop()
        yield line.split(separator) if line.count('"') % 2 else _split(line, separator)


def _parse_regular(
    block: str, separator: str, schema: dict[str, type[pl.String]]
) -> pl.DataFrame | None:
    """Polars' quick parser, or None where odd quotation marks would make it misread."""
    quoted = '"' in block
    if quoted and f'{separator} "' in block:
        return None
    try:
        table = pl.read_csv(
            (separator.join(schema) + "\n" + block).encode(),
            separator=separator,
            schema=schema,
            quote_char='"' if quoted else None,
            truncate_ragged_lines=True,
        )
    except pl.exceptions.PolarsError:
        return None
    return None if quoted and table.height < block.count("\n") else table
