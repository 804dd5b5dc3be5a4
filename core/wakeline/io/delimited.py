"""Delimited text, a block at a time."""

import codecs
import csv
import io
import re
from collections.abc import Generator, Iterator
from contextlib import closing

import polars as pl
from charset_normalizer import from_bytes

from wakeline.errors import AmbiguityError, NoTracksError, WakelineError
from wakeline.io.blocks import LONGEST_LINE, pieces_of, prefetch, whole_lines
from wakeline.io.columns import recognise
from wakeline.io.header import MAX_COLUMNS, TITLE_ROWS, Header, find_header
from wakeline.io.inputs import Input
from wakeline.io.options import ReadOptions
from wakeline.plugin.contract import Sheet
from wakeline.tracks.filters import Filter

_SEPARATORS = ",;\t|"
_SAMPLE_BYTES = 8_000_000
_NUMBERS = ("lon", "lat", "sog", "cog", "heading", "draught", "length")
_CELL_LINES = 30
_LAST_BYTES = 20_000
_ARCHIVE_STARTS = (b"\x1f", b"x", b"(")  # of gzip, zlib and Zstandard
# Likeliest first. A table of numbers has too few words to rank them by, or to tell more apart.
_USUAL_ENCODINGS = ["utf_32", "utf_16", "utf_8", "cp1252"]
# Almost any bytes fit these too, so one is taken only if it makes the header known.
_ASIAN_ENCODINGS = ["gb18030", "cp949", "big5"]


def read(file: Input, options: ReadOptions, keep: Filter) -> Iterator[Sheet]:
    encoding = options.encoding or _encoding(file)
    # Any bytes pass for Latin-1, so the header can be shown with the question about the encoding.
    header = _header(_first_lines(file, encoding or "latin-1"), options)

    def rows() -> Iterator[pl.DataFrame]:
        if encoding is None:
            raise AmbiguityError(
                "it is not text, or its encoding is neither Unicode nor Western.",
                "Save it as UTF-8 CSV, or name the encoding, as in `encoding='cp1251'`.",
                "encoding",
            )
        return prefetch(
            _tables(_blocks(file, encoding), header, recognise(header.names, options.columns))
        )

    is_sure = options.encoding or not encoding or encoding.startswith("utf")
    assumed = [] if is_sure else [f"the encoding {encoding}"]
    yield Sheet(header.names, rows, "delimited text", header.row, assumed=assumed)


def _encoding(file: Input) -> str | None:
    with file.open() as raw:
        start = raw.read(_SAMPLE_BYTES)
        if line := raw.readline(LONGEST_LINE):
            start += line + b"\0" * (len(line) % 2)  # a UTF-16 line ends one byte later
    known = [*_USUAL_ENCODINGS, *_ASIAN_ENCODINGS]
    top = start[:LONGEST_LINE].splitlines()[:TITLE_ROWS]

    def fields_named(encoding: str) -> int:
        lines = (re.split(f"[{_SEPARATORS}]", line.decode(encoding, "replace")) for line in top)
        return max((len(recognise(cells[:MAX_COLUMNS], {})) for cells in lines), default=0)

    matches = from_bytes(start, cp_isolation=known, threshold=1)
    fitting = sorted((e for m in matches for e in m.could_be_from_charset), key=known.index)
    usual = next((encoding for encoding in fitting if encoding in _USUAL_ENCODINGS), None)
    if usual in ("cp1252", None):
        asian = (e for e in fitting if e in _ASIAN_ENCODINGS)
        return next((e for e in asian if fields_named(e) > fields_named("cp1252")), usual)
    return usual


def _blocks(file: Input, encoding: str) -> Generator[bytes, None, None]:
    with file.open() as raw:
        try:
            if codecs.lookup(encoding).name == "utf-8":  # which Polars takes as it is
                blocks = whole_lines(pieces_of(raw))
            else:
                blocks = whole_lines(pieces_of(io.TextIOWrapper(raw, encoding, errors="replace")))
            yield next(blocks, b"").removeprefix(codecs.BOM_UTF8)
            yield from blocks
        except UnicodeError as error:
            raise WakelineError(f"it is not in the encoding {encoding}. Name another.") from error


def _first_lines(file: Input, encoding: str) -> list[str]:
    lines: list[bytes] = []
    with closing(_blocks(file, encoding)) as blocks:
        while len(lines) < TITLE_ROWS and (block := next(blocks, b"")):
            lines += block.removesuffix(b"\n").split(b"\n", TITLE_ROWS)
    return [_text(line) for line in lines[:TITLE_ROWS]]


