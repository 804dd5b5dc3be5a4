"""Taking lines apart: the sentence, its checksum, and the time that a receiver wrote beside it."""

import io

import numpy as np
import polars as pl

from wakeline.arrays import offsets_of
from wakeline.tracks.screening import first_fault

DAMAGED = "damaged sentence"
NO_POSITION = "not a position report"

_START = r"[!$][A-Z-][A-Z0-9-]{3,5},"
_EPOCH = r"[12]\d{9}(?:\d{3})?(?:\.\d+)?"
_WRITTEN = (
    r"\d{1,4}[-/.](?:\d\d?|[A-Za-z]{3})[-/.]\d{1,4}[T _,;\t]+\d\d?:\d\d(?::\d\d(?:\.\d+)?)?"
    r"(?: ?[AP]M)?(?: ?(?:Z|UTC|[+-]\d\d:?\d\d))?|(?:19|20)\d{6}[T_ ]?\d{6}(?:\.\d+)?Z?"
)
_BESIDE = rf"(?:^|[^0-9A-Za-z.])({_WRITTEN}|{_EPOCH})(?:[^0-9]|$)"


def sentences(block: bytes, first_row: int) -> pl.DataFrame:
    """For each line that is not blank: `row`, `text`, `body`, `kind`, `stamp`, `group`, `fault`."""
    # The blank line in front keeps Polars from taking the first bytes for an archive's.
    text = pl.read_lines(io.BytesIO(b"\n" + block)).to_series()[1:].str.strip_chars()
    line, start = pl.col("text"), pl.col("start")
    lines = (
        text.to_frame("text")
        .with_row_index("row", first_row)
        .filter(line != "")
        .with_columns(start=line.str.find(_START))
        .with_columns(
            before=line.str.slice(0, start),
            rest=line.str.slice(start + 1)
            .str.splitn("*", 2)
            .struct.rename_fields(["body", "after"]),
        )
        .unnest("rest")
        .with_columns(
            address=pl.col("body").str.head(5),
            tag=pl.col("before").str.strip_chars("\\").str.splitn("*", 2),
        )
    )
    lines = lines.with_columns(
        kind=pl.when(pl.col("address") == "PGHP,")
        .then(pl.lit("PGHP"))
        .when(~pl.col("address").str.starts_with("P"))  # a maker's own, such as PGRMC
        .then(pl.col("address").str.tail(3))
    )
    fault = first_fault(
        {"not an NMEA sentence": start.is_null(), "bad checksum": ~_is_sound(lines)}
    )
    return lines.select(
        "row", "text", "body", "kind", stamp=_stamps(lines), group=_groups(lines), fault=fault
    )


def _is_sound(lines: pl.DataFrame) -> pl.Series:
    """Some instruments write no checksums, and some receivers wrong ones for all their tags."""
    tags = lines["tag"].struct.unnest()
    checks = lines.select(
        "address",
        sentence=_agrees(lines["body"], lines["after"]),
        tag=_agrees(tags[:, 0], tags[:, 1]),
        placeholder=tags[:, 1].str.starts_with("00"),
    )
    sentence, tag = pl.col("sentence"), pl.when(~pl.col("placeholder")).then("tag")
    if checks["sentence"].has_nulls():
        sentence = sentence.fill_null(sentence.is_null().mean().over("address") > 0.5)
    return checks.select(sentence & (tag | (tag.mean() < 0.5)).fill_null(True)).to_series()


def _agrees(covered: pl.Series, after: pl.Series) -> pl.Series:
    """Whether the checksum at the start of `after` is right; null where there is none."""
    covered = covered.fill_null("")
    offsets = offsets_of(covered.str.len_bytes().to_numpy())
    running = np.bitwise_xor.accumulate(np.frombuffer(b"\0" + as_bytes(covered), np.uint8))
    said = after.str.head(2).str.to_integer(base=16, strict=False).fill_null(-1)
    right = said == pl.Series(running[offsets[1:]] ^ running[offsets[:-1]])
    return pl.select(pl.when(after.is_not_null()).then(right)).to_series()


def as_bytes(text: pl.Series) -> bytes:
    """All the values, end to end."""
    joined: bytes = text.str.join("").cast(pl.Binary).item()
    return joined


def _stamps(lines: pl.DataFrame) -> pl.Series:
    """A tag block's time, or else one before the sentence or after its checksum, as written."""
    stamps = lines["before"].str.extract(r"[\\,]c:[0-9.]+", 0).str.slice(3)
    if not stamps.has_nulls():
        return stamps
    wanted = stamps.is_null().arg_true()
    beside = lines[wanted].select(
        pl.col("before") + " " + pl.col("after").str.slice(2).fill_null("")
    )
    found = beside.to_series().str.extract(_BESIDE).str.replace(r"[;\t]+", " ")
    return stamps.scatter(wanted, found)


def _groups(lines: pl.DataFrame) -> pl.Series:
    """The number that a tag block gives to the lines that belong together."""
    return lines["before"].str.extract(r"(?:g:\d+-\d+-|\dG\d:)(\d+)")


def fields(lines: pl.DataFrame, names: str) -> pl.DataFrame:
    """With the `body` replaced by its first fields, under these names. `_` passes over one."""
    wanted = names.split()
    parts = lines["body"].str.split_exact(",", len(wanted)).struct.unnest()
    return lines.drop("body").with_columns(
        parts.to_series(n).alias(name) for n, name in enumerate(wanted, 1) if name != "_"
    )