def _text(data: bytes) -> str:
    return data.decode(errors="replace")


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:LONGEST_LINE]], delimiter=separator, skipinitialspace=True), [])


def _header(lines: list[str], options: ReadOptions) -> Header:
    if not any(line.strip() for line in lines):
        raise NoTracksError("the file is empty.")
    candidates = [
        Header(n, _split(line, separator), separator)
        for n, line in enumerate(lines, 1)
        for separator in _SEPARATORS
        if 0 < line.count(separator) < MAX_COLUMNS
    ]
    if not candidates:
        raise NoTracksError(
            "it has no table of columns parted by commas, semicolons, tabs or bars "
            f"(at most {MAX_COLUMNS:,}). Save it as CSV."
        )
    return find_header(candidates, options)


def _tables(
    blocks: Iterator[bytes], header: Header, found: dict[str, int]
) -> Iterator[pl.DataFrame]:
    above, recent = header.row, b""
    numeric: list[str] | None = None
    for block in blocks:
        if above:
            *skipped, block = block.split(b"\n", above)
            above -= len(skipped)
        if above or not block:
            continue
        table = _parse(block, header, numeric or [])
        # Polars parses numbers faster as it reads. Once it cannot, it is not asked again.
        if numeric is None:
            fields = (table.to_series(n) for field, n in found.items() if field in _NUMBERS)
            numeric = [c.name for c in fields if c.cast(float, strict=False).count() == c.count()]
        numeric = [name for name in numeric if table[name].dtype == pl.Float64 or not recent]
        if not block.endswith(b"\n") and _is_cut_short(_text(block), _text(recent), header):
            table = table.with_columns(fault=pl.lit("last line cut short"))
        recent = (recent or b"\n")[-_LAST_BYTES:] + block[-_LAST_BYTES:]
        yield table


def _is_cut_short(last: str, before: str, header: Header) -> bool:
    """Whether a last line with no line end lacks fields, or decimals, that the others have."""
    rows = [_split(line, header.separator) for line in before.split("\n")[1:] if line.strip()]
    cells = _split(last, header.separator)
    if not rows or len(cells) < min(len(header.names), len(rows[-1])):
        return bool(rows)
    usual = {_decimals(row[-1]) for row in rows}
    return len(rows) >= 20 and len(usual) == 1 and min(usual) > max(2, _decimals(cells[-1]))


def _decimals(cell: str) -> int:
    found = re.fullmatch(r"\s*-?\d+[.,](\d+)\s*", cell)
    return len(found[1]) if found else 0


def _parse(block: bytes, header: Header, numeric: list[str]) -> pl.DataFrame:
    """The rows as text, but for the `numeric` columns if these hold plain numbers throughout."""
    schema: dict[str, pl.DataType] = {str(n): pl.String() for n in range(len(header.names))}
    for kinds in ([schema | dict.fromkeys(numeric, pl.Float64())] if numeric else []) + [schema]:
        if (table := _parse_regular(block, header.separator, kinds)) is not None:
            return table
    try:
        padded = [(row + [""] * len(schema))[: len(schema)] for row in _rows(_text(block), header)]
    except csv.Error as error:
        raise WakelineError("its quotation marks do not pair up. Save it again as CSV.") from error
    return pl.DataFrame(padded, schema, orient="row")


def _rows(block: str, header: Header) -> Iterator[list[str]]:
    """Line by line, so that a quotation mark that is never closed cannot swallow the next rows."""
    lines = block.removesuffix("\n").split("\n")[::-1]
    separator, full = header.separator, len(header.names) - 1
    while lines:
        line = lines.pop()
        while line.count('"') % 2 and lines and line.count("\n") < _CELL_LINES:
            if min(line.count(separator), lines[-1].count(separator)) >= full:
                break  # both are rows in their own right
            line += "\n" + lines.pop()
        yield line.split(separator) if line.count('"') % 2 else _split(line, separator)


def _parse_regular(
    block: bytes, separator: str, schema: dict[str, pl.DataType]
) -> pl.DataFrame | None:
    """Polars' quick parser, or None where odd quotation marks would make it misread."""
    quoted = b'"' in block
    if quoted and f'{separator} "'.encode() in block:
        return None
    try:
        table = pl.read_csv(
            # Polars would unpack a block that begins as an archive does. It skips this mark.
            codecs.BOM_UTF8 + block if block.startswith(_ARCHIVE_STARTS) else block,
            has_header=False,
            separator=separator,
            schema=schema,
            quote_char='"' if quoted else None,
            truncate_ragged_lines=True,
            missing_columns="insert",
            extra_columns="ignore",
        )
    except pl.exceptions.PolarsError:
        return None
    return None if quoted and table.height < block.count(b"\n") else table
